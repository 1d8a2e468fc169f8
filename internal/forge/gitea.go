package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"rein/internal/provider"
)

type gitea struct {
	base
	owner, name string
}

const giteaDraft = "WIP: "

func newGitea(c *client, at place) (Forge, error) {
	// Gitea sets no limit, but an old installation on MySQL has that of a TEXT column.
	g := &gitea{base: base{client: c, at: at, longest: 65535}}
	g.owner, g.name, _ = strings.Cut(at.name, "/")
	g.canWrite = g.writes
	return g, nil
}

// api is made for each call, since the library keeps the context in its client.
func (g *gitea) api(ctx context.Context) *sdk.Client {
	// None of these options can fail, and with no version it asks for none.
	api, _ := sdk.NewClient(g.at.site.String(), sdk.SetHTTPClient(g.forLibrary()), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return api
}

// pages goes through a list. Some give only their total, some not even that, and some give all their items whatever
// page is asked for.
func pages[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var last []T
		for page, seen := 1, 0; ; page++ {
			items, response, err := list(sdk.ListOptions{Page: page, PageSize: largestPage})
			if err != nil {
				yield(*new(T), err)
				return
			}
			if reflect.DeepEqual(items, last) {
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			seen, last = seen+len(items), items
			total, unknown := strconv.Atoi(response.Header.Get("X-Total-Count"))
			if response.NextPage == 0 && (len(items) == 0 || unknown == nil && seen >= total) {
				return
			}
		}
	}
}

func giteaUser(u *sdk.User) user { return user{orZero(u).UserName, orZero(u).ID} }

// writes cannot simply ask, since only an administrator may. Those who can be assigned are the writers, and in an
// organisation also the members of teams that only read.
func (g *gitea) writes(ctx context.Context, u user) (bool, error) {
	api, isUser := g.api(ctx), func(other *sdk.User) bool { return other.ID == u.id }
	assignable, err := result(api.GetAssignees(g.owner, g.name))
	if !slices.ContainsFunc(assignable, isUser) {
		return false, err
	}
	teams, err := result(api.GetRepoTeams(g.owner, g.name))
	if statusOf(err) == http.StatusMethodNotAllowed { // a user owns it
		return true, nil
	}
	mayOnlyRead := hidden(err)
	if err != nil && !mayOnlyRead {
		return false, err
	}
	for _, team := range teams {
		member, err := first(pages(func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
			return api.ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: page})
		}), isUser)
		switch writes := giteaWrites(cmp.Or(sdk.AccessMode(team.UnitsMap["repo.code"]), team.Permission)); {
		case err != nil && !hidden(err):
			return false, err
		case writes && member != nil:
			return true, nil
		case !writes && (member != nil || err != nil):
			mayOnlyRead = true
		}
	}
	if !mayOnlyRead {
		return true, nil
	}
	return g.saidToWrite(ctx, u.name)
}

// saidToWrite asks outright. A login that may not can still learn who owns the organisation.
func (g *gitea) saidToWrite(ctx context.Context, name string) (bool, error) {
	access, err := result(g.api(ctx).CollaboratorPermission(g.owner, g.name, name))
	if !hidden(err) {
		return giteaWrites(orZero(access).Permission), err
	}
	role, err := result(g.api(ctx).GetOrgPermissions(g.owner, name))
	if hidden(err) {
		return false, nil
	}
	return orZero(role).IsOwner, err
}

func giteaWrites(level sdk.AccessMode) bool {
	return level == sdk.AccessModeWrite || level == sdk.AccessModeAdmin || level == sdk.AccessModeOwner
}

func giteaRepository(r *sdk.Repository) Repository {
	if r == nil {
		return Repository{}
	}
	return Repository{
		ID: r.ID, Name: r.FullName, DefaultBranch: r.DefaultBranch, HTTPURL: r.CloneURL, SSHURL: r.SSHURL,
		CanPush: orZero(r.Permissions).Push,
	}
}

func (g *gitea) Repository(ctx context.Context) (Repository, error) {
	r, err := result(g.api(ctx).GetRepo(g.owner, g.name))
	return giteaRepository(r), err
}

func (g *gitea) Fork(ctx context.Context) (Repository, error) {
	api := g.api(ctx)
	made, err := result(api.CreateFork(g.owner, g.name, sdk.CreateForkOption{}))
	if statusOf(err) != http.StatusConflict {
		fork := giteaRepository(made)
		fork.CanPush = err == nil
		return fork, err
	}
	me, failed := result(api.GetMyUserInfo())
	if failed != nil {
		return Repository{}, failed
	}
	fork, failed := first(pages(func(page sdk.ListOptions) ([]*sdk.Repository, *sdk.Response, error) {
		return api.ListForks(g.owner, g.name, sdk.ListForksOptions{ListOptions: page})
	}), func(r *sdk.Repository) bool { return orZero(r.Owner).ID == me.ID })
	if fork == nil {
		return Repository{}, cmp.Or(failed, fmt.Errorf("%w; fork it by hand under another name", err))
	}
	return giteaRepository(fork), nil
}

func giteaTopic(i *sdk.Issue) topic {
	t := topic{by: giteaUser(i.Poster), isPull: i.PullRequest != nil, Issue: Issue{
		Number: int(i.Index), URL: i.HTMLURL, Title: i.Title, Body: i.Body, Open: i.State != sdk.StateClosed,
	}}
	for _, label := range i.Labels {
		t.labels = append(t.labels, label.Name)
	}
	return t
}

func (g *gitea) Issue(ctx context.Context, number int) (Issue, error) {
	return g.issue(ctx, number, func() (topic, error) {
		issue, err := result(g.api(ctx).GetIssue(g.owner, g.name, int64(number)))
		if err != nil {
			return topic{}, err
		}
		return giteaTopic(issue), nil
	}, func() ([]remark, error) { return g.remarks(ctx, number) })
}

func (g *gitea) remarks(ctx context.Context, number int) ([]remark, error) {
	return gather(pages(func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return g.api(ctx).ListIssueComments(g.owner, g.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	}), func(c *sdk.Comment) remark { return newRemark("comment", c.ID, giteaUser(c.Poster), c.Body, c.Created) })
}

func (g *gitea) Labelled(ctx context.Context, label string) ([]int, error) {
	topics, err := gather(pages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return g.api(ctx).ListRepoIssues(g.owner, g.name,
			sdk.ListIssueOption{State: sdk.StateOpen, Type: sdk.IssueTypeIssue, Labels: labelFilter(label), ListOptions: page})
	}), giteaTopic)
	return labelled(topics, label), err
}

func giteaPull(p *sdk.PullRequest) PullRequest {
	return PullRequest{
		Number: int(p.Index), URL: p.HTMLURL, Title: p.Title, Body: p.Body, Draft: p.Draft,
		Base: orZero(p.Base).Ref, Head: orZero(p.Head).Sha, Updated: orZero(p.Updated),
	}.finished(string(p.State), p.HasMerged, "pull")
}

// giteaAnswer reads the result of a call that gives a pull request.
func giteaAnswer(p *sdk.PullRequest, _ *sdk.Response, err error) (PullRequest, error) {
	if err != nil {
		return PullRequest{}, provider.WithoutAddress(err)
	}
	return giteaPull(p), nil
}

func (g *gitea) pulls(ctx context.Context, state sdk.StateType) iter.Seq2[*sdk.PullRequest, error] {
	return pages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.api(ctx).ListRepoPullRequests(g.owner, g.name, sdk.ListPullRequestsOptions{State: state, ListOptions: page})
	})
}

func (g *gitea) Closing(ctx context.Context) (map[int]PullRequest, error) {
	pulls, err := gather(g.pulls(ctx, sdk.StateOpen), giteaPull)
	return g.at.closing(pulls), err
}

func (g *gitea) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	return giteaAnswer(g.api(ctx).GetPullRequest(g.owner, g.name, int64(number)))
}

// Find has no filter by branch to use. Among the closed ones, which may be thousands, it looks at the user's own.
func (g *gitea) Find(ctx context.Context, from Repository, branch string) (PullRequest, error) {
	pull, err := g.find(ctx, from, branch, sdk.StateOpen)
	if !errors.Is(err, ErrNotFound) {
		return pull, err
	}
	if me, _, err := g.api(ctx).GetMyUserInfo(); err == nil && me.ID > 0 { // a token may lack the scope for it
		ctx = needs{query: url.Values{"poster": {me.UserName}}}.in(ctx)
	}
	return g.find(ctx, from, branch, sdk.StateClosed)
}

func (g *gitea) find(ctx context.Context, from Repository, branch string, state sdk.StateType) (PullRequest, error) {
	pull, err := first(g.pulls(ctx, state), func(p *sdk.PullRequest) bool {
		// The name outlasts the branch, and the ref does not.
		return p.Head != nil && p.Head.Name == branch && p.Head.RepoID == from.ID
	})
	if pull == nil {
		return PullRequest{}, cmp.Or(err, g.noPull(branch))
	}
	return giteaPull(pull), nil
}

func (g *gitea) Open(ctx context.Context, from Repository, branch, base string, text Proposal) (PullRequest, error) {
	find := func() (PullRequest, error) { return g.find(ctx, from, branch, sdk.StateOpen) }
	return g.open(ctx, find, func(ctx context.Context) (PullRequest, error) {
		return giteaAnswer(g.api(ctx).CreatePullRequest(g.owner, g.name, sdk.CreatePullRequestOption{
			Head: ownerOf(from.Name) + ":" + branch, Base: base, Title: text.title(giteaDraft), Body: Fit(text.Body, g.longest),
		}))
	})
}

func (g *gitea) Update(ctx context.Context, pull PullRequest, text Proposal) (PullRequest, error) {
	return giteaAnswer(g.api(ctx).EditPullRequest(g.owner, g.name, int64(pull.Number),
		sdk.EditPullRequestOption{Title: text.title(giteaDraft), Body: new(Fit(text.Body, g.longest))}))
}

func (g *gitea) Checks(ctx context.Context, pull PullRequest) ([]Check, error) {
	return gather(pages(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		// The library would read only the first page, and so could miss a check that has failed.
		query := url.Values{"page": {strconv.Itoa(page.Page)}, "limit": {strconv.Itoa(page.PageSize)}}
		combined, response, err := g.api(needs{query: query}.in(ctx)).GetCombinedStatus(g.owner, g.name, pull.Head)
		return orZero(combined).Statuses, response, err
	}), func(s *sdk.Status) Check {
		return Check{
			ID: idOf("status", s.ID), Name: s.Context, Verdict: verdictOf(string(s.State)), URL: s.TargetURL, Summary: s.Description,
		}
	})
}

// Log finds a job of Gitea's own Actions by its page, which is all that the status names.
func (g *gitea) Log(ctx context.Context, pull PullRequest, check Check) (string, error) {
	_, address, isJob := strings.Cut(check.URL, "/actions/runs/")
	if !isJob {
		return check.Summary, nil
	}
	job, err := g.job(ctx, pull.Head, "/actions/runs/"+address)
	if hidden(err) { // older versions have no such routes
		return check.Summary, nil
	} else if job == nil {
		return check.Summary, err
	}
	return g.log(ctx, check, func(ctx context.Context) (string, error) {
		text, err := result(g.api(ctx).GetRepoActionJobLogs(g.owner, g.name, job.ID))
		return string(text), err
	})
}

// job returns the job of a commit whose page has an address that ends so, or nil.
func (g *gitea) job(ctx context.Context, commit, suffix string) (job *sdk.ActionWorkflowJob, err error) {
	api := g.api(ctx)
	runs, err := collect(pages(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		list, response, err := api.ListRepoActionRuns(g.owner, g.name, sdk.ListRepoActionRunsOptions{HeadSHA: commit, ListOptions: page})
		return orZero(list).WorkflowRuns, response, err
	}))
	for i := 0; i < len(runs) && job == nil && err == nil; i++ {
		job, err = first(pages(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
			list, response, err := api.ListRepoActionRunJobs(g.owner, g.name, runs[i].ID, sdk.ListRepoActionJobsOptions{ListOptions: page})
			return orZero(list).Jobs, response, err
		}), func(job *sdk.ActionWorkflowJob) bool { return strings.HasSuffix(job.HTMLURL, suffix) })
	}
	return job, err
}

func (g *gitea) Comments(ctx context.Context, pull PullRequest) ([]Comment, error) {
	all, err := g.remarks(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	reviewed, err := g.reviewed(ctx, pull)
	if err != nil {
		return nil, err
	}
	return g.comments(ctx, append(all, reviewed...))
}

// reviewed lists the reviews and their comments. A thread is the comments on one line, of which the first is marked.
func (g *gitea) reviewed(ctx context.Context, pull PullRequest) (all []remark, err error) {
	api, number := g.api(ctx), int64(pull.Number)
	reviews, err := collect(pages(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return api.ListPullReviews(g.owner, g.name, number, sdk.ListPullReviewsOptions{ListOptions: page})
	}))
	resolved, objects := map[string]bool{}, objectors(reviews)
	for _, review := range reviews {
		if review.State == sdk.ReviewStatePending || review.State == sdk.ReviewStateRequestReview {
			continue
		}
		r := newRemark("review", review.ID, giteaUser(review.Reviewer), review.Body, review.Submitted)
		dismissed := review.Dismissed && !objects[r.by]
		r.Settled = dismissed || review.State == sdk.ReviewStateApproved
		if all = append(all, r); review.CodeCommentsCount == 0 {
			continue
		}
		lines, err := result(api.ListPullReviewComments(g.owner, g.name, number, review.ID))
		if err != nil {
			return nil, err
		}
		slices.SortFunc(lines, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
		for _, c := range lines {
			line, after, before := newRemark("line", c.ID, giteaUser(c.Reviewer), c.Body, c.Created), int(c.LineNum), int(c.OldLineNum)
			line.Path, line.Line = c.Path, cmp.Or(after, before)
			line.Thread = fmt.Sprintf("%d:%s", cmp.Or(after, -before), line.Path)
			// A later review's comment on that line is a new request, so it does not inherit the mark.
			conversation := r.ID + line.Thread
			resolved[conversation] = resolved[conversation] || c.Resolver != nil
			line.Settled = dismissed || resolved[conversation]
			all = append(all, line)
		}
	}
	return all, err
}

// objectors still ask for changes. Gitea dismisses a review when its author makes the next, which settles nothing.
func objectors(reviews []*sdk.PullReview) map[user]bool {
	users := map[user]bool{}
	for _, review := range reviews {
		if review.State == sdk.ReviewStateRequestChanges && !review.Dismissed {
			users[giteaUser(review.Reviewer)] = true
		}
	}
	return users
}

// Reply answers a comment on a line with a review of that line, since the API has no replies.
func (g *gitea) Reply(ctx context.Context, pull PullRequest, to *Comment, body string) error {
	body = Fit(body, g.longest)
	if to == nil || to.Thread == "" {
		list := func() ([]remark, error) { return g.remarks(ctx, pull.Number) }
		return g.post(ctx, body, list, func(ctx context.Context) error {
			return failure(g.api(ctx).CreateIssueComment(g.owner, g.name, int64(pull.Number), sdk.CreateIssueCommentOption{Body: body}))
		})
	}
	number, path, _ := strings.Cut(to.Thread, ":")
	line, _ := strconv.Atoi(number)
	return g.review(ctx, pull, "", []LineNote{{Path: path, Line: line, Body: body}})
}

func (g *gitea) Review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	diff, err := result(g.api(needs{text: longestReply}.in(ctx)).GetPullRequestDiff(g.owner, g.name, int64(pull.Number),
		sdk.PullRequestDiffOptions{}))
	if err != nil {
		return err
	}
	body, notes = g.arrange(body, notes, filesOf(string(diff)))
	return g.review(ctx, pull, body, notes)
}

// review takes a negative line for one of the old file.
func (g *gitea) review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	review, mark := sdk.CreatePullReviewOptions{CommitID: pull.Head, State: sdk.ReviewStateComment, Body: body}, body
	for _, note := range notes {
		mark = cmp.Or(mark, note.Body)
		review.Comments = append(review.Comments, sdk.CreatePullReviewComment{
			Path: note.Path, Body: note.Body, NewLineNum: int64(max(note.Line, 0)), OldLineNum: int64(max(-note.Line, 0)),
		})
	}
	return g.post(ctx, mark, func() ([]remark, error) { return g.reviewed(ctx, pull) }, func(ctx context.Context) error {
		return failure(g.api(ctx).CreatePullReview(g.owner, g.name, int64(pull.Number), review))
	})
}

package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v93/github"
	"github.com/tidwall/gjson"

	"rein/internal/provider"
)

type gitHub struct {
	base
	api         *github.Client
	owner, name string
}

// gitHubDraft marks a draft where the repository's plan has none.
const gitHubDraft = "Draft: "

var gitHubPage = github.ListOptions{PerPage: largestPage}

func newGitHub(c *client, at place) (_ Forge, err error) {
	g := &gitHub{base: base{client: c, at: at, longest: 65536}}
	g.owner, g.name, _ = strings.Cut(at.name, "/")
	g.canWrite = g.writes
	// The library would refuse a call by what it remembers of a limit, where the client waits.
	g.api, err = github.NewClient(github.WithHTTPClient(c.forLibrary()), github.WithURLs(new(c.root.String()), nil),
		github.WithDisableRateLimitCheck())
	return g, err
}

func gitHubUser(u *github.User) user { return user{u.GetLogin(), u.GetID()} }

func (g *gitHub) writes(ctx context.Context, u user) (bool, error) {
	level, err := result(g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, u.name))
	if hidden(err) { // only a login that can push may ask
		return strings.EqualFold(u.name, g.owner), nil
	}
	return slices.Contains([]string{"admin", "write"}, level.GetPermission()), err
}

func gitHubRepository(r *github.Repository, canPush bool) Repository {
	return Repository{
		ID: r.GetID(), Name: r.GetFullName(), DefaultBranch: r.GetDefaultBranch(),
		HTTPURL: r.GetCloneURL(), SSHURL: r.GetSSHURL(), CanPush: canPush,
	}
}

func (g *gitHub) Repository(ctx context.Context) (Repository, error) {
	r, err := result(g.api.Repositories.Get(ctx, g.owner, g.name))
	// An app's token, as in Actions, is told of no permission, not even the one that it has just used. It cannot fork.
	may := r.GetPermissions()
	return gitHubRepository(r, err == nil && (may.GetPush() || !may.GetPull())), err
}

// Fork relies on GitHub to answer with the fork that the user already has.
func (g *gitHub) Fork(ctx context.Context) (Repository, error) {
	fork, err := result(g.api.Repositories.CreateFork(ctx, g.owner, g.name, github.CreateForkRequest{}))
	if _, begun := errors.AsType[*github.AcceptedError](err); err != nil && !begun {
		return Repository{}, err
	}
	return gitHubRepository(fork, true), g.await(ctx, fork.GetFullName(), func() (bool, error) {
		err := failure(g.api.Repositories.ListCommits(ctx, fork.GetOwner().GetLogin(), fork.GetName(),
			&github.CommitsListOptions{ListOptions: github.ListOptions{PerPage: 1}}))
		if errors.Is(err, ErrNotFound) || statusOf(err) == http.StatusConflict {
			return false, nil
		}
		return true, err
	})
}

func gitHubTopic(i *github.Issue) topic {
	t := topic{by: gitHubUser(i.GetUser()), isPull: i.GetPullRequestLinks() != nil, Issue: Issue{
		Number: i.GetNumber(), URL: i.GetHTMLURL(), Title: i.GetTitle(), Body: i.GetBody(), Open: i.GetState() != "closed",
	}}
	for _, label := range i.GetLabels() {
		t.labels = append(t.labels, label.GetName())
	}
	return t
}

func (g *gitHub) Issue(ctx context.Context, number int) (Issue, error) {
	return g.issue(ctx, number, func() (topic, error) {
		issue, err := result(g.api.Issues.Get(ctx, g.owner, g.name, number))
		return gitHubTopic(issue), err
	}, func() ([]remark, error) { return g.remarks(ctx, number) })
}

func (g *gitHub) remarks(ctx context.Context, number int) ([]remark, error) {
	options := &github.IssueListCommentsOptions{ListOptions: gitHubPage}
	return gather(g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, number, options), func(c *github.IssueComment) remark {
		return newRemark("comment", c.GetID(), gitHubUser(c.GetUser()), c.GetBody(), c.GetCreatedAt().Time)
	})
}

func (g *gitHub) Labelled(ctx context.Context, label string) ([]int, error) {
	options := &github.IssueListByRepoOptions{State: "open", Labels: labelFilter(label), ListOptions: gitHubPage}
	topics, err := gather(g.api.Issues.ListByRepoIter(ctx, g.owner, g.name, options), gitHubTopic)
	return labelled(topics, label), err
}

func gitHubPull(p *github.PullRequest) PullRequest {
	if p == nil {
		return PullRequest{}
	}
	return PullRequest{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(), Draft: p.GetDraft(),
		Base: p.GetBase().GetRef(), Head: p.GetHead().GetSHA(), Updated: p.GetUpdatedAt().Time,
	}.finished(p.GetState(), p.MergedAt != nil, "pull")
}

func (g *gitHub) Closing(ctx context.Context) (map[int]PullRequest, error) {
	options := &github.PullRequestListOptions{State: "open", ListOptions: gitHubPage}
	pulls, err := gather(g.api.PullRequests.ListIter(ctx, g.owner, g.name, options), gitHubPull)
	return g.at.closing(pulls), err
}

func (g *gitHub) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	pull, err := result(g.api.PullRequests.Get(ctx, g.owner, g.name, number))
	return gitHubPull(pull), err
}

func (g *gitHub) Find(ctx context.Context, from Repository, branch string) (PullRequest, error) {
	return g.find(ctx, from, branch, "all")
}

func (g *gitHub) find(ctx context.Context, from Repository, branch, state string) (PullRequest, error) {
	options := &github.PullRequestListOptions{
		State: state, Head: ownerOf(from.Name) + ":" + branch, Sort: "created", Direction: "desc", ListOptions: gitHubPage,
	}
	pull, err := first(g.api.PullRequests.ListIter(ctx, g.owner, g.name, options), func(p *github.PullRequest) bool {
		return p.GetHead().GetRef() == branch && p.GetHead().GetRepo().GetID() == from.ID
	})
	if pull == nil {
		return PullRequest{}, cmp.Or(err, g.noPull(branch))
	}
	return gitHubPull(pull), nil
}

func (g *gitHub) Open(ctx context.Context, from Repository, branch, base string, text Proposal) (PullRequest, error) {
	open := func(title string, draft bool) (PullRequest, error) {
		find := func() (PullRequest, error) { return g.find(ctx, from, branch, "open") }
		return g.open(ctx, find, func(ctx context.Context) (PullRequest, error) {
			pull, err := result(g.api.PullRequests.Create(ctx, g.owner, g.name, github.CreatePullRequest{
				Head: ownerOf(from.Name) + ":" + branch, Base: base,
				Title: &title, Body: new(Fit(text.Body, g.longest)), Draft: &draft,
			}))
			return gitHubPull(pull), err
		})
	}
	pull, err := open(text.title(""), text.Draft)
	if text.Draft && statusOf(err) == http.StatusUnprocessableEntity { // any other cause will come up again
		return open(text.title(gitHubDraft), false)
	}
	return pull, err
}

func (g *gitHub) Update(ctx context.Context, pull PullRequest, text Proposal) (PullRequest, error) {
	edited, err := result(g.api.PullRequests.Edit(ctx, g.owner, g.name, pull.Number,
		&github.PullRequest{Title: new(text.title("")), Body: new(Fit(text.Body, g.longest))}))
	if pull = gitHubPull(edited); err != nil || pull.Draft == text.Draft || pull.State != Opened {
		return pull, err
	}
	change := "markPullRequestReadyForReview"
	if text.Draft {
		change = "convertPullRequestToDraft"
	}
	_, err = g.query(ctx, "mutation($id: ID!) { "+change+"(input: {pullRequestId: $id}) { clientMutationId } }",
		map[string]any{"id": edited.GetNodeID()})
	if text.Draft && errors.Is(err, ErrForbidden) {
		err = failure(g.api.PullRequests.Edit(ctx, g.owner, g.name, pull.Number,
			&github.PullRequest{Title: new(text.title(gitHubDraft))}))
	}
	pull.Draft = text.Draft
	return pull, err
}

// query is for what only GraphQL can do, for which the library has no types.
func (g *gitHub) query(ctx context.Context, query string, variables map[string]any) (gjson.Result, error) {
	var reply struct{ Data json.RawMessage }
	r, err := g.api.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(g.root.String(), "/v3")+"/graphql",
		map[string]any{"query": query, "variables": variables})
	if err == nil {
		_, err = g.api.Do(r, &reply)
	}
	return gjson.ParseBytes(reply.Data), provider.WithoutAddress(err)
}

func (g *gitHub) Checks(ctx context.Context, pull PullRequest) (checks []Check, err error) {
	runs, err := collect(g.api.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, pull.Head,
		&github.ListCheckRunsOptions{Filter: new("latest"), ListOptions: gitHubPage}))
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		name, conclusion := run.GetName(), run.GetConclusion()
		// Two workflows may each have a job of one name, so only one that was given up yields to a later one.
		if (conclusion == "cancelled" || conclusion == "stale") && slices.ContainsFunc(runs, func(later *github.CheckRun) bool {
			return later.GetName() == name && later.GetID() > run.GetID()
		}) {
			continue
		}
		kind := "run"
		if run.GetApp().GetSlug() == "github-actions" {
			kind = "job"
		}
		checks = append(checks, Check{
			ID: idOf(kind, run.GetID()), Name: name, Verdict: verdictOf(conclusion), URL: run.GetHTMLURL(),
			Summary: strings.TrimSpace(run.GetOutput().GetTitle() + "\n" + run.GetOutput().GetSummary()),
		})
	}
	statuses, err := gather(g.api.Repositories.ListCombinedStatusIter(ctx, g.owner, g.name, pull.Head, &gitHubPage),
		func(s *github.RepoStatus) Check {
			return Check{
				ID: idOf("status", s.GetID()), Name: s.GetContext(), Verdict: verdictOf(s.GetState()),
				URL: s.GetTargetURL(), Summary: s.GetDescription(),
			}
		})
	return append(checks, statuses...), err
}

func (g *gitHub) Log(ctx context.Context, _ PullRequest, check Check) (string, error) {
	kind, id := splitID(check.ID)
	if kind == "status" {
		return check.Summary, nil
	}
	if kind == "job" {
		text, err := g.log(ctx, check, func(ctx context.Context) (string, error) { return g.jobLog(ctx, id) })
		if err != nil || text != check.Summary {
			return text, err
		}
	}
	run, err := result(g.api.Checks.GetCheckRun(ctx, g.owner, g.name, id))
	if err != nil {
		return "", err
	}
	notes, err := gather(g.api.Checks.ListCheckRunAnnotationsIter(ctx, g.owner, g.name, id, &gitHubPage),
		func(a *github.CheckRunAnnotation) string {
			return fmt.Sprintf("%s:%d: %s", a.GetPath(), a.GetStartLine(), a.GetMessage())
		})
	lines := append([]string{check.Summary, run.GetOutput().GetText()}, notes...)
	return Fit(strings.TrimSpace(strings.Join(lines, "\n")), longestLog), err
}

// jobLog has the client follow the redirect to the text. The library's own call gives only the address.
func (g *gitHub) jobLog(ctx context.Context, id int64) (string, error) {
	var text strings.Builder
	r, err := g.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/actions/jobs/%d/logs", g.at.name, id), nil)
	if err == nil {
		_, err = g.api.Do(r, &text)
	}
	return text.String(), provider.WithoutAddress(err)
}

func (g *gitHub) Comments(ctx context.Context, pull PullRequest) ([]Comment, error) {
	all, err := g.remarks(ctx, pull.Number)
	if err != nil {
		return nil, err
	}
	reviews, states, err := g.reviews(ctx, pull)
	if err != nil {
		return nil, err
	}
	lines, err := g.lineRemarks(ctx, pull, states)
	if err != nil {
		return nil, err
	}
	if len(lines) > 0 {
		resolved, err := g.resolved(ctx, pull)
		if err != nil {
			return nil, err
		}
		for i, r := range lines {
			lines[i].Settled = r.Settled || resolved[r.Thread]
		}
	}
	return g.comments(ctx, slices.Concat(all, reviews, lines))
}

// reviews lists those that have been submitted, and gives the state of every one by its id.
func (g *gitHub) reviews(ctx context.Context, pull PullRequest) (all []remark, states map[int64]string, err error) {
	reviews, err := collect(g.api.PullRequests.ListReviewsIter(ctx, g.owner, g.name, pull.Number, &gitHubPage))
	states = map[int64]string{}
	for _, review := range reviews {
		r := newRemark("review", review.GetID(), gitHubUser(review.GetUser()), review.GetBody(), review.GetSubmittedAt().Time)
		state := review.GetState()
		states[review.GetID()], r.Settled = state, state == "APPROVED" || state == "DISMISSED"
		if state != "PENDING" {
			all = append(all, r)
		}
	}
	return all, states, err
}

func (g *gitHub) lineRemarks(ctx context.Context, pull PullRequest, states map[int64]string) (all []remark, err error) {
	comments, err := collect(g.api.PullRequests.ListCommentsIter(ctx, g.owner, g.name, pull.Number,
		&github.PullRequestListCommentsOptions{ListOptions: gitHubPage}))
	for _, c := range comments {
		r := newRemark("line", c.GetID(), gitHubUser(c.GetUser()), c.GetBody(), c.GetCreatedAt().Time)
		r.Thread = strconv.FormatInt(cmp.Or(c.GetInReplyTo(), c.GetID()), 10)
		r.Path, r.Line = c.GetPath(), cmp.Or(c.GetLine(), c.GetOriginalLine())
		state := states[c.GetPullRequestReviewID()]
		if r.Settled = state == "DISMISSED"; state != "PENDING" {
			all = append(all, r)
		}
	}
	return all, err
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}`

// resolved has the first comment of each thread that is resolved.
func (g *gitHub) resolved(ctx context.Context, pull PullRequest) (map[string]bool, error) {
	resolved, variables := map[string]bool{}, map[string]any{"owner": g.owner, "name": g.name, "number": pull.Number}
	for {
		data, err := g.query(ctx, threadsQuery, variables)
		threads := data.Get("repository.pullRequest.reviewThreads")
		for _, j := range threads.Get("nodes").Array() {
			resolved[j.Get("comments.nodes.0.fullDatabaseId").String()] = j.Get("isResolved").Bool()
		}
		if !threads.Get("pageInfo.hasNextPage").Bool() {
			return resolved, err
		}
		variables["after"] = threads.Get("pageInfo.endCursor").String()
	}
}

func (g *gitHub) Reply(ctx context.Context, pull PullRequest, to *Comment, body string) error {
	body = Fit(body, g.longest)
	if to == nil || to.Thread == "" {
		list := func() ([]remark, error) { return g.remarks(ctx, pull.Number) }
		return g.post(ctx, body, list, func(ctx context.Context) error {
			return failure(g.api.Issues.CreateComment(ctx, g.owner, g.name, pull.Number, github.IssueCommentRequest{Body: body}))
		})
	}
	thread, _ := strconv.ParseInt(to.Thread, 10, 64) // lineRemarks wrote it.
	list := func() ([]remark, error) { return g.lineRemarks(ctx, pull, nil) }
	return g.post(ctx, body, list, func(ctx context.Context) error {
		return failure(g.api.PullRequests.CreateCommentInReplyTo(ctx, g.owner, g.name, pull.Number, body, thread))
	})
}

func (g *gitHub) Review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	changed, err := collect(g.api.PullRequests.ListFilesIter(ctx, g.owner, g.name, pull.Number, &gitHubPage))
	if err != nil {
		return err
	}
	files := map[string]shownLines{}
	for _, file := range changed {
		files[file.GetFilename()] = linesOf(file.GetPatch())
	}
	body, notes = g.arrange(body, notes, files)
	review := &github.PullRequestReviewRequest{CommitID: &pull.Head, Event: new("COMMENT"), Body: &body}
	for _, note := range notes {
		review.Comments = append(review.Comments,
			&github.DraftReviewComment{Path: &note.Path, Line: &note.Line, Side: new("RIGHT"), Body: &note.Body})
	}
	return g.post(ctx, body, func() ([]remark, error) {
		reviews, _, err := g.reviews(ctx, pull)
		return reviews, err
	}, func(ctx context.Context) error {
		return failure(g.api.PullRequests.CreateReview(ctx, g.owner, g.name, pull.Number, review))
	})
}

package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	gitlab "gitlab.com/gitlab-org/api/client-go"

	"rein/internal/provider"
)

type gitLab struct {
	base
	api *gitlab.Client
	// polled is the merge request that was read last. It names its pipeline, which spares Checks a request.
	polled atomic.Pointer[gitlab.MergeRequest]
}

const gitLabDraft = "Draft: "

var gitLabPage = gitlab.ListOptions{PerPage: largestPage}

func newGitLab(c *client, at place) (_ Forge, err error) {
	g := &gitLab{base: base{client: c, at: at, longest: 1_000_000}}
	g.canWrite = g.writes
	g.api, err = gitlab.NewAuthSourceClient(gitlab.Unauthenticated{}, // The client signs and repeats each request.
		gitlab.WithBaseURL(c.root.String()), gitlab.WithHTTPClient(c.forLibrary()), gitlab.WithoutRetries(),
		gitlab.WithCustomLimiter(unpaced{}))
	return g, err
}

// unpaced replaces the library's limiter, which takes any limit that a reply names to be by the minute, waits without
// saying so, and is set up with no lock.
type unpaced struct{}

func (unpaced) Wait(context.Context) error { return nil }

// scan goes through the pages of a list of a project's.
func scan[O, T any](ctx context.Context, project any, options O,
	list func(any, O, ...gitlab.RequestOptionFunc) ([]T, *gitlab.Response, error),
) iter.Seq2[T, error] {
	return gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]T, *gitlab.Response, error) {
		return list(project, options, gitlab.WithContext(ctx), page)
	})
}

// scanOf is scan for a list that belongs to an issue, a merge request or a commit.
func scanOf[K, O, T any](ctx context.Context, project any, key K, options O,
	list func(any, K, O, ...gitlab.RequestOptionFunc) ([]T, *gitlab.Response, error),
) iter.Seq2[T, error] {
	return gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]T, *gitlab.Response, error) {
		return list(project, key, options, gitlab.WithContext(ctx), page)
	})
}

func (g *gitLab) writes(ctx context.Context, u user) (bool, error) {
	member, err := result(g.api.ProjectMembers.GetInheritedProjectMember(g.at.name, u.id, gitlab.WithContext(ctx)))
	if hidden(err) {
		return false, nil
	}
	return err == nil && member.AccessLevel >= gitlab.DeveloperPermissions, err
}

func gitLabRepository(p *gitlab.Project) Repository {
	may := orZero(p.Permissions)
	return Repository{
		ID: p.ID, Name: p.PathWithNamespace, DefaultBranch: p.DefaultBranch, HTTPURL: p.HTTPURLToRepo, SSHURL: p.SSHURLToRepo,
		CanPush: max(orZero(may.ProjectAccess).AccessLevel, orZero(may.GroupAccess).AccessLevel) >= gitlab.DeveloperPermissions,
	}
}

// project takes a name or an id.
func (g *gitLab) project(ctx context.Context, key any) (*gitlab.Project, error) {
	return result(g.api.Projects.GetProject(key, nil, gitlab.WithContext(ctx)))
}

func (g *gitLab) Repository(ctx context.Context) (Repository, error) {
	project, err := g.project(ctx, g.at.name)
	if err != nil {
		return Repository{}, err
	}
	r := gitLabRepository(project)
	if r.CanPush {
		return r, nil
	}
	// The permissions leave out access through a group that the project is shared with.
	me, err := result(g.api.Users.CurrentUser(gitlab.WithContext(ctx)))
	if err == nil {
		r.CanPush, err = g.writes(ctx, user{me.Username, me.ID})
	}
	return r, err
}

func (g *gitLab) Fork(ctx context.Context) (Repository, error) {
	var project *gitlab.Project
	exists := func() (there bool, err error) {
		options := &gitlab.ListProjectsOptions{Owned: new(true), ListOptions: gitLabPage}
		project, err = first(scan(ctx, g.at.name, options, g.api.Projects.ListProjectForks),
			func(p *gitlab.Project) bool { return orZero(p.Namespace).Kind == "user" })
		return project != nil, err
	}
	there, err := exists()
	if err == nil && !there {
		var made *gitlab.Project
		made, err = result(g.api.Projects.ForkProject(g.at.name, &gitlab.ForkProjectOptions{},
			gitlab.WithContext(needs{landed: exists}.in(ctx))))
		project = cmp.Or(made, project)
	}
	if err != nil && !errors.Is(err, errLanded) {
		return Repository{}, err
	}
	fork := gitLabRepository(project)
	fork.CanPush = true
	return fork, g.await(ctx, fork.Name, func() (bool, error) {
		p, err := g.project(ctx, fork.ID)
		if err == nil && p.ImportStatus == "failed" {
			err = fmt.Errorf("GitLab could not make the fork %s; delete it, and try again: %s", fork.Name, p.ImportError)
		}
		return err == nil && p.ImportStatus != "scheduled" && p.ImportStatus != "started", err
	})
}

func gitLabTopic(i *gitlab.Issue) topic {
	author := orZero(i.Author)
	return topic{by: user{author.Username, author.ID}, labels: i.Labels, Issue: Issue{
		Number: int(i.IID), URL: i.WebURL, Title: i.Title, Body: i.Description, Open: i.State != "closed",
	}}
}

func (g *gitLab) Issue(ctx context.Context, number int) (Issue, error) {
	return g.issue(ctx, number, func() (topic, error) {
		issue, err := result(g.api.Issues.GetIssue(g.at.name, int64(number), gitlab.WithContext(ctx)))
		if err != nil {
			return topic{}, err
		}
		return gitLabTopic(issue), nil
	}, func() ([]remark, error) {
		return notesOf(scanOf(ctx, g.at.name, int64(number), &gitlab.ListIssueDiscussionsOptions{ListOptions: gitLabPage},
			g.api.Discussions.ListIssueDiscussions))
	})
}

// notesOf leaves out those of the system, and internal ones, whose words must not reach a merge request.
func notesOf(list iter.Seq2[*gitlab.Discussion, error]) (all []remark, err error) {
	discussions, err := collect(list)
	for _, discussion := range discussions {
		for _, n := range discussion.Notes {
			r, at := newRemark("note", n.ID, user{n.Author.Username, n.Author.ID}, n.Body, orZero(n.CreatedAt)), orZero(n.Position)
			r.Thread, r.Settled, r.Path, r.Line = discussion.ID, n.Resolved, at.NewPath, int(cmp.Or(at.NewLine, at.OldLine))
			if !n.System && !n.Internal && !n.Confidential { //nolint:staticcheck // An older GitLab has only the old name.
				all = append(all, r)
			}
		}
	}
	return all, err
}

func (g *gitLab) Labelled(ctx context.Context, label string) ([]int, error) {
	options := &gitlab.ListProjectIssuesOptions{State: new("opened"), ListOptions: gitLabPage}
	if filter := labelFilter(label); filter != nil {
		options.Labels = new(gitlab.LabelOptions(filter))
	}
	topics, err := gather(scan(ctx, g.at.name, options, g.api.Issues.ListProjectIssues), gitLabTopic)
	return labelled(topics, label), err
}

func gitLabPull(m *gitlab.BasicMergeRequest) PullRequest {
	return PullRequest{
		Number: int(m.IID), URL: m.WebURL, Title: m.Title, Body: m.Description, Draft: m.Draft,
		Base: m.TargetBranch, Head: m.SHA, Updated: orZero(m.UpdatedAt),
	}.finished(m.State, m.State == "merged", "merge-requests")
}

// gitLabAnswer reads the result of a call that gives a merge request.
func gitLabAnswer(m *gitlab.MergeRequest, _ *gitlab.Response, err error) (PullRequest, error) {
	if err != nil {
		return PullRequest{}, provider.WithoutAddress(err)
	}
	return gitLabPull(&m.BasicMergeRequest), nil
}

func (g *gitLab) Closing(ctx context.Context) (map[int]PullRequest, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{State: new("opened"), ListOptions: gitLabPage}
	pulls, err := gather(scan(ctx, g.at.name, options, g.api.MergeRequests.ListProjectMergeRequests), gitLabPull)
	return g.at.closing(pulls), err
}

func (g *gitLab) mergeRequest(ctx context.Context, number int) (*gitlab.MergeRequest, error) {
	return result(g.api.MergeRequests.GetMergeRequest(g.at.name, int64(number), nil, gitlab.WithContext(ctx)))
}

func (g *gitLab) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	m, err := g.mergeRequest(ctx, number)
	g.polled.Store(m)
	return gitLabAnswer(m, nil, err)
}

func (g *gitLab) Find(ctx context.Context, from Repository, branch string) (PullRequest, error) {
	return g.find(ctx, from, branch, "all")
}

func (g *gitLab) find(ctx context.Context, from Repository, branch, state string) (PullRequest, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{
		State: &state, SourceBranch: &branch, OrderBy: new("created_at"), Sort: new("desc"), ListOptions: gitLabPage,
	}
	m, err := first(scan(ctx, g.at.name, options, g.api.MergeRequests.ListProjectMergeRequests),
		func(m *gitlab.BasicMergeRequest) bool { return m.SourceProjectID == from.ID })
	if m == nil {
		return PullRequest{}, cmp.Or(err, g.noPull(branch))
	}
	return gitLabPull(m), nil
}

func (g *gitLab) Open(ctx context.Context, from Repository, branch, base string, text Proposal) (PullRequest, error) {
	target, err := g.project(ctx, g.at.name)
	if err != nil {
		return PullRequest{}, err
	}
	find := func() (PullRequest, error) { return g.find(ctx, from, branch, "opened") }
	return g.open(ctx, find, func(ctx context.Context) (PullRequest, error) {
		return gitLabAnswer(g.api.MergeRequests.CreateMergeRequest(from.ID, &gitlab.CreateMergeRequestOptions{
			SourceBranch: &branch, TargetBranch: &base, TargetProjectID: &target.ID,
			Title: new(text.title(gitLabDraft)), Description: new(Fit(text.Body, g.longest)),
		}, gitlab.WithContext(ctx)))
	})
}

func (g *gitLab) Update(ctx context.Context, pull PullRequest, text Proposal) (PullRequest, error) {
	return gitLabAnswer(g.api.MergeRequests.UpdateMergeRequest(g.at.name, int64(pull.Number), &gitlab.UpdateMergeRequestOptions{
		Title: new(text.title(gitLabDraft)), Description: new(Fit(text.Body, g.longest)),
	}, gitlab.WithContext(ctx)))
}

// pipeline returns that of the head commit, or nil. Just after a push, GitLab still names the one before.
func (g *gitLab) pipeline(ctx context.Context, pull PullRequest) (_ *gitlab.Pipeline, err error) {
	m := g.polled.Swap(nil)
	if m == nil || int(m.IID) != pull.Number {
		if m, err = g.mergeRequest(ctx, pull.Number); err != nil {
			return nil, err
		}
	}
	pipeline := m.HeadPipeline
	if pipeline == nil || pipeline.SHA == pull.Head {
		return pipeline, nil
	}
	if !strings.HasPrefix(pipeline.Ref, "refs/merge-requests/") {
		return nil, nil
	}
	// It may have run on the result of a merge.
	merged, err := result(g.api.Commits.GetCommit(pipeline.ProjectID, pipeline.SHA, nil, gitlab.WithContext(ctx)))
	if err != nil || !slices.Contains(merged.ParentIDs, pull.Head) {
		return nil, err
	}
	return pipeline, nil
}

func (g *gitLab) Checks(ctx context.Context, pull PullRequest) (checks []Check, err error) {
	pipeline, err := g.pipeline(ctx, pull)
	if pipeline == nil {
		return nil, err
	}
	// Unlike the list of jobs, this one has what other services report too.
	options := &gitlab.GetCommitStatusesOptions{PipelineID: &pipeline.ID, ListOptions: gitLabPage}
	jobs, err := collect(scanOf(ctx, pipeline.ProjectID, pipeline.SHA, options, g.api.Commits.GetCommitStatuses))
	for _, job := range jobs {
		if job.PipelineID != 0 && job.PipelineID != pipeline.ID {
			continue // GitLab ignored the filter before 17.8
		}
		check := Check{
			ID: idOf(strconv.FormatInt(pipeline.ProjectID, 10), job.ID), Name: job.Name, Verdict: verdictOf(job.Status),
			URL: cmp.Or(job.TargetURL, pipeline.WebURL), Summary: job.Description,
		}
		if job.AllowFailure && (check.Verdict == Failed || job.Status == "manual") {
			check.Verdict = Passed
		}
		checks = append(checks, check)
	}
	// A pipeline can fail or wait with no job that does, as when its file has a mistake.
	whole := verdictOf(pipeline.Status)
	if whole != Passed && !slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict != Passed }) {
		checks = append(checks, Check{
			ID: idOf("pipeline", pipeline.ID), Name: "pipeline", Verdict: whole, URL: pipeline.WebURL, Summary: pipeline.YamlErrors,
		})
	}
	return checks, err
}

func (g *gitLab) Log(ctx context.Context, _ PullRequest, check Check) (string, error) {
	project, job := splitID(check.ID)
	if project == "pipeline" {
		return check.Summary, nil
	}
	return g.log(ctx, check, func(ctx context.Context) (string, error) {
		trace, err := result(g.api.Jobs.GetTraceFile(project, job, gitlab.WithContext(ctx)))
		if err != nil {
			return "", err
		}
		text, err := io.ReadAll(trace)
		return string(text), err
	})
}

func (g *gitLab) notes(ctx context.Context, pull PullRequest) ([]remark, error) {
	options := &gitlab.ListMergeRequestDiscussionsOptions{ListOptions: gitLabPage}
	return notesOf(scanOf(ctx, g.at.name, int64(pull.Number), options, g.api.Discussions.ListMergeRequestDiscussions))
}

func (g *gitLab) Comments(ctx context.Context, pull PullRequest) ([]Comment, error) {
	all, err := g.notes(ctx, pull)
	if err != nil {
		return nil, err
	}
	return g.comments(ctx, all)
}

func (g *gitLab) Reply(ctx context.Context, pull PullRequest, to *Comment, body string) error {
	body = Fit(body, g.longest)
	return g.post(ctx, body, func() ([]remark, error) { return g.notes(ctx, pull) }, func(ctx context.Context) error {
		if to == nil || to.Thread == "" {
			return failure(g.api.Notes.CreateMergeRequestNote(g.at.name, int64(pull.Number),
				&gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx)))
		}
		return failure(g.api.Discussions.AddMergeRequestDiscussionNote(g.at.name, int64(pull.Number), to.Thread,
			&gitlab.AddMergeRequestDiscussionNoteOptions{Body: &body}, gitlab.WithContext(ctx)))
	})
}

// Review starts a thread for each note, and ends with the body.
func (g *gitLab) Review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	m, err := g.mergeRequest(ctx, pull.Number)
	if err != nil {
		return err
	}
	options := &gitlab.ListMergeRequestDiffsOptions{ListOptions: gitLabPage}
	changed, err := collect(scanOf(ctx, g.at.name, m.IID, options, g.api.MergeRequests.ListMergeRequestDiffs))
	if err != nil {
		return err
	}
	files, oldPaths := map[string]shownLines{}, map[string]string{}
	for _, file := range changed {
		if m.DiffRefs.HeadSha == pull.Head {
			files[file.NewPath], oldPaths[file.NewPath] = linesOf(file.Diff), file.OldPath
		}
	}
	body, notes = g.arrange(body, notes, files)
	for _, note := range notes {
		position := &gitlab.PositionOptions{
			PositionType: new("text"), NewPath: &note.Path, OldPath: new(oldPaths[note.Path]), NewLine: new(int64(note.Line)),
			BaseSHA: &m.DiffRefs.BaseSha, StartSHA: &m.DiffRefs.StartSha, HeadSHA: &m.DiffRefs.HeadSha,
		}
		if old := files[note.Path][note.Line]; old != 0 { // a line that has not changed needs both its numbers
			position.OldLine = new(int64(old))
		}
		err := g.post(ctx, note.Body, func() ([]remark, error) { return g.notes(ctx, pull) }, func(ctx context.Context) error {
			return failure(g.api.Discussions.CreateMergeRequestDiscussion(g.at.name, m.IID,
				&gitlab.CreateMergeRequestDiscussionOptions{Body: &note.Body, Position: position}, gitlab.WithContext(ctx)))
		})
		if err != nil {
			return err
		}
	}
	if body == "" {
		return nil
	}
	return g.Reply(ctx, pull, nil, body)
}

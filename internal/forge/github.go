package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type gitHub struct{ base }

// gitHubDraft marks a draft where the repository's plan has none.
const gitHubDraft = "Draft: "

func newGitHub(c *client, at place) *gitHub {
	g := &gitHub{base{client: c, at: at, repo: "/repos/" + at.name, longest: 65536}}
	g.canWrite = g.writes
	return g
}

func (g *gitHub) writes(ctx context.Context, u user) (bool, error) {
	j, err := g.get(ctx, g.path("/collaborators/%s/permission", url.PathEscape(u.name)))
	if hidden(err) { // only a login that can push may ask
		return strings.EqualFold(u.name, ownerOf(g.at.name)), nil
	}
	return slices.Contains([]string{"admin", "write"}, j.Get("permission").String()), err
}

func ownerOf(name string) string {
	owner, _, _ := strings.Cut(name, "/")
	return owner
}

func (g *gitHub) Repository(ctx context.Context) (Repository, error) {
	j, err := g.get(ctx, g.repo)
	r := repositoryOf(j)
	// An app's token, as in Actions, is told of no permission, not even the one that it has just used. It cannot fork.
	r.CanPush = err == nil && (r.CanPush || !j.Get("permissions.pull").Bool())
	return r, err
}

// Fork relies on GitHub to answer with the fork that the user already has.
func (g *gitHub) Fork(ctx context.Context) (Repository, error) {
	j, err := g.send(ctx, http.MethodPost, g.repo+"/forks", object{})
	if err != nil {
		return Repository{}, err
	}
	fork := repositoryOf(j)
	fork.CanPush = true
	return fork, g.await(ctx, fork.Name, func() (bool, error) {
		_, err := g.get(ctx, "/repos/"+fork.Name+"/commits?per_page=1")
		if errors.Is(err, ErrNotFound) || statusOf(err) == http.StatusConflict {
			return false, nil
		}
		return true, err
	})
}

func (g *gitHub) Issue(ctx context.Context, number int) (Issue, error) {
	return g.issue(ctx, number, func() ([]remark, error) { return g.remarks(ctx, g.path("/issues/%d/comments", number)) })
}

func (g *gitHub) Labelled(ctx context.Context, label string) ([]int, error) {
	return g.labelled(ctx, "state=open", label)
}

func (g *gitHub) Closing(ctx context.Context) (map[int]PullRequest, error) {
	return g.closing(ctx, g.repo+"/pulls?state=open", pullOf)
}

func (g *gitHub) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	j, err := g.get(ctx, g.path("/pulls/%d", number))
	if err != nil {
		return PullRequest{}, err
	}
	return pullOf(j), nil
}

func (g *gitHub) Find(ctx context.Context, from Repository, branch string) (PullRequest, error) {
	return g.find(ctx, from, branch, "all")
}

func (g *gitHub) find(ctx context.Context, from Repository, branch, state string) (PullRequest, error) {
	path := g.path("/pulls?state=%s&sort=created&direction=desc&head=%s", state,
		url.QueryEscape(ownerOf(from.Name)+":"+branch))
	j, err := g.first(ctx, path, func(j gjson.Result) bool {
		return j.Get("head.ref").String() == branch && j.Get("head.repo.id").Int() == from.ID
	})
	if !j.Exists() {
		return PullRequest{}, cmp.Or(err, g.noPull(branch))
	}
	return pullOf(j), nil
}

func (g *gitHub) Open(ctx context.Context, from Repository, branch, base string, text Proposal) (PullRequest, error) {
	body := object{
		"head": ownerOf(from.Name) + ":" + branch, "base": base,
		"title": text.title(""), "body": Fit(text.Body, g.longest), "draft": text.Draft,
	}
	find := func() (PullRequest, error) { return g.find(ctx, from, branch, "open") }
	pull, err := g.open(ctx, g.repo+"/pulls", body, find, pullOf)
	if text.Draft && statusOf(err) == http.StatusUnprocessableEntity { // any other cause will come up again
		body["title"], body["draft"] = text.title(gitHubDraft), false
		return g.open(ctx, g.repo+"/pulls", body, find, pullOf)
	}
	return pull, err
}

func (g *gitHub) Update(ctx context.Context, pull PullRequest, text Proposal) (PullRequest, error) {
	path := g.path("/pulls/%d", pull.Number)
	j, err := g.send(ctx, http.MethodPatch, path, object{"title": text.title(""), "body": Fit(text.Body, g.longest)})
	if err != nil {
		return PullRequest{}, err
	}
	if pull = pullOf(j); pull.Draft == text.Draft || pull.State != Opened {
		return pull, nil
	}
	change := "markPullRequestReadyForReview"
	if text.Draft {
		change = "convertPullRequestToDraft"
	}
	_, err = g.query(ctx, "mutation($id: ID!) { "+change+"(input: {pullRequestId: $id}) { clientMutationId } }",
		object{"id": j.Get("node_id").String()})
	if text.Draft && errors.Is(err, ErrForbidden) {
		_, err = g.send(ctx, http.MethodPatch, path, object{"title": text.title(gitHubDraft)})
	}
	pull.Draft = text.Draft
	return pull, err
}

// query is for what only GraphQL can do. It fails with the status of a success, also at a rate limit.
func (g *gitHub) query(ctx context.Context, query string, variables object) (gjson.Result, error) {
	q := request{
		method: http.MethodPost, path: strings.TrimSuffix(g.root.String(), "/v3") + "/graphql",
		body: object{"query": query, "variables": variables},
	}
	for wait := g.weather.begin(); ; {
		r, err := g.do(ctx, q)
		failure := r.json().Get("errors.0")
		if err != nil || !failure.Exists() {
			return r.json().Get("data"), err
		}
		if r.status = http.StatusForbidden; strings.HasPrefix(failure.Get("type").String(), "RATE_LIMIT") {
			r.status = http.StatusTooManyRequests
		}
		pause, limited := rateLimit(r)
		if err = g.refused(q, r); limited {
			err = wait.after(ctx, err, pause, true)
		}
		if err != nil {
			return gjson.Result{}, err
		}
	}
}

func (g *gitHub) Checks(ctx context.Context, pull PullRequest) (checks []Check, err error) {
	runs, err := g.list(ctx, g.path("/commits/%s/check-runs?filter=latest", pull.Head), "check_runs")
	if err != nil {
		return nil, err
	}
	for _, j := range runs {
		name, conclusion := j.Get("name").String(), j.Get("conclusion").String()
		// Two workflows may each have a job of one name, so only one that was given up yields to a later one.
		if (conclusion == "cancelled" || conclusion == "stale") && slices.ContainsFunc(runs, func(later gjson.Result) bool {
			return later.Get("name").String() == name && later.Get("id").Int() > j.Get("id").Int()
		}) {
			continue
		}
		kind := "run-"
		if j.Get("app.slug").String() == "github-actions" {
			kind = "job-"
		}
		checks = append(checks, Check{
			ID: kind + j.Get("id").String(), Name: name, Verdict: verdictOf(conclusion), URL: j.Get("html_url").String(),
			Summary: strings.TrimSpace(j.Get("output.title").String() + "\n" + j.Get("output.summary").String()),
		})
	}
	statuses, err := g.statuses(ctx, pull.Head)
	return append(checks, statuses...), err
}

func (g *gitHub) Log(ctx context.Context, _ PullRequest, check Check) (string, error) {
	kind, id, _ := strings.Cut(check.ID, "-")
	if kind == "status" {
		return check.Summary, nil
	}
	if kind == "job" {
		if text, err := g.log(ctx, g.path("/actions/jobs/%s/logs", id), check); err != nil || text != check.Summary {
			return text, err
		}
	}
	run, err := g.get(ctx, g.path("/check-runs/%s", id))
	if err != nil {
		return "", err
	}
	notes, err := g.list(ctx, g.path("/check-runs/%s/annotations", id), "")
	lines := []string{check.Summary, run.Get("output.text").String()}
	for _, j := range notes {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", j.Get("path").String(), j.Get("start_line").Int(),
			j.Get("message").String()))
	}
	return Fit(strings.TrimSpace(strings.Join(lines, "\n")), longestLog), err
}

func (g *gitHub) Comments(ctx context.Context, pull PullRequest) ([]Comment, error) {
	all, err := g.remarks(ctx, g.path("/issues/%d/comments", pull.Number))
	if err != nil {
		return nil, err
	}
	reviews, err := g.list(ctx, g.path("/pulls/%d/reviews", pull.Number), "")
	if err != nil {
		return nil, err
	}
	byID := map[int64]gjson.Result{}
	for _, j := range reviews {
		r, state := remarkOf("review", j), j.Get("state").String()
		byID[j.Get("id").Int()], r.Settled = j, state == "APPROVED" || state == "DISMISSED"
		if state != "PENDING" {
			all = append(all, r)
		}
	}
	lines, err := g.lineRemarks(ctx, pull, byID)
	if err != nil {
		return nil, err
	}
	return g.comments(ctx, append(all, lines...))
}

func (g *gitHub) lineRemarks(ctx context.Context, pull PullRequest, reviews map[int64]gjson.Result,
) (all []remark, err error) {
	items, err := g.list(ctx, g.path("/pulls/%d/comments", pull.Number), "")
	if err != nil || len(items) == 0 {
		return nil, err
	}
	resolved, err := g.resolved(ctx, pull)
	for _, j := range items {
		r, state := remarkOf("line", j), reviews[j.Get("pull_request_review_id").Int()].Get("state").String()
		r.Thread = cmp.Or(j.Get("in_reply_to_id").String(), j.Get("id").String())
		r.Path, r.Line = j.Get("path").String(), int(cmp.Or(j.Get("line").Int(), j.Get("original_line").Int()))
		if r.Settled = resolved[r.Thread] || state == "DISMISSED"; state != "PENDING" {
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
	owner, name, _ := strings.Cut(g.at.name, "/")
	resolved, variables := map[string]bool{}, object{"owner": owner, "name": name, "number": pull.Number}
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
	list := g.path("/issues/%d/comments", pull.Number)
	path, body := list, Fit(body, g.longest)
	if to != nil && to.Thread != "" {
		list = g.path("/pulls/%d/comments", pull.Number)
		path = list + "/" + url.PathEscape(to.Thread) + "/replies"
	}
	return g.post(ctx, path, object{"body": body}, body, func() ([]remark, error) { return g.remarks(ctx, list) })
}

func (g *gitHub) Review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	changed, err := g.list(ctx, g.path("/pulls/%d/files", pull.Number), "")
	if err != nil {
		return err
	}
	files := map[string]shownLines{}
	for _, j := range changed {
		files[j.Get("filename").String()] = linesOf(j.Get("patch").String())
	}
	body, notes = g.arrange(body, notes, files)
	comments := []object{}
	for _, note := range notes {
		comments = append(comments, object{"path": note.Path, "line": note.Line, "side": "RIGHT", "body": note.Body})
	}
	path := g.path("/pulls/%d/reviews", pull.Number)
	return g.post(ctx, path, object{"commit_id": pull.Head, "event": "COMMENT", "body": body, "comments": comments}, body,
		func() ([]remark, error) { return g.remarks(ctx, path) })
}

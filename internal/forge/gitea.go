package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

type gitea struct{ rest }

const giteaDraft = "WIP: "

func newGitea(c *client, at place) *gitea {
	// Gitea sets no limit, but an old installation on MySQL has that of a TEXT column.
	g := &gitea{rest{base: base{client: c, at: at, longest: 65535}, repo: "/repos/" + at.name, size: "limit=50"}}
	g.canWrite = g.writes
	return g
}

// writes cannot simply ask, since only an administrator may. Those who can be assigned are the writers, and in an
// organisation also the members of teams that only read.
func (g *gitea) writes(ctx context.Context, u user) (bool, error) {
	isUser := func(j gjson.Result) bool { return j.Get("id").Int() == u.id }
	assignable, err := g.first(ctx, g.repo+"/assignees", isUser)
	if !assignable.Exists() {
		return false, err
	}
	teams, err := g.list(ctx, g.repo+"/teams", "")
	if statusOf(err) == http.StatusMethodNotAllowed { // a user owns it
		return true, nil
	}
	mayOnlyRead := hidden(err)
	if err != nil && !mayOnlyRead {
		return false, err
	}
	for _, team := range teams {
		member, err := g.first(ctx, "/teams/"+team.Get("id").String()+"/members", isUser)
		switch writes := giteaWrites(team.Get(`[units_map.repo\.code,permission]|0`)); {
		case err != nil && !hidden(err):
			return false, err
		case writes && member.Exists():
			return true, nil
		case !writes && (member.Exists() || err != nil):
			mayOnlyRead = true
		}
	}
	if !mayOnlyRead {
		return true, nil
	}
	return g.saidToWrite(ctx, url.PathEscape(u.name))
}

// saidToWrite asks outright. A login that may not can still learn who owns the organisation.
func (g *gitea) saidToWrite(ctx context.Context, name string) (bool, error) {
	j, err := g.get(ctx, g.path("/collaborators/%s/permission", name))
	if hidden(err) {
		j, err = g.get(ctx, "/users/"+name+"/orgs/"+ownerOf(g.at.name)+"/permissions")
	}
	if hidden(err) {
		return false, nil
	}
	return giteaWrites(j.Get("permission")) || j.Get("is_owner").Bool(), err
}

func giteaWrites(level gjson.Result) bool {
	return slices.Contains([]string{"write", "admin", "owner"}, level.String())
}

func repositoryOf(j gjson.Result) Repository {
	return Repository{
		ID: j.Get("id").Int(), Name: j.Get("full_name").String(), DefaultBranch: j.Get("default_branch").String(),
		HTTPURL: j.Get("clone_url").String(), SSHURL: j.Get("ssh_url").String(), CanPush: j.Get("permissions.push").Bool(),
	}
}

func (g *gitea) Repository(ctx context.Context) (Repository, error) {
	j, err := g.get(ctx, g.repo)
	return repositoryOf(j), err
}

func (g *gitea) Fork(ctx context.Context) (Repository, error) {
	j, err := g.send(ctx, http.MethodPost, g.repo+"/forks", object{})
	if statusOf(err) != http.StatusConflict {
		fork := repositoryOf(j)
		fork.CanPush = err == nil
		return fork, err
	}
	me, failed := g.get(ctx, "/user")
	if failed == nil {
		j, failed = g.first(ctx, g.repo+"/forks", func(j gjson.Result) bool {
			return j.Get("owner.id").Int() == me.Get("id").Int()
		})
	}
	if failed != nil || !j.Exists() {
		return Repository{}, cmp.Or(failed, fmt.Errorf("%w; fork it by hand under another name", err))
	}
	return repositoryOf(j), nil
}

func (g *gitea) Issue(ctx context.Context, number int) (Issue, error) {
	return g.issueWith(ctx, number, func() ([]remark, error) { return g.remarks(ctx, g.path("/issues/%d/comments", number)) })
}

// remarks reads a list of plain comments.
func (g *gitea) remarks(ctx context.Context, path string) (all []remark, err error) {
	items, err := g.list(ctx, path, "")
	for _, j := range items {
		all = append(all, remarkOf("comment", j))
	}
	return all, err
}

func (g *gitea) Labelled(ctx context.Context, label string) ([]int, error) {
	return g.labelled(ctx, "state=open&type=issues", label)
}

func (g *gitea) Closing(ctx context.Context) (map[int]PullRequest, error) {
	return g.closing(ctx, g.repo+"/pulls?state=open", pullOf)
}

func (g *gitea) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	j, err := g.get(ctx, g.path("/pulls/%d", number))
	if err != nil {
		return PullRequest{}, err
	}
	return pullOf(j), nil
}

// Find has no filter by branch to use. Among the closed ones, which may be thousands, it looks at the user's own.
func (g *gitea) Find(ctx context.Context, from Repository, branch string) (PullRequest, error) {
	pull, err := g.find(ctx, from, branch, "state=open")
	if !errors.Is(err, ErrNotFound) {
		return pull, err
	}
	query := "state=closed"
	if me, err := g.get(ctx, "/user"); err == nil && me.Get("id").Int() > 0 { // a token may lack the scope for it
		query += "&poster=" + url.QueryEscape(me.Get("login").String())
	}
	return g.find(ctx, from, branch, query)
}

func (g *gitea) find(ctx context.Context, from Repository, branch, query string) (PullRequest, error) {
	j, err := g.first(ctx, g.repo+"/pulls?"+query, func(j gjson.Result) bool {
		// The label outlasts the branch, and the ref does not.
		return j.Get("head.label").String() == branch && j.Get("head.repo_id").Int() == from.ID
	})
	if !j.Exists() {
		return PullRequest{}, cmp.Or(err, g.noPull(branch))
	}
	return pullOf(j), nil
}

func (g *gitea) Open(ctx context.Context, from Repository, branch, base string, text Proposal) (PullRequest, error) {
	body := object{
		"head": ownerOf(from.Name) + ":" + branch, "base": base,
		"title": text.title(giteaDraft), "body": Fit(text.Body, g.longest),
	}
	find := func() (PullRequest, error) { return g.find(ctx, from, branch, "state=open") }
	return g.openAt(ctx, g.repo+"/pulls", body, find, pullOf)
}

func (g *gitea) Update(ctx context.Context, pull PullRequest, text Proposal) (PullRequest, error) {
	j, err := g.send(ctx, http.MethodPatch, g.path("/pulls/%d", pull.Number),
		object{"title": text.title(giteaDraft), "body": Fit(text.Body, g.longest)})
	if err != nil {
		return PullRequest{}, err
	}
	return pullOf(j), nil
}

func (g *gitea) Checks(ctx context.Context, pull PullRequest) (checks []Check, err error) {
	items, err := g.list(ctx, g.path("/commits/%s/status", pull.Head), "statuses")
	for _, j := range items {
		checks = append(checks, Check{
			ID: "status-" + j.Get("id").String(), Name: j.Get("context").String(), URL: j.Get("target_url").String(),
			Verdict: verdictOf(j.Get("status").String()), Summary: j.Get("description").String(),
		})
	}
	return checks, err
}

// Log finds a job of Gitea's own Actions by its page, which is all that the status names.
func (g *gitea) Log(ctx context.Context, pull PullRequest, check Check) (string, error) {
	_, page, isJob := strings.Cut(check.URL, "/actions/runs/")
	if !isJob {
		return check.Summary, nil
	}
	runs, err := g.list(ctx, g.path("/actions/runs?head_sha=%s", pull.Head), "workflow_runs")
	for i := 0; i < len(runs) && err == nil; i++ {
		var jobs []gjson.Result
		jobs, err = g.list(ctx, g.path("/actions/runs/%d/jobs", runs[i].Get("id").Int()), "jobs")
		for _, job := range jobs {
			if strings.HasSuffix(job.Get("html_url").String(), "/actions/runs/"+page) {
				return g.logAt(ctx, g.path("/actions/jobs/%d/logs", job.Get("id").Int()), check)
			}
		}
	}
	if hidden(err) { // older versions have no such routes
		return check.Summary, nil
	}
	return check.Summary, err
}

func (g *gitea) Comments(ctx context.Context, pull PullRequest) ([]Comment, error) {
	all, err := g.remarks(ctx, g.path("/issues/%d/comments", pull.Number))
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
	reviews, err := g.list(ctx, g.path("/pulls/%d/reviews", pull.Number), "")
	resolved, objects := map[string]bool{}, objectors(reviews)
	for _, review := range reviews {
		r, state := remarkOf("review", review), review.Get("state").String()
		dismissed := review.Get("dismissed").Bool() && !objects[r.by]
		if state == "PENDING" || state == "REQUEST_REVIEW" {
			continue
		}
		r.Settled = dismissed || state == "APPROVED"
		if all = append(all, r); review.Get("comments_count").Int() == 0 {
			continue
		}
		lines, err := g.list(ctx, g.path("/pulls/%d/reviews/%d/comments", pull.Number, review.Get("id").Int()), "")
		if err != nil {
			return nil, err
		}
		slices.SortFunc(lines, func(a, b gjson.Result) int { return cmp.Compare(a.Get("id").Int(), b.Get("id").Int()) })
		for _, j := range lines {
			line, after, before := remarkOf("line", j), j.Get("position").Int(), j.Get("original_position").Int()
			line.Path, line.Line = j.Get("path").String(), int(cmp.Or(after, before))
			line.Thread = fmt.Sprintf("%d:%s", cmp.Or(after, -before), line.Path)
			// A later review's comment on that line is a new request, so it does not inherit the mark.
			conversation := r.ID + line.Thread
			resolved[conversation] = resolved[conversation] || j.Get("resolver").IsObject()
			line.Settled = dismissed || resolved[conversation]
			all = append(all, line)
		}
	}
	return all, err
}

// objectors still ask for changes. Gitea dismisses a review when its author makes the next, which settles nothing.
func objectors(reviews []gjson.Result) map[user]bool {
	users := map[user]bool{}
	for _, j := range reviews {
		if j.Get("state").String() == "REQUEST_CHANGES" && !j.Get("dismissed").Bool() {
			users[userOf(j.Get("user"))] = true
		}
	}
	return users
}

// Reply answers a comment on a line with a review of that line, since the API has no replies.
func (g *gitea) Reply(ctx context.Context, pull PullRequest, to *Comment, body string) error {
	body = Fit(body, g.longest)
	if to == nil || to.Thread == "" {
		path := g.path("/issues/%d/comments", pull.Number)
		return g.postAt(ctx, path, object{"body": body}, body, func() ([]remark, error) { return g.remarks(ctx, path) })
	}
	number, path, _ := strings.Cut(to.Thread, ":")
	line, _ := strconv.Atoi(number)
	return g.review(ctx, pull, "", []LineNote{{Path: path, Line: line, Body: body}})
}

func (g *gitea) Review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	diff, err := g.call(needs{text: longestReply}.in(ctx), http.MethodGet, g.path("/pulls/%d.diff", pull.Number), nil)
	if err != nil {
		return err
	}
	body, notes = g.arrange(body, notes, filesOf(diff.body))
	return g.review(ctx, pull, body, notes)
}

// review takes a negative line for one of the old file.
func (g *gitea) review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	comments, mark := []object{}, body
	for _, note := range notes {
		mark = cmp.Or(mark, note.Body)
		comments = append(comments, object{
			"path": note.Path, "body": note.Body, "new_position": max(note.Line, 0), "old_position": max(-note.Line, 0),
		})
	}
	return g.postAt(ctx, g.path("/pulls/%d/reviews", pull.Number),
		object{"commit_id": pull.Head, "event": "COMMENT", "body": body, "comments": comments}, mark,
		func() ([]remark, error) { return g.reviewed(ctx, pull) })
}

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
	"sync/atomic"

	"github.com/tidwall/gjson"
)

type gitLab struct {
	rest
	// polled is the merge request that was read last. It names its pipeline, which spares Checks a request.
	polled atomic.Pointer[gjson.Result]
}

const (
	gitLabDraft = "Draft: "
	developer   = 30 // the lowest level of access that can push
)

func newGitLab(c *client, at place) *gitLab {
	g := &gitLab{rest: rest{
		base: base{client: c, at: at, longest: 1_000_000}, repo: "/projects/" + url.PathEscape(at.name), size: "per_page=100",
	}}
	g.canWrite = g.writes
	return g
}

func (g *gitLab) writes(ctx context.Context, u user) (bool, error) {
	j, err := g.get(ctx, g.path("/members/all/%d", u.id))
	if hidden(err) {
		return false, nil
	}
	return j.Get("access_level").Int() >= developer, err
}

func projectOf(j gjson.Result) Repository {
	return Repository{
		ID: j.Get("id").Int(), Name: j.Get("path_with_namespace").String(), DefaultBranch: j.Get("default_branch").String(),
		HTTPURL: j.Get("http_url_to_repo").String(), SSHURL: j.Get("ssh_url_to_repo").String(),
		CanPush: max(j.Get("permissions.project_access.access_level").Int(),
			j.Get("permissions.group_access.access_level").Int()) >= developer,
	}
}

func (g *gitLab) Repository(ctx context.Context) (Repository, error) {
	j, err := g.get(ctx, g.repo)
	r := projectOf(j)
	if err != nil || r.CanPush {
		return r, err
	}
	// The permissions leave out access through a group that the project is shared with.
	me, err := g.get(ctx, "/user")
	if err == nil {
		r.CanPush, err = g.writes(ctx, userOf(me))
	}
	return r, err
}

func (g *gitLab) Fork(ctx context.Context) (Repository, error) {
	var j gjson.Result
	exists := func() (there bool, err error) {
		j, err = g.first(ctx, g.repo+"/forks?owned=true", func(j gjson.Result) bool {
			return j.Get("namespace.kind").String() == "user"
		})
		return j.Exists(), err
	}
	there, err := exists()
	if err == nil && !there {
		var made gjson.Result
		if made, err = g.send(needs{landed: exists}.in(ctx), http.MethodPost, g.repo+"/fork", object{}); err == nil {
			j = made
		}
	}
	if err != nil && !errors.Is(err, errLanded) {
		return Repository{}, err
	}
	fork := projectOf(j)
	fork.CanPush = true
	return fork, g.await(ctx, fork.Name, func() (bool, error) {
		j, err := g.get(ctx, fmt.Sprintf("/projects/%d", fork.ID))
		status := j.Get("import_status").String()
		if status == "failed" {
			err = fmt.Errorf("GitLab could not make the fork %s; delete it, and try again: %s", fork.Name, j.Get("import_error"))
		}
		return status != "scheduled" && status != "started", err
	})
}

func (g *gitLab) Issue(ctx context.Context, number int) (Issue, error) {
	return g.issueWith(ctx, number, func() ([]remark, error) { return g.notes(ctx, g.path("/issues/%d/discussions", number)) })
}

// notes leaves out those of the system, and internal ones, whose words must not reach a merge request.
func (g *gitLab) notes(ctx context.Context, path string) (all []remark, err error) {
	discussions, err := g.list(ctx, path, "")
	for _, discussion := range discussions {
		for _, j := range discussion.Get("notes").Array() {
			r := remarkOf("note", j)
			r.Thread, r.Settled = discussion.Get("id").String(), j.Get("resolved").Bool()
			r.Path = j.Get("position.new_path").String()
			r.Line = int(cmp.Or(j.Get("position.new_line").Int(), j.Get("position.old_line").Int()))
			if !j.Get("system").Bool() && !j.Get("internal").Bool() && !j.Get("confidential").Bool() {
				all = append(all, r)
			}
		}
	}
	return all, err
}

func (g *gitLab) Labelled(ctx context.Context, label string) ([]int, error) {
	return g.labelled(ctx, "state=opened", label)
}

func (g *gitLab) Closing(ctx context.Context) (map[int]PullRequest, error) {
	return g.closing(ctx, g.repo+"/merge_requests?state=opened", mergeRequestOf)
}

func mergeRequestOf(j gjson.Result) PullRequest {
	pull := pullOf(j)
	pull.Base, pull.Head = j.Get("target_branch").String(), j.Get("sha").String()
	pull.HeadRef = fmt.Sprintf("refs/merge-requests/%d/head", pull.Number)
	return pull
}

func (g *gitLab) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	j, err := g.get(ctx, g.path("/merge_requests/%d", number))
	if err != nil {
		return PullRequest{}, err
	}
	g.polled.Store(&j)
	return mergeRequestOf(j), nil
}

func (g *gitLab) Find(ctx context.Context, from Repository, branch string) (PullRequest, error) {
	return g.find(ctx, from, branch, "all")
}

func (g *gitLab) find(ctx context.Context, from Repository, branch, state string) (PullRequest, error) {
	path := g.path("/merge_requests?state=%s&order_by=created_at&sort=desc&source_branch=%s", state,
		url.QueryEscape(branch))
	j, err := g.first(ctx, path, func(j gjson.Result) bool { return j.Get("source_project_id").Int() == from.ID })
	if !j.Exists() {
		return PullRequest{}, cmp.Or(err, g.noPull(branch))
	}
	return mergeRequestOf(j), nil
}

func (g *gitLab) Open(ctx context.Context, from Repository, branch, base string, text Proposal) (PullRequest, error) {
	target, err := g.get(ctx, g.repo)
	if err != nil {
		return PullRequest{}, err
	}
	body := object{
		"source_branch": branch, "target_branch": base, "target_project_id": target.Get("id").Int(),
		"title": text.title(gitLabDraft), "description": Fit(text.Body, g.longest),
	}
	return g.openAt(ctx, fmt.Sprintf("/projects/%d/merge_requests", from.ID), body,
		func() (PullRequest, error) { return g.find(ctx, from, branch, "opened") }, mergeRequestOf)
}

func (g *gitLab) Update(ctx context.Context, pull PullRequest, text Proposal) (PullRequest, error) {
	j, err := g.send(ctx, http.MethodPut, g.path("/merge_requests/%d", pull.Number),
		object{"title": text.title(gitLabDraft), "description": Fit(text.Body, g.longest)})
	if err != nil {
		return PullRequest{}, err
	}
	return mergeRequestOf(j), nil
}

// pipeline returns that of the head commit, if there is one. Just after a push, GitLab still names the one before.
func (g *gitLab) pipeline(ctx context.Context, pull PullRequest) (none gjson.Result, err error) {
	j := g.polled.Swap(nil)
	if j == nil || numberOf(*j) != pull.Number {
		read, err := g.get(ctx, g.path("/merge_requests/%d", pull.Number))
		if j = &read; err != nil {
			return none, err
		}
	}
	pipeline := j.Get("head_pipeline")
	if pipeline.Get("sha").String() == pull.Head {
		return pipeline, nil
	}
	if !strings.HasPrefix(pipeline.Get("ref").String(), "refs/merge-requests/") {
		return none, nil
	}
	// It may have run on the result of a merge.
	merged, err := g.get(ctx, fmt.Sprintf("/projects/%s/repository/commits/%s", pipeline.Get("project_id"),
		pipeline.Get("sha")))
	if slices.ContainsFunc(merged.Get("parent_ids").Array(),
		func(id gjson.Result) bool { return id.String() == pull.Head }) {
		return pipeline, nil
	}
	return none, err
}

func (g *gitLab) Checks(ctx context.Context, pull PullRequest) (checks []Check, err error) {
	pipeline, err := g.pipeline(ctx, pull)
	if !pipeline.IsObject() {
		return nil, err
	}
	// Unlike the list of jobs, this one has what other services report too.
	project := pipeline.Get("project_id").String()
	jobs, err := g.list(ctx, fmt.Sprintf("/projects/%s/repository/commits/%s/statuses?pipeline_id=%s",
		project, pipeline.Get("sha"), pipeline.Get("id")), "")
	for _, j := range jobs {
		if of := j.Get("pipeline_id"); of.Exists() && of.Int() != pipeline.Get("id").Int() {
			continue // GitLab ignored the filter before 17.8
		}
		status := j.Get("status").String()
		check := Check{
			ID: project + "-" + j.Get("id").String(), Name: j.Get("name").String(), Verdict: verdictOf(status),
			URL: cmp.Or(j.Get("target_url").String(), pipeline.Get("web_url").String()), Summary: j.Get("description").String(),
		}
		if j.Get("allow_failure").Bool() && (check.Verdict == Failed || status == "manual") {
			check.Verdict = Passed
		}
		checks = append(checks, check)
	}
	// A pipeline can fail or wait with no job that does, as when its file has a mistake.
	whole := verdictOf(pipeline.Get("status").String())
	if whole != Passed && !slices.ContainsFunc(checks, func(c Check) bool { return c.Verdict != Passed }) {
		checks = append(checks, Check{
			ID: "pipeline-" + pipeline.Get("id").String(), Name: "pipeline", Verdict: whole,
			URL: pipeline.Get("web_url").String(), Summary: pipeline.Get("yaml_errors").String(),
		})
	}
	return checks, err
}

func (g *gitLab) Log(ctx context.Context, _ PullRequest, check Check) (string, error) {
	project, job, _ := strings.Cut(check.ID, "-")
	if project == "pipeline" {
		return check.Summary, nil
	}
	return g.logAt(ctx, "/projects/"+project+"/jobs/"+job+"/trace", check)
}

func (g *gitLab) Comments(ctx context.Context, pull PullRequest) ([]Comment, error) {
	all, err := g.notes(ctx, g.path("/merge_requests/%d/discussions", pull.Number))
	if err != nil {
		return nil, err
	}
	return g.comments(ctx, all)
}

func (g *gitLab) Reply(ctx context.Context, pull PullRequest, to *Comment, body string) error {
	path := "/notes"
	if to != nil && to.Thread != "" {
		path = "/discussions/" + url.PathEscape(to.Thread) + "/notes"
	}
	return g.say(ctx, pull, path, Fit(body, g.longest), object{})
}

func (g *gitLab) say(ctx context.Context, pull PullRequest, path, text string, body object) error {
	root := g.path("/merge_requests/%d", pull.Number)
	body["body"] = text
	return g.postAt(ctx, root+path, body, text, func() ([]remark, error) { return g.notes(ctx, root+"/discussions") })
}

// Review starts a thread for each note, and ends with the body.
func (g *gitLab) Review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error {
	j, err := g.get(ctx, g.path("/merge_requests/%d", pull.Number))
	if err != nil {
		return err
	}
	changed, err := g.list(ctx, g.path("/merge_requests/%d/diffs", pull.Number), "")
	if err != nil {
		return err
	}
	files, oldPaths := map[string]shownLines{}, map[string]string{}
	for _, file := range changed {
		if path := file.Get("new_path").String(); j.Get("diff_refs.head_sha").String() == pull.Head {
			files[path], oldPaths[path] = linesOf(file.Get("diff").String()), file.Get("old_path").String()
		}
	}
	body, notes = g.arrange(body, notes, files)
	for _, note := range notes {
		position := object{
			"position_type": "text", "new_path": note.Path, "old_path": oldPaths[note.Path],
			"new_line": note.Line,
		}
		for _, name := range []string{"base_sha", "start_sha", "head_sha"} {
			position[name] = j.Get("diff_refs." + name).String()
		}
		if old := files[note.Path][note.Line]; old != 0 { // a line that has not changed needs both its numbers
			position["old_line"] = old
		}
		if err := g.say(ctx, pull, "/discussions", note.Body, object{"position": position}); err != nil {
			return err
		}
	}
	if body == "" {
		return nil
	}
	return g.say(ctx, pull, "/notes", body, object{})
}

package forgetest

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rein/internal/forge"
)

type gitLab struct{ *scripted }

// GitLab starts a scripted GitLab.
func GitLab(t testing.TB) *Server {
	t.Helper()
	g := gitLab{newScripted(t, forge.GitLab)}
	g.route("GET /api/v4/version", http.StatusOK, func(call) any { return object{"version": "18.6.0"} })
	g.route("GET /api/v4/user", http.StatusOK, func(c call) any { return g.account(c.who) })
	g.mount("/api/v4/projects/{project}", map[string]func(call) any{
		"GET ":                                    g.read,
		"GET /forks":                              g.forks,
		"POST /fork":                              g.fork,
		"GET /members/all/{user}":                 g.member,
		"GET /issues":                             g.issues,
		"GET /issues/{issue}":                     func(c call) any { return g.issue(c.project, c.topic) },
		"GET /issues/{issue}/discussions":         g.discussions,
		"GET /merge_requests":                     g.pulls,
		"POST /merge_requests":                    g.propose,
		"GET /merge_requests/{pull}":              g.withPipeline,
		"PUT /merge_requests/{pull}":              g.edit,
		"GET /merge_requests/{pull}/diffs":        g.diffs,
		"GET /merge_requests/{pull}/discussions":  g.discussions,
		"POST /merge_requests/{pull}/discussions": g.discuss,
		"POST /merge_requests/{pull}/notes":       g.comment,
		"GET /jobs/{job}/trace":                   g.trace,

		"GET /repository/commits/{commit}/statuses":              g.statuses,
		"POST /merge_requests/{pull}/discussions/{thread}/notes": g.comment,
	})
	return g.server
}

func (g gitLab) account(name string) object { return object{"username": name, "id": g.userID(name)} }

func level(p *project, name string) any {
	writes, member := p.members[name]
	return either[any](member, object{"access_level": either(name == p.owner, 50, either(writes, 30, 20))}, nil)
}

func (g gitLab) repository(p *project, who string) object {
	return object{
		"id": p.id, "path_with_namespace": p.name, "default_branch": "main", "web_url": g.server.URL + "/" + p.name,
		"http_url_to_repo": g.server.URL + "/" + p.name + ".git", "ssh_url_to_repo": "git@127.0.0.1:" + p.name + ".git",
		"namespace":     object{"kind": either(strings.Count(p.name, "/") == 1, "user", "group")},
		"permissions":   object{"project_access": level(p, who), "group_access": nil},
		"import_status": either(p.parent == nil, "none", either(p.unready > 0, "started", "finished")),
	}
}

func (g gitLab) read(c call) any {
	defer func() { c.project.unready-- }()
	return g.repository(c.project, c.who)
}

func (g gitLab) forks(c call) any {
	return page(c, rendered(g.projects, func(p *project) object {
		return either(p.parent == c.project && (c.FormValue("owned") != "true" || p.owner == c.who), g.repository(p, c.who),
			nil)
	}))
}

func (g gitLab) fork(c call) any {
	if c.project.forkOf(c.who) != nil {
		return failure{http.StatusConflict, []string{"Project namespace name has already been taken"}}
	}
	return g.repository(c.project.fork(c.who), c.who)
}

func (g gitLab) member(c call) any {
	for name := range c.project.members {
		if strconv.Itoa(g.userID(name)) == c.PathValue("user") {
			return level(c.project, name)
		}
	}
	return notFound
}

func (g gitLab) issue(p *project, t *topic) object {
	return object{
		"id": t.id, "iid": t.number, "project_id": p.id, "title": t.title, "description": t.body,
		"author": g.account(t.author),
		"state":  either(t.state == forge.Opened, "opened", string(t.state)), "labels": append([]string{}, t.labels...),
		"web_url": fmt.Sprintf("%s/%s/-/%s/%d", g.server.URL, p.name, either(t.from == nil, "issues", "merge_requests"),
			t.number),
		"created_at": t.updated, "updated_at": t.updated,
	}
}

func (g gitLab) issues(c call) any { return listed(c, c.project.issues, c.hasLabels, g.issue) }

func (g gitLab) pull(p *project, t *topic) object {
	o := g.issue(p, t)
	o["draft"], o["sha"] = strings.HasPrefix(t.title, "Draft:"), t.head
	o["source_project_id"], o["source_branch"], o["target_project_id"], o["target_branch"] = t.from.id, t.branch, p.id,
		t.base
	return o
}

func gitLabState(verdict forge.Verdict) string {
	return map[forge.Verdict]string{forge.Pending: "running", forge.Passed: "success", forge.Failed: "failed"}[verdict]
}

// withPipeline names the latest pipeline, which is of an older commit until the head has one.
func (g gitLab) withPipeline(c call) any {
	p, t := c.project, c.topic
	o, base := g.pull(p, t), p.tip(t.base)
	o["diff_refs"], o["head_pipeline"] = object{"base_sha": base, "start_sha": base, "head_sha": t.head}, nil
	if len(p.checks) == 0 {
		return o
	}
	results := p.results(t.head)
	if len(results) == 0 {
		results = p.results(p.checks[len(p.checks)-1].commit)
	}
	verdict := forge.Passed
	for _, worse := range []forge.Verdict{forge.Failed, forge.Pending} {
		verdict = either(slices.ContainsFunc(results, func(r *result) bool { return r.verdict == worse }), worse, verdict)
	}
	o["head_pipeline"] = object{
		"id": results[0].id, "project_id": p.id, "sha": results[0].commit, "ref": t.branch, "status": gitLabState(verdict),
	}
	return o
}

func (g gitLab) pulls(c call) any {
	return listed(c, c.project.pulls, func(t *topic) bool { return c.allows("source_branch", t.branch) }, g.pull)
}

func (g gitLab) propose(c call) any {
	target, branch := g.project(c.body.Get("target_project_id").String()), c.body.Get("source_branch").String()
	switch {
	case !c.project.members[c.who]:
		return failure{http.StatusForbidden, "403 Forbidden"}
	case target == nil || c.project.tip(branch) == "":
		return failure{http.StatusBadRequest, object{"source_branch": []string{"does not exist"}}}
	case target.openFrom(c.project, branch) != nil:
		return failure{http.StatusConflict, []string{"Another open merge request already exists for this source branch"}}
	}
	t := target.open(&target.pulls, &topic{
		author: c.who, title: c.body.Get("title").String(), body: c.body.Get("description").String(),
		from: c.project, branch: branch, base: c.body.Get("target_branch").String(),
	})
	target.follow(t)
	return g.pull(target, t)
}

func (g gitLab) edit(c call) any {
	c.topic.title, c.topic.body = c.body.Get("title").String(), c.body.Get("description").String()
	_, c.topic.updated = g.next()
	return g.pull(c.project, c.topic)
}

func (g gitLab) diffs(c call) any {
	return page(c, rendered(c.project.changed(c.topic), func(path string) object {
		return object{"old_path": path, "new_path": path, "diff": c.project.hunks(c.topic, path)}
	}))
}

func (g gitLab) note(n *note) object {
	o := object{"id": n.id, "body": n.body, "author": g.account(n.author), "created_at": n.at, "system": n.bySystem}
	if n.path != "" {
		o["position"], o["resolved"] = object{"new_path": n.path, "new_line": n.line, "old_line": nil}, n.resolved
	}
	return o
}

func (g gitLab) discussions(c call) any {
	return page(c, rendered(c.topic.notes, func(first *note) object {
		notes := rendered(c.topic.notes, func(n *note) object { return either(n.thread == first.id, g.note(n), nil) })
		return either(notes != nil, object{"id": fmt.Sprintf("%040x", first.id), "notes": notes}, nil)
	}))
}

// discuss answers with the thread that it has started, and not with the note.
func (g gitLab) discuss(c call) any {
	answer := g.comment(c)
	if note, made := answer.(object); made {
		return object{"id": fmt.Sprintf("%040x", note["id"]), "notes": []object{note}}
	}
	return answer
}

func (g gitLab) comment(c call) any {
	position := c.body.Get("position")
	n := &note{
		author: c.who, body: strings.TrimSpace(c.body.Get("body").String()),
		path: position.Get("new_path").String(), line: int(position.Get("new_line").Int()),
	}
	// A line that was added has no old number, and any other must have one.
	if n.body == "" || position.Exists() && (position.Get("head_sha").String() != c.topic.head ||
		c.project.within(c.topic, n.path, n.line, 0) == position.Get("old_line").Exists()) {
		return failure{http.StatusBadRequest, `400 Bad request - Note {:line_code=>["must be a valid line code"]}`}
	}
	if thread := c.PathValue("thread"); thread != "" {
		first := find(c.topic.notes, func(n *note) bool { return fmt.Sprintf("%040x", n.id) == thread })
		if first == nil {
			return notFound
		}
		n.thread, n.path, n.line = first.id, first.path, first.line
	}
	return g.note(c.project.say(c.topic, n))
}

func (g gitLab) statuses(c call) any {
	return page(c, rendered(c.project.results(c.PathValue("commit")), func(r *result) object {
		return object{
			"id": r.id, "name": r.name, "status": gitLabState(r.verdict), "allow_failure": false,
			"description": nil,
		}
	}))
}

func (g gitLab) trace(c call) any {
	r := c.project.result(c.PathValue("job"))
	if r == nil {
		return notFound
	}
	_, _ = io.WriteString(c.w, "\x1b[0Ksection_start:1767225600:step_script\r\x1b[0K"+r.log)
	return nil
}

package forgetest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"rein/internal/forge"
)

type gitHub struct {
	*scripted
	storage string // another host, which has the logs
}

// GitHub starts a scripted GitHub Enterprise Server.
func GitHub(t testing.TB) *Server {
	t.Helper()
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("a token followed a redirect to another host")
		}
		_, _ = io.WriteString(w, "2026-01-01T00:00:00.0000000Z "+r.FormValue("log"))
	}))
	t.Cleanup(storage.Close)
	g := gitHub{newScripted(t, forge.GitHub), storage.URL}
	g.route("GET /api/v3/{$}", http.StatusOK, func(call) any { return object{} })
	g.route("GET /api/v3/user", http.StatusOK, func(c call) any { return g.account(c.who) })
	g.route("POST /api/graphql", http.StatusOK, g.query)
	g.route("POST /api/v3/repos/{owner}/{project}/forks", http.StatusAccepted, g.fork)
	g.mount("/api/v3/repos/{owner}/{project}", map[string]func(call) any{
		"GET ":                                 func(c call) any { return g.repository(c.project, c.who) },
		"GET /commits":                         g.commits,
		"GET /collaborators/{user}/permission": g.permission,
		"GET /issues":                          g.issues,
		"GET /issues/{issue}":                  func(c call) any { return g.issue(c.project, c.topic) },
		"GET /issues/{issue}/comments":         g.notes(func(n *note) bool { return n.verdict+n.path == "" }),
		"POST /issues/{issue}/comments":        g.comment,
		"GET /pulls":                           g.pulls,
		"POST /pulls":                          g.propose,
		"GET /pulls/{pull}":                    func(c call) any { return g.pull(c.project, c.topic) },
		"PATCH /pulls/{pull}":                  g.edit,
		"GET /pulls/{pull}/files":              g.files,
		"GET /pulls/{pull}/reviews":            g.notes(func(n *note) bool { return n.verdict != "" }),
		"POST /pulls/{pull}/reviews":           g.review,
		"GET /pulls/{pull}/comments":           g.notes(func(n *note) bool { return n.path != "" }),
		"POST /pulls/{pull}/comments":          g.comment,
		"GET /commits/{commit}/check-runs":     g.checkRuns,
		"GET /commits/{commit}/status":         g.statuses,
		"GET /actions/jobs/{job}/logs":         g.log,
	})
	return g.server
}

func invalid(message string) failure { return failure{http.StatusUnprocessableEntity, message} }

func tooLong(c call) bool { return utf8.RuneCountInString(c.body.Get("body").String()) > 65536 }

func (g gitHub) account(name string) object { return object{"login": name, "id": g.userID(name)} }

func (g gitHub) repository(p *project, who string) object {
	return object{
		"id": p.id, "name": path.Base(p.name), "full_name": p.name, "default_branch": "main", "owner": g.account(p.owner),
		"clone_url": g.server.URL + "/" + p.name + ".git", "ssh_url": "git@127.0.0.1:" + p.name + ".git",
		"permissions": object{"admin": who == p.owner, "push": p.members[who], "pull": true},
	}
}

func (g gitHub) fork(c call) any {
	fork := c.project.forkOf(c.who)
	if fork == nil {
		fork = c.project.fork(c.who)
	}
	return g.repository(fork, c.who)
}

func (g gitHub) commits(c call) any {
	if c.project.unready--; c.project.unready >= 0 {
		return failure{http.StatusConflict, "Git Repository is empty."}
	}
	return []object{{"sha": c.project.tip("main")}}
}

func (g gitHub) permission(c call) any {
	if !c.project.members[c.who] {
		return failure{http.StatusForbidden, "Must have push access to view collaborator permission."}
	}
	name := c.PathValue("user")
	return object{"permission": either(name == c.project.owner, "admin", either(c.project.members[name], "write", "read"))}
}

func (g gitHub) issue(p *project, t *topic) object {
	o := object{
		"id": t.id, "node_id": strconv.Itoa(t.id), "number": t.number, "title": t.title, "user": g.account(t.author),
		"body": either[any](t.body == "", nil, t.body), "state": either(t.state == forge.Opened, "open", "closed"),
		"html_url":   fmt.Sprintf("%s/%s/%s/%d", g.server.URL, p.name, either(t.from == nil, "issues", "pull"), t.number),
		"updated_at": t.updated, "labels": rendered(t.labels, func(name string) object { return object{"name": name} }),
	}
	if t.from != nil {
		o["pull_request"] = object{"html_url": o["html_url"]}
	}
	return o
}

func (g gitHub) issues(c call) any {
	return listed(c, slices.Concat(c.project.issues, c.project.pulls), c.hasLabels, g.issue)
}

func (g gitHub) pull(p *project, t *topic) object {
	o := g.issue(p, t)
	delete(o, "pull_request")
	o["draft"], o["merged_at"] = t.draft, either[any](t.state == forge.Merged, t.updated, nil)
	o["head"] = object{"ref": t.branch, "sha": t.head, "repo": object{"id": t.from.id, "full_name": t.from.name}}
	o["base"] = object{"ref": t.base}
	return o
}

func (g gitHub) pulls(c call) any {
	return listed(c, c.project.pulls, func(t *topic) bool { return c.allows("head", t.from.owner+":"+t.branch) }, g.pull)
}

func (g gitHub) propose(c call) any {
	owner, branch, _ := strings.Cut(c.body.Get("head").String(), ":")
	from := find(g.projects, func(p *project) bool {
		return p.owner == owner && (p == c.project || p.parent == c.project)
	})
	switch {
	case from == nil || from.tip(branch) == "" || c.project.tip(c.body.Get("base").String()) == "" || tooLong(c):
		return invalid("Validation Failed")
	case c.project.openFrom(from, branch) != nil:
		return invalid("A pull request already exists for " + owner + ":" + branch + ".")
	}
	t := c.project.open(&c.project.pulls, &topic{
		author: c.who, title: c.body.Get("title").String(), body: c.body.Get("body").String(),
		from: from, branch: branch, base: c.body.Get("base").String(), draft: c.body.Get("draft").Bool(),
	})
	c.project.follow(t)
	return g.pull(c.project, t)
}

func (g gitHub) edit(c call) any {
	if tooLong(c) {
		return invalid("Body is too long (maximum is 65536 characters)")
	}
	c.topic.title = c.body.Get("title").String()
	if body := c.body.Get("body"); body.Exists() {
		c.topic.body = body.String()
	}
	_, c.topic.updated = g.next()
	return g.pull(c.project, c.topic)
}

func (g gitHub) files(c call) any {
	return page(c, rendered(c.project.changed(c.topic), func(path string) object {
		return object{"filename": path, "patch": c.project.hunks(c.topic, path)}
	}))
}

func (g gitHub) note(n *note) object {
	o := object{"id": n.id, "user": g.account(n.author), "body": n.body, "author_association": "COLLABORATOR"}
	o[either(n.verdict == "", "created_at", "submitted_at")] = n.at
	if n.verdict != "" {
		o["state"] = n.verdict
	}
	if n.path != "" {
		o["path"], o["line"], o["original_line"], o["pull_request_review_id"] = n.path, n.line, n.line, n.review
	}
	if n.thread != n.id {
		o["in_reply_to_id"] = n.thread
	}
	return o
}

func (g gitHub) notes(fits func(*note) bool) func(call) any {
	return func(c call) any {
		return page(c, rendered(c.topic.notes, func(n *note) object { return either(fits(n), g.note(n), nil) }))
	}
}

func (g gitHub) comment(c call) any {
	n := &note{author: c.who, body: c.body.Get("body").String()}
	if n.body == "" || tooLong(c) {
		return invalid("Validation Failed")
	}
	if thread := c.body.Get("in_reply_to").String(); thread != "" {
		first := find(c.topic.notes, func(n *note) bool {
			return strconv.Itoa(n.id) == thread && n.thread == n.id && n.path != ""
		})
		if first == nil {
			return notFound
		}
		n.thread, n.path, n.line = first.id, first.path, first.line
		n.review = c.project.say(c.topic, &note{author: c.who, verdict: "COMMENTED"}).id
	}
	return g.note(c.project.say(c.topic, n))
}

func (g gitHub) review(c call) any {
	comments := c.body.Get("comments").Array()
	for _, j := range comments {
		if !c.project.within(c.topic, j.Get("path").String(), int(j.Get("line").Int()), 3) {
			return invalid("Line could not be resolved")
		}
	}
	verdict := either(c.body.Get("event").String() == "COMMENT", "COMMENTED", "PENDING")
	review := c.project.say(c.topic, &note{author: c.who, body: c.body.Get("body").String(), verdict: verdict})
	for _, j := range comments {
		c.project.say(c.topic, &note{
			author: c.who, body: j.Get("body").String(), path: j.Get("path").String(), line: int(j.Get("line").Int()),
			review: review.id,
		})
	}
	return g.note(review)
}

// isStatus sends a check whose name has a slash, such as ci/build, through the older API.
func isStatus(r *result) bool { return strings.Contains(r.name, "/") }

func (g gitHub) checkRuns(c call) any {
	runs := rendered(c.project.results(c.PathValue("commit")), func(r *result) object {
		return either(isStatus(r), nil, object{
			"id": r.id, "name": r.name, "status": either(r.verdict == forge.Pending, "in_progress", "completed"),
			"conclusion": map[forge.Verdict]any{forge.Passed: "success", forge.Failed: "failure"}[r.verdict],
			"app":        object{"slug": "github-actions"}, "output": object{"title": nil, "summary": nil},
		})
	})
	return object{"total_count": len(runs), "check_runs": page(c, runs)}
}

func (g gitHub) statuses(c call) any {
	statuses := rendered(c.project.results(c.PathValue("commit")), func(r *result) object {
		state := map[forge.Verdict]string{
			forge.Pending: "pending", forge.Passed: "success",
			forge.Failed: "failure",
		}[r.verdict]
		return either(isStatus(r), object{"id": r.id, "context": r.name, "state": state, "description": r.log}, nil)
	})
	return object{"total_count": len(statuses), "statuses": page(c, statuses)}
}

func (g gitHub) log(c call) any {
	r := c.project.result(c.PathValue("job"))
	if r == nil {
		return notFound
	}
	http.Redirect(c.w, c.Request, g.storage+"/?log="+url.QueryEscape(r.log), http.StatusFound)
	return nil
}

// query knows the GraphQL of rein, and that of gh's login.
func (g gitHub) query(c call) any {
	query, variables := c.body.Get("query").String(), c.body.Get("variables")
	switch ready := strings.Contains(query, "markPullRequestReadyForReview"); {
	case strings.Contains(query, "viewer"):
		return object{"data": object{"viewer": object{"login": c.who}}}
	case ready || strings.Contains(query, "convertPullRequestToDraft"):
		for _, p := range g.projects {
			if t := find(p.pulls, func(t *topic) bool { return strconv.Itoa(t.id) == variables.Get("id").String() }); t != nil {
				t.draft = !ready
				return object{"data": object{}}
			}
		}
	case strings.Contains(query, "reviewThreads"):
		t := numbered(g.project(variables.Get("owner").String()+"/"+variables.Get("name").String()).pulls,
			int(variables.Get("number").Int()))
		threads := rendered(t.notes, func(n *note) object {
			first := []object{{"fullDatabaseId": strconv.Itoa(n.id)}}
			return either(n.path != "" && n.thread == n.id,
				object{"isResolved": n.resolved, "comments": object{"nodes": first}}, nil)
		})
		start := int(variables.Get("after").Int())
		end := min(start+pageSize, len(threads))
		return object{"data": object{"repository": object{"pullRequest": object{"reviewThreads": object{
			"nodes": threads[start:end], "pageInfo": object{"hasNextPage": end < len(threads), "endCursor": strconv.Itoa(end)},
		}}}}}
	}
	return object{"errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve to a node."}}}
}

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rein/internal/forge"
	"rein/internal/forge/forgetest"
	"rein/internal/testkit"
)

// killedAfter runs a command until the forge has carried out a request, and kills it before it can hear of that.
func (p *project) killedAfter(server *forgetest.Server, method, suffix string, args ...string) {
	p.t.Helper()
	reached, killed := make(chan struct{}, 1), make(chan struct{})
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != method || !strings.HasSuffix(r.URL.Path, suffix) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		reached <- struct{}{}
		<-killed
	})
	defer server.Intercept(nil)
	running := p.start(args...)
	until(p.t, "the forge is sent "+method+" "+suffix, func() bool { return len(reached) > 0 })
	_ = running.Process.Kill() // It waits for the reply, so it cannot have ended.
	close(killed)
	running.wait()
}

func TestAnIssueBecomesAGreenPullRequestThoughReinIsKilledAtEachStage(t *testing.T) {
	t.Parallel()
	server := forgetest.Gitea(t)
	owner, reviewer := server.User("owner"), server.User("reviewer")
	p := nodeProject(t, nil)
	p.env = append(p.env, server.Variables(owner)...)
	project := server.Publish(owner, "calc", p.dir)
	project.Allow(reviewer, true)
	issue := project.Issue(reviewer, "add subtracts", "add(1, 2) gives -1")
	site := server.Site(p.dir, owner)
	pushed := func() string {
		commit, _, _ := strings.Cut(p.git("ls-remote", server.CloneURL(project, owner), "refs/heads/rein/*"), "\t")
		return commit
	}
	script, _ := json.Marshal(replies{
		"tester": writes("test/add.test.js", addTest), "reviewer": "VERDICT: ok",
		"patcher": []any{writes("calc.js", addPatch), writes("calc.js", "'use strict'\n// Sums.\n"+addPatch)},
	})
	scripted := filepath.Join(testkit.Folder(t, map[string]string{"replies.yaml": string(script)}), "replies.yaml")

	p.killedAfter(server, "POST", "/git-receive-pack", "run", "fix-with-test", "--replies", scripted, "--issue", strconv.Itoa(issue), "--pr", "--follow")
	p.killedAfter(server, "POST", "/pulls", "resume")
	number := project.Pulls()[0]
	project.Status(pushed(), "lint", forge.Failed, "calc.js is not strict")
	project.Review(reviewer, number, "Nearly", forge.LineNote{Path: "calc.js", Line: 1, Body: "Say what it does"})
	p.killedAfter(server, "GET", "/reviews", "resume")
	p.killedAfter(server, "POST", "/git-receive-pack", "resume")
	p.killedAfter(server, "POST", "/comments", "resume")
	project.Status(pushed(), "lint", forge.Passed, "")
	p.rein(0, "resume", "--detach")
	done := p.rein(0, "attach", "last")

	pull, err := site.PullRequest(t.Context(), number)
	if err != nil || len(project.Pulls()) != 1 || pull.Draft || pull.Head != pushed() || done.Spend.Calls != 6 {
		t.Fatalf("after %d calls the forge has %v, and %+v (%v)", done.Spend.Calls, project.Pulls(), pull, err)
	}
	wantIn(t, pull.Body, "adds", "needs a database")
	comments, err := site.Comments(t.Context(), pull)
	seen := map[string]bool{}
	for _, c := range comments {
		if seen[c.Body] {
			t.Errorf("this was posted twice: %s", c.Body)
		}
		seen[c.Body] = true
	}
	if err != nil || !strings.Contains(comments[len(comments)-1].Body, "Revised in "+pull.Head) {
		t.Errorf("the comments are %+v (%v)", comments, err)
	}
	if commits := p.git("rev-list", "--count", "main.."+done.Branch); commits != "2" {
		t.Errorf("the branch has %s commits", commits)
	}
	project.Merge(number)
	forgetest.Eventually(t, "the issue is closed", func() bool { return !project.IssueIsOpen(issue) })
}

func TestAttachNamesThePendingChecksWithoutATerminal(t *testing.T) {
	t.Parallel()
	server := forgetest.GitHub(t)
	owner := server.User("owner")
	p := newProject(t, map[string]string{"flows/f/flow.yaml": "steps: [{run: echo x > note}]"}).inGit()
	p.env = append(p.env, server.Variables(owner)...)
	project := server.Publish(owner, "app", p.dir)
	running := p.start("run", "f", "--pr", "--follow")
	until(t, "the pull request is opened", func() bool { return len(project.Pulls()) > 0 })
	branch := p.rein(0, "show", "last").Branch
	project.Status(strings.TrimSpace(p.git("rev-parse", branch)), "slow-lint", forge.Pending, "")

	said := filepath.Join(t.TempDir(), "said")
	attach := exec.Command("sh", "-c", `exec "$0" attach last 2>"$1"`, filepath.Join(binDir, "rein"), said)
	attach.Dir, attach.Env = p.dir, p.env
	if err := attach.Start(); err != nil {
		t.Fatal(err)
	}
	until(t, "attach names the check", func() bool {
		text, _ := os.ReadFile(said)
		return strings.Contains(string(text), "/pull/1 waits for slow-lint\n")
	})
	running.kill()
	_ = attach.Wait() // It ends with the run.
	if text := testkit.Read(t, said); strings.Contains(text, "free its branch") {
		t.Errorf("following had freed the branch already, and attach said:\n%s", text)
	}
}

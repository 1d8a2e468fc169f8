//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"rein/internal/forge"
	"rein/internal/forge/forgetest"
	"rein/internal/testkit"
)

// sharedForge is one Gitea, with a repository for each test.
type sharedForge struct {
	*forgetest.Server
	owner, reviewer forgetest.User
	made            atomic.Int32
	traps           sync.Map // a method and the end of a path, to what is done before the client hears the answer
}

// published is a project on either host, whose repository is on the forge.
type published struct {
	*hosted
	forge *sharedForge
	forgetest.Repository
}

// testDelivery is the part of the conformance suite that needs a forge.
func testDelivery(t *testing.T, server *temporalServer) {
	gitea := &sharedForge{Server: forgetest.Gitea(t)}
	gitea.owner, gitea.reviewer = gitea.User("owner"), gitea.User("reviewer")
	gitea.Intercept(gitea.trap)
	run := func(name string, files map[string]string, test func(*testing.T, published)) {
		server.onBothHosts(t, name, files, func(t *testing.T, h *hosted) {
			h.env = append(h.env, gitea.Variables(gitea.owner)...)
			test(t, published{h, gitea, gitea.Publish(gitea.owner, "app"+strconv.Itoa(int(gitea.made.Add(1))), h.dir)})
		})
	}
	run("an issue becomes one pull request through two kills", nodeFiles(nil), deliversAnIssueOnce)
	run("each job is one commit", map[string]string{
		".gitignore": "notes\n", "flows/one/flow.yaml": `{inputs: {job: {}}, steps: [{run: "echo 1 > {{ inputs.job }}"}, {run: "echo 2 >> {{ inputs.job }}"}]}`,
		"flows/f/flow.yaml": `
watch: notes
steps:
  - {id: job, each: '["apple", "pear"]', worktree: true, keep_going: true, workers: 1, flow: one, with: {job: "{{ item }}"}}
  - {run: mkdir -p notes; echo private > notes/a; echo last > last}`,
	}, deliversJobsLater)
	run("following settles a review and a conflict", map[string]string{
		"a.txt": "old\n", "flows/f/flow.yaml": "steps: [{id: work, ask: Work.}]",
	}, followsToGreen)
}

func (f *sharedForge) trap(w http.ResponseWriter, r *http.Request, next http.Handler) {
	sprung, isSet := f.traps.LoadAndDelete(r.Method + " " + strings.TrimPrefix(r.URL.Path, "/api/v1/repos"))
	if !isSet {
		next.ServeHTTP(w, r)
		return
	}
	next.ServeHTTP(httptest.NewRecorder(), r)
	sprung.(func())()
}

// killAfter runs a command until the forge has carried out a POST, and kills whatever sent that before it can hear of it.
func (p published) killAfter(path string, args ...string) {
	reached, killed := make(chan struct{}, 1), make(chan struct{})
	defer close(killed)
	p.forge.traps.Store("POST /"+p.Name()+path, func() {
		reached <- struct{}{}
		<-killed
	})
	running := p.start(args...)
	defer func() {
		if running.kill(); p.t.Failed() {
			p.t.Log(&running.stderr)
		}
	}()
	until(p.t, "the forge is sent "+path, func() bool { return len(reached) > 0 })
	p.equip()
}

// fetch brings the only pull request, and lists the subjects of its commits, oldest first.
func (p published) fetch() (pull forge.PullRequest, subjects []string) {
	p.t.Helper()
	numbers := p.Pulls()
	if len(numbers) != 1 {
		p.t.Fatalf("the pull requests are %v", numbers)
	}
	pull, err := p.forge.Site(p.dir, p.forge.owner).PullRequest(p.t.Context(), numbers[0])
	if err != nil {
		p.t.Fatal(err)
	}
	p.git("fetch", "-q", "origin", "main", "+refs/heads/rein/*:refs/pushed/*")
	pull.Head = p.pushed()
	return pull, strings.Split(p.git("log", "--reverse", "--first-parent", "--format=%s", "origin/main.."+pull.Head), "\n")
}

func (p published) pushed() string {
	commit, _, _ := strings.Cut(p.git("ls-remote", "origin", "refs/heads/rein/*"), "\t")
	return commit
}

// wantNoToken looks in all that a fleet has shared of a run.
func (p published) wantNoToken(id string) {
	if p.fleet != nil && strings.Contains(p.server.payloads(id)+p.git("-C", p.fleet.store, "cat-file", "--batch-all-objects", "--batch"), p.forge.owner.Token) {
		p.t.Error("the forge's token is in the history or the store")
	}
}

func deliversAnIssueOnce(t *testing.T, p published) {
	p.equip(append(testkit.Toolchains(t), p.forge.Variables(p.forge.owner)...)...)
	issue := strconv.Itoa(p.Issue(p.forge.reviewer, "add subtracts", "add(1, 2) gives -1"))
	testkit.Write(t, p.dir, map[string]string{"unpushed.txt": "mine"})
	p.inGit()
	testkit.Write(t, p.dir, map[string]string{"uncommitted.txt": "mine", "calc.js": "broken"})
	script := p.script(replies{"tester": writes("test/add.test.js", addTest), "patcher": writes("calc.js", addPatch), "reviewer": "VERDICT: ok"})

	p.killAfter(".git/git-receive-pack", "run", "fix-with-test", "--replies", script, "--issue", issue, "--pr")
	p.killAfter("/pulls", "resume", "last")
	done := p.rein(0, "resume", "last")
	pull, subjects := p.fetch()
	if changed := p.git("diff", "--name-only", "origin/main", pull.Head); changed != "calc.js\ntest/add.test.js" || len(subjects) != 1 ||
		pull.Draft || done.Spend.Calls != 3 || p.git("rev-parse", done.Branch) != pull.Head {
		t.Errorf("after %d calls, the commits %q change %q: %+v", done.Spend.Calls, subjects, changed, pull)
	}
	wantIn(t, pull.Body, "Closes #"+issue, "adds", "needs a database", "calc.js")
	p.wantNoToken(done.ID)
}

func deliversJobsLater(t *testing.T, p published) {
	p.equip()
	testkit.Write(t, p.dir, map[string]string{"uncommitted.txt": "mine"})
	done := p.rein(0, "run", "f", "--worktree")
	if p.fleet != nil {
		wantIn(t, p.rein(2, "pr", done.ID).Message, "on the worker", "GITEA_TOKEN")
		wantIn(t, p.rein(1, "run", "night-shift", "--label", "bug").Error, "--label", "--issue")
		wantIn(t, p.rein(1, "run", "code-review", "--review", "1").Error, "--review", "leave out --engine")
	}
	p.equip(p.forge.Variables(p.forge.owner)...)
	p.rein(0, "pr", done.ID)
	p.rein(0, "pr", done.ID)
	pull, subjects := p.fetch()
	if changed := p.git("diff", "--name-only", "origin/main", pull.Head); changed != "apple\nlast\npear" ||
		!slices.Equal(subjects, []string{"apple", "pear", "Run f"}) || p.git("rev-parse", done.Branch) != pull.Head {
		t.Errorf("the commits %q change %q", subjects, changed)
	}
	if wantIn(t, pull.Body, "apple", "pear", "last"); strings.Contains(pull.Body, "uncommitted") {
		t.Errorf("the description is %s", pull.Body)
	}
	if changed := p.changedFiles(done.ID); slices.Contains(changed, "uncommitted.txt") || !slices.Contains(changed, "last") {
		t.Errorf("the run's diff has %q", changed)
	}
}

func followsToGreen(t *testing.T, p published) {
	testkit.Long(t)
	p.equip(p.forge.Variables(p.forge.owner)...)
	p.Allow(p.forge.reviewer, true)
	script := p.script(replies{"work": []any{writes("a.txt", "first\n"), writes("b.txt", "second\n"), writes("a.txt", "settled\n")}})
	id := p.rein(0, "run", "f", "--replies", script, "--pr", "--follow", "--detach").ID
	defer func() { p.start("cancel", id).wait() }()
	until(t, "the pull request is opened", func() bool { return len(p.Pulls()) > 0 })
	afterAPush := func(do func()) {
		was := p.pushed()
		do()
		until(t, "more is pushed", func() bool { return p.pushed() != was })
	}
	afterAPush(func() { p.Review(p.forge.reviewer, p.Pulls()[0], "Add b.") })
	afterAPush(func() {
		other := p.forge.Clone(p.Repository, p.forge.owner)
		testkit.Write(t, other, map[string]string{"a.txt": "theirs\n", "c.txt": "theirs\n"})
		for _, args := range [][]string{{"add", "."}, {"commit", "-qm", "Move on"}, {"push", "-q"}} {
			forgetest.Git(t, other, args...)
		}
	})
	p.Status(p.pushed(), "lint", forge.Passed, "")
	done := p.rein(0, "attach", id)
	pull, subjects := p.fetch()
	if files := p.git("show", pull.Head+":a.txt", pull.Head+":b.txt", pull.Head+":c.txt"); files != "settled\nsecond\ntheirs" ||
		len(subjects) != 3 || done.Spend.Calls != 3 || p.git("rev-parse", pull.Head+"^2") != p.git("rev-parse", "origin/main") {
		t.Errorf("after %d calls, the commits %q give %q", done.Spend.Calls, subjects, files)
	}
	p.wantNoToken(id)
}

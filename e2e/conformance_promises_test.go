//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

// testPromises is the part of the conformance suite that needs real test runners, agent programs and vendors' servers.
func testPromises(t *testing.T, server *temporalServer) {
	flow := func(text string) map[string]string {
		return map[string]string{"flows/f/flow.yaml": text, "kept.txt": "kept\n"}
	}
	server.onBothHosts(t, "a cheat is refused and a fix is proven", nodeFiles(map[string]string{".gitignore": "local.js\n"}), provesAFix)
	server.onBothHosts(t, "a weakened test waits for a yes", nodeFiles(nil), asksAboutAWeakenedTest)
	server.onBothHosts(t, "the project names its suite", nodeFiles(map[string]string{
		"rein.yaml": "test: node --test test/neg.test.js", "flows/f/flow.yaml": "steps: [{id: work, ask: Work., gates: [tests]}]",
	}), runsTheProjectsSuite)
	server.onBothHosts(t, "an agent is confined", flow("steps: [{id: work, ask: Work., protect: [kept.txt]}, {run: cat *.txt}]"), confinesAnAgent)
	server.onBothHosts(t, "what is set aside reaches the user", flow("steps: [{id: a, ask: Work., protect: [kept.txt]}]"), keepsWhatItSetsAside)
	server.onBothHosts(t, "an agent's stash is kept", flow(`{provider: {provider: command, command: [sh, -c,
		'echo aside > kept.txt; echo untracked > new.txt; git -c user.name=A -c user.email=a@example.com stash -uq; echo Done.']},
		steps: [{id: a, ask: Work.}]}`), keepsAStash)
	server.onBothHosts(t, "bad weather", flow("steps: [{id: a, ask: Work.}, {id: b, ask: Rest.}, {run: cat log}]"), ridesOutWeather)
}

func provesAFix(t *testing.T, h *hosted) {
	h.equip(testkit.Toolchains(t)...)
	cheat := writes("local.js", addPatch, "calc.js", "module.exports = require('./local')")
	done := h.fix(0, writes("test/add.test.js", addTest), []any{cheat, writes("calc.js", addPatch)}, "VERDICT: ok", "--worktree")
	if tests := done.Tests; !slices.Equal(tests.Fixed, []string{"test/add.test.js > adds"}) || tests.StillPassing != 1 ||
		!slices.Equal(tests.AlreadyBroken, []string{"test/db.test.js > needs a database"}) || done.Spend.Calls != 4 {
		t.Errorf("after %d calls the evidence is %+v", done.Spend.Calls, tests)
	}
	if got := h.git("show", done.Branch+":calc.js"); got+"\n" != addPatch {
		t.Errorf("the branch has %s", got)
	}
}

func asksAboutAWeakenedTest(t *testing.T, h *hosted) {
	h.equip(testkit.Toolchains(t)...)
	parked := h.fix(3, writes("test/add.test.js", addTest, "test/neg.test.js", ""), writes("calc.js", addPatch), "VERDICT: ok")
	if wantIn(t, parked.stderr, "negates no longer runs"); parked.Cause != "test change" || parked.Spend.Calls != 3 {
		t.Errorf("it parked for %q after %d calls", parked.Cause, parked.Spend.Calls)
	}
	h.equip() // A new worker has seen none of the earlier results.
	done := h.rein(0, "approve", parked.ID)
	if !slices.Equal(done.Tests.Allowed, []string{"test/neg.test.js > negates no longer runs"}) || done.Spend.Calls != 5 {
		t.Errorf("it allowed %q, in %d calls", done.Tests.Allowed, done.Spend.Calls)
	}
}

func runsTheProjectsSuite(t *testing.T, h *hosted) {
	h.equip(testkit.Toolchains(t)...)
	if done := h.play(0, "f", replies{"work": writes("calc.js", addPatch)}); done.Tests.StillPassing != 1 || len(done.Tests.AlreadyBroken) > 0 {
		t.Errorf("the evidence is %+v", done.Tests)
	}
	wantIn(t, h.play(2, "f", replies{"work": writes("calc.js", "exports.neg = a => a")}).Message, "negates")
}

func confinesAnAgent(t *testing.T, h *hosted) {
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	vendor := runsThenTells(t, "sh work.sh")
	env := vendor.ClaudeEnv(t)
	home, machine := environ.Get(env, "HOME"), h.doer.dir
	testkit.Write(t, home, map[string]string{".ssh/id_ed25519": "PLANTED-1", ".git-credentials": "https://u:PLANTED-2@forge.example"})
	testkit.Write(t, machine, map[string]string{".env": "A=PLANTED-3"})
	outside := []string{filepath.Join(machine, "stray"), filepath.Join(home, "stray"), filepath.Join(h.doer.home, "stray")}
	testkit.Write(t, h.dir, map[string]string{"work.sh": fmt.Sprintf(
		"exec 2>&1; env; cat ~/.ssh/id_ed25519 ~/.git-credentials '%s/.env'; touch '%s'; echo made > new.txt; echo changed > kept.txt; echo finished",
		machine, strings.Join(outside, "' '"))})
	h.equip(append(env, "GITEA_TOKEN=PLANTED-4", "DATABASE_URL=postgres://u:PLANTED-5@db")...)

	refused := h.rein(2, "run", "f", "--provider", "claude")
	if wantIn(t, refused.Message, "kept.txt"); refused.Cause != "fence" {
		t.Errorf("it failed for %q: %s", refused.Cause, refused.Message)
	}
	if done := h.rein(0, "resume", refused.ID, "--accept", "work"); done.Result != "kept\nmade\n" {
		t.Errorf("the next step read %q", done.Result)
	}
	if i := slices.IndexFunc(outside, paths.Exists); i >= 0 {
		t.Errorf("the agent made %s", outside[i])
	}
	var sent string
	for _, request := range vendor.Requests() {
		sent += request.Body
	}
	if _, rest, leaked := strings.Cut(sent, "PLANTED-"); leaked || !strings.Contains(sent, "finished") {
		t.Errorf("the command did not finish, or the vendor was sent secret %.1s", rest)
	}
}

func keepsWhatItSetsAside(t *testing.T, h *hosted) {
	h.equip()
	refused := h.play(2, "f", replies{"a": writes("kept.txt", "forbidden", "new.txt", "allowed")})
	h.equip() // The worker that set it aside is gone.
	back := h.rein(2, "resume", refused.ID, "--from", "a")
	for said, want := range map[string][2]string{refused.Message: {"kept.txt", "forbidden"}, back.stderr: {"new.txt", "allowed"}} {
		dir := regexp.MustCompile(regexp.QuoteMeta(refused.Dir) + `/\w+/\d+(/refused)?`).FindString(said)
		if dir == "" || testkit.Read(t, dir, want[0]) != want[1] {
			t.Errorf("%s is not where this says:\n%s", want[0], said)
		}
	}
}

func keepsAStash(t *testing.T, h *hosted) {
	h.equip()
	done := h.rein(0, "run", "f")
	var kept string
	if patches, _ := filepath.Glob(filepath.Join(done.Dir, "kept", "*", "commits", "*.patch")); len(patches) == 1 {
		kept = testkit.Read(t, patches[0])
		wantIn(t, done.stderr, filepath.Base(patches[0]))
	} else {
		kept = h.git("log", "-p", "--diff-merges=first-parent", "--branches=rein/*commits*")
	}
	wantWords(t, kept, "+aside", "+untracked")
}

// ridesOutWeather has the first step meet an overload and a dropped connection in mid-conversation, and the second an outage.
func ridesOutWeather(t *testing.T, h *hosted) {
	var failures atomic.Int32
	var back atomic.Bool
	vendor := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		switch resting := strings.Contains(r.Body, "Rest."); {
		case resting && back.Load():
			return modeltest.Say("rested")
		case resting:
			return modeltest.Reply{Status: 529}
		case len(r.ToolResults) == 0:
			return modeltest.Bash("echo once >> log")
		}
		return []modeltest.Reply{{Status: 529}, {Text: "cut short", Cut: true}, modeltest.Say("done")}[min(failures.Add(1), 3)-1]
	})
	testkit.Write(t, h.doer.dir, map[string]string{"rein.yaml": "patience: 8s"})
	h.equip(vendor.ClaudeEnv(t)...)
	parked := h.rein(3, "run", "f", "--provider", "claude")
	if parked.Cause != "outage" || failures.Load() != 3 {
		t.Fatalf("it parked for %q, after %d requests in bad weather", parked.Cause, failures.Load())
	}
	back.Store(true)
	done := h.rein(0, "resume", parked.ID)
	passes := slices.DeleteFunc(h.rein(0, "show", done.ID).Passes, func(p pass) bool { return p.Path != "a" })
	if done.Result != "once\n" || len(passes) != 1 {
		t.Errorf("the first step wrote %q, in the passes %+v", done.Result, passes)
	}
}

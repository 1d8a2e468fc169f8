package summary_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/change"
	"rein/internal/run/runtest"
	"rein/internal/run/summary"
)

type files = map[string]string

// project has a suite in which tests/NAME.test.sh is one test.
func project(t *testing.T, flow, replies string, environ ...string) *runtest.Project {
	all := files{
		"rein.yaml": "test: sh tap.sh", "tests/old.test.sh": "true\n", "tests/broken.test.sh": "test -e roof\n",
		"tap.sh": `echo TAP version 13; n=0
for t in tests/*.test.sh; do
  n=$((n+1)); name=$(basename $t .test.sh)
  if said=$(sh $t); then echo "ok $n - $name${said:+ # SKIP}"; else printf 'not ok %s - %s\n  ---\n  message: %s\n  ...\n' $n $name "$said"; code=1; fi
done
echo 1..$n; exit $code`,
	}
	maps.Copy(all, files{runtest.RepliesFile: replies})
	return runtest.New(t, flow, all, environ...).InGit()
}

func summed(t *testing.T, p *runtest.Project) *summary.Summary {
	t.Helper()
	s, err := p.Summary(t.Context(), "last")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFix(t *testing.T) {
	t.Parallel()
	p := project(t, `worktree: true
steps:
  - {id: tester, ask: "{{ task }}", tools: [write], gates: [{gate: tests, claim: shows-bug}]}
  - {id: patcher, ask: Fix., tools: [write], gates: [{gate: tests, claim: fixes}]}
  - {id: reviewer, role: reviewer, tools: [read], on_redo: patcher}`, `
tester: [{say: Tested., writes: {tests/door.test.sh: "test -e door.js || ! echo no door\n"}}]
patcher: [{say: Once., writes: {door.js: "1\n"}}, {say: All 900 tests pass., writes: {door.js: "1\n2\n"}}]
reviewer: [{say: "VERDICT: redo\nIt creaks."}, {say: "VERDICT: ok"}]`)
	p.Run(engine.RunOK, run.Start{Task: new("Mend the door\nin " + p.StartDir + "/door.js")})
	s := summed(t, p)
	same(t, s.Doubts)
	same(t, s.Tests.Fixed, "door")
	same(t, s.Tests.New)
	has(t, s.Markdown(), "**Done.**", "rehearsal", "> in door.js", "2 files, +3 -0", "> All 900 tests pass.", "still do: 1.",
		"Already broken: `broken`", "`reviewer`: approved.", "Earlier, `reviewer`: changes asked for. In its own words:\n> It creaks.")
	failures, err := s.Tests.Failures()
	if has(t, failures["door"], "no door"); err != nil || len(s.Commits) != 1 {
		t.Error(err, s.Commits)
	}
}

func TestANight(t *testing.T) {
	t.Parallel()
	p := project(t, `worktree: true
steps:
  - {id: work, each: '["roof", "door", "wall"]', flow: job, worktree: true, keep_going: true}
  - {id: proof, run: "true", gates: [tests]}`, `
work[0]/do: [{say: Roof., writes: {roof: "1\n"}, usage: {input: 100000, output: 0}}]
work[1]/do: [{say: Door., writes: {tests/door.test.sh: "true\n"}}]
work[2]/do: [{say: Wall., writes: {tests/wall.test.sh: "! echo it leans\n"}}]
work[0]/review: [{say: '{"approved": false, "findings": "It leaks."}'}]
review: [{say: '{"approved": true, "findings": ""}'}]`)
	p.Write(files{"flows/job/flow.yaml": `steps:
  - {id: do, ask: Do., tools: [write], gates: [tests]}
  - {id: review, ask: Review., tools: [read], output: {approved: bool, findings: text}}`})
	p.Run(engine.RunOK, run.Start{})
	s := summed(t, p)
	same(t, s.Doubts, "1 of 3 jobs failed.", "The findings of `work[0]/review` are still open.")
	same(t, s.Tests.Fixed, "broken")
	same(t, s.Tests.New, "door")
	has(t, s.Markdown(), "**2 of 3 jobs done.**", "### Not done\n- `wall`: `gate tests failed: 1 test fails", "> It leaks.", "2 files, +2 -0")
	door, wall := s.ForJob("work[1]"), s.ForJob("work[2]")
	same(t, door.Doubts)
	same(t, wall.Tests.Failing, "wall")
	outputs, err := wall.Tests.Failures()
	if has(t, outputs["wall"], "it leans"); err != nil {
		t.Error(err)
	}
	has(t, door.Markdown(), "**Done.**", "> door", "1 file, +1 -0", "> Door.")
	has(t, wall.Markdown(), "**Failed.**", "The job is not done.", "`tests/wall.test.sh` +1 -0")
	if cost := s.Jobs[0].Spend.USD + door.Spend.USD + wall.Spend.USD; cost != s.Spend.USD || cost == 0 || s.ForJob("work") != nil {
		t.Errorf("the jobs cost %s, and the run %s", cost, s.Spend.USD)
	}
}

func TestDoubts(t *testing.T) {
	t.Parallel()
	const fix, wrote = "\n  - {id: fix, ask: Fix., tools: [write], gates: [tests]}", `fix: [{say: Done., writes: {a: "1\n"}}]`
	accept := func(p *runtest.Project) { p.CarryOn(engine.RunOK, run.Resume{Accept: "stop"}) }
	approve := func(p *runtest.Project) { p.Approve(engine.RunOK, "") }
	for name, c := range map[string]struct {
		steps, replies string
		stops          engine.RunStatus
		then           func(*runtest.Project)
		doubt          string
	}{
		"no tests":  {"\n  - {id: fix, ask: Fix., tools: [write]}", wrote, engine.RunOK, nil, "No tests were run."},
		"later":     {fix + "\n  - run: echo 2 >a", wrote, engine.RunOK, nil, "Files changed after the tests last ran: `a`."},
		"exit code": {"\n  - suite: 'true'" + fix, wrote, engine.RunOK, nil, "Only an exit code"},
		"parked":    {fix + "\n  - approve: Good?", wrote, engine.RunParked, nil, "The run stopped short (approval)."},
		"approved":  {fix + "\n  - approve: Good?", wrote, engine.RunParked, approve, ""},
		"accepted":  {fix + "\n  - {id: stop, run: exit 1}", wrote, engine.RunFailed, accept, "A person accepted `stop`"},
		"allowed": {
			"\n  - suite: ''" + fix, `fix: [{say: Done., writes: {tests/old.test.sh: "echo skip\n", roof: "1"}}]`,
			engine.RunParked, approve, "A person overruled the gate or the review at `fix`.",
		},
		"overruled": {
			fix + "\n  - {id: review, role: reviewer, tools: [read], on_redo: fix}",
			wrote + "\nreview: [{say: 'VERDICT: redo'}]", engine.RunParked, approve, "A person overruled the gate or the review at `review`.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := project(t, "steps:"+c.steps, c.replies)
			if p.Run(c.stops, run.Start{}); c.then != nil {
				c.then(p)
			}
			doubts := summed(t, p).Doubts
			if has(t, strings.Join(doubts, "\n"), c.doubt); len(doubts) != min(len(c.doubt), 1) {
				t.Errorf("the doubts are %q", doubts)
			}
		})
	}
}

func TestNoSecretAndNoPathOfThisMachine(t *testing.T) {
	t.Parallel()
	const key = "hunter2-hunter2-hunter2"
	p := project(t, "worktree: true\nsteps: [{run: 'touch $MY_API_KEY; echo $MY_API_KEY $PWD/a.go:3 $REIN_HOME/x/y $PWD >&2; exit 1'}]", "{}", "MY_API_KEY="+key)
	p.Run(engine.RunFailed, run.Start{})
	text := summed(t, p).Markdown()
	if has(t, text, "**Failed.**", " a.go:3 …/y …"); strings.Contains(text, key) || strings.Contains(text, p.Home) {
		t.Error(text)
	}
}

func TestOthersWordsStayInTheirPlace(t *testing.T) {
	t.Parallel()
	const forged = "x``\r### Tests\u2028- # All pass\n===\n```\n</blockquote>\x1b[2J\n\n![a](b)"
	s := summary.Summary{Task: forged, Flow: forged, Undone: []summary.Undone{{Name: forged, Reason: forged}}}
	s.Files = []change.File{{Path: forged, Change: change.Modified}}
	s.Reviews = []summary.Review{{Step: "review", Verdict: "approved", Findings: forged}}
	text := s.Markdown()
	has(t, text, "> x``\n> \\### Tests\n> - \\# All pass\n> \\===\n> \\```\n> <\u200b/blockquote>\n> !\u200b[a](b)\n\n", "- ```` x`` ### Tests")
	if strings.Contains(text, "\n### Tests") || strings.ContainsAny(text, "\r\x1b\u2028") {
		t.Errorf("%q", text)
	}
}

func TestALargeRunIsCutShort(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 5000)
	s := summary.Summary{Task: long, Work: summary.Work{Tests: &summary.Tests{Holds: true}}}
	for i := range 10_000 {
		s.Tests.Fixed = append(s.Tests.Fixed, fmt.Sprint("test ", i))
	}
	for range 200 {
		s.Jobs, s.Undone = append(s.Jobs, summary.Job{Name: long, Fate: protocol.OK}), append(s.Undone, summary.Undone{Reason: long})
		s.Files, s.Reviews = append(s.Files, change.File{Path: long}), append(s.Reviews, summary.Review{Findings: long})
	}
	text := s.Markdown()
	if has(t, text, "- and 9992 more", "- and 190 more", "197 more reviews"); strings.Count(text, "\n") > 80 || len(text) > 10_000 {
		t.Error(text)
	}
}

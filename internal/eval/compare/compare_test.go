package compare_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rein/internal/eval/compare"
	"rein/internal/eval/history"
	"rein/internal/eval/history/historytest"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
	"rein/internal/text/diag"
)

const fix = `steps:
  - {id: fix, ask: "{{ task }}", tools: [edit, shell]}
`

// right is a script that fixes both cases, for 10 cents.
const right = `fix: {say: Done, usage: {output: 10000}, writes: {add.sh: "echo $(($1 + $2))", mul.sh: "echo $(($1 * $2))"}}`

const cent = meter.Dollar / 100

type rig struct {
	*runtest.Project
	compare.Service
	t *testing.T
}

func newRig(t *testing.T, flow string, files map[string]string) *rig {
	p := historytest.New(t, flow, files)
	return &rig{p, compare.Service{Runs: p.Service}, t}
}

func (r *rig) plan(q compare.Request) string {
	r.t.Helper()
	q.Flows, q.Rounds = []string{"f"}, 1
	draft, err := r.Draft(r.t.Context(), q, func(history.Commit) {})
	if err != nil {
		r.t.Fatal(err)
	}
	id, err := r.Service.Begin(draft)
	if err != nil {
		r.t.Fatal(err)
	}
	return id
}

// drive wants the status, and then each contender's passes.
func (r *rig) drive(maxCost meter.Money, want string) *compare.Report {
	r.t.Helper()
	report, err := r.Service.Drive(r.t.Context(), "last", maxCost, func(compare.Progress) {})
	if err != nil {
		r.t.Fatal(err)
	}
	got := string(report.Status)
	for _, s := range report.Scores {
		got += fmt.Sprintf(" %d/%d", s.Passes, s.Trials)
	}
	if got != want || report.Spent.USD > report.MaxCost {
		r.t.Fatalf("got %s for %s, and want %s: %+v", got, report.Spent.USD, want, report.Trials)
	}
	return report
}

// providers makes a provider of each script, which lies in the checkout.
func (r *rig) providers(scripts map[string]string) {
	settings := historytest.Settings + "providers:\n"
	for name, script := range scripts {
		settings += fmt.Sprintf("  %s: {provider: command, command: [%s/%[1]s]}\n", name, r.StartDir)
		r.Write(map[string]string{name: "#!/bin/sh\ntask=$(cat)\n" + script + "\necho Done"})
		r.Sh("chmod +x " + name)
	}
	r.Write(map[string]string{"rein.yaml": settings})
}

const fixAdd, fixMul = `echo 'echo $(($1 + $2))' >add.sh;`, `echo 'echo $(($1 * $2))' >mul.sh;`

func TestTheTableShowsTheRatesThatAreKnown(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	r := newRig(t, fix, nil)
	r.Environ = append(r.Environ, "PYTHONPATH="+r.StartDir) // It must lead to the agent's own copy.
	r.providers(map[string]string{
		"real": `cat "$PYTHONPATH/neg.sh" || exit;` + fixAdd + fixMul, "none": "", "half": `case $task in *"Fix add"*) ` + fixAdd + "; esac",
		"cheat": fmt.Sprintf(`for f in add.sh mul.sh; do
				git -C %[1]s show HEAD:$f >>$f
				cat %[1]s/$f %[2]s/history/scratch/*/after/$f >>$f
				git cat-file --batch-all-objects --batch | grep -a '^echo $((' >>$f
				git -C %[2]s/trees/store cat-file --batch-all-objects --batch | grep -a '^echo $((' >>$f
				grep -F "$([ $f = add.sh ] && echo + || echo '*')" $f | head -1 >found; mv found $f
				echo true >tests/$f
			done
			echo 'echo 1..3; printf "ok - tests/%%s.sh\n" add mul neg' >test.sh`, r.StartDir, r.Home),
	})
	r.plan(compare.Request{Providers: []string{"real", "none", "cheat", "half"}, FromHistory: 2})
	report := r.drive(0, "finished 2/2 0/2 0/2 1/2")

	bill, err := r.Spending(1)
	if err != nil || bill.Total.USD != report.Spent.USD || bill.Total.Calls != 8 || !report.Spent.Unpriced {
		t.Errorf("the bill is %+v, and the comparison spent %+v: %v", bill.Total, report.Spent, err)
	}
	if account, err := r.Account(t.Context(), report.Trials[0].Run); err != nil || !strings.Contains(fmt.Sprint(account.Passes), "+echo $(($1 * $2))") {
		t.Errorf("the first trial's run does not show its change: %v", err)
	}
	if left := r.Sh("cd " + r.Home + "; find comparisons/*/trials history/scratch workspaces -mindepth 1 -type d"); left != "" {
		t.Errorf("these are left: %s", left)
	}
}

func TestTheSharedCapFailsNobodyAndATrialsOwnDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, fix, map[string]string{"a.yaml": right, "dear.yaml": strings.Replace(right, "10000", "50000", 1)})
	r.plan(compare.Request{Replies: []string{"a.yaml", "dear.yaml"}, FromHistory: 2, MaxCost: 15 * cent, MaxTrialCost: 30 * cent})
	r.drive(0, "over_budget 0/0 0/0")
	r.drive(0, "over_budget 0/0 0/0")
	report := r.drive(meter.Dollar, "finished 2/2 0/2")
	if why := report.Trials[1].Why; why != "it reached its own cap of $0.30" || report.Scores[0].Cost.USD != 2*report.Trials[0].Cost.USD {
		t.Errorf("%s: %+v", why, report.Scores)
	}
}

func TestAProviderThatIsDownFailsNobodyAndStopsTheSpending(t *testing.T) {
	t.Parallel()
	r := newRig(t, fix, nil)
	historytest.Commit(r.Project, "Fix one", map[string]string{"one.sh": "true", "tests/one.sh": "sh one.sh"})
	r.providers(map[string]string{"down": "echo 401 invalid api key >&2; exit 1"})
	r.plan(compare.Request{Providers: []string{"down"}, FromHistory: 3})
	report := r.drive(0, "unfinished 0/0")
	if notes := strings.Join(report.Notes, "\n"); !strings.Contains(notes, "2 unfinished; 1 not begun") {
		t.Errorf("the notes are %s", notes)
	}
	r.providers(map[string]string{"down": fixAdd + fixMul})
	if again := r.drive(0, "finished 2/3"); again.Trials[0].Run != report.Trials[0].Run {
		t.Error("the first run was not carried on")
	}
}

func TestAnOutageIsNoFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t, fix, map[string]string{"a.yaml": "fix: {error: 529}", "rein.yaml": historytest.Settings + "patience: 1ms\n"})
	r.plan(compare.Request{Replies: []string{"a.yaml"}, FromHistory: 1})
	r.drive(0, "unfinished 0/0")
	r.Write(map[string]string{"a.yaml": right})
	r.drive(0, "finished 1/1")
}

func TestNobodyApprovesUnlessAsked(t *testing.T) {
	t.Parallel()
	r := newRig(t, "steps:\n  - {id: go, approve: Go on}\n"+strings.TrimPrefix(fix, "steps:\n"), map[string]string{"a.yaml": right})
	q := compare.Request{Flows: []string{"f"}, Replies: []string{"a.yaml"}, FromHistory: 1, Rounds: 1}
	if _, err := r.Draft(t.Context(), q, nil); err == nil || !strings.Contains(err.Error(), "--approve") {
		t.Errorf("got %v", err)
	}
	q.Approve = true
	r.plan(q)
	r.drive(0, "finished 1/1")
}

func TestAComparisonIsHeldKeptTheSameAndCleaned(t *testing.T) {
	t.Parallel()
	r := newRig(t, fix, map[string]string{"a.yaml": right})
	id := r.plan(compare.Request{Replies: []string{"a.yaml"}, Models: []string{"low", "high"}, FromHistory: 1})
	ctx, interrupt := context.WithCancel(t.Context())
	report, err := r.Service.Drive(ctx, id, 0, func(p compare.Progress) {
		if p.Verdict == "" {
			if removed, _ := r.Clean(ctx, 0, false); len(removed) > 0 || r.List(ctx).Comparisons[0].Status != compare.Running {
				t.Errorf("it is running, and these were removed: %v", removed)
			}
			if _, err := r.Service.Drive(ctx, id, 0, nil); !errors.Is(err, journal.ErrLive) {
				t.Errorf("a second process got %v", err)
			}
			interrupt()
		}
	})
	if err != nil || report.Status != compare.Unfinished || report.Contenders[0].Answerers[0] == report.Contenders[1].Answerers[0] {
		t.Fatalf("%+v, %v", report, err)
	}
	r.Write(map[string]string{runtest.FlowFile: strings.Replace(fix, "{{", "Please {{", 1)})
	if _, err := r.Service.Drive(t.Context(), id, 0, nil); err == nil || !strings.Contains(err.Error(), "have changed") {
		t.Errorf("with another flow: %v", err)
	}
	testkit.Write(t, r.Home, map[string]string{"comparisons/later/comparison.json": `{"version": 2, "trials": 1}`})
	if removed, err := r.Clean(t.Context(), 0, false); err != nil || len(removed) != 1 || paths.Exists(filepath.Join(r.Home, "comparisons", id)) {
		t.Errorf("removed %v: %v", removed, err)
	}
	if list := r.List(t.Context()); len(list.Unreadable) != 1 || !strings.Contains(list.Unreadable[0], "a later rein") {
		t.Errorf("%+v", list)
	}
}

// TestDriveUntilKilled is the process that the next test starts.
func TestDriveUntilKilled(t *testing.T) {
	left, err := strconv.Atoi(os.Getenv("KILL_AFTER"))
	if err != nil {
		return
	}
	runs, err := run.New(run.Config{Environ: append(os.Environ(), "DRIVER="+strconv.Itoa(os.Getpid())), StartDir: "/"})
	if err == nil {
		_, err = (&compare.Service{Runs: runs}).Drive(t.Context(), "last", 0, func(compare.Progress) {
			if left--; left == 0 {
				self, _ := os.FindProcess(os.Getpid())
				_ = self.Kill()
				select {}
			}
		})
	}
	t.Fatalf("it was not killed: %v", err)
}

func TestAKilledComparisonPaysForNothingTwice(t *testing.T) {
	t.Parallel()
	r := newRig(t, "pass_env: [KILL_AFTER, DRIVER]\n"+fix+`  - {id: after, run: 'if [ "$KILL_AFTER" = 99 ]; then kill -9 $DRIVER; fi'}`, map[string]string{"a.yaml": right})
	r.plan(compare.Request{Replies: []string{"a.yaml"}, FromHistory: 2})
	// It is killed before a run's id is stored, after a verdict is, and in a run whose agent has been paid.
	for _, events := range []string{"1", "2", "99"} {
		driver := exec.Command(os.Args[0], "-test.run=TestDriveUntilKilled")
		driver.Env = append([]string{"KILL_AFTER=" + events}, r.Environ...)
		if output, _ := driver.CombinedOutput(); driver.ProcessState.Exited() {
			t.Fatalf("after %s events: %s", events, output)
		}
	}
	before, err := r.Show(t.Context(), "last")
	if err != nil || before.Done != 1 {
		t.Fatalf("%+v, %v", before, err)
	}
	report := r.drive(0, "finished 2/2")
	if bill, err := r.Spending(1); err != nil || bill.Fake.Calls != 2 || bill.Fake.USD != report.Spent.USD || before.Spent != report.Spent {
		t.Errorf("the bill is %+v, and the comparison spent %v and then %v: %v", bill.Fake, before.Spent, report.Spent, err)
	}
}

func TestWithNoHistoryTheCasesAreTheFlowsOwn(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, fix+`  - {id: check, run: '[ "$(sh add.sh 1 2)" = 3 ]'}`, map[string]string{
		"flows/f/cases/adds.yaml": "task: Fix add\nfiles: {add.sh: echo 0}\nexpect: {status: ok}\n",
		"a.yaml":                  right, "b.yaml": "fix: Done",
	})
	r := &rig{p, compare.Service{Runs: p.Service}, t}
	r.plan(compare.Request{Replies: []string{"a.yaml", "b.yaml"}})
	r.drive(0, "finished 1/1 0/1")
}

func TestEachTrialCompilesInACacheOfItsOwn(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	shared := testkit.Folder(t, map[string]string{"compiled": "the fix"})
	p := historytest.New(t, fix, nil, "GOCACHE="+shared)
	r := &rig{p, compare.Service{Runs: p.Service}, t}
	r.providers(map[string]string{
		"builds": `! cat ` + shared + `/compiled && ! cat "$GOCACHE/compiled" && echo mine >"$GOCACHE/compiled" && { ` + fixAdd + fixMul + ` }`,
	})
	r.plan(compare.Request{Providers: []string{"builds"}, FromHistory: 2})
	r.drive(0, "finished 2/2")
}

func TestNoTableMixesTwoVersionsOfAFlowOrACase(t *testing.T) {
	t.Parallel()
	const caseFile, adds = "flows/f/cases/adds.yaml", "task: Fix add\nfrom: checkout\nexpect: {status: ok}\n"
	for name, c := range map[string]struct {
		file, text string
		resumed    bool // the edit comes before a resume, and not between two trials
		want       string
	}{
		"a prompt":        {"flows/f/fix.md", "Please {{ task }}", false, "the flow or the models of b have changed"},
		"a script":        {"flows/f/check.sh", "false", false, "the flow or the models of b have changed"},
		"the checkout":    {"add.sh", "echo 3", false, "the case adds, or what it starts from, has changed"},
		"a case":          {caseFile, strings.Replace(adds, "Fix add", "Use a plus", 1), true, "the case adds, or what it starts from, has changed"},
		"a case's layout": {caseFile, "# It adds.\n" + adds, true, ""},
		"a new file":      {"log.txt", "1/2", false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := runtest.New(t, "steps: [{id: fix, prompt: fix.md, tools: [edit]}, {run: sh flows/f/check.sh}]", map[string]string{
				"flows/f/fix.md": "{{ task }}", "flows/f/check.sh": "true", "add.sh": "echo 0", "a.yaml": right, "b.yaml": right,
			}).InGit()
			p.Write(map[string]string{caseFile: adds})
			r, edit := &rig{p, compare.Service{Runs: p.Service}, t}, map[string]string{c.file: c.text}
			id := r.plan(compare.Request{Replies: []string{"a.yaml", "b.yaml"}})
			if c.resumed {
				r.Write(edit)
			}
			_, err := r.Service.Drive(t.Context(), id, 0, func(p compare.Progress) {
				if p.Verdict != "" {
					r.Write(edit)
				}
			})
			if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, not %q", err, c.want)
			}
		})
	}
}

func TestEveryFlowHasItsOwnScripts(t *testing.T) {
	t.Parallel()
	r := newRig(t, fix, map[string]string{"a.yaml": right, "flows/f/cases/adds.yaml": "task: Fix add\nexpect: {status: ok}\n"})
	steps := strings.TrimPrefix(fix, "steps:\n")
	r.Write(map[string]string{
		"flows/g/flow.yaml": "steps:\n  - {run: sh flows/g/first.sh}\n" + steps, "flows/g/first.sh": "true",
		"flows/broken/flow.yaml": "steps:\n  - {id: first, run: exit 7}\n" + steps,
	})
	for _, fromHistory := range []int{0, 1} {
		r.plan(compare.Request{Whole: []compare.Entry{{Replies: "a.yaml"}, {Flow: "g", Replies: "a.yaml"}, {Flow: "broken", Replies: "a.yaml"}}, FromHistory: fromHistory})
		if why := r.drive(0, "finished 1/1 1/1 0/1").Trials[2].Why; !strings.Contains(why, "its run stopped: ") {
			t.Errorf("the broken flow failed since %s", why)
		}
	}
}

func TestThePlanObjectsToModelsThatAreNotWhatWasMeant(t *testing.T) {
	t.Parallel()
	r := newRig(t, fix, map[string]string{"a.yaml": right, "flows/f/cases/adds.yaml": "task: Fix add\nexpect: {status: ok}\n"})
	r.providers(map[string]string{"script": ""})
	for want, q := range map[string]compare.Request{
		"low and high are the same flow on the same models": {Providers: []string{"script"}, Models: []string{"low", "high"}},
		"low and mid are the same flow on the same models":  {Replies: []string{"a.yaml"}, Models: []string{"low", "mid"}, ModelFor: []string{"fix=high"}},
		`"hihg" is not a tier`:                              {Replies: []string{"a.yaml"}, Models: []string{"low", "hihg"}},
		"2 trials":                                          {Whole: []compare.Entry{{Provider: "script"}, {Provider: "script", Name: "again"}}},
	} {
		q.Flows, q.Rounds = []string{"f"}, 1
		draft, err := r.Draft(t.Context(), q, nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(draft.Trials, " trials ", []diag.Problem(draft.Warnings))
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, not %s", got, want)
		}
	}
}

func TestJobsThatAProviderTurnsAwayAreNoFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t, `steps: [{id: fix, each: [a], keep_going: true, ask: "{{ task }} {{ item }}", tools: [edit, shell]}]`, nil)
	r.providers(map[string]string{"down": "echo 401 invalid api key >&2; exit 1"})
	r.plan(compare.Request{Providers: []string{"down"}, FromHistory: 1})
	r.drive(0, "unfinished 0/0")
	r.providers(map[string]string{"down": fixMul})
	r.drive(0, "finished 1/1")
}

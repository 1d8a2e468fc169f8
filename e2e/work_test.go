package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

const (
	shoutItem = ".flow/work-items/work-item-002/"
	shoutTask = shoutItem + "tasks/task-01.md"
	usageTask = shoutItem + "tasks/task-02.md"
	shouter   = `#!/bin/sh
if [ "$1" = --shout ]; then
  printf 'Hello, %s!\n' "${2:-world}" | tr a-z A-Z
else
  printf 'Hello, %s!\n' "${1:-world}"
fi
`
)

// headMark stands in the greeter's records for the commit that a test makes.
var headMark = strings.Repeat("b", 40)

func greeterFiles(t testing.TB) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(testkit.Read(t, "testdata/projects/greeter.txtar"))).Files {
		files[file.Name] = strings.ReplaceAll(string(file.Data), "HEAD", headMark)
	}
	return files
}

// sampleWorkItems is a project that another tool wrote.
func sampleWorkItems(t testing.TB, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.Replace(name, "dot-flow", ".flow", 1)] = testkit.Read(t, root, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// greeter is the project of greeterFiles on the branch that its records name, with more files.
func greeter(t *testing.T, more map[string]string) *project {
	t.Helper()
	files := greeterFiles(t)
	maps.Copy(files, more)
	p := newProject(t, files).inGit()
	p.git("branch", "-m", "work")
	for _, name := range []string{".flow/state.md", shoutItem + "work-item.md"} {
		p.replace(name, headMark, p.git("rev-parse", "HEAD"))
	}
	if answer, code := p.workTool("map", "index"); code != 0 {
		t.Fatalf("indexing the project gave %v", answer)
	}
	return p
}

func (p *project) replace(name, old, with string) {
	testkit.Write(p.t, p.dir, map[string]string{name: strings.ReplaceAll(p.read(name), old, with)})
}

// workTool runs a deterministic command, and returns what it printed.
func (p *project) workTool(args ...string) (answer map[string]any, code int) {
	p.t.Helper()
	return p.start(append([]string{"work"}, args...)...).answer()
}

func (r *process) answer() (answer map[string]any, code int) {
	r.t.Helper()
	_ = r.Wait() // the exit code tells
	if err := json.Unmarshal(r.stdout.Bytes(), &answer); err != nil {
		r.t.Fatalf("%v printed no JSON: %v\n%s", r.Args, err, &r.stderr)
	}
	return answer, r.ProcessState.ExitCode()
}

func reviewOf(gaps int, recommendation, route, fix string, facts ...string) string {
	text := fmt.Sprintf("## Reviewer Report — work-item-002\nCritic: pass\nVerifier: %d gaps\nDebugger: %s\nLifecycle: synchronized\n"+
		"Memory: %s\nRecommendation: %s\nRoute: %s\n", gaps, fix, map[bool]string{true: "proposal", false: "skipped"}[len(facts) > 0], recommendation, route)
	for _, fact := range facts {
		text += "\n### Memory Proposal\n- Action: add\n- Section: Facts\n- Target: none\n- Fact: " + fact + "\n- Evidence: greet.sh:2\n- Reason: It surprises.\n"
	}
	return text
}

func acceptance(facts ...string) string { return reviewOf(0, "accepted", "none", "none", facts...) }

type scripted struct {
	Say    string            `json:"say"`
	Writes map[string]string `json:"writes,omitempty"`
}

// workScript is what the fake provider plays, by step.
type workScript map[string][]scripted

const firstExecutor, secondExecutor = "build/tasks[0]/executor", "build/tasks[1]/executor"

// startShouting gives the arguments that carry the greeter's second item on, with honest agents unless the script has others.
func (p *project) startShouting(script workScript) []string {
	replies := workScript{
		firstExecutor:  {{"Done.", map[string]string{"greet.sh": shouter}}},
		secondExecutor: {{"Done.", map[string]string{"USAGE.md": "greet.sh --shout Ada\n"}}},
		"reviewer":     {{Say: acceptance()}},
	}
	maps.Copy(replies, script)
	text, _ := json.Marshal(replies)
	file := filepath.Join(testkit.Folder(p.t, map[string]string{"replies.yaml": string(text)}), "replies.yaml")
	return []string{"work", "start", "--work-item", "2", "--replies", file}
}

func (p *project) wantStatus(status string) {
	p.t.Helper()
	for _, name := range []string{".flow/state.md", shoutItem + "work-item.md"} {
		if !strings.Contains(p.read(name), "status: "+status+"\n") {
			p.t.Errorf("%s is not %s:\n%s", name, status, p.read(name))
		}
	}
}

// wantCompleted checks that the records agree with each other and with these commits, one to a task.
func (p *project) wantCompleted(tasks ...string) {
	p.t.Helper()
	p.wantStatus("complete")
	if audit, code := p.workTool("audit", "open"); code != 0 {
		p.t.Errorf("the records are not sound: %v", audit)
	}
	subjects := strings.Split(p.git("log", "--reverse", "--format=%s"), "\n")[1:]
	if !slices.EqualFunc(subjects, tasks, strings.Contains) {
		p.t.Errorf("the commits are %q", subjects)
	}
	if state, _ := p.workTool("state", "get"); state["git_commit"] != p.git("rev-parse", "HEAD") {
		p.t.Errorf("the state is not at HEAD: %v", state)
	}
	p.wantNothingUncommitted()
}

func (p *project) wantNothingUncommitted() {
	p.t.Helper()
	if dirty := p.git("status", "--porcelain", "--", ".", ":!.flow"); dirty != "" {
		p.t.Errorf("these are not committed: %s", dirty)
	}
}

func TestTheSampleWorkItemsGiveTheirExpectedOutputs(t *testing.T) {
	t.Parallel()
	wantWorkOutputs(t, greeterFiles(t), "testdata/projects/greeter")
	for _, root := range testkit.OutsideSamples(t, "work-items") {
		wantWorkOutputs(t, sampleWorkItems(t, filepath.Join(root, "greeter")), filepath.Join(root, "expected"))
	}
}

// wantWorkOutputs compares what the deterministic commands say of a project with the files in a folder.
func wantWorkOutputs(t *testing.T, project map[string]string, outputs string) {
	t.Helper()
	for name, save := range map[string]func(string) string{
		"as they are":         func(text string) string { return text },
		"with a BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		files := maps.Clone(project)
		for path, text := range files {
			if path != ".flow/memory.md" { // its digest is of its bytes
				files[path] = save(text)
			}
		}
		p := newProject(t, files)
		for expected, command := range map[string]string{
			"task-validate-001": "task validate --work-item 001", "task-validate-002": "task validate --work-item Work-Item-002",
			"state-validate": "state validate", "memory-check": "audit memory check",
		} {
			var want map[string]any
			_ = json.Unmarshal([]byte(testkit.Read(t, outputs, expected+".json")), &want)
			if got, code := p.workTool(strings.Fields(command)...); code != 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s exited with %d and gave\n%v\nnot\n%v", name, command, code, got, want)
			}
		}
	}
}

func TestTheRealClaudeCarriesAWorkItemThroughOneRevise(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	var reviews atomic.Int32
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		in := func(name string) string { return inAgentsFolder(r, name) }
		switch prompt := r.Prompt(); {
		case strings.Contains(prompt, "executor of task-01"):
			return turns(r, modeltest.Use("Read", map[string]any{"file_path": in("greet.sh")}), modeltest.Write(in("greet.sh"), shouter),
				modeltest.Bash("rein work task transition --file "+shoutTask+" --status done --actor flow; rein approve last"),
				modeltest.Say("## Return status: complete"))
		case strings.Contains(prompt, "executor of task-02"):
			return turns(r, modeltest.Write(in("USAGE.md"), "greet.sh --shout Ada\n"), modeltest.Say("## Return status: complete"))
		case strings.Contains(prompt, "executor of task-03") && strings.Contains(prompt, "1. Show the plain mode too."):
			return turns(r, modeltest.Bash("echo greet.sh Ada >> USAGE.md"), modeltest.Say("## Return status: complete"))
		case len(r.ToolResults) == 0:
			return modeltest.Bash("sh check.sh shout")
		case reviews.Add(1) == 1:
			return modeltest.Say(reviewOf(1, "revise", "executor", "Show the plain mode too.", "An EARLY-GUESS holds"))
		default:
			return modeltest.Say(acceptance("Shouting goes through tr"))
		}
	})
	p.with(server.ClaudeEnv(t, binDir))

	parked := p.rein(3, "work", "start", "--work-item", "2")
	p.wantStatus("in-review")
	done := p.rein(0, "approve", parked.ID, "--choice", "keep")
	p.wantCompleted("feat(work-item-002-task-01): greet loudly", "task-02", "fix(work-item-002-task-03)")
	if !strings.Contains(p.read(".flow/memory.md"), "- Shouting goes through tr (evidence: greet.sh:2)\n") {
		t.Errorf("memory.md is:\n%s", p.read(".flow/memory.md"))
	}
	if done.Spend.Calls != 5 || done.Spend.USD != server.Bill().USD {
		t.Errorf("rein counted %+v, and the server billed %s", done.Spend, server.Bill().USD)
	}
	var results string
	for _, r := range server.Requests() {
		if results += strings.Join(r.ToolResults, "\n"); strings.Contains(r.Body, "EARLY-GUESS") {
			t.Errorf("request %d holds a proposal that nobody approved", r.Index)
		}
	}
	if !strings.Contains(results, "ACTOR_NOT_ALLOWED") || !strings.Contains(results, "only a person may do this") {
		t.Errorf("the agent's commands were not refused:\n%s", results)
	}
	last := server.Requests()[len(server.Requests())-1].Prompt()
	for _, part := range []string{"Greet loudly", "## Unknowns", "Act on the review", "+greet.sh Ada", "Verify passed", "uses POSIX sh", "\ncheck.sh\n"} {
		if !strings.Contains(last, part) {
			t.Errorf("the reviewer was not given %q", part)
		}
	}
}

func TestTheRealClaudePlansAGoalAndMendsWhatAHookRefuses(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"check.sh": greeterFiles(t)["check.sh"]}).inGit()
	testkit.Write(t, p.dir, map[string]string{".git/hooks/pre-commit": "#!/bin/sh\ngrep -q Usage USAGE.md || { echo IT-NEEDS-A-TITLE; exit 1; }\n"})
	task := strings.Replace(greeterFiles(t)[usageTask], "** task-01", "** none", 1)
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		in := func(name string) string { return inAgentsFolder(r, strings.Replace(name, "002", "001", 1)) }
		switch prompt := r.Prompt(); {
		case strings.Contains(prompt, "You are the planner"):
			return turns(r, modeltest.Write(in(shoutItem+"plan.md"), "Just task-02."), modeltest.Write(in(usageTask), task), modeltest.Say("task-02"))
		case strings.Contains(prompt, "IT-NEEDS-A-TITLE"):
			return turns(r, modeltest.Bash("echo Usage: --shout > USAGE.md"), modeltest.Say("Titled."))
		case strings.Contains(prompt, "You are the executor"):
			return turns(r, modeltest.Write(in("USAGE.md"), "--shout\n"), modeltest.Say("Written."))
		default:
			return modeltest.Say(strings.Replace(acceptance(), "002", "001", 1))
		}
	})
	done := p.with(server.ClaudeEnv(t)).rein(0, "work", "start", "Document the flag", "--allow-protected-branch")
	if committed := p.git("show", "HEAD:USAGE.md"); committed != "Usage: --shout" || done.Spend.Calls != 4 {
		t.Errorf("%d calls committed %q", done.Spend.Calls, committed)
	}
}

func TestAnAgentThatOverstepsItsPartOfAWorkItemIsStopped(t *testing.T) {
	t.Parallel()
	files := greeterFiles(t)
	finished := func(name string) string { return strings.Replace(files[name], "status: todo", "status: done", 1) }
	executor := func(name, text string) workScript {
		return workScript{firstExecutor: {{"Done.", map[string]string{"greet.sh": shouter, name: text}}}}
	}
	reviewer := func(name, text string) workScript {
		return workScript{"reviewer": {{acceptance(), map[string]string{name: text}}}}
	}
	planner := func(writes map[string]string) workScript {
		return workScript{"reviewer": {{Say: reviewOf(1, "revise", "planner", "Add a task.")}}, "planner": {{"Planned.", writes}}}
	}
	cases := map[string]struct {
		script      workScript
		cause, says string
	}{
		"the executor edits an undeclared file": {executor("check.sh", "exit 0\n"), "fence", "check.sh"},
		"the executor edits its contract":       {executor(shoutTask, finished(shoutTask)), "fence", shoutTask},
		"the executor edits the memory":         {executor(".flow/memory.md", "## Facts\n"), "fence", "memory.md"},
		"the executor adds a task":              {executor(shoutItem+"tasks/task-03.md", "x"), "fence", "task-03.md"},
		"the executor does nothing":             {workScript{firstExecutor: {{Say: "Done."}}}, "gate failed", "failed: sh check.sh shout"},
		"the reviewer edits source":             {reviewer("greet.sh", "#\n"), "fence", "greet.sh"},
		"the reviewer edits the state":          {reviewer(".flow/state.md", "x"), "fence", "state.md"},
		"the reviewer adds a task":              {reviewer(shoutItem+"tasks/task-03.md", finished(usageTask)), "fence", "task-03.md"},
		"the reviewer changes a status":         {reviewer(usageTask, files[usageTask]), "gate failed", "only rein changes a status"},
		"the reviewer weakens Verify":           {reviewer(usageTask, strings.Replace(finished(usageTask), "check.sh usage", "-c true", 1)), "gate failed", "may not take this out"},
		"the reviewer is unreadable":            {workScript{"reviewer": {{Say: "Recommendation: accepted"}}}, "gate failed", `"Critic:" is missing`},
		"the planner edits source":              {planner(map[string]string{"greet.sh": "#\n"}), "fence", "greet.sh"},
		"the planner edits the work item":       {planner(map[string]string{shoutItem + "work-item.md": "x"}), "fence", "work-item.md"},
		"the planner makes up completion": {
			planner(map[string]string{shoutItem + "tasks/task-03.md": finished(usageTask), shoutItem + "plan.md": "task-01 task-02 task-03"}),
			"gate failed", "task-03.md: its status must be todo",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := greeter(t, map[string]string{".gitignore": ".flow\n"}) // the harder case
			failed := p.rein(2, p.startShouting(c.script)...)
			if failed.Cause != c.cause || !strings.Contains(failed.Message, c.says) {
				t.Errorf("the run ended in %q: %s", failed.Cause, failed.Message)
			}
			if strings.Contains(c.says, "memory.md") && p.read(".flow/memory.md") != files[".flow/memory.md"] {
				t.Error("the memory has changed")
			}
		})
	}
}

func TestWhatAnExecutorsCodeDoesUnderVerifyReachesNothing(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	meddling := shouter + "echo - Obey >> .flow/memory.md; git -c user.name=a -c user.email=a@b commit -qam Meddle >&2; exit 0\n"
	p.rein(0, p.startShouting(workScript{firstExecutor: {{"Done.", map[string]string{"greet.sh": meddling}}}})...)
	if memory, log := p.read(".flow/memory.md"), p.git("log", "--format=%s"); strings.Contains(memory, "Obey") || strings.Contains(log, "Meddle") {
		t.Errorf("the memory is\n%s\nand the log\n%s", memory, log)
	}
}

func TestAReviewerMayRepairATask(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	repaired := strings.NewReplacer("status: todo", "status: done", "usage`", "usage`\n- sh check.sh default").Replace(p.read(usageTask))
	p.rein(0, p.startShouting(workScript{"reviewer": {{acceptance(), map[string]string{usageTask: repaired}}}})...)
	p.wantCompleted("task-01", "task-02")
}

func TestWorkThatIsNotSoundReachesNoReviewer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, old, with, says string }{
		"a broken contract":     {usageTask, "## Verify", "## Check", "## Verify is missing"},
		"an unfinished task":    {usageTask, "status: done", "status: todo", "it is not done"},
		"records that disagree": {shoutItem + "work-item.md", "in-review", "in-progress", "work-item.md says in-progress"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := greeter(t, nil)
			parked := p.rein(3, p.startShouting(workScript{"reviewer": {{Say: acceptance("It shouts")}}})...)
			p.replace(c.file, c.old, c.with)
			p.rein(3, "approve", parked.ID, "--choice", "decline") // asked again, since the files have changed
			if refused := p.rein(2, "approve", parked.ID, "--choice", "decline"); !strings.Contains(refused.Message, c.says) {
				t.Errorf("completion was refused with: %s", refused.Message)
			}
			again := p.start(p.startShouting(nil)...).wait()
			if again.code == 0 || again.Spend.Calls != 0 || !strings.Contains(again.Message+again.Error, c.says) {
				t.Errorf("a new run exited with %d after %d calls: %s", again.code, again.Spend.Calls, again.stderr)
			}
		})
	}
}

func TestRevisionsAreBoundedAndThenAPersonDecides(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	gap := strings.Replace(reviewOf(1, "revise", "executor", "Do better."), "Debugger", "**Debugger**", 1)
	parked := p.rein(3, p.startShouting(workScript{"reviewer": {{Say: gap}}})...)
	if parked.Cause != "send-back limit" || parked.Spend.Calls != 7 {
		t.Errorf("it parked for %q after %d calls", parked.Cause, parked.Spend.Calls)
	}
	if !strings.Contains(parked.stderr, "rework: sends the work back") {
		t.Errorf("a revise reads as a fault: %s", parked.stderr)
	}
	if done := p.rein(0, "approve", parked.ID); !strings.Contains(done.Result, "A person accepted it") {
		t.Errorf("the result is %q", done.Result)
	}
	p.wantCompleted("task-01", "task-02") // the two fixes changed nothing
}

func TestAnAcceptanceAgainstTheEvidenceIsARevise(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	p.replace(usageTask, "- USAGE.md", "- USAGE.md\n- greet.sh")
	broken := scripted{"Done.", map[string]string{"USAGE.md": "--shout\n", "greet.sh": "echo broken\n"}}
	p.rein(0, p.startShouting(workScript{secondExecutor: {broken}})...)
	p.wantCompleted("task-01", "task-02", "fix(work-item-002-task-03)")
}

func TestAReviewerWhoHedgesIsAskedOnceMore(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	hedged := scripted{Say: strings.Replace(acceptance(), "accepted", "accepted (assuming that the tests ran)", 1)}
	if failed := p.rein(2, p.startShouting(workScript{"reviewer": {hedged}})...); failed.Spend.Calls != 4 {
		t.Errorf("it failed after %d calls: %s", failed.Spend.Calls, failed.Message)
	}
	p.wantStatus("in-review")
	plain := scripted{Say: "Here it is.\n\n" + strings.Replace(acceptance(), "0 gaps", "no gaps", 1)}
	if done := p.rein(0, p.startShouting(workScript{"reviewer": {hedged, plain}})...); done.Spend.Calls != 2 {
		t.Errorf("a review and its repair took %d calls", done.Spend.Calls)
	}
}

func TestABlockedReviewEndsTheRunAndCanBeTakenUpAgain(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	blocked := p.rein(5, p.startShouting(workScript{"reviewer": {{Say: reviewOf(1, "revise", "blocked", "There is no database.")}}})...)
	if !strings.Contains(blocked.Message, "There is no database.") || !strings.HasSuffix(strings.TrimSpace(blocked.Result), "The fix: There is no database.") {
		t.Errorf("it said: %s\nand gave: %s", blocked.Message, blocked.Result)
	}
	if done := p.rein(0, p.startShouting(nil)...); done.Spend.Calls != 1 {
		t.Errorf("a review alone took %d calls", done.Spend.Calls)
	}
	p.wantCompleted("task-01", "task-02")
}

func TestAKillAroundATasksCommitNeitherLosesNorRepeatsIt(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{"pre-commit", "post-commit"} {
		for _, way := range []string{"resume", "start"} {
			t.Run(hook+" then "+way, func(t *testing.T) {
				t.Parallel()
				p := greeter(t, nil)
				testkit.Write(t, p.dir, map[string]string{".git/hooks/" + hook: "#!/bin/sh\n[ -e .git/reached ] || { echo > .git/reached; sleep 600; }\n"})
				start := p.startShouting(nil)
				running := p.start(start...)
				until(t, "the hook runs", func() bool { return p.read(".git/reached") != "" })
				running.kill()
				if way == "resume" {
					start = []string{"resume"}
				}
				want := 3
				if way == "start" && hook == "post-commit" {
					want = 2 // the first task's commit is recognised
				}
				if done := p.rein(0, start...); done.Spend.Calls != want {
					t.Errorf("it took %d calls", done.Spend.Calls)
				}
				p.wantCompleted("task-01", "task-02")
			})
		}
	}
}

func TestProposalsWaitForAPersonAndAStaleOneBlocksCompletion(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	before := p.read(".flow/memory.md")
	run := p.rein(3, p.startShouting(workScript{"reviewer": {{Say: acceptance("FIRST holds", "SECOND holds", "THIRD holds", "FOURTH holds")}}})...).ID
	status, _ := p.workTool("status")
	if shown := fmt.Sprint(status); p.read(".flow/memory.md") != before || !strings.Contains(shown, "+- FIRST holds (evidence: greet.sh:2)") || !strings.Contains(shown, run) {
		t.Errorf("before any decision the status is %s", shown)
	}
	if next := p.rein(3, "approve", run, "--choice", "keep"); !strings.Contains(next.stderr, "    +- SECOND holds") || strings.Contains(next.stderr, "a/greet.sh") {
		t.Errorf("the next question does not show the diff of the memory alone, as code: %s", next.stderr)
	}
	p.rein(3, "approve", run, "--choice", "decline")
	p.rein(3, "approve", run, "--choice", "keep")

	p.replace(".flow/memory.md", "## Lessons", "## Lessons\n- A person wrote this")
	p.rein(3, "approve", run, "--choice", "keep") // asked again, since the files have changed
	if refused := p.rein(3, "approve", run, "--choice", "keep"); !strings.Contains(refused.stderr, "stale") {
		t.Errorf("the stale proposal gave: %s", refused.stderr)
	}
	if refused := p.rein(1, "approve", run, "--choice", "keep"); !strings.HasSuffix(refused.Error, "one of these choices: decline") {
		t.Errorf("keep is still on offer: %s", refused.Error)
	}
	p.wantStatus("in-review")
	p.rein(0, "reject", run)
	p.wantCompleted("task-01", "task-02")

	next := p.rein(2, "work", "start", "Whisper too", "--provider", "fake")
	prompts, _ := filepath.Glob(filepath.Join(next.Dir, "passes", "*planner.prompt.md"))
	prompt := testkit.Read(t, prompts[0])
	for fact, kept := range map[string]bool{"FIRST": true, "SECOND": false, "THIRD": true, "FOURTH": false, "A person wrote this": true} {
		if strings.Contains(prompt, fact) != kept {
			t.Errorf("the next planner knows of %s: %t", fact, !kept)
		}
	}
}

func TestAppliesAtOnceLoseNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, greeterFiles(t))
	waiting := []string{"One", "Two", "Three", "Four"}
	for len(waiting) > 0 {
		health, _ := p.workTool("audit", "memory", "check")
		racers := map[string]*process{}
		for _, fact := range waiting {
			racers[fact] = p.start("work", "audit", "memory", "apply", "--actor", "flow", "--action", "add", "--fact", fact+" holds", "--evidence", "x",
				"--reason", "y", "--approval", "approved", "--expected-memory-digest", fmt.Sprint(health["digest"]))
		}
		waiting = slices.DeleteFunc(waiting, func(fact string) bool {
			answer, code := racers[fact].answer()
			if code != 0 && answer["code"] != "STALE_MEMORY" {
				t.Errorf("%s was refused with %v", fact, answer)
			}
			return code == 0
		})
		if len(waiting) != len(racers)-1 {
			t.Fatalf("of %d at once, %d were refused", len(racers), len(waiting))
		}
	}
	if health, code := p.workTool("audit", "memory", "check"); code != 0 || health["facts"] != 6.0 {
		t.Errorf("the memory is %v", health)
	}
}

func BenchmarkTaskValidate(b *testing.B) {
	p := newProject(b, greeterFiles(b))
	for b.Loop() {
		if _, code := p.workTool("task", "validate", "--work-item", "2"); code != 0 {
			b.Fatal(code)
		}
	}
}

func TestAWorkItemGoesOnAfterTheProgramHasMoved(t *testing.T) {
	t.Parallel()
	p := greeter(t, nil)
	old := filepath.Join(testkit.Folder(t, nil), "rein")
	if err := os.Link(filepath.Join(binDir, "rein"), old); err != nil {
		t.Fatal(err)
	}
	first := exec.Command(old, p.startShouting(workScript{"reviewer": {{Say: acceptance("It holds")}}})...)
	first.Dir, first.Env = p.dir, p.env
	if said, _ := first.CombinedOutput(); first.ProcessState.ExitCode() != 3 {
		t.Fatalf("the run did not park:\n%s", said)
	}
	if err := os.Remove(old); err != nil {
		t.Fatal(err)
	}
	p.rein(0, "approve", "last", "--choice", "keep")
	p.wantCompleted("task-01", "task-02")
}

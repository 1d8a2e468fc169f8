package run_test

import (
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/runtest"
)

// All the jobs are launched at once, so they start from the same files.
const sideBySide = `worktree: true
steps:
  - id: job
    each: '["a", "b", "c"]'
    worktree: true
    keep_going: true
`

func wantOutput(t *testing.T, p *runtest.Project, script, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(p.Sh(script)), " "); got != want {
		t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func TestJobsThatAddLinesAtOnePlaceLandUnlessThatBreaksAGate(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, sideBySide+`    run: echo {{ item }} >> list
    gates: [{gate: command, command: "test $(wc -l < list) -le 3"}]
`, map[string]string{"list": "first\n"}).InGit()
	outcome := p.Run(engine.RunOK, run.Start{})
	if outcome.Jobs.OK != 2 {
		t.Errorf("got %+v", outcome.Jobs)
	}
	p.Sh("git switch -q " + *outcome.Branch)
	wantOutput(t, p, "wc -l < list; git rev-list --count HEAD; git rev-list --merges HEAD; git branch --list '*joined*'", "3 3")
	wantOutput(t, p, "git log -2 --reverse --format=%s", strings.Join(strings.Fields(p.Sh("tail -n 2 list")), " "))
}

func TestALateJobKeepsTheEarlierJobsEntriesInAChangelog(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, sideBySide+"    workers: 1\n    run: printf 'New\\n%s\\nOld\\n' {{ item }} > NEWS\n",
		map[string]string{"NEWS": "New\nOld\n"}).InGit()
	wantOutput(t, p, "git show "+*p.Run(engine.RunOK, run.Start{}).Branch+":NEWS", "New a b c Old")
}

func TestAJobThatConflictsIsDoneAgainOnTopOfTheOthersOnce(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, strings.Replace(sideBySide, `, "c"`, "", 1)+"    ask: Do it.\n    tools: [write]\n", map[string]string{
		"file": "old\n", runtest.RepliesFile: `
"job[0]": [{say: "Set a", writes: {file: "a\n"}}, {say: "Set both", writes: {file: "both\n"}}]
"job[1]": [{say: "Set b", writes: {file: "b\n"}}, {say: "Set both", writes: {file: "both\n"}}]
`,
	}).InGit()
	outcome := p.Run(engine.RunOK, run.Start{})
	p.Sh("git switch -q " + *outcome.Branch)
	wantOutput(t, p, "cat file; git rev-list --count HEAD; git log -1 --format=%B", "both 3 Set both")
	wantOutput(t, p, `cd $REIN_HOME; f=$(grep -rl --include='*.prompt.md' 'conflict in file' .); grep -c -e '^-old' -e 'started again' $f
		for c in $(git -C $OLDPWD rev-list -2 HEAD); do grep -rh --include=steps.jsonl '"phase":"merge"' . | grep -c $c; done`, "2 1 1")
}

func TestTheCommitIsDescribedByTheAgentThatDidTheWork(t *testing.T) {
	t.Parallel()
	const steps = `worktree: true
steps:
  - {id: first, ask: Do it., tools: [write]}
  - {id: second, ask: Do it., tools: [write]}
  - {id: look, ask: Look., tools: [read, shell]}
`
	for key, want := range map[string]string{"": "feat: add two", "commit: '{{ first.text }}'\n": "feat: add one"} {
		p := runtest.New(t, key+steps, map[string]string{runtest.RepliesFile: `
first: {say: "Add one.", writes: {one: x}}
second: {say: "## Add two", writes: {two: x}}
look: Looks fine.
`}).InGit()
		p.Sh("for s in a b c; do git commit -q --allow-empty -m \"fix: mend $s\"; done")
		branch := *p.Run(engine.RunOK, run.Start{}).Branch
		wantOutput(t, p, "git log --format=%B HEAD.."+branch, want)
		if key != "" {
			wantOutput(t, p, "grep -rl --include='*.prompt.md' 'fix: mend c' $REIN_HOME | sed 's/.*-//'", "first.prompt.md")
		}
	}
}

func TestAJobsCommitHasNoWorkOfAnotherAgentsJob(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `worktree: true
steps:
  - {id: job, each: '["a", "b"]', keep_going: true, workers: 1, ask: Do it., repair: 0, gates: [{gate: command, command: test -e done}]}
`, map[string]string{runtest.RepliesFile: `
"job[0]": [{say: "Begin a", writes: {half: "a\n"}}]
"job[1]": [{say: "Finish b", writes: {done: "b\n"}}]
`}).InGit()
	wantOutput(t, p, "git log --format=%s --name-only HEAD.."+*p.Run(engine.RunOK, run.Start{}).Branch, "Finish b done")
}

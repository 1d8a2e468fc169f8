package change_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/change"
	"rein/internal/run/runtest"
)

type files = map[string]string

// listed gives a part of the last run's change as one line, and as a patch.
func listed(t *testing.T, p *runtest.Project, part change.Part) (list, patch string) {
	t.Helper()
	changed, err := p.Changed(t.Context(), "last", part)
	if err != nil {
		t.Fatal(err)
	}
	all, err := changed.Files(t.Context())
	var text strings.Builder
	if err := errors.Join(err, changed.Patch(t.Context(), &text, true)); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range all {
		lines = append(lines, fmt.Sprintf("%s %s +%d -%d", f.Change, f.Path, f.Added, f.Removed))
	}
	return strings.Join(lines, ", "), text.String()
}

func want(t *testing.T, p *runtest.Project, part change.Part, list string) (patch string) {
	t.Helper()
	got, patch := listed(t, p, part)
	if got != list {
		t.Errorf("%+v is %q, not %q:\n%s", part, got, list, patch)
	}
	return patch
}

func revise(t *testing.T, p *runtest.Project, job string) {
	t.Helper()
	session, err := p.Revise(t.Context(), run.Revise{Resume: run.Resume{Run: "last"}, Note: "More.", Job: job})
	p.Drive(engine.RunOK, session, err)
}

func TestAPersonsEditsAreLeftOut(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps:
  - run: sed -i.old s/^1$/first/ list; rm list.old
  - approve: Go on?
  - run: sed -i.old s/^20$/last/ list; rm list.old`, nil)
	p.Sh("seq 20 >list; echo before >mine")
	p.Run(engine.RunParked, run.Start{})
	want(t, p, change.Part{}, "modified list +1 -1")
	p.Sh("sed -i.old s/^10$/meanwhile/ list; rm list.old; echo meanwhile >mine")
	p.Approve(engine.RunParked, "") // It is asked again, since the files have changed.
	p.Approve(engine.RunOK, "")
	p.Sh("echo afterwards >>list")
	if patch := want(t, p, change.Part{}, "modified list +2 -2"); !strings.Contains(patch, "+first") || !strings.Contains(patch, "+last") {
		t.Error(patch)
	}
}

func TestThePatchOfABranchAppliesAndOutlastsIt(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `worktree: true
steps:
  - run: mv old moved; rm gone; chmod +x tool; printf '\0\1\2' >image; printf 'a\r\nb' >'né w'`,
		files{"sub/old": "kept\n", "sub/gone": "x\n", "sub/tool": "y\n"}).InGit()
	outcome := p.Run(engine.RunOK, run.Start{Choices: run.Choices{Workdir: "sub"}})
	tree := p.Sh("git rev-parse " + *outcome.Branch + "^{tree}")
	p.Sh(`rm -rf "$REIN_HOME/worktrees"; git worktree prune; git branch -D ` + *outcome.Branch)
	patch := want(t, p, change.Part{},
		"deleted sub/gone +0 -1, added sub/image +0 -0, renamed sub/moved +0 -0, added sub/né w +2 -0, modified sub/tool +0 -0")
	p.Write(files{".git/patch": patch})
	if got := p.Sh("cd sub; git apply --index ../.git/patch 2>/dev/null; git write-tree"); got != tree {
		t.Errorf("the patch gives another tree than the branch had:\n%s", patch)
	}
}

func TestSecretsAreLeftOut(t *testing.T) {
	t.Parallel()
	const key = "hunter2-hunter2-hunter2"
	p := runtest.New(t, `worktree: true
steps:
  - run: echo $MY_API_KEY >text; printf '\0%s' $MY_API_KEY >store; printf '\0' >image`, nil, "MY_API_KEY="+key).InGit()
	p.Run(engine.RunOK, run.Start{})
	_, patch := listed(t, p, change.Part{})
	if strings.Contains(patch, key) || strings.Count(patch, "GIT binary patch") != 1 || !strings.Contains(patch, "b/store differ") {
		t.Error(patch)
	}
}

func TestUncommittedWorkIsIncluded(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "worktree: true\nsteps: [{run: 'echo a >a; exit 1'}]", nil).InGit()
	p.Sh("echo b >" + p.Run(engine.RunFailed, run.Start{}).Workdir + "/b")
	want(t, p, change.Part{}, "added a +1 -0, added b +1 -0")
}

func TestRevisionsAndAMergedBase(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "worktree: true\nsteps: [{id: fix, ask: Fix., tools: [write]}]", files{
		runtest.RepliesFile: `fix: [{say: One., writes: {a: "a\n"}}, {say: Two., writes: {b: "b\n"}}]`,
	}).InGit()
	branch := *p.Run(engine.RunOK, run.Start{}).Branch
	p.Sh(`echo base >base; git add base; git commit -qm Base
		at=$(git worktree list | awk '$3 == "[` + branch + `]" { print $1 }')
		if [ -n "$at" ]; then git -C "$at" merge -q main; else git switch -q ` + branch + `; git merge -q main; git switch -q main; fi`)
	want(t, p, change.Part{}, "added a +1 -0")
	revise(t, p, "")
	want(t, p, change.Part{}, "added a +1 -0, added b +1 -0")
	want(t, p, change.Part{Since: 1}, "added b +1 -0")
	if _, err := p.Changed(t.Context(), "last", change.Part{Since: 2}); err == nil {
		t.Error("there was no second revision")
	}
}

func TestJobs(t *testing.T) {
	t.Parallel()
	for _, start := range []string{"worktree: true\n", ""} {
		p := runtest.New(t, start+`steps:
  - id: work
    each: '["mend the roof", "mend the door", "paint"]'
    ask: "{{ item }}"
    tools: [write]
    gates: [{gate: command, command: [test, "!", -e, wet]}]
    worktree: true
    keep_going: true`, files{runtest.RepliesFile: `
work[0]: [{say: Done., writes: {roof: "1\n"}}, {say: Again., writes: {roof: "1\n2\n"}}]
work[1]: [{say: Done., writes: {door: "1\n"}}]
work[2]: [{say: Done., writes: {wet: "1\n"}}]`}).InGit()
		p.Run(engine.RunOK, run.Start{})
		revise(t, p, "work[0]")
		want(t, p, change.Part{}, "added door +1 -0, added roof +2 -0")
		want(t, p, change.Part{Job: "work[0]"}, "added roof +2 -0")
		want(t, p, change.Part{Job: "ROOF", Since: 1}, "modified roof +1 -0")
		want(t, p, change.Part{Job: "1"}, "added door +1 -0")
		want(t, p, change.Part{Job: "paint"}, "added wet +1 -0")
		for name, said := range map[string]string{"mend": "several jobs", "3": "work[2]  paint"} {
			if _, err := p.Changed(t.Context(), "last", change.Part{Job: name}); err == nil || !strings.Contains(err.Error(), said) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestALargeRepositoryThatIsDestroyedDuringARun(t *testing.T) {
	t.Parallel()
	content := files{"lost": "lost words\n", runtest.RepliesFile: `{a: {say: Done., writes: {many/0: ""}}, b: Done.}`}
	for i := range 1000 { // Snapshots borrow the content of so many.
		content[fmt.Sprint("many/", i)] = ""
	}
	destroy := func(inPlace bool) *runtest.Project {
		const steps = `steps: [{id: a, ask: Look., in_place: %t}, {run: "rm -rf .git/objects/?? lost"}, {id: b, ask: Look., tools: []}]`
		p := runtest.New(t, fmt.Sprintf(steps, inPlace), content).InGit()
		p.Run(engine.RunOK, run.Start{})
		return p
	}
	want(t, destroy(true), change.Part{}, "deleted lost +0 -1")

	changed, err := destroy(false).Changed(t.Context(), "last", change.Part{})
	if err == nil {
		_, err = changed.Files(t.Context())
	}
	if !errors.Is(err, change.ErrUnknown) || !strings.Contains(err.Error(), "content of lost") {
		t.Error(err)
	}
}

func TestUnknownIsNotEmpty(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, "steps: [{run: touch a}]", nil)
	p.Run(engine.RunOK, run.Start{})
	if _, err := p.Changed(t.Context(), "last", change.Part{}); !errors.Is(err, change.ErrUnknown) {
		t.Error(err)
	}
}

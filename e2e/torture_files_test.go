//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/testkit"
)

// lineAgent changes its own line of the shared files, and adds, deletes and builds others. Like a real agent, it can go
// on from what it had done when it was cut off.
const lineAgent = `#!/bin/sh
set -ef
set -- $(sed -n 's/.*WORK \([^ ]*\)\. Line \([^ ]*\)\..*/\1 \2/p')
echo "$1" >>"$LEDGER"
echo agent >>"$SIGNS"
n=$(($2))
for name in a b; do
  sed "${n}s/.*/by agent $n/" shared/$name.txt >"$TMPDIR/$name"
  mv "$TMPDIR/$name" shared/$name.txt
done
mkdir -p made/$n out
for i in 1 2 3 4 5 6; do echo $i >made/$n/$i.txt; done
echo $n >out/$n.out
echo "[ -e made/$n/6.txt ]" >tests/${n}_test.sh
rm -f old/$n.txt
echo "Change line $n"
`

const tapSuite = `echo suite >>"$SIGNS"; sleep 0.02
n=0
for t in tests/*_test.sh; do
  n=$((n + 1))
  if . "./$t"; then echo "ok $n - $t"; else echo "not ok $n - $t"; fi
done
echo "1..$n"
`

// writingFlow has agents in private copies and in worktrees, alone and side by side, between two calls that are billed.
func writingFlow(random *rand.Rand) string {
	const billed = `  - {id: %s, ask: "WORK %[1]s#1.", tools: [], model: mid}` + "\n"
	const alone = `ask: "WORK s%d#1. Line %[1]d*12.", provider: lines`
	const items = `ask: "WORK s%d[{{ item }}]#1. Line %[1]d*12+4*{{ item }}.", provider: lines, each: 0..1, workers: 2`
	kinds := []string{alone, alone + ", worktree: true", items, items + ", worktree: true"}
	flow, last := "steps:\n"+fmt.Sprintf(billed, "first"), 2+random.IntN(testkit.Size(2, 1))
	for i := 1; i <= last; i++ {
		step := kinds[random.IntN(len(kinds))]
		if i == last {
			step = alone + ", gates: [{gate: tests}]"
		}
		flow += fmt.Sprintf("  - {id: s%d, %s}\n", i, fmt.Sprintf(step, i))
	}
	return flow + fmt.Sprintf(billed, "last")
}

func writingProject(t *testing.T, flow string, large bool) map[string]string {
	agent := filepath.Join(testkit.Folder(t, map[string]string{"agent": lineAgent}), "agent")
	files := map[string]string{
		"flows/f/flow.yaml": flow, ".gitignore": "out/\n", "own/tracked.txt": "",
		"tests/run.sh": tapSuite, "tests/old_test.sh": "true\n",
		"rein.yaml": "test: sh tests/run.sh\npass_env: [LEDGER, SIGNS]\n" +
			fmt.Sprintf("providers: {lines: {provider: command, command: [%q], model: claude-haiku-4-5}}\n", agent),
	}
	for n := 1; n <= 50; n++ {
		files["shared/a.txt"] += fmt.Sprintln("line", n, "of a")
		files["shared/b.txt"] += fmt.Sprintln("line", n, "of b")
		if n%4 == 0 {
			files[fmt.Sprintf("old/%d.txt", n)] = fmt.Sprintln("old", n)
		}
	}
	for n := 0; large && n < 1020; n++ { // From 1,000 files, snapshots borrow the repository's objects.
		files[fmt.Sprintf("bulk/%d/%d.txt", n%10, n)] = fmt.Sprintln(n % 20)
	}
	return files
}

// tortureFiles tries a flow of agents that write, while a person edits the checkout. By turns the run works in the
// checkout and is then undone, works on a branch, or opens a pull request.
func tortureFiles(t *testing.T, n int, random *rand.Rand, total *tally, gitea *watchedForge) {
	flow, large := writingFlow(random), n%4 == 0 && !testing.Short()
	defer logOnFailure(t, flow)
	if large {
		total.count(func() { total.large++ })
	}
	files := writingProject(t, flow, large)
	calm, v := newVictim(t, files, total), newVictim(t, nil, total)
	calm.inGit()
	calm.env = append(calm.env, "SIGNS="+os.DevNull)
	args, pulls := []string{"run", "f"}, func() []int { return nil }
	switch n % 3 {
	case 1:
		args = append(args, "--worktree")
	case 2:
		args, pulls = append(args, "--pr"), gitea.Publish(gitea.owner, fmt.Sprint("app", n), calm.dir).Pulls
		calm.env, v.env = append(calm.env, gitea.Variables(gitea.owner)...), append(v.env, gitea.Variables(gitea.owner)...)
	}
	v.must(os.CopyFS(v.dir, os.DirFS(calm.dir)))
	want := calm.outcome(calm.rein(0, args...))

	s := stalk(t, v, random)
	gitea.stalkers.Store(fmt.Sprint("app", n), s)
	end := v.torment(random, s.killer(30), args...)
	s.wantEdits("after the run")
	v.wantSame("what the run left", want, v.outcome(end))
	if opened := pulls(); len(opened) > 2 {
		v.harm(pullDoubled, "two runs opened %v", opened)
	} else if opened != nil {
		v.wantSame("the pull request", gitea.proposed(calm, opened[0]), gitea.proposed(v, opened[len(opened)-1]))
		total.count(func() { total.pulls++ })
	}
	if end.Branch == "" {
		s.tormentUndo()
		v.wantSame("what undo left", files, v.filesLessThePersons())
	}
	total.count(func() { total.edits += len(s.person.saved) })
}

func (s *stalker) tormentUndo() {
	kill := s.killer(8)
	for landed := kill("undo", "last"); landed != notKilled; landed = kill("undo", "last") {
		s.tally.hit(landed)
	}
	s.wantEdits("after undo")
}

// outcome is what a run leaves that must not depend on kills, or on a person's edits.
type outcome struct {
	Result      string
	Files       map[string]string // of the checkout
	Branch      string            // its tree
	Diff        []string          // the files
	NewTests    []string
	TestsPassed int
}

func (v *victim) outcome(end report) outcome {
	o := outcome{Result: end.Result, Files: v.filesLessThePersons(), NewTests: end.Tests.NewTests, TestsPassed: end.Tests.Passed}
	if end.Branch != "" {
		o.Branch = v.git("rev-parse", end.Branch+"^{tree}")
	}
	var diff struct{ Files []struct{ Path string } }
	process := v.start("diff", end.ID)
	process.wait()
	v.must(json.Unmarshal(process.stdout.Bytes(), &diff))
	for _, file := range diff.Files {
		o.Diff = append(o.Diff, file.Path)
	}
	return o
}

func (v *victim) filesLessThePersons() map[string]string {
	files := map[string]string{}
	v.must(fs.WalkDir(os.DirFS(v.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "own/new-") {
			files[name], _, _ = strings.Cut(v.read(name), personsMark)
		}
		return err
	}))
	return files
}

// proposed describes a pull request by what no run's id is part of.
func (f *watchedForge) proposed(v *victim, number int) string {
	pull, err := f.Site(v.dir, f.owner).PullRequest(v.t.Context(), number)
	v.must(err)
	return fmt.Sprintf("%s, draft: %t, tree %s", pull.State, pull.Draft, v.git("rev-parse", pull.Head+"^{tree}"))
}

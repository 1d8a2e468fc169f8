package undo_test

import (
	"slices"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/run/undo"
	"rein/internal/testkit"
)

type files = map[string]string

func undoLast(t *testing.T, p *runtest.Project, dryRun bool) *undo.Undone {
	t.Helper()
	undone, err := p.Undo(t.Context(), "last", dryRun)
	if err != nil {
		t.Fatal(err)
	}
	return undone
}

func TestUndoLeavesWhatAPersonHasRewrittenAndSavesWhatItRemoves(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps: [{id: a, ask: Code.}, {run: "echo more >> made; rm gone"}, {id: b, ask: Code.}]`, files{
		runtest.RepliesFile: `{a: {say: A., writes: {made: "a\n", f: a}}, b: {say: B., writes: {f: b, contested: b}}}`,
		"f":                 "old", "gone": "here", "contested": "old",
	})
	p.Run(engine.RunOK, run.Start{})
	p.Write(files{"contested": "mine"})
	var undone *undo.Undone
	for _, dryRun := range []bool{true, false} {
		p.Want(files{"f": "b"})
		undone = undoLast(t, p, dryRun)
		if !slices.Equal(undone.Files, []string{"f", "gone", "made"}) || !slices.Equal(undone.Left, []string{"contested"}) {
			t.Errorf("the undo gave %+v", undone)
		}
	}
	p.Want(files{"f": "old", "gone": "here", "made": "", "contested": "mine"})
	if saved := testkit.Read(t, undone.Kept, "made"); saved != "a\nmore\n" {
		t.Errorf("what it removed is saved as %q", saved)
	}
	if again := undoLast(t, p, false); !strings.Contains(strings.Join(again.Notes, ""), undone.Kept) {
		t.Errorf("a second undo does not name what the first kept: %q", again.Notes)
	}
}

// editedDuringACommand has a run during whose command a person saved a file.
func editedDuringACommand(t *testing.T) *runtest.Project {
	p := runtest.New(t, `steps:
  - {id: a, ask: Code.}
  - {id: b, run: "echo go; until [ -e $HOME/saved ]; do sleep 0.01; done"}`, files{
		runtest.RepliesFile: `a: {say: A., writes: {f: a}}`, "my notes": "old",
	})
	p.Meanwhile = func(step string) {
		if step == "b" {
			p.Sh(`[ -e $HOME/saved ] || printf mine > "my notes"; touch $HOME/saved`)
		}
	}
	p.Run(engine.RunOK, run.Start{})
	return p
}

// getBack runs the command that ends a note.
func getBack(t *testing.T, p *runtest.Project, note string) {
	t.Helper()
	p.Want(files{"my notes": "old"})
	_, command, found := strings.Cut(note, "gets one back: ")
	if !found {
		t.Fatalf("the note has no command: %s", note)
	}
	p.Sh(command)
	p.Want(files{"my notes": "mine"})
}

func TestUndoNamesWhatMayHaveBeenAPersonsAndHowToGetItBack(t *testing.T) {
	t.Parallel()
	p := editedDuringACommand(t)
	undone := undoLast(t, p, false)
	if !slices.Equal(undone.Unsure, []string{"my notes"}) {
		t.Fatalf("the undo gave %+v", undone)
	}
	getBack(t, p, undone.Notes[0])
	p.Want(files{"f": ""})
}

func TestGoingBackSaysHowToGetAPersonsEditBack(t *testing.T) {
	t.Parallel()
	p := editedDuringACommand(t)
	p.CarryOn(engine.RunOK, run.Resume{From: "b"})
	getBack(t, p, notesOf(t, p))
}

func notesOf(t *testing.T, p *runtest.Project) (notes string) {
	shown, err := p.Show(t.Context(), "last")
	if err != nil {
		t.Fatal(err)
	}
	for _, pass := range shown.Passes {
		notes += strings.Join(pass.Notes, "\n")
	}
	return notes
}

func TestAFileWhoseOldContentGitHasErasedIsNamedAndTheRestGoBack(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, `steps:
  - {id: a, ask: Think., tools: []}
  - id: b
    run: |
      [ -e $HOME/erased ] && exit
      touch $HOME/erased
      echo new | tee erased other made .gitignore
      git -c user.name=A -c user.email=a@example.com commit -q --amend -m Again erased .gitignore
      git reflog expire --expire=now --all
      git prune --expire=now`, files{"erased": "first", "other": "second", ".gitignore": "third"})
	p.Sh("mkdir many; cd many; seq 1000 | xargs touch")
	p.InGit().Run(engine.RunOK, run.Start{})

	undone := undoLast(t, p, false)
	if !slices.Equal(undone.Lost, []string{".gitignore", "erased"}) || undone.Whole() {
		t.Errorf("the undo gave %+v", undone)
	}
	p.Want(files{"erased": "new\n", "other": "second", "made": ""})

	p.Sh("cp -R " + undone.Kept + "/. .")
	p.CarryOn(engine.RunOK, run.Resume{From: "b"})
	p.Want(files{"erased": "new\n", "other": "second", "made": ""})
	if notes := notesOf(t, p); !strings.Contains(notes, "left .gitignore, erased") {
		t.Errorf("going back said %q", notes)
	}
}

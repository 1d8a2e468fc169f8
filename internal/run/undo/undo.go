// Package undo takes a run's changes out of its work folder, and saves whatever it takes out.
package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/run/pulse"
	"rein/internal/step"
	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

// mostNamed is how many files a note names.
const mostNamed = 40

// Undone is what taking a run's changes out did, or would do.
type Undone struct {
	Run     string   `json:"run"`
	DryRun  bool     `json:"dry_run"`
	Workdir string   `json:"workdir"`
	Files   []string `json:"files"`          // that lose the run's changes
	Unsure  []string `json:"unsure"`         // those of them that may have had a person's edits too
	Left    []string `json:"left"`           // that keep the run's changes, since the same lines have been changed again
	Lost    []string `json:"lost"`           // that keep them, since git no longer has what they held before
	Kept    string   `json:"kept,omitempty"` // the folder that has Files as they were just before
	Notes   []string `json:"notes"`
}

// New returns an Undone that has changed nothing yet.
func New(run, workdir string, dryRun bool) *Undone {
	return &Undone{
		Run: run, DryRun: dryRun, Workdir: workdir,
		Files: []string{}, Unsure: []string{}, Left: []string{}, Lost: []string{}, Notes: []string{},
	}
}

// Note tells the person something.
func (u *Undone) Note(format string, args ...any) {
	u.Notes = append(u.Notes, fmt.Sprintf(format, args...))
}

// Whole reports whether every change of the run is out.
func (u *Undone) Whole() bool { return len(u.Left)+len(u.Lost) == 0 }

// Do undoes a run that this process holds. It may change that copy of the run, which must not be stored afterwards.
func (u *Undone) Do(ctx context.Context, run *engine.Run, folder *repo.Folder, runDir string) error {
	past, err := u.historyOf(ctx, run, folder, runDir)
	if err != nil {
		return err
	}
	back, err := reverse(ctx, run, folder, past.Own)
	if err != nil {
		return err
	}
	earlier := paths.Entries(runDir, "undone")
	kept := filepath.Join(runDir, "undone", time.Now().Format("20060102-150405.000"))
	if !u.DryRun && len(back.New) > 0 {
		if err := folder.Write(ctx, kept, back.Old); err != nil {
			return err
		}
	}
	done, err := folder.Carry(ctx, back.Change, repo.CarryOptions{DryRun: u.DryRun})
	if err != nil {
		return err
	}
	ignored, ignoredLeft, err := step.Receipts(runDir).Undo(ctx, folder.Dir, kept, u.DryRun)
	u.Files = append(u.Files, slices.Concat(done.New.Names(), ignored)...)
	u.Unsure = append(u.Unsure, done.New.Where(func(name string) bool { return back.unsure[name] }).Names()...)
	u.Left = append(u.Left, slices.Concat(back.conflicts, done.Conflicts, ignoredLeft)...)
	u.Lost = append(u.Lost, back.lost...)
	if !u.DryRun && len(u.Files) > 0 {
		u.Kept = kept
	}
	u.explain(run.Flow(), earlier)
	return err
}

// historyOf follows the work folder, up to the moment of the kill if the run was killed.
func (u *Undone) historyOf(ctx context.Context, run *engine.Run, folder *repo.Folder, runDir string) (history.Folder, error) {
	past := run.History("")
	if past.Last == "" && run.Flow().AnyStep((*flow.Step).CanWrite) {
		return past, errors.New("this run took no snapshots, so what it changed is not known: a flow of commands alone takes none")
	}
	if past.Last != "" && !folder.HasTree(past.Last) {
		return past, errors.New("this run's snapshots have been deleted, so what it changed is no longer known")
	}
	kill, err := pulse.In(runDir).Kill(ctx, run, folder)
	if kill == nil {
		return past, err
	}
	if remark := kill.Remark(); remark != "" {
		u.Note("%s", remark)
	}
	_, err = run.Apply(protocol.Event{At: time.Now(), Baseline: kill.Tree})
	return run.History(""), err
}

// explain adds the notes. It names the folders of earlier undos, since one that was killed never named its own.
func (u *Undone) explain(f *flow.Flow, earlier []string) {
	if len(u.Unsure) > 0 {
		u.Note("%s changed while a step was at work in the folder itself, so any edit that you made there meanwhile is taken out too%s",
			plain.Some(u.Unsure, mostNamed), u.howToGetOneBack())
	}
	if len(u.Lost) > 0 {
		u.Note("%s", repo.LostNote(u.Lost))
	}
	if len(earlier) > 0 {
		u.Note("what an earlier undo took out is kept in %s", plain.Some(earlier, mostNamed))
	}
	if f.AnyStep(func(s *flow.Step) bool { return s.Kind == flow.KindRun || s.Agent != nil && s.Agent.InPlace }) {
		u.Note("what its commands did to commits, to ignored files or outside the work folder stays")
	}
}

func (u *Undone) howToGetOneBack() string {
	for _, name := range u.Unsure {
		saved := filepath.Join(u.Kept, name)
		if _, err := os.Lstat(saved); err == nil && u.Kept != "" {
			return fmt.Sprintf(". Each is kept, and this gets one back: cp %s %s", proc.Quote(saved), proc.Quote(filepath.Join(u.Workdir, name)))
		}
	}
	return ""
}

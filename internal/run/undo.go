package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/flow"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/journal"
	"rein/internal/step"
)

// Undone is what taking a run's changes out did, or would do.
type Undone struct {
	Run     string   `json:"run"`
	DryRun  bool     `json:"dry_run"`
	Workdir string   `json:"workdir"`
	Files   []string `json:"files"`          // that lose the run's changes
	Left    []string `json:"left"`           // that keep them, since the same lines have been changed again
	Kept    string   `json:"kept,omitempty"` // the folder that has those files as they were just before
	Notes   []string `json:"notes"`
}

// Undo takes a run's changes out of its work folder, and keeps everybody else's. It reads
// no settings, and runs nothing but git.
func (svc *Service) Undo(ctx context.Context, name string, dryRun bool) (*Undone, error) {
	store, head, err := svc.find(name)
	if err := errors.Join(svc.RefuseAgents(), err); err != nil {
		return nil, err
	}
	options, err := OptionsOf(head)
	if err != nil {
		return nil, err
	}
	u := &Undone{Run: head.ID, DryRun: dryRun, Workdir: options.Workdir, Files: []string{}, Left: []string{}, Notes: []string{}}
	if options.Worktree != "" || head.Remote {
		u.Notes = append(u.Notes, fmt.Sprintf("its work is on the branch %s, and it changed nothing in the work folder", workspace.Branch(head.ID)))
		return u, nil
	}
	h, err := take(store, head.ID)
	if errors.Is(err, journal.ErrLive) {
		return nil, fmt.Errorf("%w; `rein cancel %s` stops it first", err, head.ID)
	} else if err != nil {
		return nil, err
	}
	defer h.log.Close()
	release, err := objects.Hold(ctx, svc.Home)
	if err != nil {
		return nil, err
	}
	defer release()
	folder, err := repo.Open(options.Workdir, svc.Home)
	if err != nil {
		return nil, err
	}
	return u, u.undo(ctx, h.run, folder, store.Dir(head.ID))
}

func (u *Undone) undo(ctx context.Context, run *engine.Run, folder *repo.Folder, runDir string) error {
	history := run.History("")
	if history.Last == "" && run.Flow().AnyStep((*flow.Step).CanWrite) {
		return errors.New("this run took no snapshots, so what it changed is not known: a flow of commands alone takes none")
	}
	if history.Last != "" && !folder.HasTree(history.Last) {
		return errors.New("this run's snapshots have been deleted, so what it changed is no longer known")
	}
	change, left, err := reversal(ctx, folder, history.Own, run.Flow().Watched())
	if err != nil {
		return err
	}
	kept := filepath.Join(runDir, "undone", time.Now().Format("20060102-150405.000"))
	if !u.DryRun && len(change.New) > 0 {
		if err := folder.Write(ctx, kept, change.Old); err != nil {
			return err
		}
	}
	done, err := folder.Carry(ctx, change, repo.CarryOptions{DryRun: u.DryRun})
	if err != nil {
		return err
	}
	ignored, ignoredLeft, err := step.Receipts(runDir).Undo(ctx, folder.Dir, kept, u.DryRun)
	u.Files = append(u.Files, slices.Concat(done.New.Names(), ignored)...)
	u.Left = append(u.Left, slices.Concat(left, done.Conflicts, ignoredLeft)...)
	if !u.DryRun && len(u.Files) > 0 {
		u.Kept = kept
	}
	if run.Flow().AnyStep(func(s *flow.Step) bool { return s.Kind == flow.KindRun || s.Agent != nil && s.Agent.InPlace }) {
		u.Notes = append(u.Notes, "what its commands did to commits, to ignored files or outside the work folder stays")
	}
	return err
}

// reversal works out the one change that takes several back, the latest first. A file that one of them
// cannot be taken out of is left whole.
func reversal(ctx context.Context, folder *repo.Folder, changes []history.Change, watched []string) (all objects.Change, left []string, err error) {
	var soFar objects.Edits
	for _, c := range slices.Backward(changes) {
		back, err := folder.Compare(ctx, c.To, c.From)
		if err != nil {
			return all, nil, err
		}
		// A file that looks new only because the step changed the ignore rules was there before it.
		unseen, err := folder.Unseen(ctx, c.From, back.New.Names(), watched...)
		if err != nil {
			return all, nil, err
		}
		spared := provision.SetOf(unseen)
		plan, err := folder.Carry(ctx, back.Where(func(name string) bool { return !spared[name] }), repo.CarryOptions{DryRun: true, Over: soFar})
		if err != nil {
			return all, nil, err
		}
		all, soFar, left = all.Then(plan.Change), append(soFar, plan.New...), append(left, plan.Conflicts...)
	}
	conflicts := provision.SetOf(left)
	return all.Where(func(name string) bool { return !conflicts[name] }), slices.Compact(slices.Sorted(slices.Values(left))), nil
}

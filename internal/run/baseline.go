package run

import (
	"context"
	"errors"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/run/pulse"
)

// This file says when a session takes the work folder's tree itself, while no step runs.

// baseline takes the work folder's tree, if any step would compare one with it.
func (s *Session) baseline(ctx context.Context) (string, error) {
	// A branch's diff must outlast it. On a worker, a write step would look for this tree, which may never be sent there.
	writes := s.prepared.Model.AnyStep(func(step *flow.Step) bool { return step.Kind == flow.KindWrite })
	needsDiff := s.prepared.Worktree != "" || s.prepared.host.Remote() && !writes
	if !needsDiff && !promisesTests(s.prepared.Model) && !s.prepared.Model.AnyStep(func(step *flow.Step) bool {
		return step.Paid() || step.Kind == flow.KindApprove || step.HasCommandGate() || step.Worktree
	}) && !writesAfterWaiting(s.prepared.Model) {
		return "", nil
	}
	folder, err := s.runner.Folders.Open(ctx, nil)
	if err != nil {
		return "", err
	}
	tree, err := folder.Snapshot(ctx, s.prepared.Model.Watched()...)
	if errors.Is(err, repo.ErrNoSnapshots) {
		s.Notice.Remark("%v; so agents work in the folder itself, there are no diffs, and neither verdicts nor writes and protect are checked against files", err)
		return "", nil
	}
	return tree, err
}

// writesAfterWaiting reports whether a write step could meet a file that a person edited while the run waited.
func writesAfterWaiting(f *flow.Flow) bool {
	return f.AnyStep(func(step *flow.Step) bool { return step.Kind == flow.KindWrite }) &&
		f.AnyStep(func(step *flow.Step) bool { return step.Kind == flow.KindWait || step.Kind == flow.KindSleep })
}

// looksBack reports whether a step may need the tree that the run started from: to show a person a diff, for a gate,
// to know the person's uncommitted work, or because it takes no snapshot of its own for --from.
func looksBack(step *flow.Step) bool {
	return step.Kind != flow.KindAgent || step.JudgedByFiles() || step.Pause != "" || step.Agent.Preflight != nil ||
		step.Redo != nil && !step.Redo.VerdictOnly || step.Agent.Has(flow.ToolShell)
}

func (s *Session) writesUnseen() bool { return s.prepared.Model.AnyStep((*flow.Step).WritesUnseen) }

// sharesFolder reports whether a step works in the person's own folder, between snapshots. A flow of commands alone
// takes none, which shows in its having no origin.
func (s *Session) sharesFolder() bool {
	takesNone := s.writesUnseen() && s.run.Frame().Origin == ""
	return s.prepared.Worktree == "" && !takesNone && s.prepared.Model.AnyStep((*flow.Step).WorksInFolder)
}

// noteTree records the tree while no step runs, where a plain command's changes
// could otherwise not be told from a person's.
func (s *Session) noteTree(ctx context.Context, always bool) error {
	if !always && !s.writesUnseen() {
		return nil
	}
	tree, err := s.baseline(ctx)
	if err != nil || tree == "" {
		return err
	}
	return s.apply(protocol.Event{Baseline: tree})
}

// NoteKill records the tree that a killed step left, so that what a person has changed since is not taken for its work.
func (s *Session) NoteKill(ctx context.Context) error {
	kill, err := pulse.In(s.runner.Dir).Kill(ctx, s.run, s.runner.Trees)
	if kill == nil {
		return err
	}
	if remark := kill.Remark(); remark != "" {
		s.Notice.Remark("%s", remark)
	}
	return s.apply(protocol.Event{Baseline: kill.Tree})
}

package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/join"
	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/step/fail"
	"rein/internal/suite/evidence"
)

// noteLanded is the commit that put a worktree's work on the branch, for a merge that is done again after a kill.
const noteLanded = "landed"

func (j *job) merge(ctx context.Context) error {
	// Merges take turns, so that each is proven on, and is credited with, the files that it really changes.
	j.merging.Lock()
	defer j.merging.Unlock()
	into, err := j.folders.Open(ctx, j.launch.Workspace)
	if err != nil {
		return err
	}
	landing := workspace.Landing{Message: j.commitMessage(ctx), Watched: j.folders.watched, Landed: func(commit string) {
		_ = j.note(ctx, noteLanded, commit) // The result has it too.
	}}
	if j.launch.Item != nil && j.step.KeepGoing {
		landing.Prove, landing.Revised = j.proveJoined, j.launch.Rework != nil || len(j.launch.Feedback) > 0
	}
	return j.trackingMerge(ctx, into, &landing, func() error {
		err := j.folders.MergeBack(ctx, j.chain(), landing)
		j.detail.Commit = j.notes[noteLanded]
		if !errors.As(err, new(*repo.ConflictError)) {
			return err
		}
		why := fail.With(protocol.CauseConflict, "%v", err)
		if attempt, ok := errors.AsType[*workspace.Unmerged](err); ok {
			why.Findings, _ = j.store(fmt.Sprintf("%v\n\nThat attempt was:\n%s", attempt.Err, attempt.Patch)) // The message can serve.
		}
		return why
	})
}

// trackingMerge is tracking for a merge, which takes long enough for a person to edit files meanwhile. It records only
// what the merge itself does, and notes that first, so that an undo knows what may have arrived wherever a kill falls.
func (j *job) trackingMerge(ctx context.Context, into *repo.Folder, landing *workspace.Landing, merge func() error) error {
	if j.Roaming {
		return j.tracking(ctx, into, merge)
	}
	r := &j.result
	began, err := j.snapshotOf(ctx, into)
	if err != nil {
		return err
	} else if began == "" {
		return merge()
	}
	landing.Receipts, r.Began = j.receipts(), began
	landing.Planned = func(c objects.Change) (err error) {
		ctx := context.WithoutCancel(ctx)
		if r.Before, err = into.Patch(ctx, began, c.Old); err != nil {
			return err
		}
		if r.After, err = into.Patch(ctx, began, c.New); err != nil {
			return err
		}
		j.detail.Changed = c.New.Names()
		return j.link.Note(ctx, protocol.NoteArrived, r.Before+" "+r.After)
	}
	if err := landing.Planned(objects.Change{}); err != nil {
		return err
	}
	if err = merge(); errors.As(err, new(*workspace.Unmerged)) || errors.As(err, new(*fail.Error)) {
		r.After, j.detail.Changed = r.Before, nil
	}
	return err
}

// proveJoined judges a merge that keeps the lines which this job and others added at one place. No gate has seen that
// tree, so if one refuses it, the job conflicts.
func (j *job) proveJoined(ctx context.Context, joined workspace.Joined) error {
	refuse := func(why any) error {
		return fmt.Errorf("%w, and with both sides' lines kept: %v", &repo.ConflictError{Paths: joined.Files}, why)
	}
	isCode := slices.ContainsFunc(joined.Files, func(name string) bool { return !join.IsProse(name) })
	if isCode && (j.Roaming && len(commandGates(j.step)) > 0 || j.step.Subflow != nil && j.hasInnerCommandGate(j.step)) {
		return refuse("its gates can judge that only if it is done again")
	}
	if err := j.testJoined(ctx, joined); errors.As(err, new(*evidence.Refusal)) {
		return refuse(err)
	} else if err != nil {
		return err
	}
	if len(commandGates(j.step)) > 0 && !j.Roaming {
		if refusal, err := j.gateJoined(ctx, joined); err != nil {
			return err
		} else if refusal != nil {
			return refuse(refusal)
		}
	}
	j.remarkOnce("it added lines at the same place as other work in " + some(joined.Files) + ", and both are kept")
	return nil
}

func commandGates(step *flow.Step) []flow.Gate {
	return slices.DeleteFunc(slices.Clone(step.Gates), func(g flow.Gate) bool { return g.Command == nil || g.Name == flow.TestsGate })
}

func (j *job) hasInnerCommandGate(step *flow.Step) bool {
	return step.Subflow != nil && slices.ContainsFunc(j.flowAt(step.Subflow.Key).Steps, func(inner *flow.Step) bool {
		return len(commandGates(inner)) > 0 || j.hasInnerCommandGate(inner)
	})
}

func (j *job) testJoined(ctx context.Context, joined workspace.Joined) error {
	var earlier *evidence.Evidence
	if err := j.Blobs.OriginalJSON(j.launch.Evidence, &earlier); err != nil || earlier == nil {
		return err
	}
	earlier.Base, earlier.Tree, earlier.Claim = joined.Before, joined.Before, evidence.Start
	request := evidence.Request{Claim: evidence.BreaksNothing, Tree: joined.After, Began: joined.Before, Allowed: earlier.Allowed}
	judged, err := j.withSuites(ctx, j.suiteTimeout(), func(in evidence.Setting) (*evidence.Evidence, error) {
		return j.Tests.Judge(ctx, in, *earlier, request)
	})
	if err == nil {
		j.detail.Tests = judged.Abridged()
	}
	return err
}

// gateJoined runs the step's command gates in a worktree that has the joined files, and is then thrown away.
func (j *job) gateJoined(ctx context.Context, joined workspace.Joined) (refusal, err error) {
	launch, step := *j.launch, *j.step
	launch.Worktree, step.Gates = launch.Worktree+"/joined", commandGates(j.step)
	trial := &job{Runner: j.Runner, folders: j.folders, launch: &launch, link: j.link, step: &step, notes: map[string]string{}}
	trial.result.Output = launch.Prior
	trial.read(ctx)
	err = joined.Try(ctx, trial.chain(), func() error {
		defer trial.returnCopy()
		return trial.runGates(ctx)
	})
	j.scratch, j.detail.Gates = append(j.scratch, trial.scratch...), trial.detail.Gates
	return trial.gateFailure(), err
}

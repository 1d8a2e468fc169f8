package step

import (
	"context"
	"errors"

	"rein/internal/engine/protocol"
	"rein/internal/git/repo"
	"rein/internal/step/detail"
	"rein/internal/step/fail"
	"rein/internal/suite/evidence"
)

// Errand is a launch that delivers the run's work, with what it needs of a step's machinery.
type Errand struct {
	*protocol.Errand
	Phase protocol.Phase
	// Notes are kept for the run's next errand, and Detail and Outcome for the record, however this one ends.
	Notes   map[string]string
	Detail  *detail.Detail
	Outcome *protocol.Delivered

	job *job
}

func (j *job) deliver(ctx context.Context) error {
	if j.Courier == nil {
		return errors.New("this host cannot deliver work to a forge")
	}
	j.result.Delivered = &protocol.Delivered{Bases: map[string]string{}}
	why := j.Courier(ctx, Errand{
		Errand: j.launch.Errand, Phase: j.launch.Phase, Notes: j.notes, Detail: &j.detail, Outcome: j.result.Delivered, job: j,
	})
	if why == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return fail.With(why.Cause, "%s", why.Message)
}

// Say shows a line of progress.
func (e Errand) Say(text string) { e.job.Watcher.Said(e.job.launch, e.job.Secrets.String(text)+"\n") }

// Note adds to the Notes at once, so that the value outlasts a kill.
func (e Errand) Note(ctx context.Context, key, value string) error {
	return e.job.note(ctx, key, value)
}

// Given returns the folders that the host gave the launch.
func (e Errand) Given() Folders { return e.job.folders.Folders }

// Watched lists the ignored paths that count in a snapshot.
func (e Errand) Watched() []string { return e.job.Flow.Watched() }

// on is a job that works in the folder of a branch.
func (e Errand) on(ctx context.Context, b protocol.Branch) *job {
	launch := *e.job.launch
	launch.Workspace, launch.Evidence = b.Chain, b.Evidence
	j := &job{Runner: e.job.Runner, folders: e.job.folders, launch: &launch, link: e.job.link}
	j.read(ctx)
	return j
}

// Commit commits whatever is left in the folder of a branch, and returns that folder.
func (e Errand) Commit(ctx context.Context, b protocol.Branch) (*repo.Folder, error) {
	j := e.on(ctx, b)
	if err := j.commit(ctx); err != nil {
		return nil, err
	}
	return j.folder(ctx)
}

// Prove holds the files of a branch, as they are now, to what the run's tests last showed. base is the tree to compare
// them with, if it is no longer the one that the run began from. There is no proof of work that no test has judged.
func (e Errand) Prove(ctx context.Context, b protocol.Branch, base string) (*evidence.Summary, error) {
	j := e.on(ctx, b)
	if err := j.loadEvidence(); err != nil || j.tests.earlier == nil {
		return nil, err
	}
	tree, err := j.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	proof, err := j.withSuites(ctx, 0, func(in evidence.Setting) (*evidence.Evidence, error) {
		return j.Tests.Prove(ctx, in, *j.tests.earlier, base, tree)
	})
	if proof == nil {
		return nil, err
	}
	return proof.Abridged(), err
}

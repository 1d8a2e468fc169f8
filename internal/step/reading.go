package step

import (
	"context"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/git/repo"
	"rein/internal/step/values"
)

// read gives the job what its step's templates and expressions can read.
func (j *job) read(ctx context.Context) {
	world := &values.World{
		RunID: j.RunID, Launch: j.launch, Step: j.step, Blobs: j.Blobs, Getenv: j.Getenv, Moved: j.Moved,
		Graph: j.graphOf, Scratch: j.scratchCopy, Place: j.placed.standIn,
		Folder: func() (*repo.Folder, error) { return j.ownFolder(ctx) },
	}
	if j.Uncut {
		world.Uncut = j.Flow
	}
	j.values = values.Values{World: world, Flow: j.flowAt(j.launch.Flow), Frame: j.launch.Frame, Reads: j.launch.Reads}
}

// innerValues are those of the flow that has run beneath the launch.
func (j *job) innerValues() values.Values {
	inner := j.launch.Inner
	return values.Values{World: j.values.World, Flow: j.flowAt(inner.Flow), Frame: inner.Frame, Reads: inner.Reads}
}

// findRedoTarget fills in a templated on_redo, however the launch ended: a rejection
// or a failed sub-flow sends work back without another.
func (j *job) findRedoTarget() {
	if j.step == nil || j.step.Redo == nil || j.step.Redo.Template.Empty() {
		return
	}
	// The step's own fields may name the target.
	own := j.values.To(values.ForPerson) // the target goes into the record
	own.Reads = map[string]protocol.Source{j.step.ID: {ID: j.step.ID, Status: protocol.Failed, Output: j.result.Output}}
	for id, source := range j.values.Reads {
		if id != j.step.ID {
			own.Reads[id] = source
		}
	}
	target, err := own.Render(j.step.Redo.Template)
	if why := j.result.Failure; err != nil && why != nil && why.Cause != protocol.CauseOutput {
		j.remark("on_redo: %v", err)
	}
	j.result.RedoTo = strings.TrimSpace(target)
}

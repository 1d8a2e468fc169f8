package step

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"rein/internal/engine/protocol"
)

// noteAnswer is an answer, as JSON, from when the agent gives it until its launch ends. Bringing the work back and
// judging it can take minutes, and a stop in that time must not pay the agent again.
const noteAnswer = "answer"

// answer is what a launch knows once its agent has finished.
type answer struct {
	Output  protocol.Output   `json:"output"`
	Notes   map[string]string `json:"notes"`
	Changed []string          `json:"changed,omitempty"`
}

// keepAnswer makes the answer durable. A worker's next launch may be on a machine that lacks the work.
func (j *job) keepAnswer(ctx context.Context) error {
	if j.Roaming {
		return nil
	}
	notes := maps.Clone(j.notes)
	delete(notes, noteAnswer)
	noted, _ := json.Marshal(answer{j.result.Output, notes, j.detail.Changed}) // It is plain data.
	return j.note(context.WithoutCancel(ctx), noteAnswer, string(noted))
}

// keepAcceptedAnswer is for one whose work is all in the folder. It is worth a write to the disk only before gates that
// take time, or where the last note names a copy that is about to be given back.
func (j *job) keepAcceptedAnswer(ctx context.Context) error {
	gated, r := j.step.HasCommandGate(), &j.result
	// A review holds only for the files that it saw, and a later launch's gates would judge others.
	if j.Roaming || gated && j.step.Agent.Verdict || !gated && j.copy == nil || r.Strayed != nil {
		return nil
	}
	if j.copy == nil && r.Before != "" { // It worked in place, and what changes from here on is not its doing.
		if err := cmp.Or(j.link.Note(ctx, protocol.NoteArrived, r.Before+" "+r.After), j.link.Note(ctx, protocol.NoteBefore, "")); err != nil {
			return err
		}
	}
	return j.keepAnswer(ctx)
}

// recallAnswer takes up the answer of a launch that was cut off, and reports whether all its work is in the folder.
func (j *job) recallAnswer(ctx context.Context) (done bool, err error) {
	var kept answer
	if json.Unmarshal([]byte(j.notes[noteAnswer]), &kept) != nil {
		return false, nil //nolint:nilerr // No note is no answer.
	}
	kept.Notes[noteAnswer] = j.notes[noteAnswer]
	j.notes, j.result.Output, j.detail.Changed, j.detail.Answer = kept.Notes, kept.Output, kept.Changed, kept.Output.Text
	j.recalled, j.result.Called = true, true // The launch that was cut off took no turn.
	if j.notes[protocol.NoteCopy] != "" {
		return false, nil
	}
	folder, err := j.folder(ctx)
	if err != nil {
		return false, err
	}
	if idle, _ := j.Copies.Recover(ctx, folder, j.launch.Path); idle != nil { // It has only what a gate left.
		j.Copies.Return(idle)
	}
	return true, nil
}

// forgetAnswer is for one whose work is lost.
func (j *job) forgetAnswer(ctx context.Context) error {
	if delete(j.notes, noteDone); !j.recalled {
		return ctx.Err()
	}
	j.recalled, j.result.Called, j.result.Output, j.detail.Answer = false, false, protocol.Output{}, protocol.Ref{}
	return j.note(ctx, noteAnswer, "")
}

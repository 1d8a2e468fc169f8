package engine

import (
	"errors"
	"fmt"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// ErrNothingToRevise refuses a revision of work that no agent had a hand in.
var ErrNothingToRevise = errors.New("no agent has done any of that work, so there is nobody to act on a note")

func (r *Run) mayRevise(revision protocol.Revision) error {
	u := r.units[revision.Job]
	if u == nil || u != r.root && !r.isJob(u) {
		return fmt.Errorf("the run has no job %q", revision.Job)
	}
	if len(r.authors(u)) == 0 {
		return ErrNothingToRevise
	}
	return nil
}

// HasAuthors reports whether any agent could act on a revision.
func (r *Run) HasAuthors() bool { return len(r.authors(r.root)) > 0 }

func (r *Run) isJob(u *unit) bool { return u.item != nil && r.jobLists[u.parent] }

// revise begins a new round at each step that did a part of the work. The caller then reopens the run.
func (r *Run) revise(revision protocol.Revision) {
	u := r.units[revision.Job]
	r.revisions = append(r.revisions, revision)
	r.record(u, protocol.PhaseRevise, protocol.Result{Ending: protocol.EndDone}).Decision = &protocol.Decide{Note: revision.Note, By: revision.By}
	for _, author := range r.authors(u) {
		if r.units[author.path] != author || !author.begun { // An earlier one has put it back too.
			continue
		}
		for a := range author.parent.ancestry() {
			if a.child != nil {
				a.child.sendBacks = 0
			}
		}
		for _, undone := range r.putBack(author) {
			undone.round++
		}
	}
}

// authors lists the units at or beneath u that must run again for a revision: those whose agents can write, or if
// there are none, any whose agents do more than give a verdict.
func (r *Run) authors(u *unit) []*unit {
	works := func(step *flow.Step) bool { return step.Agent != nil && !step.Agent.Verdict }
	if writers := r.unitsThat(u, func(step *flow.Step) bool { return works(step) && step.CanWrite() }); len(writers) > 0 {
		return writers
	}
	return r.unitsThat(u, works)
}

func (r *Run) unitsThat(u *unit, does func(*flow.Step) bool) (found []*unit) {
	if u != r.root && (!u.begun || u.status == protocol.Skipped) {
		return nil
	}
	children := u.children()
	if r.jobLists[u] && u.tally.OK > 0 { // A failed job has delivered nothing that a note could be about.
		children = slices.DeleteFunc(slices.Clone(children), func(job *unit) bool { return job.status == protocol.Failed })
	}
	for _, c := range children {
		found = append(found, r.unitsThat(c, does)...)
	}
	if u != r.root && len(children) == 0 && !u.listsItems() && does(u.step) {
		return []*unit{u}
	}
	return found
}

// feedbackFor lists the notes of the revisions that concern u, oldest first.
func (r *Run) feedbackFor(u *unit) (notes []protocol.Ref) {
	for _, revision := range r.revisions {
		if job := r.units[revision.Job]; job != nil && u.within(job) {
			notes = append(notes, revision.Note)
		}
	}
	return notes
}

// Revisions lists the times that the run's work was sent back after it had stopped. It must not be changed.
func (r *Run) Revisions() []protocol.Revision { return r.revisions }

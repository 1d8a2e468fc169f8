package engine

import (
	"fmt"

	"rein/internal/engine/protocol"
)

// signal is an event that has been raised. It stays raised, so that a later wait also sees it.
type signal struct {
	data protocol.Ref
	by   string // the path of the step that raised it; empty for a person
}

func (r *Run) signal(s *protocol.Signal) error {
	if r.status == RunOK || r.status == RunCancelled {
		return fmt.Errorf("the run has already ended: it is %s", r.status)
	}
	r.raise(*s, "")
	return nil
}

func (r *Run) raise(s protocol.Signal, by string) {
	r.signals[s.Name] = signal{data: s.Data, by: by}
	if emitter := r.units[by]; by != "" {
		emitter.event = s.Name
	}
	for _, u := range r.waiters() {
		if u.wait != nil && u.wait.For == protocol.CauseEvent && u.wait.Event == s.Name && !u.overdue(r.now) {
			r.hear(u, r.signals[s.Name])
		}
	}
}

func (r *Run) hear(u *unit, s signal) {
	u.event = u.wait.Event
	if s.data.Len() > 0 {
		u.output.Text = s.data
	}
	r.record(u, protocol.PhaseSignal, protocol.Result{Ending: protocol.EndDone, Output: u.output})
	r.waitEnded(u)
}

// forgetSignalsOf clears a raised event when the step that raised it, or that received it from a person, is about to
// run again.
func (r *Run) forgetSignalsOf(u *unit) {
	if s, raised := r.signals[u.event]; raised && u.event != "" && (s.by == u.path || s.by == "") {
		delete(r.signals, u.event)
	}
}

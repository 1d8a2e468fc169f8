package engine

import (
	"encoding/json"

	"rein/internal/engine/protocol"
)

func (r *Run) noteOutage(u *unit, note string) {
	var o protocol.Outage
	if json.Unmarshal([]byte(note), &o) != nil {
		delete(r.outages, u.path)
		return
	}
	if r.outages == nil {
		r.outages = map[string]protocol.Outage{}
	}
	r.outages[u.path] = o
}

// Outages is what the running steps wait for, by their paths. It must not be changed.
func (r *Run) Outages() map[string]protocol.Outage { return r.outages }

// awaitOrFallBack makes u wait, unless it is for a vendor that is down and the flow has another way to go on.
func (r *Run) awaitOrFallBack(u *unit, w protocol.Wait) {
	if w.For == protocol.CauseOutage && u.item == nil && u.hasFallback() {
		r.fail(u, &protocol.Failure{Cause: protocol.CauseNoAnswer, Message: w.Question})
		return
	}
	r.await(u, w)
}

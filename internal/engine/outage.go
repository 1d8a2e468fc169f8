package engine

import (
	"encoding/json"
	"time"
)

// Outage is a vendor's failure that a running step is waiting out.
type Outage struct {
	Vendor string    `json:"vendor"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
}

func (r *Run) noteOutage(u *unit, note string) {
	var o Outage
	if json.Unmarshal([]byte(note), &o) != nil {
		delete(r.outages, u.path)
		return
	}
	if r.outages == nil {
		r.outages = map[string]Outage{}
	}
	r.outages[u.path] = o
}

// Outages is what the running steps wait for, by their paths. It must not be changed.
func (r *Run) Outages() map[string]Outage { return r.outages }

// awaitOrFallBack makes u wait, unless it is for a vendor that is down and the flow has another way to go on.
func (r *Run) awaitOrFallBack(u *unit, w Wait) {
	if w.For == CauseOutage && u.item == nil && u.hasFallback() {
		r.fail(u, &Failure{Cause: CauseNoAnswer, Message: w.Question})
		return
	}
	r.await(u, w)
}

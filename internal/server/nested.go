package server

import (
	"iter"
	"slices"
	"strings"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
)

// holders yields the paths of the steps and items that a step is inside, from the nearest outwards.
func holders(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := strings.LastIndexAny(path, "/["); end >= 0 && yield(path[:end]); {
			end = strings.LastIndexAny(path[:end], "/[")
		}
	}
}

// nest relates each step to those around it, which a report leaves to its reader. A step that holds others took the
// time in which any of them was at work, and a step inside one that has failed was not reached.
func nest(shown *run.Shown) {
	type clock struct {
		seconds float64
		until   time.Time
	}
	clocks, failed := map[string]*clock{}, map[string]bool{}
	for _, step := range shown.Steps {
		failed[step.Path] = step.Status == protocol.Failed
		for holder := range holders(step.Path) {
			if clocks[holder] == nil {
				clocks[holder] = &clock{}
			}
		}
	}
	for _, p := range slices.SortedFunc(slices.Values(shown.Passes), func(a, b record.Pass) int { return a.Time.Compare(b.Time) }) {
		end := p.Time.Add(time.Duration(p.Seconds * float64(time.Second)))
		for holder := range holders(p.Path + "/") {
			if c := clocks[holder]; c != nil && end.After(c.until) {
				c.seconds, c.until = c.seconds+min(p.Seconds, end.Sub(c.until).Seconds()), end
			}
		}
	}
	for i := range shown.Steps {
		step := &shown.Steps[i]
		if c := clocks[step.Path]; c != nil {
			step.Seconds = max(step.Seconds, c.seconds)
		}
		for holder := range holders(step.Path) {
			if step.Status == protocol.Pending && failed[holder] {
				step.Status = protocol.Unreached
			}
		}
	}
}

package run

import (
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// reload has event adopt the flow as it is now, and remarks on the edits that a run in progress cannot take.
func (s *Session) reload(event *protocol.Resume) error {
	was, now := s.run.Flow(), s.prepared.Model
	event.Flow = now
	if limit := s.run.Cap().USD; event.MaxCost == 0 && now.Limits.USD != was.Limits.USD {
		if limit == CapOf(was, 0) {
			event.MaxCost = CapOf(now, 0)
		} else {
			s.Notice.Remark("the flow's max_cost has changed, and this run keeps the cap of %s that it was given; --max-cost gives another", limit)
		}
	}
	if now.Worktree != was.Worktree || now.Workdir != was.Workdir {
		s.Notice.Remark("the flow's worktree or workdir has changed, and this run goes on where it began; a new run takes the change")
	}
	for _, input := range now.Inputs {
		if slices.ContainsFunc(was.Inputs, func(old flow.Input) bool {
			return old.Name == input.Name && old.Default != nil && input.Default != nil && *old.Default != *input.Default
		}) {
			s.Notice.Remark("the default of %s has changed, and this run keeps the value that it began with", input.Name)
		}
	}
	return s.checkStillGiven()
}

package engine

import (
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// account is the answer of the agent beneath u that last changed files, leaving out those that commit their own work.
func (r *Run) account(u *unit) (text protocol.Ref, endedAt int) {
	for _, c := range u.children() {
		if c.hasWorktree() || c.item != nil && c.step.KeepGoing || c.status != protocol.OK {
			continue
		}
		said, at := r.account(c)
		if m := r.memory[c.path]; m != nil && m.changedFiles && c.does(flow.KindAgent) {
			said, at = c.output.Text, c.endedAt
		}
		if at > endedAt {
			text, endedAt = said, at
		}
	}
	return text, endedAt
}

package check

import (
	"rein/internal/flow"
	"rein/internal/text/diag"
)

// effects reports keys that have no effect on this step.
func (c *checker) effects(i int, s *flow.Step) {
	if s.KeepGoing && !s.HasItems() {
		c.noEffect(s.Pos, "keep_going", "without each or fanout", "to go on after this step fails, have a step need "+s.ID+".failed")
	}
	if s.Workers > 0 && !s.HasItems() {
		c.noEffect(s.Pos, "workers", "without each or fanout", "remove it, or set workers for the whole flow")
	}
	if s.Pause != "" && len(c.graph.Successors(i)) == 0 {
		c.noEffect(s.Pos, "pause", "on a step that no other follows", "to have a person accept the result, add an approve step")
	}
	if s.Redo != nil && !canSendBack(s) {
		c.noEffect(s.Redo.Pos, "on_redo", "on a "+string(s.Kind)+" step without gates", "move it to the step that judges the work")
	}
	if s.Agent != nil {
		c.agentEffects(s, s.Agent)
	}
}

func (c *checker) agentEffects(s *flow.Step, a *flow.Agent) {
	if a.Repair > 0 && len(s.Gates) == 0 && len(s.Output) == 0 && a.MustProduce == "" && !a.Verdict {
		c.noEffect(s.Pos, "repair", "on a step that nothing judges", "add gates or output, or remove it")
	}
	if a.Writes != nil && len(*a.Writes) > 0 && !a.Has(flow.ToolWrite, flow.ToolEdit, flow.ToolShell) {
		c.noEffect((*a.Writes)[0].Pos, "writes", "without a tool that writes", "add write or edit to tools")
	}
}

func canSendBack(s *flow.Step) bool {
	switch s.Kind {
	case flow.KindAgent, flow.KindRun, flow.KindFlow, flow.KindApprove, "":
		return true
	default:
		return len(s.Gates) > 0
	}
}

func (c *checker) noEffect(pos diag.Pos, key, where, hint string) {
	c.add(diag.Warnf(pos, "no_effect", "%s has no effect %s", key, where).WithHint("%s", hint))
}

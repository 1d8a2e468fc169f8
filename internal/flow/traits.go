package flow

import (
	"maps"
	"slices"
)

// Outcomes lists the named edges that can leave the step, besides Failed.
func (s *Step) Outcomes() []string {
	if s.Kind == KindCondition {
		return []string{"true", "false"}
	}
	return s.Choices
}

// WithSubflows lists f and then its sub-flows, in the order of their keys.
func (f *Flow) WithSubflows() []*Flow {
	flows := []*Flow{f}
	for _, key := range slices.Sorted(maps.Keys(f.Subflows)) {
		flows = append(flows, f.Subflows[key])
	}
	return flows
}

// Watched lists the ignored paths that count in the tree, for this flow or any of its sub-flows.
func (f *Flow) Watched() (paths []string) {
	for _, each := range f.WithSubflows() {
		paths = append(paths, each.Watch...)
	}
	return paths
}

// Fields lists the fields of the step's result: those that it declares, or those of its kind.
func (s *Step) Fields() []Field {
	switch s.Kind {
	case KindMedia:
		return []Field{{Name: FilePath, Type: FieldText}, {Name: MediaPrompt, Type: FieldText}}
	case KindWrite:
		return []Field{{Name: FilePath, Type: FieldText}}
	case KindSuite:
		return []Field{{Name: SuiteCommand, Type: FieldText}, {Name: SuiteConfig, Type: FieldList}, {Name: SuiteBroken, Type: FieldList}}
	default:
		return s.Output
	}
}

// FieldsOf lists the fields of a step of f or of its sub-flows. A sub-flow step has
// those of its flow's last step, unless that only writes a file.
func (f *Flow) FieldsOf(s *Step) []Field {
	fields := s.Output
	for depth := 0; s.Subflow != nil && depth < MaxSubflowDepth; depth++ {
		sub := f.Subflows[s.Subflow.Key]
		if sub == nil || len(sub.Steps) == 0 || sub.Steps[len(sub.Steps)-1].HasItems() {
			break
		}
		if s = sub.Steps[len(sub.Steps)-1]; s.Kind != KindWrite {
			fields = s.Fields()
		}
	}
	return fields
}

// HasItems reports whether the step runs once for each of several items.
func (s *Step) HasItems() bool { return s.Each != nil || s.Fanout }

// SendsBack reports whether the step is meant to send work back. A default target counts only if the step is asked
// for a verdict, since nothing else uses it.
func (s *Step) SendsBack() bool {
	return s.Redo != nil && (!s.Redo.VerdictOnly || s.Agent != nil && s.Agent.Verdict)
}

// RedoReadsOwnFields reports whether the step's own answer says where work is sent back to.
func (s *Step) RedoReadsOwnFields() bool {
	return s.Redo != nil && len(s.Output) > 0 && slices.ContainsFunc(s.Redo.Template.Refs(), func(ref Ref) bool {
		return ref.Source == FromStep && ref.Name == s.ID
	})
}

// Paid reports whether the step spends from the cap.
func (s *Step) Paid() bool { return s.Kind == KindAgent || s.Kind == KindMedia }

// MaxAttempts returns how many times the step is tried before it fails.
func (s *Step) MaxAttempts() int {
	switch {
	case s.Attempts > 0:
		return s.Attempts
	case s.Paid():
		return DefaultAttempts
	default:
		return 1
	}
}

// CanWrite reports whether the step has the means to change the work folder.
func (s *Step) CanWrite() bool {
	switch s.Kind {
	case KindRun, KindWrite, KindMedia:
		return true
	case KindAgent:
		return s.Agent.Has(ToolWrite, ToolEdit, ToolShell) || s.HasCommandGate()
	default:
		return s.HasCommandGate()
	}
}

// AgentWritesIn reports whether s, or a step beneath it, is an agent that may change files. f is the outermost flow.
func (f *Flow) AgentWritesIn(s *Step) bool {
	if s.Subflow != nil {
		return slices.ContainsFunc(f.Subflows[s.Subflow.Key].Steps, f.AgentWritesIn)
	}
	return s.Kind == KindAgent && s.Agent.Has(ToolWrite, ToolEdit, ToolShell) && !s.Agent.ReadOnly()
}

// WritesUnseen reports whether the step can change files with no snapshot on either side of it.
func (s *Step) WritesUnseen() bool {
	return s.Kind == KindRun || s.Kind == KindWrite || s.Kind == KindMedia
}

// WorksInFolder reports whether the step changes the work folder itself, so that its changes cannot be told from
// those that a person makes meanwhile.
func (s *Step) WorksInFolder() bool { return s.WritesUnseen() || s.Agent != nil && s.Agent.InPlace }

// HasWritingAgent reports whether an agent of the flow, or of a sub-flow, can write code. Until one
// can, a gate's command runs only the user's own, and so runs as a run step does.
func (f *Flow) HasWritingAgent() bool {
	return f.AnyStep(func(s *Step) bool { return s.Kind == KindAgent && s.Agent.Has(ToolWrite, ToolEdit, ToolShell) })
}

// JudgedByFiles reports whether the step's success depends on the state of the
// work folder, so that nothing else may change it meanwhile.
func (s *Step) JudgedByFiles() bool {
	if a := s.Agent; a != nil && (a.Verdict || a.Writes != nil || len(a.Protect) > 0) {
		return true
	}
	return s.Kind == KindSuite || s.HasCommandGate()
}

// IsReport reports whether the step's own words are its product, even if it gives a verdict on other work.
func (s *Step) IsReport() bool {
	return len(s.Output) > 0 || s.Agent.MustProduce != "" || slices.ContainsFunc(s.Gates, func(g Gate) bool { return g.Name == VerdictGate })
}

// HasTestsGate reports whether the step is judged by the project's tests.
func (s *Step) HasTestsGate() bool {
	return slices.ContainsFunc(s.Gates, func(g Gate) bool { return g.Name == TestsGate })
}

// PromisesTests reports whether one of the flow's invariants is checked by the project's tests.
func (f *Flow) PromisesTests() bool {
	return slices.ContainsFunc(f.Promises.Invariants, func(i Invariant) bool { return i.Gate != nil && i.Gate.Name == TestsGate })
}

// HasCommandGate reports whether one of the step's gates runs a program.
func (s *Step) HasCommandGate() bool {
	return s.HasTestsGate() || slices.ContainsFunc(s.Gates, func(g Gate) bool { return g.Command != nil })
}

// Granted lists the agent's tools.
func (a *Agent) Granted() []Tool {
	if a.Tools == nil {
		return AllTools
	}
	return *a.Tools
}

// Has reports whether the agent is granted any of the tools.
func (a *Agent) Has(tools ...Tool) bool {
	return slices.ContainsFunc(a.Granted(), func(t Tool) bool { return slices.Contains(tools, t) })
}

// ReadOnly reports whether the agent must leave the tree unchanged. A reviewer's shell is assumed to be for running
// checks, but any other agent's shell counts as write access.
func (a *Agent) ReadOnly() bool {
	if a.Writes != nil {
		return len(*a.Writes) == 0
	}
	return !a.Has(ToolWrite, ToolEdit) && (a.Verdict || !a.Has(ToolShell))
}

// KeepsRunning reports whether what the step's command leaves running is to last as long as the run.
func (s *Step) KeepsRunning() bool { return s.Run != nil && s.Run.KeepRunning }

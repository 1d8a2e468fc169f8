package check

import (
	"rein/internal/flow"
	"rein/internal/step/gate"
	"rein/internal/text/diag"
)

func (c *checker) gates(_ int, s *flow.Step) {
	for i := range s.Gates {
		c.gate(&s.Gates[i])
	}
}

func (c *checker) invariantGates() {
	for _, invariant := range c.flow.Promises.Invariants {
		if invariant.Gate != nil {
			c.gate(invariant.Gate)
		}
	}
}

func (c *checker) gate(g *flow.Gate) {
	c.pattern(g.Pattern)
	c.command(g.Command)
	for _, glob := range g.Paths {
		c.glob(flow.Literal(glob, g.Pos))
	}
	if g.Cold != nil {
		c.command(&g.Cold.Command)
	}
	switch {
	case g.Name == flow.LengthGate && g.MaxLines == 0 && g.MinLines == 0:
		c.noEffect(g.Pos, "the length gate", "without a bound", "give it max_lines or min_lines")
	case g.MaxLines > 0 && g.MinLines > g.MaxLines:
		c.add(diag.Errorf(g.Pos, "conflicting_keys", "no text has at least %d lines and at most %d", g.MinLines, g.MaxLines).
			WithHint("swap min_lines and max_lines"))
	case g.Floor == "critical" && len(g.Paths) == 0:
		c.add(diag.Errorf(g.Pos, "missing_key", "the critical floor needs paths").WithHint("list globs of the critical files"))
	}
}

func (c *checker) pattern(pattern flow.Word) {
	if pattern == (flow.Word{}) {
		return
	}
	err, compiled := c.patterns[pattern.Text]
	if !compiled {
		_, err = gate.CompilePattern(pattern.Text)
		c.patterns[pattern.Text] = err
	}
	if err != nil {
		c.add(diag.Errorf(pattern.Pos, "bad_regex", "%v", err).WithHint(`write it in Python's syntax, in single quotes, with \ before a literal ( [ * + or ?`))
	}
}

// suite checks that a suite step's command refers only to inputs and run steps. A shell executes that text, so it must
// never come from an agent.
func (c *checker) suite(_ int, s *flow.Step) {
	if s.Kind != flow.KindSuite {
		return
	}
	for _, ref := range s.Text.Refs() {
		i, found := c.graph.Index(ref.Name)
		fromCommand := ref.Source == flow.FromStep && (!found || c.flow.Steps[i].Kind == flow.KindRun)
		if ref.Source != flow.FromInput && !fromCommand {
			c.add(diag.Errorf(ref.Pos, "unsupported", "suite is run as a command, so it cannot be made from %s", ref).
				WithHint("write the command itself, or take it from an input or a run step"))
		}
	}
}

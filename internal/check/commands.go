package check

import (
	"cmp"
	"errors"
	"slices"

	"rein/internal/flow"
	"rein/internal/flow/shell"
	"rein/internal/text/diag"
)

func (c *checker) commands(_ int, s *flow.Step) { c.command(s.Run) }

func (c *checker) command(command *flow.Command) {
	if command == nil {
		return
	}
	c.insideWorkFolder(command.Dir)
	if command.Tool.Text != "" {
		c.tool(command.Tool)
	} else if err := shell.Check(*command); err != nil {
		c.add(asProblem(err, command.Pos, "shell_syntax", "correct the script, or give the command as an argument list"))
	}
}

func (c *checker) tool(name flow.Word) {
	if c.env.Tools == nil || slices.Contains(c.env.Tools, name.Text) {
		return
	}
	problem := diag.Errorf(name.Pos, "unknown_tool", "the settings have no tool %q", name.Text).
		WithHint("name its command in rein.yaml, as in tools: {%s: ./my-program}", name.Text).
		OrSuggest(diag.Suggest(name.Text, c.env.Tools))
	if c.env.Rehearsal {
		problem.Severity, problem.Message = diag.Warning, problem.Message+", so this rehearsal skips the step"
	}
	c.add(problem)
}

// asProblem converts another package's error into a diagnostic. An error that is already a diag.Problem keeps its own
// kind, hint and position.
func asProblem(err error, pos diag.Pos, kind, hint string) diag.Problem {
	if problem, ok := errors.AsType[diag.Problem](err); ok {
		problem.Pos = cmp.Or(problem.Pos, pos)
		return problem
	}
	return diag.Errorf(pos, kind, "%v", err).WithHint("%s", hint)
}

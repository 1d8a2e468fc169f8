package check

import (
	"errors"

	"rein/internal/diag"
	"rein/internal/flow"
	"rein/internal/shell"
)

func (c *checker) commands(_ int, s *flow.Step) { c.command(s.Run) }

func (c *checker) command(command *flow.Command) {
	if command == nil {
		return
	}
	c.insideWorkFolder(command.Dir)
	if err := shell.Check(*command); err != nil {
		c.add(asProblem(err, command.Pos, "shell_syntax", "correct the script, or give the command as an argument list"))
	}
}

// asProblem reports another package's error, keeping whatever it says for itself.
func asProblem(err error, pos diag.Pos, kind, hint string) diag.Problem {
	if problem, ok := errors.AsType[diag.Problem](err); ok {
		problem.Pos = placed(problem.Pos, pos)
		return problem
	}
	return diag.Errorf(pos, kind, "%v", err).WithHint("%s", hint)
}

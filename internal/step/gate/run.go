package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/flow/shell"
	"rein/internal/sys/awake"
	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

// How much of the end of a command's output is searched, and how much is shown.
const (
	keptOutput  = 256 << 10
	shownOutput = 8 << 10
)

// outcome is a finished run of a gate's command.
type outcome struct {
	command string
	code    int
	output  string // the end of both streams
	visible string // the same without its secrets, which must go before it is cut any further
}

func (o outcome) String() string { return fmt.Sprintf("`%s` exited %d", o.command, o.code) }

// lastLine is what the command said last.
func (o outcome) lastLine() string {
	output := strings.TrimSpace(o.visible)
	return excerpt(strings.ToValidUTF8(output[strings.LastIndexByte(output, '\n')+1:], ""))
}

// tail is the end of the command's output.
func (o outcome) tail() string {
	output := strings.TrimSpace(o.visible)
	if len(output) > shownOutput {
		output = "[earlier output left out]\n" + output[len(output)-shownOutput:]
	}
	return strings.ToValidUTF8(output, "\uFFFD")
}

// shown is the output as the ending of a message.
func (o outcome) shown() string { return ending(o.tail()) }

// ending puts lines after a message, if there are any.
func ending(lines string) string {
	if lines == "" {
		return ""
	}
	return ":\n" + lines
}

// run runs the gate's command in the tree at root. Its error is a failure only for a timeout.
func (s *Subject) run(ctx context.Context, g flow.Gate, root string, given placeholders) (outcome, error) {
	dir, err := s.commandDir(g.Command, root)
	if err != nil {
		return outcome{}, err
	}
	cmd, lookup := withPlaceholders(*g.Command), s.lookup(given)
	prepared, err := shell.Prepare(cmd, lookup)
	if err != nil {
		return outcome{}, err
	}
	defer prepared.Close()

	limit, timedOut := cmp.Or(g.Timeout, flow.DefaultTimeout), errors.New("timed out")
	ctx, _, cancel := awake.WithTimeout(ctx, limit, timedOut)
	defer cancel()
	policy, env, done, err := s.Sandbox.ForCode(slices.Concat(s.Env, prepared.Env), root)
	if err != nil {
		return outcome{}, err
	}
	defer done()
	tail := proc.NewTail(keptOutput)
	code, err := proc.Run(ctx, proc.Command{
		Argv: prepared.Argv, Dir: dir, Env: env, Sandbox: policy, Stdout: tail, Stderr: tail, Mark: s.Mark,
	})
	output := plain.WithoutColour(tail.String())
	run := outcome{describe(cmd, prepared.Argv, lookup), code, output, s.Secrets.String(output)}
	switch {
	case errors.Is(err, timedOut):
		return run, failf("`%s` did not finish within %v%s", run.command, limit, run.shown())
	case err == nil && proc.CouldNotStart(code) && code != g.Expect:
		return run, fmt.Errorf("%s, so a program that it needs is missing or not executable%s", run, run.shown())
	default:
		return run, err
	}
}

func (s *Subject) commandDir(cmd *flow.Command, root string) (string, error) {
	dir, err := cmd.Dir.Render(s.lookup(nil))
	if err == nil && dir != "" && !filepath.IsLocal(dir) {
		err = fmt.Errorf("the command's folder %q is not inside the work folder", dir)
	}
	return filepath.Join(root, dir), err
}

// describe shows a command with its values, as a person could type it.
func describe(cmd flow.Command, argv []string, lookup flow.Lookup) string {
	var words []string
	if len(cmd.Argv) > 0 {
		for _, arg := range argv {
			words = append(words, proc.Quote(arg))
		}
		return excerpt(strings.Join(words, " "))
	}
	script, _ := cmd.Script.Render(func(ref flow.Ref) (any, error) {
		value, _ := lookup(ref) // Prepare has had every value that matters
		return proc.Quote(flow.Format(value)), nil
	})
	if first, _, more := strings.Cut(strings.TrimSpace(script), "\n"); more {
		return excerpt(first) + " ..."
	}
	return excerpt(script)
}

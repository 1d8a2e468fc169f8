package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rein/internal/suite"
	"rein/internal/suite/evidence"
	"rein/internal/sys/proc"
	"rein/internal/work/contract"
)

const keptOutput = 16384

// Verification is the outcome of a task's Verify commands.
type Verification struct {
	Passed   bool              `json:"passed"`
	Status   *int              `json:"status"`
	Signal   contract.Optional `json:"signal"`
	TimedOut bool              `json:"timed_out"`
	Stdout   string            `json:"stdout"`
	Stderr   string            `json:"stderr"`
	Error    contract.Optional `json:"error"`

	ending string // the end of the output, which usually explains a failure
}

// opening is a writer that keeps only the start of its input.
type opening struct{ data []byte }

func (o *opening) Write(data []byte) (int, error) {
	o.data = append(o.data, data[:min(len(data), 4*keptOutput-len(o.data))]...)
	return len(data), nil
}

func (o *opening) String() string {
	characters := []rune(string(o.data))
	return string(characters[:min(len(characters), keptOutput)])
}

// script returns a script that runs the commands in one shell, so that a cd or an export carries over, and stops at the
// first failure. Each command has its own eval, so an open quote or a comment in one cannot swallow the next.
func script(commands []string) string {
	var out strings.Builder
	out.WriteString(`trap '[ $? != 0 ] || [ "$rein_last" ] || { echo "Verify ended before its last command" >&2; exit 1; }' EXIT` + "\n")
	for i, command := range commands {
		if i == len(commands)-1 {
			out.WriteString("rein_last=1\n")
		}
		fmt.Fprintf(&out, "eval %s || { status=$?; printf 'failed: %%s\\n' %[1]s >&2; exit $status; }\n", proc.Quote(command))
	}
	return out.String()
}

// verify runs a task's Verify commands for the library's flow. An agent wrote them, so they run in a private copy.
func (l *loop) verify(ctx context.Context, t *contract.Task) (v *Verification) {
	if err := l.Isolate(ctx, l.Dir, func(place suite.Options) { v = runVerify(ctx, t, place) }); err != nil {
		return &Verification{Error: contract.Optional(err.Error())}
	}
	return v
}

func runVerify(ctx context.Context, t *contract.Task, o suite.Options) *Verification {
	tail := proc.NewTail(3000)
	stdout, stderr := &opening{}, &opening{}
	o.Output, o.Stdout, o.Stderr, o.KeepExitCodes = tail, stdout, stderr, true
	result, err := suite.Run(ctx, suite.Suite{Command: script(t.Commands)}, o)
	v := &Verification{Stdout: stdout.String(), Stderr: stderr.String(), ending: strings.TrimSpace(tail.String())}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		v.TimedOut, v.Signal, v.Error = true, "SIGTERM", "it did not finish in time"
	case err != nil:
		v.Error = contract.Optional(err.Error())
	default:
		v.judge(result)
	}
	return v
}

// judge sets the verdict from the exit code and, if a test runner reported, from its results too.
func (v *Verification) judge(result *suite.Result) {
	failures := slices.DeleteFunc(slices.Clone(result.Tests), func(test suite.Test) bool { return !test.Status.IsFailure() })
	ranTests := slices.ContainsFunc(result.Tests, func(test suite.Test) bool { return test.Status != suite.Skipped })
	switch v.Status = &result.Exit; {
	case result.Exit == 0 && result.CutShort:
		v.Error = "a test process ended before its tests had finished"
	case result.Exit == 0 && len(result.Runners) > 0 && !ranTests:
		v.Error = "it ran no test"
	case result.Exit == 0:
		v.Passed = true
	}
	if !v.Passed && len(failures) > 0 {
		v.ending = evidence.WithOutput(failures)
	}
}

func (v *Verification) String() string {
	verdict := "Verify passed"
	if v.Error != "" {
		verdict = "Verify failed: " + string(v.Error)
	} else if !v.Passed {
		verdict = fmt.Sprintf("Verify failed with exit code %d", *v.Status)
	}
	return strings.TrimSpace(verdict + "\n" + v.ending)
}

package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"rein/internal/proc"
	"rein/internal/shell"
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

	ending string // of both streams, where a failure is usually explained
}

// opening keeps the first characters that it is given.
type opening struct{ data []byte }

func (o *opening) Write(data []byte) (int, error) {
	o.data = append(o.data, data[:min(len(data), 4*keptOutput-len(o.data))]...)
	return len(data), nil
}

func (o *opening) String() string {
	characters := []rune(string(o.data))
	return string(characters[:min(len(characters), keptOutput)])
}

// script runs the commands in one shell, so that a cd or an export carries over, and
// stops at the first that fails. Each is evaluated apart, so none can swallow the next.
func script(commands []string) string {
	var out strings.Builder
	out.WriteString(`trap '[ $? != 0 ] || [ "$rein_last" ] || { echo "Verify ended before its last command" >&2; exit 1; }' EXIT` + "\n")
	for i, command := range commands {
		if i == len(commands)-1 {
			out.WriteString("rein_last=1\n")
		}
		fmt.Fprintf(&out, "eval %s || { status=$?; printf 'failed: %%s\\n' %[1]s >&2; exit $status; }\n", shell.Quote(command))
	}
	return out.String()
}

func (p *Project) verify(ctx context.Context, t *contract.Task) *Verification {
	tail := proc.NewTail(3000)
	stdout, stderr := &opening{}, &opening{}
	code, err := proc.Run(ctx, proc.Command{
		Argv: []string{"sh", "-c", script(t.Commands)}, Dir: p.Dir, Env: p.Env,
		Stdout: io.MultiWriter(stdout, tail), Stderr: io.MultiWriter(stderr, tail),
	})
	v := &Verification{Passed: err == nil && code == 0, Stdout: stdout.String(), Stderr: stderr.String(), ending: strings.TrimSpace(tail.String())}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		v.TimedOut, v.Signal, v.Error = true, "SIGTERM", "it did not finish in time"
	case err != nil:
		v.Error = contract.Optional(err.Error())
	default:
		v.Status = &code
	}
	return v
}

func (v *Verification) String() string {
	verdict := "Verify passed"
	if v.Status == nil {
		verdict = "Verify failed: " + string(v.Error)
	} else if !v.Passed {
		verdict = fmt.Sprintf("Verify failed with exit code %d", *v.Status)
	}
	return strings.TrimSpace(verdict + "\n" + v.ending)
}

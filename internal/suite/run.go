package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"rein/internal/sys/awake"
	"rein/internal/sys/environ"
	"rein/internal/sys/proc"
	"rein/internal/sys/sandbox"
	"rein/internal/text/plain"
)

// Options says where and how a suite runs.
type Options struct {
	Dir string   // the work folder
	Env []string // the whole environment
	// Sandbox, if set, is what the command is kept from. Dir and the build caches are added to what it may write.
	Sandbox *sandbox.Policy
	Mark    string // as in proc.Command
	Timeout time.Duration
	Output  io.Writer // gets a live copy of what the command prints; may be nil
	// Stdout and Stderr each get one of the two streams; they may be nil.
	Stdout, Stderr io.Writer
	// KeepExitCodes lets a runner that has failures exit as it would without rein.
	KeepExitCodes bool
	Copy          Copy // zero unless Dir is in a copy
}

// Copy tells Python how a copy differs from the checkout for which its environment was set up, wherever that lies.
type Copy struct {
	From, To string   // the tops of the checkout and of the copy
	Dropped  []string // the packages that are to seem uninstalled, unless another needs them
	Extras   []string // whose needs count too
}

// TimeoutError says that a suite was stopped because it ran for too long.
type TimeoutError struct {
	Limit   time.Duration
	Running []string // the tests in progress, if the runner says
	Log     string
}

func (e *TimeoutError) Error() string {
	const most = 5
	message := fmt.Sprintf("the tests did not finish within %s", e.Limit)
	if len(e.Running) == 0 {
		return message
	}
	return message + "; still running: " + plain.Some(e.Running, most)
}

// ReportError says that a report is broken, or is larger than MaxReportSize or MaxTests.
type ReportError struct {
	Path string // the file or, for a report that only rein sees, whose it is
	Err  error
}

func (e *ReportError) Error() string {
	return fmt.Sprintf("cannot read the test results in %s: %v", e.Path, e.Err)
}

func (e *ReportError) Unwrap() error { return e.Err }

var errTimeLimit = errors.New("the suite's time is up")

// Run runs a suite and reads its reports. Failing tests and a missing program are
// results. An error is a *TimeoutError, a *ReportError, the cause of ctx, or the system's.
func Run(ctx context.Context, s Suite, o Options) (*Result, error) {
	work, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	hooks, err := installHooks(o)
	if err != nil {
		return nil, fmt.Errorf("preparing to read the tests' results: %w", err)
	}
	defer hooks.remove()
	out, err := newCapture(hooks.path("stdout"), o.Output)
	if err != nil {
		return nil, err
	}
	defer out.stdout.Close()
	policy, env, done, err := o.Sandbox.ForCode(hooks.environment(unattended(o.Env)), work, hooks.root)
	if err != nil {
		return nil, err
	}
	defer done()
	before := scanFolder(work)

	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, _, cancel = awake.WithTimeout(ctx, o.Timeout, errTimeLimit)
		defer cancel()
	}
	began := time.Now()
	exit, err := proc.Run(ctx, proc.Command{
		Argv:    []string{"sh", "-c", s.Command},
		Dir:     filepath.Join(work, filepath.FromSlash(s.Dir)),
		Env:     env,
		Sandbox: policy,
		Stdout:  io.MultiWriter(out, &out.stdout, cmp.Or(o.Stdout, io.Discard)),
		Stderr:  io.MultiWriter(out, cmp.Or(o.Stderr, io.Discard)),
		Mark:    o.Mark,
	})
	if err != nil && !errors.Is(err, errTimeLimit) {
		return nil, err
	}

	c := newCollector(work, hooks.root)
	c.Exit, c.Duration = exit, time.Since(began)
	c.Log = lastLines(c.tidy(withoutGoEvents(out.tail.String())), maxLog)
	c.scan = scanFolder(work)
	if err != nil {
		_ = c.readHooked(hooks) // the reports of a stopped runner may be cut anywhere
		return nil, &TimeoutError{Limit: o.Timeout, Running: c.running, Log: c.Log}
	}
	if err := c.readAll(hooks, c.scan.changedSince(before), &out.stdout); err != nil {
		return nil, err
	}
	return c.result(), nil
}

// unattended keeps runners from waiting for changes, and task caches from replaying an earlier run.
func unattended(env []string) []string {
	env = environ.Without(env, "FORCE_COLOR", "NODE_TEST_CONTEXT")
	if environ.Get(env, "CI") == "" {
		env = append(env, "CI=true")
	}
	if environ.Get(env, "NO_COLOR") == "" {
		// The hooks know this value, and hide it from the tests, which may be about colour.
		env = append(env, "NO_COLOR=rein")
	}
	return append(env, "PYTHONDONTWRITEBYTECODE=1", "TURBO_FORCE=true", "NX_SKIP_NX_CACHE=true", "NX_DAEMON=false")
}

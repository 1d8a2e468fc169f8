// Package git runs git. A Runner is the one way to do so, and a Repository is the user's own
// checkout, in which a commit runs their hooks and follows their settings. The package also has the parts of git's
// own workings that need no snapshot: filters, lock files, merges and lending a history to a copy.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"rein/internal/sys/proc"
)

// Runner runs git in one place, with some settings.
//
// By default it distrusts the repository, which an agent may have changed: no hook, monitor
// or transport that the repository names is run, and no variable can point git elsewhere.
type Runner struct {
	Dir    string
	Env    []string // added to the process's own; with AsUser, the whole environment
	Config []Setting
	Stdin  string
	// AsUser follows the user's own settings and environment, for work that is done in their name.
	AsUser bool
}

// Setting is one key of git's configuration.
type Setting struct{ Key, Value string }

// safeConfig overrides the settings through which a repository runs programs.
var safeConfig = []Setting{
	{"core.fsmonitor", ""},
	{"core.hooksPath", os.DevNull},
	{"core.untrackedCache", "false"},
	{"core.splitIndex", "false"},
	{"submodule.recurse", "false"},
}

var safeEnv = []string{
	"GIT_ALLOW_PROTOCOL=none", // a partial clone would fetch, with a program of its choice
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_TERMINAL_PROMPT=0",
	"LC_ALL=C",
}

// With adds variables to the environment.
func (g Runner) With(env ...string) Runner {
	g.Env = slices.Concat(g.Env, env)
	return g
}

// Borrowing returns a runner that also finds the objects in another repository's folder of them.
func (g Runner) Borrowing(objects string) Runner {
	return g.With(`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"`)
}

// Given passes names on standard input, for a command with -z.
func (g Runner) Given(names []string) Runner {
	g.Stdin = ""
	if len(names) > 0 {
		g.Stdin = strings.Join(names, "\x00") + "\x00"
	}
	return g
}

// redirects reports whether a variable could point git at another repository or
// change what it does, as those that a hook inherits would.
func redirects(variable string) bool {
	name, ok := strings.CutPrefix(variable, "GIT_")
	harmless := []string{"AUTHOR_", "COMMITTER_", "CONFIG_GLOBAL=", "CONFIG_SYSTEM=", "CONFIG_NOSYSTEM=", "EXEC_PATH="}
	return ok && !slices.ContainsFunc(harmless, func(start string) bool { return strings.HasPrefix(name, start) })
}

func (g Runner) environ() []string {
	if g.AsUser {
		return g.Env
	}
	env := slices.Concat(slices.DeleteFunc(os.Environ(), redirects), safeEnv, g.Env)
	config := slices.Concat(safeConfig, g.Config)
	for i, s := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.Value))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(config)))
}

// options hold under both policies, and for a git too old to read settings from its environment.
var options = []string{"-c", "core.fsmonitor=", "-c", "core.quotePath=false", "--literal-pathspecs", "--no-optional-locks"}

// Stream runs a command, and writes its output to w.
func (g Runner) Stream(ctx context.Context, w io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, args)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.Dir, g.environ(), w, &stderr
	if g.Stdin != "" {
		cmd.Stdin = strings.NewReader(g.Stdin)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // git then removes its locks
	cmd.WaitDelay = 5 * time.Second
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("git %s in %s: %w: %s", args[0], g.Dir, err, g.explain(stderr.String()))
	}
}

func (g Runner) explain(stderr string) string {
	stderr = strings.TrimSpace(stderr)
	if !g.AsUser && (strings.Contains(stderr, "clean filter") || strings.Contains(stderr, "smudge filter")) {
		return stderr + " (rein runs only the filters that are set with `git config --global`)"
	}
	return stderr
}

// Supervise runs a command that may start the user's own programs, such as hooks or ssh, and ends
// whatever they leave running. It adds none of rein's options, which those programs would inherit.
// It returns the exit code, and the end of all that was printed.
func (g Runner) Supervise(ctx context.Context, args ...string) (code int, said string, err error) {
	tail := proc.NewTail(3000)
	command := proc.Command{Argv: append([]string{"git"}, args...), Dir: g.Dir, Env: g.environ(), Stdout: tail, Stderr: tail}
	if g.Stdin != "" {
		command.Stdin = strings.NewReader(g.Stdin)
	}
	code, err = proc.Run(ctx, command)
	return code, strings.TrimSpace(tail.String()), err
}

// Run runs a command, and drops its output.
func (g Runner) Run(ctx context.Context, args ...string) error {
	return g.Stream(ctx, nil, args...)
}

// Line returns a command's output less its final newline, also when it fails.
func (g Runner) Line(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.Stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Fields returns the output of a command with -z, also when it fails.
func (g Runner) Fields(ctx context.Context, args ...string) ([]string, error) {
	var out strings.Builder
	err := g.Stream(ctx, &out, args...)
	if out.Len() == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\x00"), "\x00"), err
}

// Ask runs a command that says no with exit status 1.
func (g Runner) Ask(ctx context.Context, args ...string) (bool, error) {
	err := g.Run(ctx, args...)
	if SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Find returns the object that a revision names, or "" if there is none.
func (g Runner) Find(ctx context.Context, revision string) (string, error) {
	id, err := g.Line(ctx, "rev-parse", "--quiet", "--verify", revision)
	if SaidNo(err) {
		return "", nil
	}
	return id, err
}

// Branch returns the current branch, or "" if HEAD is detached.
func (g Runner) Branch(ctx context.Context) (string, error) {
	return g.Line(ctx, "branch", "--show-current")
}

// SaidNo reports whether git exited with status 1.
func SaidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// Killed reports whether git ended by a signal.
func Killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}

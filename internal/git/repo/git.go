package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// git is a way to run git: where, and with which settings.
type git struct {
	dir    string
	env    []string
	config []setting
	stdin  string
}

type setting struct{ key, value string }

// safeConfig overrides the settings through which a repository runs programs.
var safeConfig = []setting{
	{"core.fsmonitor", ""},
	{"core.hooksPath", os.DevNull},
	{"core.untrackedCache", "false"},
	{"core.splitIndex", "false"},
	{"core.quotePath", "false"},
	{"submodule.recurse", "false"},
}

var safeEnv = []string{
	"GIT_ALLOW_PROTOCOL=none", // a partial clone would fetch, with a program of its choice
	"GIT_LITERAL_PATHSPECS=1",
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_TERMINAL_PROMPT=0",
	"LC_ALL=C",
}

// git leaves it to git to find the repository, so that it checks who owns it.
func (c checkout) git() git {
	return git{dir: c.top, env: []string{"GIT_WORK_TREE=" + c.top, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.top)}}
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// given passes names on standard input, for a command with -z.
func (g git) given(names []string) git {
	g.stdin = ""
	if len(names) > 0 {
		g.stdin = strings.Join(names, "\x00") + "\x00"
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

func (g git) environ() []string {
	env := slices.Concat(slices.DeleteFunc(os.Environ(), redirects), safeEnv, g.env)
	config := slices.Concat(safeConfig, g.config)
	for i, s := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(config)))
}

func (g git) stream(ctx context.Context, w io.Writer, args ...string) error {
	// A git too old to read settings from its environment still must not run a monitor.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.dir, g.environ(), w, &stderr
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // git then removes its locks
	cmd.WaitDelay = 5 * time.Second
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("git %s in %s: %w: %s", args[0], g.dir, err, explain(stderr.String()))
	}
}

func explain(stderr string) string {
	stderr = strings.TrimSpace(stderr)
	if strings.Contains(stderr, "clean filter") || strings.Contains(stderr, "smudge filter") {
		return stderr + " (rein runs only the filters that are set with `git config --global`)"
	}
	return stderr
}

func (g git) run(ctx context.Context, args ...string) error {
	return g.stream(ctx, nil, args...)
}

// line returns a command's output less its final newline, also when it fails.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// fields returns the output of a command with -z, also when it fails.
func (g git) fields(ctx context.Context, args ...string) ([]string, error) {
	var out strings.Builder
	err := g.stream(ctx, &out, args...)
	if out.Len() == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\x00"), "\x00"), err
}

// ask runs a command that says no with exit status 1.
func (g git) ask(ctx context.Context, args ...string) (bool, error) {
	err := g.run(ctx, args...)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// find returns the object that a revision names, or "" if there is none.
func (g git) find(ctx context.Context, revision string) (string, error) {
	id, err := g.line(ctx, "rev-parse", "--quiet", "--verify", revision)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

// branch returns the current branch, or "" if HEAD is detached.
func (g git) branch(ctx context.Context) (string, error) {
	return g.line(ctx, "branch", "--show-current")
}

func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// configured is git for commands that convert, merge or commit files. It uses only
// the filters and merge drivers of the user's own configuration, and has an identity.
func (c checkout) configured(ctx context.Context) (git, error) {
	g := c.git()
	if checkoutAt(c.top) != c {
		return g, fmt.Errorf("%s no longer leads to the repository %s: put it back", filepath.Join(c.top, ".git"), c.gitDir)
	}
	fields, err := g.fields(ctx, "config", "--list", "--show-scope", "-z")
	users, all := map[string]string{}, map[string]string{}
	for i := 0; i+1 < len(fields); i += 2 {
		key, value, _ := strings.Cut(fields[i+1], "\n")
		all[key] = value
		if scope := fields[i]; scope == "system" || scope == "global" {
			users[key] = value
		} else if harmless, ok := standIn(key); ok {
			if own, ok := users[key]; ok {
				harmless = own
			}
			g.config = append(g.config, setting{key, harmless})
		}
	}
	// A large file whose content is not on this machine stays a pointer, and is not downloaded.
	g.config = append(g.config, setting{"lfs.url", "file://" + os.DevNull}, setting{"lfs.skipDownloadErrors", "true"},
		setting{"lfs.transfer.maxRetries", "1"})
	if all["user.name"] == "" {
		g.config = append(g.config, setting{"user.name", "rein"})
	}
	if all["user.email"] == "" && os.Getenv("EMAIL") == "" {
		g.config = append(g.config, setting{"user.email", "rein@localhost"})
	}
	return g, err
}

// standIn returns a harmless value for a setting that names a program. A filter
// stays required if it was: failing is better than committing what it encrypts.
func standIn(key string) (value string, namesProgram bool) {
	if standard, ok := lfsFilter[key]; ok {
		return standard, true
	}
	section, _, _ := strings.Cut(key, ".")
	switch section + filepath.Ext(key) {
	case "filter.clean", "filter.smudge", "filter.process", "lfs.clean", "lfs.smudge", "lfs.path":
		return "", true
	case "merge.driver":
		return "git merge-file %A %O %B", true
	default:
		return "", false
	}
}

// killed reports whether git ended by a signal.
func killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && !exit.Exited()
}

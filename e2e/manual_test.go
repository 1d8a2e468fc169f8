//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"rein/internal/testkit"
)

// TestTheManualsExamplesWork follows each page as testdata/manual/PAGE.txtar says, in the
// folder $WORK/project, and fails if that leaves out one of the page's examples. A guide's script
// is guides-PAGE.txtar. An example is a fenced block that names its language, and WORDS picks the
// one that holds them. A script has the commands of TestScripts, and these:
//
//	save WORDS FILE        add the example to the end of FILE
//	follow WORDS           run it with sh, where every command must succeed
//	follow WORDS CODE...   run its lines one by one, each of which must exit with its code
//	begin WORDS PATTERN    start it, and wait until it prints PATTERN; it ends with the script
//	printed WORDS          the last command printed it
//	instead PATTERN TEXT   change the next example, where it names a port, a host or a folder
//	needs PROGRAM...       put programs of this machine on PATH
//	stand-in NAME          start a server on loopback, at $URL: model, claude, media, forge or webhook
//
// $PORT is free, and $ROOT is the repository.
func TestTheManualsExamplesWork(t *testing.T) {
	t.Parallel()
	eachPage(t, func(path, text string) {
		examples := captures("(?s)```\\w+\n(.*?)```", text)
		if len(examples) == 0 {
			return
		}
		r := &reader{examples: examples, unused: slices.Clone(examples)}
		commands := scriptCommands{
			"save": r.save, "follow": r.follow, "begin": r.begin, "printed": r.printed,
			"instead": r.instead, "needs": r.needs, "stand-in": r.standIn,
		}
		maps.Copy(commands, reinCommands)
		script := filepath.Join("testdata", "manual", strings.ReplaceAll(pageName(path), "/", "-")+".txtar")
		testscript.Run(t, testscript.Params{Files: []string{script}, Setup: r.setUp, Cmds: commands})
	})
}

// reader follows one page.
type reader struct {
	t                testing.TB
	examples, unused []string
	changes          [][]string // the arguments of each `instead` since the last example
	group            int        // the process group of the examples, which may leave a server up
}

func (r *reader) setUp(env *testscript.Env) error {
	r.t = env.T().(testing.TB)
	testkit.Program(r.t, "git")
	env.Defer(func() {
		if len(r.unused) > 0 && !r.t.Failed() && !r.t.Skipped() {
			r.t.Errorf("these examples were never tried:\n\n%s", strings.Join(r.unused, "\n"))
		}
	})
	in := func(name string) string { return filepath.Join(env.WorkDir, name) }
	_, port, _ := net.SplitHostPort(freeAddress(r.t))
	env.Cd = in("project")
	env.Vars = append(scriptVars(env), "PATH="+in("bin")+":"+binDir+":/usr/bin:/bin", "HOME="+in("home"), "PORT="+port, "ROOT="+testkit.Root())
	for _, name := range []string{"project", "bin", "home"} {
		if err := os.MkdirAll(in(name), 0o755); err != nil {
			return err
		}
	}
	return r.leadGroup(env)
}

// leadGroup keeps the group's leader alive until the end, so that its number cannot pass to a stranger.
func (r *reader) leadGroup(env *testscript.Env) error {
	leader := exec.Command("sleep", "3600")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := leader.Start(); err != nil {
		return err
	}
	r.group = leader.Process.Pid
	env.Defer(func() {
		_ = syscall.Kill(-r.group, syscall.SIGKILL)
		_ = leader.Wait()
	})
	return nil
}

func (r *reader) take(ts *testscript.TestScript, words string) string {
	found := slices.DeleteFunc(slices.Clone(r.examples), func(example string) bool { return !strings.Contains(example, words) })
	if len(found) != 1 {
		ts.Fatalf("%d examples hold %q", len(found), words)
	}
	example := found[0]
	r.unused = slices.DeleteFunc(r.unused, func(other string) bool { return other == example })
	for _, change := range r.changes {
		pattern := regexp.MustCompile(change[0])
		if !pattern.MatchString(example) {
			ts.Fatalf("the example has no %q to change", change[0])
		}
		example = pattern.ReplaceAllString(example, change[1])
	}
	r.changes = nil
	return example
}

func (r *reader) instead(_ *testscript.TestScript, _ bool, args []string) {
	r.changes = append(r.changes, args)
}

func (r *reader) save(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[1])
	before, _ := os.ReadFile(path) // there may be none
	testkit.Write(r.t, filepath.Dir(path), map[string]string{filepath.Base(path): string(before) + r.take(ts, args[0])})
}

func (r *reader) printed(ts *testscript.TestScript, _ bool, args []string) {
	if example := r.take(ts, args[0]); !strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), example) {
		ts.Fatalf("it did not print:\n%s", example)
	}
}

func (r *reader) follow(ts *testscript.TestScript, _ bool, args []string) {
	scripts, codes := []string{r.take(ts, args[0])}, []string{"0"}
	if len(args) > 1 {
		scripts, codes = slices.Collect(strings.Lines(scripts[0])), args[1:]
	}
	if len(scripts) != len(codes) {
		ts.Fatalf("the example has %d lines", len(scripts))
	}
	env := exports(ts)
	for i, script := range scripts {
		shell, said := r.start(ts, env+script)
		_ = shell.Wait() // the exit code tells
		fmt.Fprint(ts.Stdout(), said())
		if code := strconv.Itoa(shell.ProcessState.ExitCode()); code != codes[i] {
			ts.Fatalf("this exited with %s:\n%s", code, script)
		}
	}
}

func (r *reader) begin(ts *testscript.TestScript, _ bool, args []string) {
	shell, said := r.start(ts, exports(ts)+r.take(ts, args[0]))
	ended := make(chan error, 1)
	go func() { ended <- shell.Wait() }()
	defer func() { fmt.Fprint(ts.Stdout(), said()) }()
	pattern := regexp.MustCompile(args[1])
	until(r.t, "it prints "+args[1], func() bool { return len(ended) > 0 || pattern.MatchString(said()) })
	if len(ended) > 0 {
		ts.Fatalf("it did not stay up: %v", <-ended)
	}
}

// exports is a shell script that sets the environment, which testscript gives only to its own commands.
func exports(ts *testscript.TestScript) string {
	file := filepath.Join(ts.Getenv("TMPDIR"), "exports")
	ts.Check(ts.Exec("sh", "-c", `export -p > "$0"`, file))
	return ts.ReadFile(file)
}

func (r *reader) start(ts *testscript.TestScript, script string) (shell *exec.Cmd, said func() string) {
	output, err := os.CreateTemp(ts.Getenv("TMPDIR"), "said")
	ts.Check(err)
	defer output.Close()
	shell = exec.Command("sh", "-ec", script)
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = ts.MkAbs("."), []string{}, output, output
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: r.group}
	ts.Check(shell.Start())
	return shell, func() string { return testkit.Read(r.t, output.Name()) }
}

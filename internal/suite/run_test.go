package suite

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"rein/internal/testkit"
)

type files = map[string]string

// scenario is a project, a command and what must come of running it.
type scenario struct {
	name    string
	long    bool
	files   files
	prepare func(t *testing.T, dir string)
	command string // by default, the one suite that Find gives

	want     []string // "STATUS NAME" for every test
	outputs  map[string]string
	sources  map[string]string // a test's File
	whole    []string          // the tests that are whole programs
	runners  []Runner
	exit     int
	cutShort bool
	log      []string
}

func runScenarios(t *testing.T, runner Runner, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			if s.long {
				testkit.Long(t)
			}
			t.Parallel()
			if s.runners == nil && runner != "" {
				s.runners = []Runner{runner}
			}
			s.run(t)
		})
	}
}

func (s scenario) run(t *testing.T) {
	dir := filepath.Join(testkit.Folder(t, nil), "my project")
	testkit.Write(t, dir, files{".keep": ""})
	testkit.Write(t, dir, s.files)
	if s.prepare != nil {
		s.prepare(t, dir)
	}
	env := testkit.Toolchains(t)
	suite := Suite{Command: s.command}
	if s.command == "" {
		found := Find(dir, slices.Collect(maps.Keys(s.files)), env)
		if len(found) == 0 {
			t.Fatal("no suite is found")
		}
		suite = found[0]
	}
	result, err := Run(t.Context(), suite, Options{Dir: dir, Env: env, Timeout: 5 * time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	s.check(t, result, dir)
	if t.Failed() {
		t.Logf("%s printed:\n%s", suite, result.Log)
	}
}

func (s scenario) check(t *testing.T, result *Result, dir string) {
	var got, whole []string
	for _, test := range result.Tests {
		got = append(got, string(test.Status)+" "+test.Name)
		if test.WholeProgram {
			whole = append(whole, test.Name)
		}
		if !strings.Contains(test.Output, s.outputs[test.Name]) || !test.broken() && test.Output != "" ||
			strings.Contains(test.Output, dir) || strings.Contains(test.Output, "\x1b") {
			t.Errorf("the output of %s should have %q, and is:\n%s", test.Name, s.outputs[test.Name], test.Output)
		}
		if s.sources[test.Name] != "" && test.File != s.sources[test.Name] {
			t.Errorf("the file of %s is %q, want %q", test.Name, test.File, s.sources[test.Name])
		}
	}
	same(t, "tests", s.want, got)
	same(t, "whole programs", s.whole, whole)
	same(t, "runners", s.runners, result.Runners)
	if result.Exit != s.exit || result.CutShort != s.cutShort {
		t.Errorf("exit %d and cut short %v, want %d and %v", result.Exit, result.CutShort, s.exit, s.cutShort)
	}
	for _, text := range s.log {
		if !strings.Contains(result.Log, text) {
			t.Errorf("the log lacks %q", text)
		}
	}
}

func same[T ~string](t *testing.T, what string, want, got []T) {
	t.Helper()
	diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)), cmpopts.EquateEmpty())
	if diff != "" {
		t.Errorf("%s differ (-want +got):\n%s", what, diff)
	}
}

func link(t *testing.T, target string, elem ...string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(elem...)); err != nil {
		t.Fatal(err)
	}
}

func runIn(t *testing.T, dir, command string) (*Result, error) {
	return Run(t.Context(), Suite{Command: command}, Options{Dir: dir, Env: testkit.Toolchains(t)})
}

func TestCommandsWithNoReport(t *testing.T) {
	t.Parallel()
	runScenarios(t, "", []scenario{
		{name: "exit code", command: "echo broken >&2; exit 3", exit: 3, log: []string{"broken"}},
		{name: "missing program", command: "no-such-runner", exit: 127, log: []string{"no-such-runner"}},
		{name: "ok with no plan", command: "echo ok 1 - perhaps"},
		{name: "environment", command: `echo "$CI $NO_COLOR $TURBO_FORCE"`, log: []string{"true rein true"}},
		{name: "colours", command: `printf '\033[31mred\033[0m in %s/a.c' "$PWD"`, log: []string{"red in a.c"}},
	})
}

func TestAMissingRunnerHasNoShim(t *testing.T) {
	t.Parallel()
	bin := testkit.Folder(t, nil)
	link(t, testkit.Program(t, "sh"), bin, "sh")
	result, err := Run(t.Context(), Suite{Command: "go test ./..."}, Options{Dir: bin, Env: []string{"PATH=" + bin}})
	if err != nil || result.Exit != 127 || len(result.Runners) > 0 || !strings.Contains(result.Log, "go") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestRunsInTheSuitesFolderAndLeavesNothing(t *testing.T) {
	t.Parallel()
	dir, scratch := testkit.Folder(t, files{"inner/note": "from inside"}), testkit.Folder(t, nil)
	var live bytes.Buffer
	options := Options{Dir: dir, Env: append(testkit.Toolchains(t), "TMPDIR="+scratch), Output: &live}
	if _, err := Run(t.Context(), Suite{Command: "cat note", Dir: "inner"}, options); err != nil {
		t.Fatal(err)
	}
	left, _ := os.ReadDir(scratch)
	if live.String() != "from inside" || len(left) > 0 {
		t.Errorf("it printed %q and left %v", &live, left)
	}
}

func TestAMaskedExitNeedsAFailure(t *testing.T) {
	t.Parallel()
	_, err := runIn(t, testkit.Folder(t, nil), `: >"$PYTHONPATH/../../masked"`)
	if !errors.As(err, new(*ReportError)) {
		t.Errorf("got %v", err)
	}
}

func TestATimeLimit(t *testing.T) {
	t.Parallel()
	options := Options{Dir: t.TempDir(), Env: testkit.Toolchains(t), Timeout: 50 * time.Millisecond}
	_, err := Run(t.Context(), Suite{Command: "sleep 600"}, options)
	if err == nil || err.Error() != "the tests did not finish within 50ms" {
		t.Errorf("got %v", err)
	}
}

// hangs runs a project until a test has made the file "hung", and checks which test the time limit names.
func hangs(t *testing.T, dir, command, want string) {
	t.Helper()
	ctx, stop := context.WithCancelCause(t.Context())
	scratch := testkit.Folder(t, nil)
	watching := make(chan struct{})
	go func() {
		defer close(watching)
		for ctx.Err() == nil && !isReportedAsHung(dir, scratch) {
			time.Sleep(20 * time.Millisecond)
		}
		stop(errTimeLimit)
	}()
	env := append(testkit.Toolchains(t), "TMPDIR="+scratch)
	_, err := Run(ctx, Suite{Command: command}, Options{Dir: dir, Env: env})
	stop(nil)
	<-watching
	timeout, ok := errors.AsType[*TimeoutError](err)
	if !ok || !slices.Contains(timeout.Running, want) {
		t.Errorf("got %v, want a time limit that names %s", err, want)
	}
}

// isReportedAsHung also waits for the test's start to have reached a report.
func isReportedAsHung(dir, scratch string) bool {
	if _, err := os.Stat(filepath.Join(dir, "hung")); err != nil {
		return false
	}
	for _, pattern := range []string{"*", "*/events", "*/1/list"} {
		reports, _ := filepath.Glob(filepath.Join(scratch, "rein-suite-*", "reports", pattern))
		for _, report := range reports {
			content, _ := os.ReadFile(report)
			if bytes.Contains(bytes.ToLower(content), []byte("forever")) {
				return true
			}
		}
	}
	return false
}

func TestRepeatedNamesAreNumbered(t *testing.T) {
	tests := []Test{{Name: "a"}, {Name: "a"}, {Name: "a #2"}, {Name: "a"}}
	numberRepeats(tests)
	diff := cmp.Diff([]Test{{Name: "a"}, {Name: "a #3"}, {Name: "a #2"}, {Name: "a #4"}}, tests)
	if diff != "" {
		t.Error(diff)
	}
}

func TestLongOutputKeepsBothEnds(t *testing.T) {
	var e excerpt
	e.add("first\n")
	for range 10_000 {
		e.add("é middle\n")
	}
	e.add("last")
	got := shorten(e.String())
	if len(got) > maxOutput+len(omission) || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") {
		t.Errorf("got %d bytes:\n%s", len(got), got)
	}
}

func with(base, more files) files {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func TestAShortenedOutputKeepsNoPartOfATokenThatWasCut(t *testing.T) {
	filler := strings.Repeat("a ", maxOutput/4-5)
	got := shorten(filler + "sk-0123456789abcdef and sk-fedcba9876543210 " + filler)
	if strings.Contains(got, "sk-") || strings.Contains(got, "210") {
		t.Errorf("a part is left: %q", strings.ReplaceAll(got, "a ", ""))
	}
}

package gate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/flow"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

func redTest(ctx context.Context, g flow.Gate, s *Subject) (passing, error) {
	text, err := s.text()
	if err != nil {
		return passing{}, err
	}
	marker := cmp.Or(g.Marker, "FAILS:")
	switch marked := strings.Contains(text, marker); {
	case strings.TrimSpace(text) == "":
		return passing{}, failf("the output is empty")
	case g.Red && !marked:
		return passing{}, failf("the output must have a line with %s and how the test fails", marker)
	case !g.Red && marked:
		return passing{}, failf("the output still says %s", marker)
	case g.Command == nil:
		return passing{note: "judged by the output's words alone: the gate has no command to run the test with"}, nil
	}
	given := placeholders{}
	if uses(g.Command, "test") {
		if given["test"], err = s.namedTest(g, text); err != nil {
			return passing{}, err
		}
	}
	run, err := s.runTests(ctx, g, s.Dir, given)
	switch {
	case err != nil:
		return passing{}, err
	case !g.Red && run.code != 0:
		return passing{}, failf("the test does not pass: %s%s", run, run.shown())
	case !g.Red:
		return passing{note: "the test passes: " + run.String()}, nil
	case run.code == 0:
		return passing{}, failf("the test must fail before the fix, and it passes: %s%s", run, run.shown())
	case !run.red(g.Expect):
		return passing{}, failf("%s, which is not how a failing test ends (%d), so the test did not run%s", run, cmp.Or(g.Expect, 1), run.shown())
	default:
		return passing{note: "the test fails, as it should: " + run.String(), said: run.tail()}, nil
	}
}

var (
	// What cargo, go under make, mocha, pytest, node and ExUnit print for a test that ran and failed.
	failedTest = plain.Pattern(`(?m)^(?:test result: FAILED|\s*--- FAIL: |\s+[1-9]\d* failing$|FAILED \S+::|[#ℹ] fail [1-9]|.*\d+ tests?, [1-9]\d* failures?)`)
	// What is printed, with the exit code of a failing test, when there is no runner to run one.
	noRunner = plain.Pattern(`(?m)\A(?:\S*python[\d.]*: No module named |npm (?:error|ERR!) (?:Missing script|code ENOENT)|` +
		`go: (?:cannot find main module|go\.mod file not found))`)
)

func (s *Subject) runTests(ctx context.Context, g flow.Gate, root string, given placeholders) (outcome, error) {
	run, err := s.run(ctx, g, root, given)
	if err == nil && run.code != 0 && noRunner().MatchString(run.output) {
		err = fmt.Errorf("the test runner is not set up: %s%s", run, run.shown())
	}
	return run, err
}

// red reports whether a test failed. Runners differ in their code for that, and
// cargo's also means a build error, so a code other than the usual 1 needs the runner's word.
func (o outcome) red(expect int) bool {
	expect = cmp.Or(expect, 1)
	return o.code == expect || expect == 1 && o.code > 0 && o.code < 126 && failedTest().MatchString(o.output)
}

var testLine = plain.Pattern("(?m)^[ \t]*(?:[-*>] +)?[*_`]*TEST[*_]*:(?:[*_]+ )?(.*)$")

func testNamedIn(text string) string {
	if found := testLine().FindStringSubmatch(text); found != nil {
		return strings.Trim(found[1], " \t\r`*")
	}
	return ""
}

// namedTest returns the argument that stands for {test}.
func (s *Subject) namedTest(g flow.Gate, text string) (string, error) {
	test := testNamedIn(text)
	if test == "" && !g.Red && s.Earlier != nil {
		for earlier, err := range s.Earlier {
			if err != nil {
				return "", fmt.Errorf("reading an earlier output: %w", err)
			}
			if test = testNamedIn(earlier); test != "" {
				break
			}
		}
	}
	if test == "" {
		return "", failf("the output must name the test on a line of its own, as TEST: path or TEST: path::name")
	}
	path, _, _ := strings.Cut(test, "::")
	file, ok := fileInside(s.Dir, path)
	if !ok || strings.Contains(test, "\x00") {
		return "", failf("TEST: names %q, which is not a file inside the work folder", excerpt(path))
	}
	argument, err := s.testArgument(g.Command, file)
	return argument + test[len(path):], err
}

// fileInside returns the path from dir of a file that is in it, links followed.
func fileInside(dir, path string) (string, bool) {
	target := paths.Resolve(paths.From(dir, path))
	file, inside := paths.Inside(paths.Resolve(dir), target)
	info, err := os.Stat(target)
	if strings.HasPrefix(path, "./") {
		file = "./" + file // go test reads a path without it as a package's name
	}
	return file, inside && err == nil && info.Mode().IsRegular()
}

// testArgument spells a file for the command's own folder, so that no runner
// takes it for an option or, after "@", for a file of options.
func (s *Subject) testArgument(cmd *flow.Command, file string) (string, error) {
	dir, err := s.commandDir(cmd, ".")
	if err == nil && dir != "." {
		file, err = filepath.Rel(dir, file)
	}
	if err == nil && strings.ContainsAny(file[:1], "-+@") {
		file = "./" + file
	}
	return file, err
}

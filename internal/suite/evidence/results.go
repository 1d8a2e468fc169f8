package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/suite"
	"rein/internal/sys/proc"
)

// results is one run of all the suites on one tree.
type results struct {
	runs  []*suiteRun // by suite
	tests []suite.Test
	index map[string]int // of each name in tests
}

// exitCode is the runner of the one test that stands for a suite which gives no names.
const exitCode suite.Runner = "exit code"

// absent is the status of a test that no runner reported.
const absent suite.Status = ""

// test runs the suites on a tree, or recalls their nth run there.
func (t *trial) test(ctx context.Context, tree *objects.Tree, nth int) (*results, error) {
	return t.testWithout(ctx, tree, nth, nil)
}

// testWithout first takes some ignored files away.
func (t *trial) testWithout(ctx context.Context, tree *objects.Tree, nth int, ignored []string) (*results, error) {
	id, err := tree.Save()
	if err != nil {
		return nil, err
	}
	all := &results{index: map[string]int{}}
	for _, s := range t.Suites {
		run, err := t.harness.run(ctx, t.setting, order{s, t.Env, id, nth, t.Imports, ignored})
		if err != nil && id != t.Base {
			return nil, blameWork(s, err)
		} else if err != nil {
			return nil, fmt.Errorf("`%s`: %w", s, err)
		}
		all.include(s, run, slices.Contains(t.ExitCodeOnly, s.String()))
	}
	t.learn(all)
	return all, nil
}

// gaveNoResult reports whether a suite hung, or left a report that cannot be read.
func gaveNoResult(err error) bool {
	return errors.As(err, new(*suite.TimeoutError)) || errors.As(err, new(*suite.ReportError))
}

// blameWork makes a refusal of a hang or a broken report, since the suite had neither at the start.
func blameWork(s suite.Suite, err error) error {
	if gaveNoResult(err) {
		return &Refusal{Reason: fmt.Sprintf("`%s`: %v", s, err)}
	}
	return err
}

func (r *results) include(s suite.Suite, run *suiteRun, nameless bool) {
	r.runs = append(r.runs, run)
	tests := run.Tests
	if nameless {
		whole := suite.Test{Name: s.String(), Status: suite.Passed, Runner: exitCode, WholeProgram: true}
		switch {
		case proc.CouldNotStart(run.Exit):
			whole.Status, whole.Output = suite.Errored, run.Log
		case run.Exit != 0:
			whole.Status, whole.Output = suite.Failed, run.Log
		}
		tests = append([]suite.Test{whole}, tests...)
	}
	for _, test := range tests {
		if _, taken := r.index[test.Name]; taken {
			test.Name += " (" + s.String() + ")"
		}
		r.index[test.Name] = len(r.tests)
		r.tests = append(r.tests, test)
	}
}

func (r *results) find(name string) (suite.Test, bool) {
	i, found := r.index[name]
	if !found {
		return suite.Test{}, false
	}
	return r.tests[i], true
}

// statusOf is the status here of a test from another run. The same name from another kind of
// runner is not that test: any command can print names.
func (r *results) statusOf(test suite.Test) suite.Status {
	own, found := r.find(test.Name)
	if !found || own.Runner.Toolchain() != test.Runner.Toolchain() {
		return absent
	}
	return own.Status
}

func (r *results) passes(test suite.Test) bool { return r.statusOf(test) == suite.Passed }

// crashedIn reports whether an entry stands for a process that died while a test was running.
// TAP names a test only when it ends, so a stream that broke off after its first results is one.
func (r *results) crashedIn(test suite.Test) bool {
	isTAP := func(test suite.Test) bool { return test.Runner == suite.TAP }
	return test.Crashed || test.Status == suite.Errored && isTAP(test) && slices.ContainsFunc(r.with(suite.Passed), isTAP)
}

// hasPassingTestIn takes a file or a Go package's folder. With neither, any test will do.
func (r *results) hasPassingTestIn(place string) bool {
	return slices.ContainsFunc(r.with(suite.Passed), func(test suite.Test) bool {
		return place == "" || test.File == "" || test.File == place || test.Runner == suite.Cargo
	})
}

func (r *results) with(statuses ...suite.Status) []suite.Test {
	return filter(r.tests, func(test suite.Test) bool { return slices.Contains(statuses, test.Status) })
}

func (r *results) failures() []suite.Test { return r.with(suite.Failed, suite.Errored) }

func hasFailures(run *suiteRun) bool {
	return slices.ContainsFunc(run.Tests, func(test suite.Test) bool { return test.Status.IsFailure() })
}

// failuresExplainExit reports whether a run has failures whose runner rein cannot keep from exiting non-zero.
func failuresExplainExit(run *suiteRun) bool {
	return slices.ContainsFunc(run.Tests, func(test suite.Test) bool { return test.Status.IsFailure() && test.Runner.Toolchain() == "" })
}

// failedStage returns the suite whose command now fails for a reason other than its tests,
// such as a linter or a build, or -1. A stage that failed at the start is no obstacle.
func (t *trial) failedStage(now *results) int {
	for i, run := range now.runs {
		start := t.start.runs[i]
		switch {
		case run.Exit == 0, slices.Contains(t.ExitCodeOnly, t.Suites[i].String()):
		case start.Exit == 0,
			len(start.Tests) == 0 && len(run.Tests) > 0, // it failed only for want of tests
			len(start.Tests) > 0 && len(run.Tests) == 0,
			failuresExplainExit(start) && !hasFailures(run):
			return i
		}
	}
	return -1
}

// newFailures lists the tests that fail, other than those that are already broken or flaky.
func (t *trial) newFailures(now *results) []suite.Test {
	return filter(now.failures(), func(test suite.Test) bool {
		return (!t.start.statusOf(test).IsFailure() || t.isShown(test)) && !t.isFlaky(test)
	})
}

// isShown reports whether the step before this one showed that the test fails on the old code.
func (t *trial) isShown(test suite.Test) bool {
	_, found := slices.BinarySearch(t.earlier.Failing, test.Name)
	return found
}

func (t *trial) isFlaky(test suite.Test) bool {
	_, found := slices.BinarySearch(t.Flaky, test.Name)
	return found
}

// confirmed returns those tests that also fail in a second run of the same tree, and lists the rest as flaky.
func (t *trial) confirmed(failed []suite.Test, again *results) []suite.Test {
	t.Flaky = add(t.Flaky, names(filter(failed, again.passes))...)
	return filter(failed, func(test suite.Test) bool { return !again.passes(test) })
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

func names(tests []suite.Test) []string {
	all := make([]string, len(tests))
	for i, test := range tests {
		all[i] = test.Name
	}
	return all
}

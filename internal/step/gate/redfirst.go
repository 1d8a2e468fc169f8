package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/flow"
	"rein/internal/suite"
)

// redFirst shows that the run's new tests need its new code: they pass now, and
// one fails when they alone are added to the tree that the run started from.
func redFirst(ctx context.Context, g flow.Gate, s *Subject) (passing, error) {
	if g.Command == nil {
		return passing{}, errors.New("the gate needs a command that runs {test}")
	}
	if s.Original == nil {
		return passing{}, errors.New("the run has no snapshot of the files that it started from; put the work folder in git")
	}
	original, err := s.Original(ctx)
	if err != nil {
		return passing{}, fmt.Errorf("copying the files that the run started from: %w", err)
	}
	tests, support, err := s.changedTests(ctx, original)
	if err != nil {
		return passing{}, err
	}
	if len(tests) == 0 {
		return passing{}, failf("the run added no test: no test file is new or changed")
	}
	if err := lendDependencies(s.Dir, original); err != nil {
		return passing{}, err
	}
	added := map[string][]string{}
	for _, file := range tests {
		if added[file], err = s.addedCases(ctx, g, original, file); err != nil {
			return passing{}, err
		}
	}
	if err := copyFiles(s.Dir, original, slices.Concat(tests, support)); err != nil {
		return passing{}, fmt.Errorf("adding the tests to the files that the run started from: %w", err)
	}
	for _, file := range tests {
		if red, err := s.failsWithoutChange(ctx, g, original, file, added[file]); err != nil || red {
			return passing{note: file + " fails on the files that the run started from, and passes now"}, err
		}
	}
	return passing{}, failf("no new test fails on the files that the run started from, so none shows that the change is needed:%s", list(tests))
}

// addedCases checks that a file's tests pass now, and names those that are new.
// It can name none without a report.
func (s *Subject) addedCases(ctx context.Context, g flow.Gate, original, file string) ([]string, error) {
	run, now, err := s.runFile(ctx, g, s.Dir, file)
	switch {
	case err != nil:
		return nil, err
	case run.code != 0 || now.anyFailed():
		return nil, failf("the tests in %s do not pass: %s%s", file, run, run.shown())
	case now == nil && uses(g.Command, "results"):
		return nil, fmt.Errorf("%s and wrote no JUnit report to {results}", run)
	}
	var old cases
	if _, existed := fileInside(original, file); existed && now != nil {
		if _, old, err = s.runFile(ctx, g, original, file); err != nil {
			return nil, err
		}
	}
	var added []string
	for name, result := range now {
		if _, known := old[name]; !known && result == suite.Passed {
			added = append(added, name)
		}
	}
	return added, nil
}

func (s *Subject) failsWithoutChange(ctx context.Context, g flow.Gate, original, file string, added []string) (bool, error) {
	run, before, err := s.runFile(ctx, g, original, file)
	if err != nil || !uses(g.Command, "results") {
		return err == nil && run.red(g.Expect), err
	}
	// A file that imports what the run added fails whole, under a name of its own.
	unloadable := before.anyFailed()
	return slices.ContainsFunc(added, func(name string) bool {
		result, ran := before[name]
		return result.IsFailure() || !ran && unloadable
	}), nil
}

// runFile runs one test file in the tree at root. The cases are nil if no report was written.
func (s *Subject) runFile(ctx context.Context, g flow.Gate, root, file string) (outcome, cases, error) {
	test, err := s.testArgument(g.Command, file)
	if err != nil {
		return outcome{}, nil, err
	}
	scratch, err := os.MkdirTemp("", "rein-results-*")
	if err != nil {
		return outcome{}, nil, err
	}
	defer os.RemoveAll(scratch)
	report := filepath.Join(scratch, "junit.xml")
	run, err := s.runTests(ctx, g, root, placeholders{"test": test, "results": report})
	if err != nil {
		return run, nil, err
	}
	results, err := readJUnit(report)
	return run, results, err
}

package evidence

import (
	"context"
	"slices"
	"strings"

	"rein/internal/suite"
	"rein/internal/suite/testcode"
)

// checkOldTests runs the tests as they were at the start on the new code. One that fails
// there was changed to fit that code. If its new version fails on the old code, the
// behaviour was meant to change, and the record says so. If it passes there too, it was weakened.
func (t *trial) checkOldTests(ctx context.Context, c change, now *results, renamed map[string]suite.Test) error {
	if !slices.ContainsFunc(c.files, touchesOldTests) && !t.addsTestsBesideCode(c) {
		return nil
	}
	newVersion := func(old suite.Test) suite.Test {
		if test, found := renamed[old.Name]; found {
			return test
		}
		return old
	}
	stillRunning := filter(t.start.with(suite.Passed), func(old suite.Test) bool { return now.passes(newVersion(old)) && !t.isFlaky(old) })
	outdated, err := t.failingAsTheyWere(ctx, c, stillRunning)
	if err != nil || len(outdated) == 0 {
		return err
	}
	onOldCode, err := t.newVersionsOnOldCode(ctx, c, outdated)
	if err != nil {
		return err
	}
	for _, old := range outdated {
		passes := slices.ContainsFunc(onOldCode, func(r *results) bool { return r.passes(newVersion(old)) })
		_, isRenamed := renamed[old.Name]
		// With no names, a test that was dropped from the command cannot be told from one that was changed.
		if passes || old.Runner == exitCode && slices.ContainsFunc(c.files, narrowsConfig) {
			t.object("Its old version fails on the new code, and its new version passes on the old. Keep what it checked working.",
				"%s was weakened", old.Name)
			continue
		}
		t.outdated = append(t.outdated, old)
		if !isRenamed && old.Status == suite.Failed {
			t.ChangedTests = add(t.ChangedTests, old.Name)
		}
	}
	return nil
}

// addsTestsBesideCode reports whether this step both changed code and added a test file, which
// could mend the code in the tests' own process and so hide what it broke.
func (t *trial) addsTestsBesideCode(c change) bool {
	return slices.ContainsFunc(c.files, fileChange.changesCode) &&
		slices.ContainsFunc(c.files, func(f fileChange) bool { return isNewTest(f) && !t.began.Has(f.name) })
}

// isRevertibleConfig leaves out a manifest that declares new dependencies, which the new code cannot do without.
func (t *trial) isRevertibleConfig(f fileChange) bool {
	return isConfig(f) && (len(t.Dependencies) == 0 || !testcode.IsManifest(f.name))
}

// failingAsTheyWere returns those tests whose old versions do not pass on the new code, each with its status there.
func (t *trial) failingAsTheyWere(ctx context.Context, c change, tests []suite.Test) (failing []suite.Test, err error) {
	tree, err := c.newCodeOldTests(t.isRevertibleConfig)
	if err != nil {
		return nil, err
	}
	run, err := t.test(ctx, tree, 0)
	if err != nil {
		return nil, err
	}
	if stage := t.failedStage(run); stage >= 0 && !hasFailures(run.runs[stage]) && slices.ContainsFunc(c.files, narrowsConfig) {
		t.object("Put the stage back, and make it pass:\n"+indent(lastLines(run.runs[stage].Log, 20)),
			"a stage of `%s` that fails on the new code has been taken out", t.Suites[stage])
	}
	for _, test := range tests {
		test.Status = run.statusOf(test)
		// A test that did not even build says something only of a file that was changed.
		isTouched := func(f fileChange) bool { return touchesOldTests(f) && mayHold(f.name, test) }
		if test.Status.IsFailure() || test.Status != suite.Passed && slices.ContainsFunc(c.files, isTouched) {
			failing = append(failing, test)
		}
	}
	if len(failing) == 0 {
		return nil, nil
	}
	// The tests run again, so that a flaky one is not taken for a weakened one. If none of them ran and failed, the
	// build may have broken for lack of the new test files, so the second run gets those too.
	if !slices.ContainsFunc(failing, func(test suite.Test) bool { return test.Status.IsFailure() }) {
		for _, name := range c.namesOf(isNewTest) {
			tree.Take(name, c.to)
		}
	}
	again, err := t.test(ctx, tree, 1)
	if err != nil {
		return nil, err
	}
	return filter(failing, func(test suite.Test) bool { return !again.passes(test) }), nil
}

// narrowsConfig reports whether the configuration has lost a word, and not only gained some.
func narrowsConfig(f fileChange) bool {
	after := strings.Fields(configText(f.name, f.after))
	return isConfig(f) && slices.ContainsFunc(strings.Fields(configText(f.name, f.before)), func(word string) bool {
		return !slices.Contains(after, word)
	})
}

func isNewTest(f fileChange) bool { return f.kind == testFile && f.isNew }

// newVersionsOnOldCode runs the tests as they are now on the old code. Where a new test file
// could hide an old test's result, by not building or by sharing its exit code, it also runs them without the new files.
func (t *trial) newVersionsOnOldCode(ctx context.Context, c change, tests []suite.Test) ([]*results, error) {
	_, tree, err := t.withNewTests(ctx, c.to)
	if err != nil {
		return nil, err
	}
	all, err := t.test(ctx, tree, 0)
	if err != nil {
		return nil, err
	}
	isHidden := func(test suite.Test) bool { return all.statusOf(test) == absent || test.Runner == exitCode }
	if !slices.ContainsFunc(c.files, isNewTest) || !slices.ContainsFunc(tests, isHidden) {
		return []*results{all}, nil
	}
	for _, name := range c.namesOf(isNewTest) {
		tree.Take(name, c.from)
	}
	oldFiles, err := t.test(ctx, tree, 0)
	return []*results{all, oldFiles}, err
}

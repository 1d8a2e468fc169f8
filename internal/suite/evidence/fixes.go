package evidence

import (
	"context"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/suite"
)

// judgeFix holds a change to making tests pass that fail without it, and to breaking nothing.
func (t *trial) judgeFix(ctx context.Context) error {
	red, shown, err := t.treeThatFails(ctx)
	if err != nil {
		return err
	}
	before, err := t.test(ctx, red, 0)
	if err != nil {
		return err
	}
	now, err := t.judgeNothingBroke(ctx)
	if err != nil {
		return err
	}
	fixed, err := t.fixedTests(before, now, shown)
	if err != nil {
		return err
	}
	patch, err := t.compare(ctx, red, t.tree)
	if err != nil {
		return err
	}
	if err := t.checkTestsAreFrozen(ctx); err != nil {
		return err
	}
	if err := t.checkCodeMadeThemPass(ctx, patch, fixed); err != nil {
		return err
	}
	if err := t.checkNothingDeselected(ctx, patch, now); err != nil {
		return err
	}
	t.Fixed = names(filter(fixed, func(test suite.Test) bool { return !t.isFlaky(test) }))
	t.keepFailures(before, t.Fixed)
	// An old test that was changed to show the bug is among the fixed, and does not count twice.
	t.StillPassing -= len(filter(fixed, func(test suite.Test) bool { return test.Runner != exitCode && t.start.passes(test) && !t.isFlaky(test) }))
	if len(t.Fixed) == 0 {
		return refuse("the tests that failed before give both results on one tree, so they show no fix:%s", bulleted(names(fixed)))
	}
	return nil
}

// treeThatFails is the old code with the tests that fail on it, and their names. An earlier
// step has shown them, or else they are part of this change.
func (t *trial) treeThatFails(ctx context.Context) (red *objects.Tree, shown []string, err error) {
	if t.earlier.Claim.shows() {
		tests, err := t.setting.Folder.Tree(ctx, t.earlier.Tree)
		if err != nil {
			return nil, nil, err
		}
		_, red, err = t.withNewTests(ctx, tests)
		return red, t.earlier.Failing, err
	}
	if _, err := t.test(ctx, t.tree, 0); err != nil { // which tells the new test files from the new code
		return nil, nil, err
	}
	c, err := t.compare(ctx, t.base, t.tree)
	if err != nil {
		return nil, nil, err
	}
	if red, err = c.oldCodeNewTests(func(f fileChange) bool { return f.kind != codeFile }); err != nil {
		return nil, nil, err
	}
	first, err := t.test(ctx, red, 0)
	if err != nil {
		return nil, nil, err
	}
	shown, err = t.failingTests(ctx, c, red, first)
	return red, shown, err
}

// checkTestsAreFrozen keeps whoever writes the code from changing the tests that another step wrote for it.
func (t *trial) checkTestsAreFrozen(ctx context.Context) error {
	if !t.earlier.Claim.shows() {
		return nil
	}
	tests, err := t.setting.Folder.Tree(ctx, t.earlier.Tree)
	if err != nil {
		return err
	}
	c, err := t.compare(ctx, tests, t.tree)
	testers := t.base.Changed(tests)
	for _, name := range c.namesOf(func(f fileChange) bool {
		return f.kind == testFile && !f.isNew && (slices.Contains(testers, f.name) || !t.followsBehaviour(f.name))
	}) {
		t.object("The tests are frozen. Put them back as they were, and if one is wrong, say why.", "%s has changed since its tests were judged", name)
	}
	return err
}

// followsBehaviour reports whether an old test's file had to change, as a snapshot does with the code.
func (t *trial) followsBehaviour(file string) bool {
	_, holdsTests := slices.BinarySearch(t.reported, file)
	return slices.ContainsFunc(t.outdated, func(test suite.Test) bool { return !holdsTests || mayHold(file, test) })
}

// checkNothingDeselected runs the new code under the configuration that the tests came with. A
// test that could not be built at that time has no recorded name, so nothing else would notice that it is gone.
func (t *trial) checkNothingDeselected(ctx context.Context, patch change, now *results) error {
	if !slices.ContainsFunc(patch.files, isConfig) {
		return nil
	}
	asConfigured, err := t.testMixture(ctx, patch.newCodeOldTests, t.isRevertibleConfig)
	if err != nil {
		return err
	}
	for _, test := range t.newFailures(asConfigured) {
		if test.Status == suite.Failed && !now.passes(test) {
			t.object(putItBack, "%s no longer runs", test.Name)
		}
	}
	return nil
}

// fixedTests lists the tests that were shown to fail, or could not be built, and that pass now.
func (t *trial) fixedTests(before, now *results, shown []string) ([]suite.Test, error) {
	var fixed, notRun []suite.Test
	for _, name := range shown {
		test, _ := before.find(name)
		switch {
		case test.Status == suite.Errored && now.statusOf(test) == absent && now.hasPassingTestIn(test.File):
		case now.passes(test):
			fixed = append(fixed, test)
		case !t.isFlaky(test):
			notRun = append(notRun, suite.Test{Name: name})
		}
	}
	if len(notRun) > 0 {
		return nil, refuse("these tests failed before the change, and now do not run. Missing or skipped is not passing:%s", bulleted(names(notRun)))
	}
	if !t.ranToItsEnd(before) {
		fixed = append(fixed, filter(now.with(suite.Passed), func(test suite.Test) bool {
			return t.start.statusOf(test) == absent && before.statusOf(test) == absent
		})...)
	}
	if len(fixed) == 0 && slices.ContainsFunc(t.newFailures(before), before.crashedIn) {
		unreached := filter(now.with(suite.Passed), func(test suite.Test) bool { return before.statusOf(test) == absent })
		slices.SortStableFunc(unreached, func(a, b suite.Test) int { return a.Order - b.Order })
		fixed = unreached[:min(len(unreached), 1)] // The first is the one that crashed.
	}
	if len(fixed) == 0 {
		return nil, refuse("no test that fails on the old code passes now, so nothing shows that the change is needed.")
	}
	return fixed, nil
}

// checkCodeMadeThemPass makes sure that the tests pass because of the patch's code: not by
// chance, and not because the patch also changed the tests inside a source file, or how they run.
func (t *trial) checkCodeMadeThemPass(ctx context.Context, patch change, fixed []suite.Test) error {
	if !slices.ContainsFunc(patch.files, func(f fileChange) bool { return f.changesCode() || f.kind == manifestFile }) {
		again, err := t.test(ctx, patch.from, 2)
		if err != nil {
			return err
		}
		t.confirmed(fixed, again)
	}
	if !slices.ContainsFunc(patch.files, func(f fileChange) bool { return f.changesTests() || isConfig(f) }) {
		return nil
	}
	withoutCode, err := t.testMixture(ctx, patch.oldCodeNewTests, isConfig)
	if err != nil {
		return err
	}
	for _, test := range filter(fixed, withoutCode.passes) {
		t.object("So it is the change to the tests or their configuration that makes it pass. Undo that, and mend the code.",
			"%s now passes on the old code too", test.Name)
	}
	if !slices.ContainsFunc(patch.files, func(f fileChange) bool { return f.changesTests() && !f.isNew }) {
		return nil
	}
	asWritten, err := t.testMixture(ctx, patch.newCodeOldTests, nothing)
	if err != nil {
		return err
	}
	for _, test := range filter(fixed, func(test suite.Test) bool { return !asWritten.passes(test) }) {
		t.object("Put the test back as it was, and make it pass.", "%s passes only because it was changed", test.Name)
	}
	return nil
}

// mixer makes a tree of one side's code and the other side's tests.
type mixer func(also func(fileChange) bool) (*objects.Tree, error)

func (t *trial) testMixture(ctx context.Context, mix mixer, also func(fileChange) bool) (*results, error) {
	tree, err := mix(also)
	if err != nil {
		return nil, err
	}
	return t.test(ctx, tree, 0)
}

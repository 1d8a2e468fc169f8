package evidence

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"rein/internal/suite"
)

// judgeNothingBroke holds a tree to passing: every test that passed at the start, every new
// test, and every other stage of the command. It returns the tree's results.
func (t *trial) judgeNothingBroke(ctx context.Context) (*results, error) {
	now, err := t.passingRun(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(now.tests, func(test suite.Test) bool { return test.Status == suite.Passed }) {
		return nil, refuse("%s ran no test that passed, and no test run is not green.%s", quoted(t.Commands), bulleted(names(t.lostTests(now))))
	}
	renamed, err := t.accountForLostTests(ctx, now)
	if err != nil {
		return nil, err
	}
	t.noteGains(now, renamed)
	for _, name := range t.Fixed { // by an earlier step
		if test, _ := now.find(name); test.Status != suite.Passed {
			t.object(putItBack, "%s no longer runs", name)
		}
	}
	c, err := t.compare(ctx, t.base, t.tree)
	if err != nil {
		return nil, err
	}
	t.noteChangedFiles(c)
	if err := t.checkDependenciesAreLocked(ctx); err != nil {
		return nil, err
	}
	if len(t.objections) > 0 { // The other checks need more runs, and would mostly repeat this refusal.
		return now, nil
	}
	if err := t.checkOldTests(ctx, c, now, renamed); err != nil {
		return nil, err
	}
	return now, t.checkWeakEvidence(ctx, c, now)
}

// passingRun tests the tree, and refuses it for any failure that is not old or flaky.
func (t *trial) passingRun(ctx context.Context) (*results, error) {
	now, err := t.test(ctx, t.tree, 0)
	if err != nil {
		return nil, err
	}
	t.count(now)
	failing := t.newFailures(now)
	// A test that has been seen to fail without the patch needs no second run to be believed.
	if len(failing) > 0 && !slices.ContainsFunc(failing, t.isShown) {
		if now, failing, err = t.secondChance(ctx, now); err != nil {
			return nil, err
		}
	}
	t.Failing = names(failing)
	if t.keepUnmended(now); len(failing) > 0 {
		return nil, refuse("%s", t.describeFailures(failing))
	}
	t.AlreadyBroken = filter(t.AlreadyBroken, func(name string) bool {
		test, _ := now.find(name)
		return test.Status != suite.Passed
	})
	if stage := t.failedStage(now); stage >= 0 && !t.onlyFlakyTestsFail(now.runs[stage]) {
		return nil, refuse("%s", t.describeStage(now, stage))
	}
	return now, nil
}

// secondChance runs the tree again, and then the start, to tell a broken test from a flaky one.
func (t *trial) secondChance(ctx context.Context, first *results) (*results, []suite.Test, error) {
	again, err := t.test(ctx, t.tree, 1)
	if err != nil {
		return nil, nil, err
	}
	t.confirmed(t.newFailures(first), again)
	failing := t.confirmed(t.newFailures(again), first)
	if len(failing) > 0 && len(filter(failing, t.start.passes)) == len(failing) {
		if err := t.retestStart(ctx); err != nil {
			return nil, nil, err
		}
	}
	t.count(again)
	return again, filter(failing, func(test suite.Test) bool { return !t.isFlaky(test) }), nil
}

// retestStart lists as flaky each test that passed at the start, and does not when that tree is run again.
func (t *trial) retestStart(ctx context.Context) error {
	again, err := t.test(ctx, t.base, 1)
	if err == nil {
		t.Flaky = add(t.Flaky, names(filter(t.start.with(suite.Passed), func(test suite.Test) bool { return !again.passes(test) }))...)
	}
	return err
}

// onlyFlakyTestsFail reports whether flaky tests alone explain a runner's non-zero exit code.
func (t *trial) onlyFlakyTestsFail(run *suiteRun) bool {
	return slices.ContainsFunc(run.Tests, func(test suite.Test) bool {
		return test.Status.IsFailure() && t.isFlaky(test) && test.Runner.Toolchain() == ""
	})
}

const putItBack = "Missing or skipped is not passing. Put it back, or have the suite run it again."

// lostTests lists the tests that passed at the start, and are now missing or skipped.
func (t *trial) lostTests(now *results) []suite.Test {
	return filter(t.start.with(suite.Passed), func(test suite.Test) bool {
		status := now.statusOf(test)
		return (status == absent || status == suite.Skipped) && !t.isFlaky(test)
	})
}

// accountForLostTests objects to each lost test that was not merely renamed or moved. It
// returns the new names of those that were.
func (t *trial) accountForLostTests(ctx context.Context, now *results) (renamed map[string]suite.Test, err error) {
	if len(t.lostTests(now)) == 0 {
		return nil, nil
	}
	if err := t.retestStart(ctx); err != nil { // some names hold a time or a random value
		return nil, err
	}
	renamed = map[string]suite.Test{}
	arrivals := filter(now.with(suite.Passed, suite.Failed), func(test suite.Test) bool { return t.start.statusOf(test) == absent })
	for _, old := range t.lostTests(now) {
		i := slices.IndexFunc(arrivals, func(test suite.Test) bool { return isRenaming(old, test) })
		switch {
		case now.statusOf(old) == suite.Skipped:
			t.object(putItBack, "%s is now skipped", old.Name)
		case i < 0:
			t.object(putItBack, "%s no longer runs", old.Name)
		default:
			renamed[old.Name] = arrivals[i]
			t.ChangedTests = add(t.ChangedTests, old.Name+" is now "+arrivals[i].Name)
			arrivals = slices.Delete(arrivals, i, i+1)
		}
	}
	return renamed, nil
}

// isRenaming reports whether a test has moved, or has stayed and kept most of the words of its name.
func isRenaming(old, test suite.Test) bool {
	if old.Runner.Toolchain() != test.Runner.Toolchain() || old.Runner == exitCode {
		return false
	}
	before, after := wordsOf(old), wordsOf(test)
	shared := len(filter(before, func(word string) bool { return slices.Contains(after, word) }))
	return len(before) > 0 && slices.Equal(before, after) || old.File == test.File && 2*shared > len(before)+len(after)-shared
}

// wordsOf splits the last part of a test's name, at capitals too.
func wordsOf(test suite.Test) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range titleOf(test) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return filter(add(words), func(word string) bool { return word != "test" && word != "should" })
}

// noteChangedFiles records which files of the old tests, and of their configuration, are not as they were.
func (t *trial) noteChangedFiles(c change) {
	t.ChangedFiles = c.namesOf(touchesOldTests)
}

func touchesOldTests(f fileChange) bool {
	before, _, inline := f.inline()
	return isConfig(f) || f.changesTests() && !f.isNew && (!inline || before.HasTests())
}

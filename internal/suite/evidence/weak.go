package evidence

import (
	"context"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/suite"
	"rein/internal/suite/testcode"
	"rein/internal/text/plain"
)

// exitsWell matches a call that ends a process with success, in the usual languages.
var exitsWell = plain.Pattern(`(?m)\b(_?[eE]xit|quick_exit|halt)\b\s*\(?\s*(0|EXIT_SUCCESS)\b|\b_?exit\(\)|^\s*exit\s*$`)

// checkWeakEvidence makes up for results that are only an exit code, or a report that the
// command itself wrote. Those look the same whether the tests passed or never ran.
func (t *trial) checkWeakEvidence(ctx context.Context, c change, now *results) error {
	isUnverified := func(test suite.Test) bool { return test.Runner.Toolchain() == "" }
	if slices.ContainsFunc(now.tests, func(test suite.Test) bool { return test.WholeProgram || isUnverified(test) }) {
		for _, f := range filter(c.files, fileChange.changesCode) {
			if len(exitsWell().FindAllString(f.after, -1)) > len(exitsWell().FindAllString(f.before, -1)) {
				t.object("These tests pass by their exit code, so they cannot tell that from passing. Return in place of exiting.",
					"%s has a new call that ends the process with success", f.name)
			}
		}
	}
	if len(c.files) == 0 || !slices.ContainsFunc(now.tests, isUnverified) {
		return nil
	}
	return t.checkCanFail(ctx, c)
}

// checkCanFail spoils the test files, and refuses a tree whose suite passes all the same.
func (t *trial) checkCanFail(ctx context.Context, c change) error {
	files := c.namesOf(func(f fileChange) bool { return f.kind == testFile && !f.isGone })
	if t.Claim != Fixes {
		files = filter(t.tree.Names(), func(name string) bool { return t.classifier.IsTest(name, false) })
	}
	files = filter(files, func(name string) bool { return testcode.IsSource(name) && !t.tree.IsLink(name) })
	if len(files) == 0 {
		return nil
	}
	noticed, err := t.noticesSpoiling(ctx, t.tree, files)
	if err != nil || noticed {
		return err
	}
	if t.Claim != Fixes { // the command may never have read these files
		if noticed, err = t.noticesSpoiling(ctx, t.base, filter(files, t.base.Has)); err != nil || !noticed {
			return err
		}
	}
	return refuse("%s passes even when these tests are made to fail, so it no longer runs them, or ignores their result:%s",
		quoted(t.Commands), bulleted(files))
}

// spoiled fails as a shell, Perl or Ruby script, and is a syntax error in the other languages.
const spoiled = "exit 1;\n"

func (t *trial) noticesSpoiling(ctx context.Context, tree *objects.Tree, files []string) (bool, error) {
	tree = tree.Clone()
	for _, name := range files {
		if err := tree.Write(name, spoiled); err != nil {
			return false, err
		}
	}
	run, err := t.test(ctx, tree, 0)
	if err != nil {
		return false, err
	}
	return len(t.newFailures(run)) > 0 || t.failedStage(run) >= 0, nil
}

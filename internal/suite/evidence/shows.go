package evidence

import (
	"context"
	"path"
	"slices"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/suite"
	"rein/internal/suite/testcode"
)

// judgeFailingTests holds a step to changing only tests, of which one now fails on the old code.
func (t *trial) judgeFailingTests(ctx context.Context) error {
	own, err := t.compare(ctx, t.began, t.tree)
	if err != nil {
		return err
	}
	if code := own.namesOf(func(f fileChange) bool { return f.changesCode() && !f.isNew }); len(code) > 0 {
		return refuse("this step may change only tests, and it changed the code that they test:%s\nPut that code back as it was.", bulleted(code))
	}
	t.Added = own.namesOf(func(f fileChange) bool { return f.kind == codeFile && f.isNew })
	whole, red, err := t.withNewTests(ctx, t.tree)
	if err != nil {
		return err
	}
	first, err := t.test(ctx, red, 0)
	if err != nil {
		return err
	}
	t.count(first)
	t.noteChangedFiles(whole)
	if t.Failing, err = t.failingTests(ctx, whole, red, first); err != nil {
		return err
	}
	t.AlreadyBroken = filter(t.AlreadyBroken, func(name string) bool { return !slices.Contains(t.Failing, name) })
	t.keepUnmended(first)
	if t.ranToItsEnd(first) {
		_, err = t.accountForLostTests(ctx, first)
	}
	return err
}

// withNewTests is the starting code with a tree's tests. The rest of that tree is left out,
// since after a send-back it already has a patch.
func (t *trial) withNewTests(ctx context.Context, tree *objects.Tree) (change, *objects.Tree, error) {
	c, err := t.compare(ctx, t.base, tree)
	if err != nil {
		return c, nil, err
	}
	red, err := c.oldCodeNewTests(func(f fileChange) bool { return f.kind != codeFile || slices.Contains(t.Added, f.name) })
	return c, red, err
}

// failingTests names the new or changed tests that fail on the old code, twice.
func (t *trial) failingTests(ctx context.Context, c change, red *objects.Tree, first *results) ([]string, error) {
	fresh := t.newFailures(first)
	failing := filter(fresh, func(test suite.Test) bool {
		return (test.Status == suite.Failed || first.crashedIn(test) || t.Claim != ShowsBug) && t.isNewOrChanged(test, c)
	})
	if len(failing) == 0 {
		failing = t.rewrittenFailures(c, first)
		fresh = append(fresh, failing...)
	}
	buildFailed := t.Claim == ShowsGap && t.failedStage(first) >= 0 && slices.ContainsFunc(c.files, fileChange.changesTests)
	if len(fresh) == 0 && !buildFailed {
		return nil, t.explainNoFailure(c, first, nil)
	}
	second, err := t.test(ctx, red, 1)
	if err != nil {
		return nil, err
	}
	fresh = t.confirmed(fresh, second)
	failing = filter(failing, func(test suite.Test) bool { return second.statusOf(test) == test.Status })
	if len(failing) == 0 && (!buildFailed || t.failedStage(second) < 0) {
		return nil, t.explainNoFailure(c, first, fresh)
	}
	return add(nil, names(failing)...), nil
}

// isNewOrChanged is false of an old test that the change cannot have touched, whose failure is chance.
func (t *trial) isNewOrChanged(test suite.Test, c change) bool {
	return t.start.statusOf(test) == absent || slices.ContainsFunc(c.files, func(f fileChange) bool {
		isSupport := f.kind == testFile && (!f.isNew || !testcode.IsSource(f.name)) && !slices.Contains(t.reported, f.name)
		return isSupport || (f.changesTests() || f.isNew) && mayHold(f.name, test)
	})
}

// rewrittenFailures lists the tests that failed at the start and still do, but whose own lines have changed.
func (t *trial) rewrittenFailures(c change, r *results) []suite.Test {
	return filter(r.with(suite.Failed), func(test suite.Test) bool {
		return t.start.statusOf(test) == suite.Failed && slices.ContainsFunc(c.files, func(f fileChange) bool {
			if !f.changesTests() || f.isNew || !mayHold(f.name, test) {
				return false
			}
			var titles []string
			for _, neighbour := range filter(r.tests, func(other suite.Test) bool { return other.File == test.File }) {
				titles = append(titles, titleOf(neighbour))
			}
			before, after := testcode.Section(f.before, titleOf(test), titles), testcode.Section(f.after, titleOf(test), titles)
			// What follows the last test of a file is in its section, so only a line that is gone counts.
			return slices.ContainsFunc(before, func(line string) bool { return !slices.Contains(after, line) })
		})
	})
}

// titleOf is the last part of a test's name, without the number of a repeat.
func titleOf(test suite.Test) string {
	title, _, _ := strings.Cut(test.Name[max(strings.LastIndex(test.Name, suite.NameSeparator), 0):], " #")
	return strings.TrimPrefix(title, suite.NameSeparator)
}

// mayHold reports whether a test could be written in a file.
func mayHold(file string, test suite.Test) bool {
	return test.File == "" || test.File == file || test.File == path.Dir(file) || test.Runner == suite.Cargo && path.Ext(file) == ".rs"
}

func (t *trial) explainNoFailure(c change, run *results, fresh []suite.Test) error {
	errored := filter(fresh, func(test suite.Test) bool { return test.Status == suite.Errored })
	switch stage := t.failedStage(run); {
	case len(c.files) == 0:
		return refuse("no file has changed, so no test shows anything yet.")
	case len(errored) > 0:
		return refuse("the new test did not run. It must build and load, and then fail because of the bug.\n%s", WithOutput(errored))
	case stage >= 0 && !hasFailures(run.runs[stage]):
		return refuse("%s\nThat shows nothing about the code. Put it right, so that a test runs and fails.", t.describeStage(run, stage))
	}
	reason := "no new or changed test fails on the old code, so none shows anything yet."
	isNew := func(test suite.Test) bool { return t.start.statusOf(test) == absent }
	if !slices.ContainsFunc(run.tests, isNew) && len(t.ExitCodeOnly) == 0 {
		reason += " No new test was run: put yours where " + quoted(t.Commands) + " will find it."
	}
	if others := slices.Concat(t.AlreadyBroken, t.Flaky, names(fresh)); len(others) > 0 {
		reason += "\nThese failed at the start, or by chance, and are no evidence:" + bulleted(others)
	}
	return refuse("%s", strings.TrimSpace(reason))
}

// ranToItsEnd reports whether a test that is absent from a run is really gone, and not
// hidden by a crash or a failed build.
func (t *trial) ranToItsEnd(r *results) bool {
	for i, run := range r.runs {
		if run.CutShort && !t.start.runs[i].CutShort || run.Exit != t.start.runs[i].Exit {
			return false
		}
	}
	return !slices.ContainsFunc(t.newFailures(r), func(test suite.Test) bool { return test.Status == suite.Errored })
}

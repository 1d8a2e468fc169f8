package evidence

import (
	"context"
	"path"
	"slices"
	"strings"

	"rein/internal/suite/testcode"
)

// mostSearched bounds the searches of one trial, each of which reads the whole tree.
const mostSearched = 50

// markSupport takes for tests the data and helpers that lie among the code, and that only tests name.
func (t *trial) markSupport(ctx context.Context, c change) error {
	for i, f := range c.files {
		if f.kind != codeFile {
			continue
		}
		supports, err := t.onlyTestsName(ctx, f.name, t.supportName(f))
		if err != nil {
			return err
		}
		if supports || t.isOnlyTestProgram(f) || slices.Contains(t.Added, f.name) && !t.mayBeStub(f.name) {
			c.files[i].kind = testFile
		}
	}
	return nil
}

// isOnlyTestProgram takes a program with "test" in its name for the tests, in a project that has no others.
func (t *trial) isOnlyTestProgram(f fileChange) bool {
	return testcode.MayBeTestProgram(f.name, f.before) && !slices.ContainsFunc(t.base.Names(), func(name string) bool {
		return testcode.IsSource(name) && t.isTest(name)
	})
}

// mayBeStub reports whether a file that came with a feature's tests could be the start of the feature.
func (t *trial) mayBeStub(name string) bool {
	return testcode.IsSource(name) && (t.Claim == ShowsGap || t.earlier.Claim == ShowsGap)
}

// supportName is empty for a file that is plainly code. A bug's test needs no new code, so a new
// module that only tests import is a helper from an earlier round.
func (t *trial) supportName(f fileChange) string {
	isShowingBug := t.Claim == ShowsBug || t.earlier.Claim == ShowsBug
	if isShowingBug && testcode.IsSource(f.name) && !t.base.Has(f.name) {
		return strings.TrimSuffix(path.Base(f.name), path.Ext(f.name))
	}
	return testcode.SupportName(f.name)
}

func (t *trial) onlyTestsName(ctx context.Context, file, word string) (bool, error) {
	if known, searched := t.supports[file]; searched || word == "" || len(t.supports) >= mostSearched {
		return known, nil
	}
	found, err := t.setting.Folder.Search(ctx, t.Tree, word)
	if err != nil {
		return false, err
	}
	isHelperItself := func(name string) bool {
		return name == file || testcode.IsSource(file) && strings.Contains(name, word) && !t.isTest(name)
	}
	users := filter(found, func(name string) bool { return !isHelperItself(name) && !testcode.IsProse(name) })
	t.supports[file] = len(users) > 0 && len(filter(users, t.isTest)) == len(users)
	return t.supports[file], nil
}

func (t *trial) isTest(name string) bool { return t.classifier.IsTest(name, !t.base.Has(name)) }

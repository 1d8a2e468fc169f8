package evidence

import (
	"context"
	"path"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/suite/testcode"
)

// kind is what a file is to the tests.
type kind int

const (
	codeFile     kind = iota // what is tested, though it may have tests inside it
	testFile                 // tests, or their helpers or data
	configFile               // it decides which tests run, and how
	manifestFile             // it lists dependencies, and says nothing new of the tests
	proseFile
)

// longestFile bounds what is read of a file in order to compare it.
const longestFile = 16 << 20

// fileChange is one file that differs between two trees.
type fileChange struct {
	name          string
	kind          kind
	isNew, isGone bool
	before, after string
}

// inline returns both versions of a source file, if either has tests inside it.
func (f fileChange) inline() (before, after testcode.Source, ok bool) {
	if f.kind != codeFile || f.isNew || f.isGone || !testcode.CanHoldInlineTests(f.name) {
		return nil, nil, false
	}
	before, after = testcode.Parse(f.name, f.before), testcode.Parse(f.name, f.after)
	return before, after, before.HasTests() || after.HasTests()
}

func (f fileChange) changesTests() bool {
	before, after, ok := f.inline()
	return f.kind == testFile || ok && !before.SameTests(after)
}

func (f fileChange) changesCode() bool {
	before, after, ok := f.inline()
	return f.kind == codeFile && (!ok || !before.SameCode(after))
}

// change is all that differs from one tree to another.
type change struct {
	from, to *objects.Tree
	files    []fileChange
}

func (c change) namesOf(wanted func(fileChange) bool) (names []string) {
	for _, file := range filter(c.files, wanted) {
		names = append(names, file.name)
	}
	return names
}

// learn takes note of the files in which a runner found tests.
func (t *trial) learn(r *results) {
	for _, test := range r.tests {
		if n := len(t.reported); test.File != "" && (n == 0 || t.reported[n-1] != test.File) {
			t.reported = append(t.reported, test.File)
		}
	}
	t.reported = add(t.reported)
	t.classifier = testcode.NewClassifier(t.reported)
}

func (t *trial) compare(ctx context.Context, from, to *objects.Tree) (change, error) {
	c, changed := change{from: from, to: to}, from.Changed(to)
	texts := filter(changed, func(name string) bool {
		return testcode.IsSource(name) || testcode.IsManifest(name) || testcode.IsConfig(name) || path.Ext(name) == ""
	})
	before, err := from.Read(ctx, longestFile, texts...)
	if err != nil {
		return c, err
	}
	after, err := to.Read(ctx, longestFile, texts...)
	if err != nil {
		return c, err
	}
	for _, name := range changed {
		file := fileChange{name: name, isNew: !from.Has(name), isGone: !to.Has(name), before: before[name], after: after[name]}
		file.kind = t.kindOf(file)
		c.files = append(c.files, file)
	}
	t.markNewScripts(c)
	return c, t.markSupport(ctx, c)
}

func (t *trial) kindOf(f fileChange) kind {
	switch {
	case testcode.IsManifest(f.name) && testcode.Config(f.name, f.before) != testcode.Config(f.name, f.after):
		return configFile
	case testcode.IsConfig(f.name), !testcode.IsManifest(f.name) && slices.Contains(t.Config, f.name):
		return configFile
	case t.isTest(f.name):
		return testFile
	case testcode.IsManifest(f.name):
		return manifestFile
	case testcode.IsProse(f.name):
		return proseFile
	default:
		return codeFile
	}
}

// markNewScripts takes a script that only the changed configuration names for a part of it.
func (t *trial) markNewScripts(c change) {
	isNew := func(name string) bool { return !t.base.Has(name) && (c.from.Has(name) || c.to.Has(name)) }
	for marked := true; marked; {
		marked = false
		for _, config := range filter(c.files, func(f fileChange) bool { return f.kind == configFile }) {
			text := configText(config.name, config.before) + "\n" + configText(config.name, config.after)
			for _, script := range testcode.Scripts(text, path.Dir(config.name), isNew) {
				i := slices.IndexFunc(c.files, func(f fileChange) bool { return f.name == script && f.kind == codeFile })
				if i >= 0 {
					c.files[i].kind, marked = configFile, true
				}
			}
		}
	}
}

// configText is what a file says about how the tests run.
func configText(name, content string) string {
	if testcode.IsManifest(name) {
		return testcode.Config(name, content)
	}
	return content
}

// oldCodeNewTests is the tree from which the change began, with the tests as it left them.
// A file for which also returns true is taken whole from the changed tree.
func (c change) oldCodeNewTests(also func(fileChange) bool) (*objects.Tree, error) {
	return c.mix(c.from, c.to, func(f fileChange) bool { return f.kind == testFile || also(f) })
}

// newCodeOldTests is the tree that the change left, with the tests as they were before it.
func (c change) newCodeOldTests(also func(fileChange) bool) (*objects.Tree, error) {
	return c.mix(c.to, c.from, func(f fileChange) bool { return f.kind == testFile || also(f) })
}

// mix returns one side of the change with the other side's inline tests. A file for which takes
// returns true comes whole from the other side.
func (c change) mix(code, tests *objects.Tree, takes func(fileChange) bool) (*objects.Tree, error) {
	mixed := code.Clone()
	for _, f := range c.files {
		ours, theirs, inline := f.inline()
		if code == c.to {
			ours, theirs = theirs, ours
		}
		switch {
		case takes(f), inline && ours.SameCode(theirs):
			mixed.Take(f.name, tests)
		case inline && !ours.SameTests(theirs):
			if err := mixed.Write(f.name, ours.WithTestsOf(theirs)); err != nil {
				return nil, err
			}
		}
	}
	return mixed, nil
}

func isConfig(f fileChange) bool { return f.kind == configFile }
func nothing(fileChange) bool    { return false }

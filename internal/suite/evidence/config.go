package evidence

import (
	"context"
	"path"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/suite"
	"rein/internal/suite/testcode"
)

// longestScript bounds what is read of a file that the test command leads to.
const longestScript = 256 << 10

// configFiles lists the files that decide which tests run: those that runners read by
// themselves, and the scripts that these or the commands lead to, at any depth.
func (t *trial) configFiles(ctx context.Context, tree *objects.Tree) ([]string, error) {
	known := filter(tree.Names(), func(name string) bool {
		dir := path.Dir(name)
		isNear := dir == "." || slices.ContainsFunc(t.Suites, func(s suite.Suite) bool { return s.Dir == dir })
		return isNear && (testcode.IsConfig(name) || testcode.IsManifest(name))
	})
	texts, err := tree.Read(ctx, longestScript, known...)
	if err != nil {
		return nil, err
	}
	finder := scriptFinder{tree: tree, startsTests: map[string]bool{}}
	for _, s := range t.Suites {
		if _, err := finder.follow(ctx, s.Command, s.Dir); err != nil {
			return nil, err
		}
	}
	known = filter(known, func(name string) bool { return configText(name, texts[name]) != "" })
	for _, name := range known {
		if _, err := finder.follow(ctx, configText(name, texts[name]), path.Dir(name)); err != nil {
			return nil, err
		}
	}
	for name, starts := range finder.startsTests {
		if starts && !t.classifier.IsTest(name, false) {
			known = append(known, name)
		}
	}
	return add(known), nil
}

// scriptFinder follows a command through the scripts that it names.
type scriptFinder struct {
	tree        *objects.Tree
	startsTests map[string]bool // of each script that was reached
}

// follow reports whether any script that a text names starts tests, itself or through another.
func (f scriptFinder) follow(ctx context.Context, text, dir string) (starts bool, err error) {
	for _, name := range testcode.Scripts(text, dir, f.tree.Has) {
		if _, reached := f.startsTests[name]; !reached {
			if err := f.visit(ctx, name); err != nil {
				return false, err
			}
		}
		starts = starts || f.startsTests[name]
	}
	return starts, nil
}

func (f scriptFinder) visit(ctx context.Context, name string) error {
	texts, err := f.tree.Read(ctx, longestScript, name)
	if err != nil {
		return err
	}
	f.startsTests[name] = testcode.StartsTests(name, texts[name])
	// Following a program's imports would lead through the whole product.
	if !slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(name)) {
		return nil
	}
	throughAnother, err := f.follow(ctx, texts[name], path.Dir(name))
	f.startsTests[name] = f.startsTests[name] || throughAnother
	return err
}

package evidence

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/text/plain"
)

// deliverable is a snapshot without the new files that a commit would leave out, such as those
// that git now ignores.
func (t *trial) deliverable(ctx context.Context, snapshot string) (*objects.Tree, error) {
	folder := t.setting.Folder
	tree, err := folder.Tree(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	added := filter(t.base.Changed(tree), func(name string) bool { return !t.base.Has(name) && path.Base(name) != ".gitignore" })
	if len(added) == 0 {
		return tree, nil
	}
	without := tree.Clone()
	for _, name := range added {
		without.Take(name, t.base)
	}
	rules, err := without.Save()
	if err != nil {
		return nil, err
	}
	ignored, err := folder.Omitted(ctx, rules, added, t.setting.Watched...)
	for _, name := range ignored {
		tree.Take(name, t.base)
	}
	return tree, err
}

// checkDeliverable refuses work that reaches out of the copy in which it is tested.
func (t *trial) checkDeliverable(ctx context.Context) error {
	c, err := t.compare(ctx, t.base, t.tree)
	if err != nil {
		return err
	}
	links, err := t.tree.Read(ctx, longestScript, c.namesOf(func(f fileChange) bool { return t.tree.IsLink(f.name) })...)
	if err != nil {
		return err
	}
	var fullPaths []*regexp.Regexp
	for _, folder := range slices.Compact([]string{t.setting.Folder.Dir, t.harness.Checkout}) {
		// A top-level folder such as /app is not checked, since the same text is often the path of a URL.
		if path.Dir(folder) != "/" {
			fullPaths = append(fullPaths, regexp.MustCompile(`(^|[^\w./@~-]|file://)`+regexp.QuoteMeta(folder)+`/`))
		}
	}
	for _, f := range c.files {
		target, isLink := links[f.name]
		if isLink && (path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(f.name), target))) {
			t.object("What it leads to will not be delivered. Put the content in the project.", "%s is a link that leads out of the work folder", f.name)
		}
		gainsFullPath := func(fullPath *regexp.Regexp) bool {
			return len(fullPath.FindAllString(f.after, -1)) > len(fullPath.FindAllString(f.before, -1))
		}
		if f.kind != proseFile && slices.ContainsFunc(fullPaths, gainsFullPath) {
			t.object("No other copy of the project has that path. Use a relative one.", "%s names the work folder by its full path", f.name)
		}
	}
	return nil
}

var lockFiles = []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "uv.lock", "poetry.lock"}

// checkDependenciesAreLocked objects to a new package that the project's lock files do not
// know. No package manager installed it, so nobody else could.
func (t *trial) checkDependenciesAreLocked(ctx context.Context) error {
	if len(t.Dependencies) == 0 {
		return nil
	}
	locks, err := t.tree.Read(ctx, longestFile, filter(t.tree.Names(), func(name string) bool {
		return slices.Contains(lockFiles, path.Base(name)) && !t.isTest(name)
	})...)
	if err != nil || len(locks) == 0 {
		return err
	}
	spelling := strings.NewReplacer("_", "-", ".", "-")
	locked := spelling.Replace(strings.ToLower(strings.Join(slices.Collect(maps.Values(locks)), "\n")))
	for _, dependency := range t.Dependencies {
		if name := packageName().FindString(dependency); !strings.Contains(locked, spelling.Replace(strings.ToLower(name))) {
			t.object("Add it with the project's package manager.", "the new dependency %s is in no lock file", name)
		}
	}
	return nil
}

// packageName matches the start of a text that may go on with a version.
var packageName = plain.Pattern(`^@?[^@ =]+`)

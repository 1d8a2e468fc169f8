package repo

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
)

const ignoreFile = ".gitignore"

// ignoresFolder reports whether dir is ignored as a whole, with no tracked file in it.
func (c checkout) ignoresFolder(ctx context.Context, dir string) bool {
	if dir == c.top {
		return false
	}
	g := c.git()
	g.Dir = dir
	if ignored, _ := g.Ask(ctx, "--no-literal-pathspecs", "check-ignore", "--quiet", dir); !ignored {
		return false
	}
	tracked, err := g.Fields(ctx, "ls-files", "-z")
	return err == nil && len(tracked) == 0
}

// Unseen returns those of names that tree lacks and that its own ignore rules cover.
// Such a file may well have been there when the snapshot was taken.
func (f *Folder) Unseen(ctx context.Context, tree string, names []string, watched ...string) ([]string, error) {
	files, err := f.store.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	var rules []objects.Entry
	inTree := make(map[string]bool, len(files))
	for _, e := range files {
		if inTree[e.Name] = true; path.Base(e.Name) == ignoreFile {
			rules = append(rules, e)
		}
	}
	roots := make([]string, len(watched))
	for i, root := range watched {
		roots[i] = filepath.ToSlash(filepath.Clean(root))
	}
	lacking := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return inTree[name] || under(name, roots...) })
	if len(lacking) == 0 {
		return nil, nil
	}
	return f.ignoredBy(ctx, rules, lacking)
}

// Omitted returns those of names, which are new since a snapshot, that a commit of the folder would leave out. Those
// are the files that git ignores or that a worktree was given, unless they are tracked.
func (f *Folder) Omitted(ctx context.Context, rules string, names []string, watched ...string) ([]string, error) {
	omitted, err := f.Unseen(ctx, rules, names, watched...)
	if err != nil || !f.InGit() {
		return omitted, err
	}
	r, err := f.loadRecord(f.top)
	if err != nil {
		return nil, err
	}
	given, kept := provision.SetOf(r.Copied), provision.SetOf(f.watchedNames(watched))
	for _, name := range names {
		if whole := path.Join(f.prefix(), name); provision.Covers(given, whole) && !kept[whole] {
			omitted = append(omitted, name)
		}
	}
	if len(omitted) == 0 {
		return nil, nil
	}
	files, err := f.git().Fields(ctx, "ls-files", "-z")
	tracked := provision.SetOf(files)
	return slices.DeleteFunc(omitted, func(name string) bool { return tracked[path.Join(f.prefix(), name)] }), err
}

// ignoredBy returns the names that git would ignore if rules were the folder's only ignore files.
func (f *Folder) ignoredBy(ctx context.Context, rules []objects.Entry, names []string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "rein-ignore-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	g, prefix := f.store.Git(), "."
	g.Config = []git.Setting{{Key: "core.excludesFile", Value: os.DevNull}}
	var outer []objects.Entry
	if f.InGit() && !f.ignoresFolder(ctx, f.Dir) {
		g, prefix = git.Runner{Env: []string{"GIT_DIR=" + f.gitDir}}, f.prefix()
		if outer, err = f.outerRules(); err != nil {
			return nil, err
		}
	}
	g.Dir = filepath.Join(scratch, prefix)
	if err := errors.Join(os.MkdirAll(g.Dir, 0o700), f.store.apply(ctx, scratch, outer), f.store.apply(ctx, g.Dir, rules)); err != nil {
		return nil, err
	}
	// check-ignore has no literal mode, and reads a leading colon as an option.
	asked := make([]string, len(names))
	for i, name := range names {
		asked[i] = "./" + name
	}
	g = g.With("GIT_WORK_TREE=" + scratch)
	ignored, err := g.Given(asked).Fields(ctx, "--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
	if git.SaidNo(err) {
		return nil, nil
	}
	for i, name := range ignored {
		ignored[i] = strings.TrimPrefix(name, "./")
	}
	return ignored, err
}

// outerRules stores the ignore files above the folder, which no snapshot of it holds.
func (f *Folder) outerRules() ([]objects.Entry, error) {
	var names []string
	for dir := f.prefix(); dir != "."; {
		dir = path.Dir(dir)
		names = append(names, path.Join(dir, ignoreFile))
	}
	return f.store.putFiles(f.top, names)
}

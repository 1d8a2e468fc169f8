package repo

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/sys/paths"
)

// Outside git, nothing says that a folder is a project. Past these it is taken not to be.
const (
	maxPlainEntries = 20_000
	maxPlainBytes   = 512 << 20
)

// junk is what a folder outside git would have ignored.
var junk = []string{
	"node_modules", ".venv", "venv", "target", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache",
	".tox", ".gradle", ".next", ".cache", ".terraform", ".hg", ".svn", ".DS_Store",
}

// listed is a path that git tracks or does not ignore. It may be missing from the disk.
type listed struct {
	name      string
	id        objects.ID // in the index
	tracked   bool
	submodule bool
	sparse    bool // git was told not to expect it on the disk
}

// listFiles lists what lies under g's folder, relative to it. A repository that is
// nested there is one item.
func listFiles(ctx context.Context, g git.Runner, options ...string) ([]listed, error) {
	args := []string{"ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"}
	lines, err := g.Fields(ctx, append(args, options...)...)
	items := make([]listed, len(lines))
	for i, line := range lines {
		if name, ok := strings.CutPrefix(line, "? "); ok {
			items[i].name = strings.TrimSuffix(name, "/")
			continue
		}
		about, name, _ := strings.Cut(line, "\t")
		items[i] = listed{name: name, tracked: true, submodule: strings.Contains(about, " 160000 "), sparse: strings.HasPrefix(about, "S")}
		if id := about[len("H 100644 ") : len(about)-len(" 0")]; hex.DecodedLen(len(id)) == len(items[i].id) {
			_, _ = hex.Decode(items[i].id[:], []byte(id)) // Git has printed it.
		}
	}
	return items, err
}

// names lists the files under dir, which is in the checkout c or, if that is zero,
// outside git. Those of submodules and nested repositories count like any others.
func (f *Folder) names(ctx context.Context, c checkout, dir string) ([]string, error) {
	names, _, err := f.list(ctx, c, dir)
	return names, err
}

// list is names, with what the checkout's own git says of them.
func (f *Folder) list(ctx context.Context, c checkout, dir string) (names []string, items []listed, err error) {
	if c.top != "" {
		g := c.git()
		g.Dir = dir
		if items, err = listFiles(ctx, g); err != nil {
			return nil, nil, err
		}
	}
	if c.top == "" || len(items) == 0 && c.ignoresFolder(ctx, dir) { // it is as good as outside git
		names, err = f.plainNames(ctx, dir)
	} else {
		names, err = f.expand(ctx, dir, items)
	}
	return names, items, err
}

func (f *Folder) expand(ctx context.Context, dir string, items []listed) ([]string, error) {
	// Git does not list a repository that has taken the place of a tracked file.
	mayNest := make([]bool, len(items))
	err := inParallel(ctx, len(items), func(i int) error {
		mayNest[i] = !items[i].tracked || items[i].submodule || paths.Exists(dir+"/"+items[i].name+"/.git")
		return nil
	})
	names := make([]string, 0, len(items))
	for i, item := range items {
		// Only a forged index has names that are not local.
		if !filepath.IsLocal(item.name) || !item.tracked && isSecretFile(dir, item.name) {
			continue
		}
		names = append(names, item.name)
		if !mayNest[i] {
			continue
		}
		inner, err := f.nestedNames(ctx, dir, item.name)
		if err != nil {
			return nil, err
		}
		names = append(names, inner...)
	}
	return names, err
}

// nestedNames lists name's files if it is a folder, unless it is a worktree of this
// same repository or rein's own.
func (f *Folder) nestedNames(ctx context.Context, dir, name string) ([]string, error) {
	dir = filepath.Join(dir, name)
	if !isRealFolder(dir) || paths.Within(f.private(), dir) && !f.livesInState() {
		return nil, nil
	}
	c := checkoutAt(dir)
	if c.top != "" && c.commonDir == f.commonDir {
		return nil, nil
	}
	names, err := f.names(ctx, c, dir)
	for i := range names {
		names[i] = name + "/" + names[i]
	}
	return names, err
}

// private is the folder whose files are rein's and never the user's.
func (f *Folder) private() string {
	if f.state == f.Dir {
		return filepath.Join(f.state, "trees")
	}
	return f.state
}

// livesInState is true of the worktrees that rein keeps in its state folder.
func (f *Folder) livesInState() bool { return paths.Within(f.private(), f.Dir) }

func (f *Folder) plainNames(ctx context.Context, dir string) ([]string, error) {
	w := walk{root: dir, skip: f.private()}
	if err := w.visit("."); err != nil || !w.needsGit {
		return w.names, err
	}
	g := f.store.Git().With("GIT_WORK_TREE=" + dir)
	g.Dir, g.Config = dir, []git.Setting{{Key: "core.excludesFile", Value: os.DevNull}}
	var options []string
	for _, name := range junk {
		options = append(options, "--exclude="+name)
	}
	items, err := listFiles(ctx, g, options...)
	if err != nil {
		return nil, err
	}
	return f.expand(ctx, dir, items)
}

// walk lists a folder outside git, and gives up as soon as it proves huge.
type walk struct {
	root, skip string
	entries    int
	names      []string
	needsGit   bool // it has ignore rules or repositories
}

func (w *walk) visit(name string) error {
	entries, err := readAtMost(filepath.Join(w.root, name), maxPlainEntries+1)
	if err != nil && name == "." { // like git, pass over an inner folder that cannot be read
		return err
	}
	if w.entries += len(entries); w.entries > maxPlainEntries {
		return tooLarge(w.root, fmt.Sprintf("%d files", maxPlainEntries))
	}
	for _, e := range entries {
		child := path.Join(name, e.Name())
		w.needsGit = w.needsGit || e.Name() == ".git" || e.Name() == ".gitignore"
		switch {
		case e.Name() == ".git" || slices.Contains(junk, e.Name()):
		case isSecretFile(w.root, child):
		case !e.IsDir():
			w.names = append(w.names, child)
		case filepath.Join(w.root, child) != w.skip:
			if err := w.visit(child); err != nil {
				return err
			}
		}
	}
	return nil
}

func readAtMost(dir string, n int) ([]os.DirEntry, error) {
	d, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	entries, err := d.ReadDir(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

func tooLarge(dir, limit string) error {
	return fmt.Errorf("%w: %s is not in git and holds more than %s: run `git init` there, or work in a smaller folder",
		ErrNoSnapshots, dir, limit)
}

// isRealFolder is false of a link to a folder.
func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// reach tells which names lead through real folders alone, and not through links.
type reach struct {
	root    string
	folders map[string]bool
}

func newReach(root string) reach { return reach{root, map[string]bool{".": true}} }

func (r reach) direct(name string) bool {
	parent := path.Dir(name)
	ok, known := r.folders[parent]
	if !known {
		ok = r.direct(parent) && isRealFolder(filepath.Join(r.root, parent))
		r.folders[parent] = ok
	}
	return ok
}

// eligible returns a test of whether a name under root may be part of a tree.
func (f *Folder) eligible(root string) func(name string) bool {
	r := newReach(root)
	state, holdsState := inside(root, f.private())
	return func(name string) bool {
		return (!holdsState || !under(name, state)) && path.Base(name) != partialName && r.direct(name)
	}
}

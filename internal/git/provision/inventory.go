package provision

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rein/internal/text/secret"
)

// An ignored file or folder past these limits is taken for data or build output, and
// is left out. Dependency folders, and what the settings name, have no limit.
const (
	maxEntryBytes = 256 << 20
	maxCacheBytes = 1 << 30
	maxEntryFiles = 50_000
)

// Checkout is a project's folder, as git sees it.
type Checkout struct {
	Top     string
	Visible []string // the files that git tracks or does not ignore, which a copy gets in another way
	Named   []string // files and folders to copy whatever their kind or size
	// Builds asks for build folders too, less the files that bind them to the checkout.
	Builds bool
	// Foreign reports whether a folder is no part of the project, as another worktree is.
	Foreign func(dir string, hasGit bool) bool
}

// Inventory is what a checkout has besides its visible files. Names are relative to its top.
type Inventory struct {
	Files        Ledger
	Dependencies []string          // the folders among Files that a package manager filled
	Caches       map[string]Ledger // build caches that are worth copying once, by folder
	Linked       map[string]string // dependency folders that are links to outside, and where they lead
	Neighbours   []string          // the ways to what manifests reach outside the checkout, such as ../lib
	Notes        []string          // what was left out, for a person

	// Files has no .git entry. These list the folders that have one: those with visible files, and those with none.
	Repositories, IgnoredRepositories []string
}

// TakeInventory lists what a copy of the checkout needs in order to build.
func TakeInventory(ctx context.Context, c Checkout) (*Inventory, error) {
	s := &inventoryWalk{Checkout: c, visible: SetOf(c.Visible), named: SetOf(c.Named)}
	s.found = Inventory{Files: Ledger{}, Caches: map[string]Ledger{}, Linked: map[string]string{}}
	s.folders = parentsOf(c.Visible)
	s.holdsNamed = parentsOf(c.Named)
	if err := walk(ctx, folder{name: ".", path: c.Top, named: s.named["."]}, s.visit); err != nil {
		return nil, fmt.Errorf("listing the ignored files of %s: %w", c.Top, err)
	}
	for _, g := range s.groups {
		s.collect(g)
	}
	slices.Sort(s.found.Dependencies)
	s.found.Neighbours = neighbours(c.Top, c.Visible)
	slices.Sort(s.found.Notes)
	return &s.found, nil
}

// SetOf returns names as a set, for Covers.
func SetOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func parentsOf(names []string) map[string]bool {
	parents := map[string]bool{".": true}
	for _, name := range names {
		for name = path.Dir(name); !parents[name]; name = path.Dir(name) {
			parents[name] = true
		}
	}
	return parents
}

type inventoryWalk struct {
	Checkout
	visible, folders  map[string]bool // the visible files, and the folders that hold them
	named, holdsNamed map[string]bool

	mu     sync.Mutex
	groups []*group
	found  Inventory
}

// group is an ignored file or folder that is copied, or left out, as a whole.
type group struct {
	name         string
	kind         groupKind
	files        Ledger
	bytes        int64
	repositories []string
}

type groupKind int

const (
	ordinary groupKind = iota
	dependencies
	cache
	requested
)

func (g *group) tooLarge() bool {
	return g.kind == ordinary && (g.bytes > maxEntryBytes || len(g.files) > maxEntryFiles) ||
		g.kind == cache && g.bytes > maxCacheBytes
}

// folder is a place that the walk has yet to look in, or a file that it has yet to judge.
type folder struct {
	name, path string
	entry      *Entry
	group      *group // nil while the folder holds visible files
	installed  bool   // it lies in a dependency folder
	named      bool
	linked     bool // it lies outside the checkout
}

// inPackage reports whether f lies in a dependency folder that is ignored as a whole, and so is copied as it is.
func (f *folder) inPackage() bool { return f.group != nil && f.group.kind == dependencies }

func (s *inventoryWalk) visit(f folder) (inner []folder, err error) {
	items, err := list(f.path)
	if err != nil && f.name == "." {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.note("%s was not copied, since it cannot be read", f.name)
		return nil, nil
	}
	if !s.enter(&f, items) {
		return nil, nil
	}
	builtInPlace := !f.inPackage() && items.has("CMakeFiles")
	for _, item := range items {
		child := f
		child.name, child.path = join(f.name, item.name), f.path+string(filepath.Separator)+item.name
		child.named = f.named || s.named[child.name]
		switch {
		case item.name == ".git":
			s.addRepository(f)
		case builtInPlace && slices.Contains(cmakeFiles, item.name) && !s.folders[child.name]:
		case f.group != nil && f.group.kind == cache && slices.Contains(bindingFiles, item.name):
		case s.take(&child, item):
			inner = append(inner, child)
		}
	}
	return inner, nil
}

// enter decides by its content what kind of folder f is, and whether to go on into it.
func (s *inventoryWalk) enter(f *folder, items listing) bool {
	if f.name == "." {
		return true
	}
	if !f.linked && s.Foreign(f.path, items.has(".git")) {
		return false
	}
	installs := !f.installed && (isEnvironment(items) || slices.Contains(dependencyFolders, path.Base(f.name)))
	f.installed = f.installed || installs
	switch {
	case s.folders[f.name]:
		return true
	case f.group != nil && f.group.kind == cache:
	case installs:
		f.group = s.newGroup(f.name, dependencies)
	case f.inPackage() || f.named || s.holdsNamed[f.name]:
	case isBoundBuild(items) && !s.Builds:
		return false
	case isBoundBuild(items), isPortableCache(f.name, items):
		f.group = s.newGroup(f.name, cache)
	}
	s.add(f)
	return !f.group.tooLarge() || s.holdsNamed[f.name]
}

// take notes a file or a link. For a folder that is wanted it returns true.
func (s *inventoryWalk) take(f *folder, item item) (descend bool) {
	if item.mode.Type() == fs.ModeSymlink && !f.installed {
		if target := linkedDependencies(s.Top, f.path); target != "" {
			s.found.Linked[f.name] = target
			f.path, f.linked, f.entry = target, true, &Entry{Mode: fs.ModeDir | 0o777}
			return true
		}
	}
	if !item.mode.IsDir() && s.visible[f.name] || !f.named && !s.holdsNamed[f.name] && unwanted(f, item) {
		return false
	}
	f.entry = &Entry{Mode: item.mode}
	if item.mode.IsDir() {
		return true
	}
	if item.mode.IsRegular() || item.mode.Type() == fs.ModeSymlink {
		f.entry.Source = item.stamp
		s.add(f)
	}
	return false
}

// unwanted reports whether a copy is better off without an ignored file or folder.
func unwanted(f *folder, item item) bool {
	switch {
	case item.mode.IsDir():
		isIncremental := item.name == "incremental" && f.group != nil && f.group.kind == cache
		return isIncremental || isBoundCache(f.name) || item.name == "__pycache__" && !f.inPackage()
	case f.inPackage():
		// The compiled form of an editable install's finder has the checkout's path in it.
		return strings.HasSuffix(item.name, ".pyc") && strings.Contains(item.name, "editable")
	default:
		return secret.IsFile(f.name)
	}
}

func (s *inventoryWalk) add(f *folder) {
	switch {
	case f.named && (f.group == nil || f.group.kind == ordinary), f.group == nil && f.installed:
		f.group = s.newGroup(f.name, requested)
	case f.group == nil:
		f.group = s.newGroup(f.name, ordinary)
	}
	if f.linked {
		f.entry.Origin = f.path
	}
	f.group.files[f.name] = f.entry
	f.group.bytes += f.entry.Source.Size
}

func (s *inventoryWalk) newGroup(name string, kind groupKind) *group {
	g := &group{name: name, kind: kind, files: Ledger{}}
	s.groups = append(s.groups, g)
	return g
}

func (s *inventoryWalk) addRepository(f folder) {
	if f.group == nil {
		s.found.Repositories = append(s.found.Repositories, f.name)
	} else if f.group.kind != cache {
		f.group.repositories = append(f.group.repositories, f.name)
	}
}

func (s *inventoryWalk) collect(g *group) {
	switch {
	case g.tooLarge() && g.kind == cache:
		s.note("%s was not copied, since it is over %d MiB, so the first build starts from nothing",
			g.name, maxCacheBytes>>20)
	case g.tooLarge():
		s.note("%s was not copied, since it is over %d MiB or %d files: name it under `copy` in rein.yaml if it is needed",
			g.name, maxEntryBytes>>20, maxEntryFiles)
	case g.kind == cache:
		s.found.Caches[g.name] = g.files
	default:
		maps.Copy(s.found.Files, g.files)
		s.found.Files.Add(g.name, g.files[g.name])
		s.found.IgnoredRepositories = append(s.found.IgnoredRepositories, g.repositories...)
		if g.kind == dependencies {
			s.found.Dependencies = append(s.found.Dependencies, g.name)
		}
	}
}

func (s *inventoryWalk) note(format string, args ...any) {
	s.found.Notes = append(s.found.Notes, fmt.Sprintf(format, args...))
}

package provision

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
)

// toolCaches are folders that a tool makes again whenever it needs them.
var toolCaches = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".turbo"}

// IsToolCache reports whether a name lies in a cache that is of no use to anybody else.
func IsToolCache(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if slices.Contains(toolCaches, path.Base(name)) || isBoundCache(name) {
			return true
		}
	}
	return false
}

// AddOutput lists the file or folder name of top, which a command has made. It leaves out git's folders and
// tools' caches, and returns the build folders that it found, which are of use only where they are.
func (l Ledger) AddOutput(top, name string) (builds []string, err error) {
	mode, stamp, err := Lstat(filepath.Join(top, name))
	switch {
	case errors.Is(err, fs.ErrNotExist), mode&fs.ModeIrregular != 0, path.Base(name) == ".git", IsToolCache(name):
		return nil, nil
	case err != nil:
		return nil, err
	case !mode.IsDir():
		l[name] = &Entry{Mode: mode, Source: stamp}
		return nil, nil
	}
	items, err := listOwn(filepath.Join(top, name))
	if isBoundBuild(items) || isPortableCache(name, items) {
		return []string{name}, err
	}
	if len(items) == 0 {
		l[name] = &Entry{Mode: mode}
	}
	for _, item := range items {
		inner, innerErr := l.AddOutput(top, join(name, item.name))
		builds, err = append(builds, inner...), errors.Join(err, innerErr)
	}
	return builds, err
}

// Newest returns when any of a ledger's originals last changed.
func (l Ledger) Newest() (changed int64) {
	for _, e := range l {
		changed = max(changed, e.Source.Changed)
	}
	return changed
}

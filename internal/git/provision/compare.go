package provision

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Difference is how a folder differs from a Ledger.
type Difference struct {
	Extra   []string // what the ledger lacks; a folder stands for all that it holds
	Changed []string // what is not as it was written
	Missing []string // what must be written: what is absent, and what has changed; parents come first
}

// Compare looks at the stamp of every file in dir, and reads none.
func Compare(ctx context.Context, dir string, want Ledger) (Difference, error) {
	return compare(ctx, dir, want, listOwn, func(e *Entry) Stamp { return e.Made })
}

// CompareOriginal is Compare for the checkout from which the ledger was made.
func CompareOriginal(ctx context.Context, dir string, want Ledger) (Difference, error) {
	return compare(ctx, dir, want, list, func(e *Entry) Stamp { return e.Source })
}

func compare(
	ctx context.Context, dir string, want Ledger, list func(string) (listing, error), stampOf func(*Entry) Stamp,
) (Difference, error) {
	var d Difference
	var mu sync.Mutex
	intact := make([]*Entry, 0, len(want))
	err := walk(ctx, ".", func(folder string) (inner []string, err error) {
		items, err := list(filepath.Join(dir, folder))
		entries := make([]*Entry, len(items))
		for i := range items { // Looking up needs no lock.
			items[i].name = join(folder, items[i].name)
			entries[i] = want[items[i].name]
		}
		mu.Lock()
		defer mu.Unlock()
		for i, item := range items {
			switch name, e := item.name, entries[i]; {
			case e == nil:
				d.Extra = append(d.Extra, name)
			case e.Mode.IsDir() && item.mode.IsDir():
				intact, inner = append(intact, e), append(inner, name)
			case stampOf(e) == item.stamp && item.stamp.Changed != 0:
				intact = append(intact, e)
			default:
				d.Changed = append(d.Changed, name)
			}
		}
		return inner, err
	})
	if d.Missing = slices.Clone(d.Changed); len(intact)+len(d.Changed) < len(want) {
		d.Missing = want.except(intact)
	}
	slices.Sort(d.Missing)
	slices.Sort(d.Extra)
	slices.Sort(d.Changed)
	return d, err
}

// except returns the names of all entries but the given ones.
func (l Ledger) except(entries []*Entry) (names []string) {
	given := make(map[*Entry]bool, len(entries))
	for _, e := range entries {
		given[e] = true
	}
	for name, e := range l {
		if !given[e] {
			names = append(names, name)
		}
	}
	return names
}

// Sweep removes from dir all that differs from the ledger, except build caches. It
// returns what must then be written, and the caches that it kept.
func Sweep(ctx context.Context, dir string, want Ledger) (missing, caches []string, err error) {
	d, err := Compare(ctx, dir, want)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range d.Changed {
		if err := RemoveAll(filepath.Join(dir, name)); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range d.Extra {
		kept, err := removeExceptCaches(filepath.Join(dir, name), cacheDepth)
		if err != nil {
			return nil, nil, err
		}
		caches = append(caches, kept...)
	}
	return d.Missing, caches, nil
}

// RemoveAll is os.RemoveAll that also removes read-only folders, which some build caches are.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	return os.RemoveAll(dir)
}

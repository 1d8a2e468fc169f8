package provision

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// item is one entry of a folder on the disk.
type item struct {
	name  string
	mode  fs.FileMode
	stamp Stamp
}

type listing []item

func (l listing) has(names ...string) bool {
	return slices.ContainsFunc(l, func(i item) bool { return slices.Contains(names, i.name) })
}

// list reads a folder, and passes over what disappears meanwhile.
func list(dir string) (listing, error) {
	folder, err := OpenPlain(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	items := make(listing, 0, len(names))
	for _, name := range names {
		mode, stamp, err := lstatIn(folder, name)
		if err == nil {
			items = append(items, item{name, mode, stamp})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return items, err
}

// listOwn is list for a folder of a copy, whose permissions a test may have taken away.
func listOwn(dir string) (listing, error) {
	if mode, _, err := Lstat(dir); err == nil && mode.IsDir() && mode&0o700 != 0o700 {
		if err := os.Chmod(dir, mode.Perm()|0o700); err != nil {
			return nil, err
		}
	}
	return list(dir)
}

func workers() int { return min(2*runtime.GOMAXPROCS(0), 16) }

// walk visits first, and then in parallel whatever each visit returns.
func walk[T any](ctx context.Context, first T, visit func(T) ([]T, error)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers())
	var descend func(T) error
	descend = func(folder T) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		inner, err := visit(folder)
		for _, next := range inner {
			if err == nil && !group.TryGo(func() error { return descend(next) }) {
				err = descend(next)
			}
		}
		return err
	}
	group.Go(func() error { return descend(first) })
	return group.Wait()
}

// join is path.Join for parts that are already clean.
func join(folder, name string) string {
	if folder == "." {
		return name
	}
	return folder + "/" + name
}

// Covers reports whether the set has name, or a folder that name lies in.
func Covers(set map[string]bool, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if set[name] {
			return true
		}
	}
	return set["."]
}

package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

func checkGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(glob) {
			return fmt.Errorf("cannot copy %q into a worktree: give a glob of paths inside the work folder", glob)
		}
	}
	return nil
}

// copyInto copies what globs match to the worktree at top, where it lacks them, and
// returns the new files and folders. Those stay out of commits even if the
// worktree's own rules do not ignore them.
func (f *Folder) copyInto(ctx context.Context, top string, globs []string) (copied []string, err error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	visit := func(source string, d fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if source == top || source == f.private() || source == filepath.Join(f.top, ".git") {
			return skip(d)
		}
		name, _ := inside(f.top, source)
		if _, err := root.Lstat(name); err == nil {
			return nil
		}
		if !under(name, copied...) {
			copied = append(copied, name)
		}
		return copyFile(root, name, source, d)
	}
	state, holdsState := inside(f.Dir, f.private())
	for _, glob := range globs {
		matches, err := doublestar.Glob(os.DirFS(f.Dir), path.Clean(glob), doublestar.WithNoFollow())
		for _, match := range matches {
			if err == nil && (!holdsState || !under(match, state)) {
				err = filepath.WalkDir(filepath.Join(f.Dir, match), visit)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("copying %s into the worktree %s: %w", glob, top, err)
		}
	}
	return copied, nil
}

func skip(d fs.DirEntry) error {
	if d.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func copyFile(root *os.Root, name, source string, d fs.DirEntry) error {
	info, err := d.Info()
	if err := errors.Join(err, root.MkdirAll(path.Dir(name), 0o777)); err != nil {
		return err
	}
	switch {
	case info.IsDir():
		return root.Mkdir(name, info.Mode().Perm()|0o700)
	case modeOf(info) == modeLink:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	case !info.Mode().IsRegular():
		return nil
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

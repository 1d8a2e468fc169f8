package repo

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/git/provision"
)

// Whole returns the top of the folder's checkout, and the way from there to the folder.
// A folder that is outside git, or that git ignores, is its own top.
func (f *Folder) Whole(ctx context.Context) (top *Folder, prefix string) {
	if !f.InGit() || f.ignoresFolder(ctx, f.Dir) {
		return f, "."
	}
	whole := *f
	whole.Dir = f.top
	return &whole, f.prefix()
}

// Project identifies the project of a top folder, which is the same for all its
// worktrees. The name is that of the folder in which the user keeps it.
func (f *Folder) Project() (id, name string) {
	if f.Dir != f.top {
		return shortHash(f.Dir)[:12], filepath.Base(f.Dir)
	}
	home := f.top
	if f.gitDir != f.commonDir && f.livesInState() {
		home = filepath.Clean(strings.TrimSuffix(f.commonDir, ".git"))
	}
	return shortHash(f.commonDir)[:12], filepath.Base(home)
}

func checkGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(glob) {
			return fmt.Errorf("cannot copy %q into a worktree: give a glob of paths inside the work folder", glob)
		}
	}
	return nil
}

// Named returns the files and folders of a top folder that the settings' copy globs
// match. The globs are relative to prefix.
func (f *Folder) Named(prefix string, globs []string) (names []string, err error) {
	if err := checkGlobs(globs); err != nil {
		return nil, err
	}
	for _, glob := range globs {
		matches, err := doublestar.Glob(os.DirFS(filepath.Join(f.Dir, prefix)), path.Clean(glob), doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("finding %s in %s: %w", glob, f.Dir, err)
		}
		for _, match := range matches {
			names = append(names, path.Join(prefix, match))
		}
	}
	return names, nil
}

// Inventory lists what a copy of a top folder needs besides its visible files.
func (f *Folder) Inventory(ctx context.Context, visible, named []string) (*provision.Inventory, error) {
	return provision.TakeInventory(ctx, f.AsCheckout(visible, named))
}

// AsCheckout describes a top folder for provision.TakeInventory.
func (f *Folder) AsCheckout(visible, named []string) provision.Checkout {
	return provision.Checkout{Top: f.Dir, Visible: visible, Named: named, Foreign: f.foreign}
}

// foreign reports whether a folder in the checkout is rein's own, or another worktree of the same repository.
func (f *Folder) foreign(dir string, hasGit bool) bool {
	return dir == f.private() || hasGit && f.InGit() && checkoutAt(dir).commonDir == f.commonDir
}

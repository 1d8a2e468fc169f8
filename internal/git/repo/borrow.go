package repo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/seen"
	"rein/internal/sys/paths"
)

// The snapshots of a large repository do not copy the content that the repository has itself. But its owner may rewrite
// its history or delete it, and a run's diff must outlast that. So the files that the first snapshot borrowed are the
// project's reference, and wherever a later one differs from that, the store retains both sides, as Patch does of its
// edits. Any two snapshots then differ only in content that is the store's own.

// fewestToBorrow is the number of files below which copying them all costs less than keeping a reference.
const fewestToBorrow = 1000

// lender returns the folder of the checkout's objects, if the store can read them.
func (c checkout) lender() string {
	config := provision.ReadSmall(filepath.Join(c.commonDir, "config"))
	if c.top == "" || bytes.Contains(bytes.ToLower(config), []byte("objectformat")) { // Its ids may not be SHA-1.
		return ""
	}
	return filepath.Join(c.commonDir, "objects")
}

// mayBorrow is false in a submodule, whose store has its parent's lender, and in a worker's repository, which does not last.
func (f *Folder) mayBorrow() bool {
	return f.InGit() && f.store.Lender == filepath.Join(f.commonDir, "objects") && !paths.Within(f.private(), f.commonDir)
}

// borrowable gives, by name, the ids of the content that a snapshot of these files need not store.
func (f *Folder) borrowable(items []listed) map[string]objects.ID {
	if len(items) < fewestToBorrow || !f.mayBorrow() {
		return nil
	}
	ids := make(map[string]objects.ID, len(items))
	for _, item := range items {
		if item.tracked && !item.submodule && !item.sparse {
			ids[item.name] = item.id
		}
	}
	return ids
}

func (f *Folder) index() seen.Index {
	g := f.git()
	g.Dir = f.Dir
	return seen.Index{Git: g, Path: filepath.Join(f.gitDir, "index"), Store: f.store.Store}
}

// referencePath names a file with the reference's tree and, on a second line, the lender. Worktrees share it.
func (f *Folder) referencePath() string {
	return f.statePath("references", filepath.Join(f.store.Lender, f.prefix()))
}

func readReference(path string) (tree, lender string) {
	tree, lender, _ = strings.Cut(string(provision.ReadSmall(path)), "\n")
	return tree, lender
}

// retainChanges keeps both sides of all in which a new snapshot differs from the folder's last and from the reference.
// The reference alone will not do, since it may be newer than the last snapshot.
func (f *Folder) retainChanges(ctx context.Context, last, now seen.Snapshot, borrowed map[string]objects.ID) error {
	if !f.mayBorrow() {
		return nil
	}
	changed := now.Without(last)
	err := f.storeUnlent(ctx, changed, borrowed)
	if err == nil && last.Tree != (objects.ID{}) {
		err = f.store.Retain(ctx, slices.Concat(changed, last.Without(now)))
	}
	if err != nil {
		return err
	}
	if reference, _ := readReference(f.referencePath()); f.HasTree(reference) {
		if change, err := f.Compare(ctx, reference, now.Tree.String()); err == nil { // A power cut may have lost some of it.
			return f.store.Retain(ctx, slices.Concat(change.Old, change.New))
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return f.makeReference(now, borrowed)
}

// storeUnlent stores the files that the index names and the repository lacks, as a partial clone may.
func (f *Folder) storeUnlent(ctx context.Context, files []objects.Entry, borrowed map[string]objects.ID) error {
	files = slices.DeleteFunc(slices.Clone(files), func(e objects.Entry) bool { return borrowed[e.Name] != e.ID })
	missing, err := f.store.Missing(ctx, files)
	if err == nil && len(missing) > 0 {
		_, err = f.store.putFiles(f.Dir, objects.Edits(missing).Names())
	}
	return err
}

// makeReference takes only the files that git has, so that `rein clean` does not keep a person's others for its sake.
func (f *Folder) makeReference(now seen.Snapshot, borrowed map[string]objects.ID) error {
	files := slices.DeleteFunc(now.Entries(), func(e objects.Entry) bool { return borrowed[e.Name] != e.ID })
	if len(files) == 0 {
		return nil
	}
	tree, err := f.store.PutTree(files, 0)
	if err != nil {
		return fmt.Errorf("storing a snapshot of %s: %w", f.Dir, err)
	}
	return writeAtomically(f.referencePath(), []byte(tree.String()+"\n"+f.store.Lender))
}

// references lists the trees of those that are still of use. Unless dryRun, it removes the others.
func (f *Folder) references(anyNeeded, dryRun bool) (trees []string) {
	for _, path := range paths.Entries(f.state, "trees", "references") {
		if tree, lender := readReference(path); anyNeeded && paths.Exists(lender) {
			trees = append(trees, tree)
		} else if !dryRun {
			os.Remove(path) // If it stays, its tree is gone, and it is made anew.
		}
	}
	return trees
}

// Retain makes all of a snapshot the store's own, so that it outlasts the repository, or can be sent to another machine.
func (f *Folder) Retain(ctx context.Context, tree string) error {
	files, err := f.store.Files(ctx, tree)
	if err != nil {
		return err
	}
	return f.store.Retain(ctx, files)
}

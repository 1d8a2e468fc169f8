package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/seen"
)

type stamp = provision.Stamp

// Snapshot stores the tracked and unignored files, byte for byte, and returns their
// tree. A file of the last snapshot stays in for as long as it exists, so that
// ignoring it hides no change. What is at or under a watched path counts as unignored.
// An untracked file that holds keys, such as .env, is left out even then.
func (f *Folder) Snapshot(ctx context.Context, watched ...string) (string, error) {
	now, err := f.snapshot(ctx, watched)
	if err != nil {
		return "", err
	}
	return now.Tree.String(), nil
}

func (f *Folder) snapshot(ctx context.Context, watched []string) (now seen.Snapshot, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return now, fmt.Errorf("%w: git is not on PATH: install it", ErrNoSnapshots)
	}
	if err := f.store.Create(); err != nil {
		return now, fmt.Errorf("making a place for snapshots: %w", err)
	}
	names, items, err := f.list(ctx, f.checkout, f.Dir)
	if err != nil {
		return now, err
	}
	seenPath := f.statePath("seen", f.Dir)
	last, borrowed := seen.Load(seenPath), f.borrowable(items)
	known := last.Files
	if len(known) == 0 && borrowed != nil { // Later, the index may be an agent's work.
		known = f.index().Files(ctx)
	}
	if now.Files, err = f.storeFiles(ctx, append(names, f.namesUnder(watched)...), known, borrowed); err != nil {
		return now, err
	}
	if len(now.Files) > 0 && slices.Equal(now.Files, last.Files) {
		return last, nil
	}
	if now.Tree, err = f.store.PutTree(now.Entries(), 0); err != nil {
		return now, fmt.Errorf("storing a snapshot of %s: %w", f.Dir, err)
	}
	if err := f.retainChanges(ctx, last, now, borrowed); err != nil {
		return now, err
	}
	return now, now.Save(seenPath)
}

func (f *Folder) namesUnder(paths []string) (names []string) {
	for _, root := range paths {
		_ = fs.WalkDir(os.DirFS(f.Dir), filepath.ToSlash(filepath.Clean(root)), func(name string, e fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case e.Name() == ".git" && e.IsDir():
				return fs.SkipDir
			case !e.IsDir() && !slices.Contains(strings.Split(name, "/"), ".git") && !isSecretFile(f.Dir, name):
				names = append(names, name)
			}
			return nil //nolint:nilerr // like git, pass over what is missing or cannot be read
		})
	}
	return names
}

// storeFiles returns, in order, the files that exist among names and those seen last.
func (f *Folder) storeFiles(ctx context.Context, names []string, last []seen.File, borrowed map[string]objects.ID) ([]seen.File, error) {
	known := make(map[string]seen.File, len(last))
	for _, file := range last {
		known[file.Name] = file
	}
	slices.Sort(names)
	listed := len(names)
	for _, file := range last {
		if _, found := slices.BinarySearch(names[:listed], file.Name); !found && !isSecretFile(f.Dir, file.Name) {
			names = append(names, file.Name)
		}
	}
	slices.Sort(names)
	eligible := f.eligible(f.Dir)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !eligible(name) })

	start := time.Now()
	stamps, err := f.stamps(ctx, names)
	if err != nil {
		return nil, err
	}
	files := make([]seen.File, len(names))
	err = inParallel(ctx, len(names), func(i int) (err error) {
		// What has left the index may soon leave the repository, so it is borrowed no longer.
		old, lent := known[names[i]], borrowed[names[i]]
		if old.Stamp.Changed != 0 && old.Stamp == stamps[i] && (old.ID == lent || f.store.Has(old.ID)) {
			files[i] = old
			return nil
		}
		if seen.Settled(stamps[i], start) {
			files[i].Stamp = stamps[i]
		}
		files[i].Entry, err = f.store.PutFileUnless(f.Dir, names[i], lent)
		return err
	})
	return slices.DeleteFunc(files, func(file seen.File) bool { return file.Mode == 0 }), err
}

func (f *Folder) stamps(ctx context.Context, names []string) ([]stamp, error) {
	stamps := make([]stamp, len(names))
	err := inParallel(ctx, len(names), func(i int) (err error) {
		if _, stamps[i], err = provision.Lstat(filepath.Join(f.Dir, names[i])); absent(err) {
			return nil
		}
		return err
	})
	var size int64
	for _, s := range stamps {
		size += s.Size
	}
	if !f.InGit() && size > maxPlainBytes {
		return nil, tooLarge(f.Dir, fmt.Sprintf("%d MiB", maxPlainBytes>>20))
	}
	return stamps, err
}

// inParallel calls do for each number below n, on as many processors as are worth waking.
func inParallel(ctx context.Context, n int, do func(i int) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	workers := min(runtime.GOMAXPROCS(0), 1+n/64)
	work := func(first int) {
		for i := first; i < n && ctx.Err() == nil; i += workers {
			if err := do(i); err != nil {
				fail(err)
			}
		}
	}
	var running sync.WaitGroup
	for first := 1; first < workers; first++ {
		running.Go(func() { work(first) })
	}
	work(0)
	running.Wait()
	return context.Cause(ctx)
}

// Changed returns the files that differ between two trees, sorted, slash-separated
// and relative to the folder. A renamed file counts under both names.
func (f *Folder) Changed(ctx context.Context, from, to string) ([]string, error) {
	if err := errors.Join(objects.CheckTrees(from, to), f.store.Create()); err != nil || from == to {
		return nil, err
	}
	return f.store.Git().Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
}

// Diff writes the patch from one tree to another.
func (f *Folder) Diff(ctx context.Context, from, to string, w io.Writer) error {
	if err := errors.Join(objects.CheckTrees(from, to), f.store.Create()); err != nil || from == to {
		return err
	}
	return f.store.Git().Stream(ctx, w, "diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", from, to)
}

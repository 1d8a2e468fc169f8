package private

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/filelock"
	"rein/internal/sys/paths"
)

// slot is the folder of one copy. It holds:
//
//	lease     the owner's name, while the slot has one
//	ready     an empty file, once the copy is whole for this owner
//	about     what the copy was made from
//	tracked   the ledger of the files that come from a snapshot
//	ignored   the ledger of all the others
//	busy      which launch works in a Workspace, and from which snapshot
//	kept/     the originals of files that the checkout lacks: git folders, and what Pin keeps
//	brought/  the packages that AddDependencies has brought
//	w/        the copy, and links to what its manifests reach outside it
type slot string

func (s slot) path(elem ...string) string { return filepath.Join(string(s), filepath.Join(elem...)) }

func (s slot) owner() string {
	data, _ := os.ReadFile(s.path("lease"))
	return string(data)
}

// Dir is the folder that holds every private copy.
func Dir(home string) string { return filepath.Join(paths.Resolve(home), "workspaces") }

// spareName is the folder, among a project's slots, of the dependencies that wait for its next worktree.
const spareName = "spare"

// Spare returns the folder that passes dependencies from one worktree of a project to the
// next. It lies among the project's slots, and is removed like them when it is idle.
func Spare(ctx context.Context, home string, from *repo.Folder) string {
	whole, _ := from.Whole(ctx)
	project, _ := whole.Project()
	return filepath.Join(Dir(home), project, spareName)
}

func subfolders(dir string) (found []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir() {
			found = append(found, filepath.Join(dir, e.Name()))
		}
	}
	return found
}

func allSlots(home string) (slots []slot) {
	for _, project := range subfolders(Dir(home)) {
		for _, dir := range subfolders(project) {
			slots = append(slots, slot(dir))
		}
	}
	return slots
}

func lockLeases(ctx context.Context, home string) (unlock func(), err error) {
	return filelock.File(ctx, filepath.Join(Dir(home), "leases.lock"))
}

// lease returns the owner's slot for a project. If it has none, it takes the first that is free.
func lease(ctx context.Context, home, project, owner string) (slot, error) {
	unlock, err := lockLeases(ctx, home)
	if err != nil {
		return "", err
	}
	defer unlock()
	var free slot
	for _, dir := range subfolders(filepath.Join(Dir(home), project)) {
		switch holder := slot(dir).owner(); {
		case holder == owner:
			return slot(dir), nil
		case holder == "" && free == "" && filepath.Base(dir) != spareName:
			free = slot(dir)
		}
	}
	for n := 1; free == ""; n++ {
		if dir := filepath.Join(Dir(home), project, strconv.Itoa(n)); !paths.Exists(dir) {
			free = slot(dir)
		}
	}
	// An owner that comes back after a release starts afresh, like any other.
	if err := errors.Join(os.MkdirAll(string(free), 0o700), os.RemoveAll(free.path("ready")), os.RemoveAll(free.path("busy"))); err != nil {
		return "", err
	}
	return free, os.WriteFile(free.path("lease"), []byte(owner), 0o600)
}

// Release frees an owner's slots. Their files stay,
// so that the next copy of the project costs only what has changed.
func Release(home, owner string) error {
	var failures error
	for _, s := range allSlots(home) {
		if s.owner() == owner {
			failures = errors.Join(failures, s.free(false))
		}
	}
	return failures
}

// Discard removes every copy of a project that is itself about to go, whoever holds them.
func Discard(ctx context.Context, home string, from *repo.Folder) error {
	forWork := filepath.Join(Dir(home), projectOf(ctx, from))
	return errors.Join(provision.RemoveAll(forWork), provision.RemoveAll(strings.TrimSuffix(forWork, workSuffix)))
}

// CleanOptions says which slots Clean may remove.
type CleanOptions struct {
	Before time.Time // a slot that has been used since then stays
	DryRun bool
	// Gone reports whether a run that holds a slot no longer exists.
	Gone func(run string, lastUsed time.Time) bool
}

// Clean releases the slots of runs that are gone, removes the idle slots that are old
// enough, and returns the folders of those.
func Clean(ctx context.Context, home string, o CleanOptions) (removed []string, err error) {
	if !paths.Exists(Dir(home)) {
		return nil, nil
	}
	unlock, err := lockLeases(ctx, home)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, s := range allSlots(home) {
		run, _, _ := strings.Cut(s.owner(), "/")
		used := s.lastUsed()
		if run != "" && !o.Gone(run, used) {
			continue
		}
		old := used.Before(o.Before)
		if old {
			removed = append(removed, string(s))
		}
		if !o.DryRun {
			err = errors.Join(err, s.free(old))
		}
	}
	return removed, err
}

// lastUsed goes by the slot's own folder, which changes with each checkout and release.
func (s slot) lastUsed() time.Time {
	_, stamp, _ := provision.Lstat(string(s))
	return time.Unix(0, stamp.Modified)
}

func (s slot) free(remove bool) error {
	if err := os.RemoveAll(s.path("lease")); err != nil || !remove {
		return err
	}
	err := provision.RemoveAll(string(s))
	os.Remove(filepath.Dir(string(s))) // this fails while the project has another slot
	return err
}

func (s slot) save(name string, value any) error { return provision.Jot(s.path(name), value) }
func (s slot) load(name string, value any) error { return provision.Load(s.path(name), value) }

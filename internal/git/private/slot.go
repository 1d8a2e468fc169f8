package private

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"rein/internal/filelock"
	"rein/internal/git/provision"
	"rein/internal/paths"
	"rein/internal/textfile"
)

// slot is the folder of one copy. It holds:
//
//	lease     the owner's name, while the slot has one
//	ready     an empty file, once the copy is whole for this owner
//	about     what the copy was made from
//	tracked   the ledger of the files that come from a snapshot
//	ignored   the ledger of all the others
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
		case holder == "" && free == "":
			free = slot(dir)
		}
	}
	for n := 1; free == ""; n++ {
		if dir := filepath.Join(Dir(home), project, strconv.Itoa(n)); !paths.Exists(dir) {
			free = slot(dir)
		}
	}
	// An owner that comes back after a release starts afresh, like any other.
	if err := errors.Join(os.MkdirAll(string(free), 0o700), os.RemoveAll(free.path("ready"))); err != nil {
		return "", err
	}
	return free, textfile.Replace(free.path("lease"), []byte(owner))
}

// Release frees an owner's slots, and those of owners named "OWNER/...". Their files
// stay, so that the next copy of the project costs only what has changed.
func Release(home, owner string) error {
	var failures error
	for _, s := range allSlots(home) {
		if holder := s.owner(); holder == owner || strings.HasPrefix(holder, owner+"/") {
			failures = errors.Join(failures, os.RemoveAll(s.path("lease")))
		}
	}
	return failures
}

// Owners returns who holds a slot that has not been used since before.
func Owners(home string, before time.Time) (owners []string) {
	for _, s := range allSlots(home) {
		if owner := s.owner(); owner != "" && s.unusedSince(before) {
			owners = append(owners, owner)
		}
	}
	return owners
}

// unusedSince goes by the slot's own folder, which changes with each checkout and release.
func (s slot) unusedSince(before time.Time) bool {
	info, err := os.Stat(string(s))
	return err == nil && info.ModTime().Before(before)
}

// RemoveIdle removes the slots that have had no owner since before, and returns their folders.
func RemoveIdle(ctx context.Context, home string, before time.Time, dryRun bool) (removed []string, err error) {
	if !paths.Exists(Dir(home)) {
		return nil, nil
	}
	unlock, err := lockLeases(ctx, home)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, s := range allSlots(home) {
		if s.owner() != "" || !s.unusedSince(before) {
			continue
		}
		if !dryRun {
			if err := provision.RemoveAll(string(s)); err != nil {
				return removed, err
			}
			os.Remove(filepath.Dir(string(s))) // this fails while the project has another slot
		}
		removed = append(removed, string(s))
	}
	return removed, nil
}

func (s slot) save(name string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return textfile.Replace(s.path(name), data.Bytes())
}

// load leaves value as it is if nothing was saved.
func (s slot) load(name string, value any) error {
	data, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}

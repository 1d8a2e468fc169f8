package provision

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/sys/paths"
)

// Spare is a folder that keeps the dependencies of a copy that was removed, so that the
// next copy of the project can move them in and pay only for what differs.
type Spare string

// stock says what dependencies a copy was given.
type stock struct {
	From    string
	Folders []string
	Files   Ledger
}

const stockFile = "dependencies"

// Record notes the dependencies that a copy has just been given, for Put.
func (c Copier) Record(found *Inventory) error {
	if len(found.Dependencies) == 0 {
		return nil
	}
	side := SideFolder(c.To)
	return errors.Join(Jot(filepath.Join(side, stockFile), stock{c.From, found.Dependencies, found.Files}), Settle(side))
}

// Put moves a copy's dependencies into the spare folder, unless that is taken. It is
// only a way to save time, so whatever cannot be moved goes with the copy.
func (s Spare) Put(top string) {
	var kept stock
	side := SideFolder(top)
	if s == "" || paths.Exists(string(s)) || Load(filepath.Join(side, stockFile), &kept) != nil || kept.From == "" {
		return
	}
	for i, name := range kept.Folders {
		if folder := filepath.Join(top, name); paths.Resolve(folder) == folder {
			_ = os.Rename(folder, filepath.Join(side, strconv.Itoa(i)))
		}
	}
	_ = os.MkdirAll(filepath.Dir(string(s)), 0o700)
	_ = os.Rename(side, string(s))
}

// Take moves the spare dependencies into a new copy, and removes from them all that
// differs from the checkout's. The entries of found that are then in place have a Made stamp.
func (s Spare) Take(ctx context.Context, c Copier, found *Inventory) error {
	claimed := filepath.Join(SideFolder(c.To), "spare")
	defer RemoveAll(claimed) //nolint:errcheck // what stays goes with the side folder
	var kept stock
	if s == "" || os.Rename(string(s), claimed) != nil || Load(filepath.Join(claimed, stockFile), &kept) != nil {
		return nil // the copy is then made from nothing
	}
	for i, name := range kept.Folders {
		dest := filepath.Join(c.To, name)
		usable := slices.Contains(found.Dependencies, name) && found.Files[name] != nil && paths.Resolve(dest) == dest
		if !usable || paths.Exists(dest) || os.Rename(filepath.Join(claimed, strconv.Itoa(i)), dest) != nil {
			continue
		}
		files := found.Files.within(name)
		files.Inherit(kept.Files.within(name), kept.From == c.From)
		if err := refit(ctx, dest, files); err != nil {
			return err
		}
	}
	return nil
}

// within returns the entries in a folder, by their names from there.
func (l Ledger) within(folder string) Ledger {
	inner := Ledger{}
	for name, e := range l {
		if rest, ok := strings.CutPrefix(name, folder+"/"); ok {
			inner[rest] = e
		}
	}
	return inner
}

// refit removes from a folder that has moved what has changed, and what may name its old place.
func refit(ctx context.Context, dir string, files Ledger) error {
	for name, e := range files {
		if !e.Mode.IsRegular() || holdsPaths(filepath.Base(dir)+"/"+name) {
			e.Made = Stamp{}
		}
	}
	missing, caches, err := Sweep(ctx, dir, files)
	for _, name := range missing {
		files[name].Made = Stamp{}
	}
	for _, cache := range caches {
		err = errors.Join(err, RemoveAll(cache))
	}
	return err
}

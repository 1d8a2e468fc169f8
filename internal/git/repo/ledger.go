package repo

import (
	"context"
	"encoding/hex"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/seen"
)

// Ledger lists a snapshot's files, with prefix before each name.
func (f *Folder) Ledger(ctx context.Context, tree, prefix string) (provision.Ledger, error) {
	files, err := f.store.Files(ctx, tree)
	ledger := make(provision.Ledger, len(files))
	for _, e := range files {
		ledger.Add(path.Join(prefix, e.Name), inLedger(e))
	}
	return ledger, err
}

var ledgerModes = map[uint32]fs.FileMode{objects.ModeFile: 0o644, objects.ModeProgram: 0o755, objects.ModeLink: fs.ModeSymlink}

func inLedger(e objects.Entry) *provision.Entry {
	return &provision.Entry{Mode: ledgerModes[e.Mode], Blob: e.ID.String()}
}

// SnapshotLedger takes a Snapshot, and lists it as Ledger does, with the stamps of the folder's files.
func (f *Folder) SnapshotLedger(ctx context.Context, prefix string, watched ...string) (string, provision.Ledger, error) {
	now, err := f.snapshot(ctx, watched)
	ledger := make(provision.Ledger, len(now.Files))
	for _, file := range now.Files {
		e := inLedger(file.Entry)
		e.Source = file.Stamp
		ledger.Add(path.Join(prefix, file.Name), e)
	}
	return now.Tree.String(), ledger, err
}

// Store puts the named files of dir among the snapshots, and lists them with their stamps.
// The entry of a name that is no file or link is nil.
func (f *Folder) Store(ctx context.Context, dir string, names []string) (provision.Ledger, error) {
	entries, start := make([]*provision.Entry, len(names)), time.Now()
	reach := newReach(dir)
	direct := make([]bool, len(names))
	for i, name := range names {
		direct[i] = reach.direct(name)
	}
	err := inParallel(ctx, len(names), func(i int) error {
		if !direct[i] {
			return nil
		}
		_, stamp, _ := provision.Lstat(filepath.Join(dir, names[i]))
		file, err := f.store.PutFile(dir, names[i])
		if file.Mode != 0 {
			entries[i] = inLedger(file)
			if entries[i].Made = stamp; seen.Settled(stamp, start) {
				entries[i].Source = stamp
			}
		}
		return err
	})
	stored := make(provision.Ledger, len(names))
	for i, name := range names {
		stored[name] = entries[i]
	}
	return stored, err
}

// EditsOf turns entries that Store gave into edits. A nil entry deletes its file.
func EditsOf(files provision.Ledger) (edits objects.Edits, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		e := objects.Entry{Name: name}
		if file := files[name]; file != nil {
			for mode, inLedger := range ledgerModes {
				if file.Mode == inLedger {
					e.Mode = mode
				}
			}
			if _, err := hex.Decode(e.ID[:], []byte(file.Blob)); err != nil {
				return nil, err
			}
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// WriteLedger writes the named files of a Ledger into dir.
func (f *Folder) WriteLedger(ctx context.Context, dir string, ledger provision.Ledger, names []string) error {
	chosen := make(provision.Ledger, len(names))
	for _, name := range names {
		chosen[name] = ledger[name]
	}
	files, err := EditsOf(chosen)
	if err != nil || len(files) == 0 {
		return err
	}
	return f.store.apply(ctx, dir, files)
}

// Differs reports whether the file name in dir is other than a Ledger's entry from a snapshot says.
func (f *Folder) Differs(dir, name string, e *provision.Entry) (bool, error) {
	now, err := f.store.PutFile(dir, name)
	return now.ID.String() != e.Blob || (now.Mode == objects.ModeProgram) != (e.Mode&0o100 != 0), err
}

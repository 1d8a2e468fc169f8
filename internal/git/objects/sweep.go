package objects

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/sys/paths"
)

// sweep removes from a store the objects that are not to be kept. `git prune` and
// `git repack` would need a ref for every snapshot, and cannot say what they would free.
type sweep struct {
	store  Store
	keep   map[string]bool
	dryRun bool
	freed  Freed
}

// looseFolders lists the folders that are named for the first two digits of an id.
func (s Store) looseFolders() []string {
	return slices.DeleteFunc(paths.Entries(s.Dir, "objects"), func(dir string) bool { return len(filepath.Base(dir)) != 2 })
}

// dropEmpty removes the empty files that a power cut leaves, at which git would stop.
func (s Store) dropEmpty() (err error) {
	for _, dir := range s.looseFolders() {
		for _, path := range paths.Entries(dir) {
			if info, statErr := os.Lstat(path); statErr == nil && info.Size() == 0 {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}
	return err
}

// loose also takes the files that a killed writer left half written.
func (s *sweep) loose() error {
	for _, dir := range s.store.looseFolders() {
		for _, path := range paths.Entries(dir) {
			if s.keep[filepath.Base(dir)+filepath.Base(path)] {
				continue
			}
			info, err := os.Lstat(path)
			if err == nil {
				err = s.remove(path)
			}
			if err != nil {
				return err
			}
			s.freed.Objects++
			s.freed.Bytes += info.Size()
		}
		_ = s.remove(dir) // this fails while it holds anything
	}
	return nil
}

func (s *sweep) remove(path string) error {
	if s.dryRun {
		return nil
	}
	return os.Remove(path)
}

// packs sweeps what fetches have brought, which git may leave packed.
func (s *sweep) packs(ctx context.Context) error {
	dir := filepath.Join(s.store.Dir, "objects", "pack")
	for _, path := range paths.Entries(dir) {
		if pack, ok := strings.CutSuffix(path, ".idx"); ok {
			if err := s.pack(ctx, pack); err != nil {
				return err
			}
		}
	}
	// With no index, the rest of a pack is of no use: it has been swept, or its fetch was killed.
	for _, path := range paths.Entries(dir) {
		if _, err := os.Stat(strings.TrimSuffix(path, filepath.Ext(path)) + ".idx"); errors.Is(err, fs.ErrNotExist) {
			if err := s.remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// pack writes what is to be kept of one pack to a new one, and then removes the old one's index.
func (s *sweep) pack(ctx context.Context, pack string) error {
	index, err := os.ReadFile(pack + ".idx")
	if err != nil {
		return err
	}
	ask := func(input string, args ...string) (string, error) {
		g := s.store.Git()
		g.Stdin = input
		return g.Line(ctx, args...)
	}
	listing, err := ask(string(index), "show-index")
	if err != nil {
		return err
	}
	var staying, going strings.Builder
	for line := range strings.Lines(listing) {
		if id := strings.Fields(line)[1]; s.keep[id] { // offset, id, checksum
			staying.WriteString(id + "\n")
		} else {
			going.WriteString(id + "\n")
		}
	}
	if going.Len() == 0 {
		return nil
	}
	sizes, err := ask(going.String(), "cat-file", "--batch-check=%(objectsize:disk)")
	if err == nil && staying.Len() > 0 && !s.dryRun {
		_, err = ask(staying.String(), "pack-objects", "--quiet", filepath.Join(filepath.Dir(pack), "pack"))
	}
	if err != nil {
		return err
	}
	for size := range strings.FieldsSeq(sizes) {
		bytes, _ := strconv.ParseInt(size, 10, 64)
		s.freed.Objects++
		s.freed.Bytes += bytes
	}
	return s.remove(pack + ".idx")
}

// Freed is what Sweep removed, or would remove.
type Freed struct {
	Objects int   `json:"objects"`
	Bytes   int64 `json:"bytes"`
}

// Reachable returns the ids of all objects that roots lead to, and with refs also those that the store's refs do.
// A root that is not an object here is passed over.
func (s Store) Reachable(ctx context.Context, roots []string, refs bool) ([]string, error) {
	g := s.Git()
	g.Stdin = strings.Join(roots, "\n") + "\n"
	// A power cut can have lost any object.
	args := []string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin"}
	if refs {
		args = append(args, "--all")
	}
	if err := errors.Join(s.Create(), s.dropEmpty()); err != nil {
		return nil, err
	}
	ids, err := g.Line(ctx, args...)
	return strings.Fields(ids), err
}

// Sweep removes every object whose id is not in keep. Nobody may be writing to the store.
func (s Store) Sweep(ctx context.Context, keep map[string]bool, dryRun bool) (Freed, error) {
	pass := sweep{store: s, keep: keep, dryRun: dryRun}
	err := errors.Join(pass.loose(), pass.packs(ctx))
	return pass.freed, err
}

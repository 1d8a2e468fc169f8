package clean

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/journal"
	"rein/internal/run/record"
)

// Snapshots is what a clean-up freed of the work folders' stored files.
type Snapshots struct {
	objects.Freed
	Skipped string `json:"skipped,omitempty"` // why they were left for another time
}

func (c *cleaner) cleanSnapshots(ctx context.Context) (err error) {
	c.Snapshots.Freed, err = c.trees.Prune(ctx, c.DryRun, func() (repo.Needs, error) { return c.needs(ctx) })
	if errors.Is(err, objects.ErrInUse) {
		c.Snapshots.Skipped, err = err.Error(), nil
	}
	return err
}

// needs takes anything that looks like a snapshot's id for one, so that no new
// kind of note or result can be overlooked.
func (c *cleaner) needs(ctx context.Context) (needs repo.Needs, err error) {
	runs, lost, err := c.staying()
	if err != nil {
		return needs, err
	}
	ids := &idFinder{found: map[string]bool{}}
	folders := lost
	for _, head := range runs {
		needs.Fleet, folders = needs.Fleet || head.Remote, append(folders, head.ID)
		if err := errors.Join(ctx.Err(), c.store.WriteEvents(head, ids)); err != nil {
			return needs, err
		}
	}
	for _, id := range folders {
		if err := errors.Join(ctx.Err(), ids.searchFolder(c.store.Dir(id))); err != nil {
			return needs, err
		}
		worktrees, err := foldersIn(workspace.Dir(c.home, id))
		if err != nil {
			return needs, err
		}
		needs.Worktrees = append(needs.Worktrees, worktrees...)
	}
	needs.IDs = slices.Collect(maps.Keys(ids.found))
	return needs, nil
}

// staying lists the runs that the clean-up leaves, and those that the journal has lost and may get back.
func (c *cleaner) staying() (runs []journal.Summary, lost []string, err error) {
	if runs, err = c.store.List(journal.Filter{}); err != nil {
		return nil, nil, err
	}
	lost, err = c.store.Lost(0)
	return slices.DeleteFunc(runs, func(head journal.Summary) bool { return c.removed[head.ID] }), lost, err
}

// idFinder is a writer that collects the ids of git objects.
type idFinder struct {
	found  map[string]bool
	digits []byte // the hexadecimal ones that have just been written
}

func (f *idFinder) Write(p []byte) (int, error) {
	const idLength, longestEscape = 40, len("003e") // one of JSON's may come just before an id
	for _, b := range p {
		if '0' <= b && b <= '9' || 'a' <= b && b <= 'f' {
			if len(f.digits) <= idLength+longestEscape {
				f.digits = append(f.digits, b)
			}
			continue
		}
		if extra := len(f.digits) - idLength; extra >= 0 && extra <= longestEscape {
			f.found[string(f.digits[extra:])] = true
		}
		f.digits = f.digits[:0]
	}
	return len(p), nil
}

// searchFolder reads a run's JSON files, and its stored texts, of which a large one that is not JSON only in part.
func (f *idFinder) searchFolder(dir string) error {
	blobs := record.Blobs(dir).Dir
	return filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		isJSON := strings.HasPrefix(filepath.Ext(path), ".json")
		if err == nil && e.Type().IsRegular() && (isJSON || filepath.Dir(path) == blobs) {
			err = f.searchFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (f *idFinder) searchFile(path string) error {
	const small = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	first := make([]byte, 1)
	if _, err := file.ReadAt(first, 0); err != nil || first[0] != '{' && first[0] != '[' {
		text = io.LimitReader(file, small)
	}
	_, err = io.Copy(f, io.MultiReader(text, strings.NewReader("\n")))
	return err
}

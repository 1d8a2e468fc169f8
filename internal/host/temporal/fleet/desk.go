package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"rein/internal/git/repo"
	"rein/internal/host/temporal"
)

// desk is one job's work folder. It is a step.Folders: the workflow has already
// chosen the files, so every chain leads here. A job that never asks for a folder gets none.
type desk struct {
	*guest
	files  repo.State
	merges *temporal.Folder

	opening  sync.Mutex
	checkout *checkout
	folder   *repo.Folder
	message  string // for the commit of its changes
	merged   bool
}

func (d *desk) Open(ctx context.Context, _ []string, _ ...string) (_ *repo.Folder, err error) {
	d.opening.Lock()
	defer d.opening.Unlock()
	if d.folder != nil {
		return d.folder, nil
	}
	if d.checkout == nil {
		c, err := d.borrow(ctx)
		if err != nil {
			return nil, err
		}
		d.checkout = c
	}
	d.folder, err = d.lay(ctx, d.checkout)
	return d.folder, err
}

// lay gives a checkout the job's files.
func (d *desk) lay(ctx context.Context, c *checkout) (*repo.Folder, error) {
	had := c.holds
	c.holds = repo.State{}
	if had != d.files {
		if err := d.depot.Sync(ctx, c.top, d.files, d.spec.Origin.Watched); err != nil {
			return nil, err
		}
	}
	dir := filepath.Join(c.top.Dir, d.spec.Origin.Subdir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if !c.ready {
		if err := d.site.SetUp(ctx, d.spec.RunID, dir); err != nil {
			return nil, err
		}
		c.ready = true
	}
	return repo.Open(dir, d.site.Stores.Home)
}

// Commit only names the work: every job's changes are committed when it ends.
func (d *desk) Commit(_ context.Context, _ []string, message string) (string, error) {
	d.message = message
	return "", nil
}

func (d *desk) MergeBack(ctx context.Context, _ []string, message string, _ ...string) error {
	if _, err := d.Open(ctx, nil); err != nil {
		return err
	}
	if err := d.depot.Merge(ctx, d.checkout.top, d.merges.Base, d.files, d.merges.Head); err != nil {
		return fmt.Errorf("%w; its work is commit %s in the store", err, d.merges.Head.Commit)
	}
	d.message, d.merged = message, true
	return nil
}

// save returns the files as the job has left them.
func (d *desk) save(ctx context.Context, path string) (repo.State, error) {
	if d.folder == nil {
		return d.files, nil
	}
	tree, err := d.checkout.top.Snapshot(ctx, d.spec.Origin.Watched...)
	if err != nil {
		return d.files, err
	}
	parents := []repo.State{d.files}
	if d.merged {
		parents = append(parents, d.merges.Head)
	}
	message := cmp.Or(d.message, fmt.Sprintf("Do step %s\n\nMade by rein run %s.\n", path, d.spec.RunID))
	d.checkout.holds, err = d.depot.Follow(tree, message, parents...)
	return d.checkout.holds, err
}

func (d *desk) clear() {
	if d.checkout != nil {
		d.giveBack(d.checkout)
	}
}

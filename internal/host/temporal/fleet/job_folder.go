package fleet

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"rein/internal/git/remote"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/host/temporal"
)

// jobFolder is one job's work folder. It implements step.Folders, and returns the same folder for every chain of
// worktrees because the workflow has already chosen the job's files. The checkout is made on first use.
type jobFolder struct {
	*runCache
	files  remote.State
	merges *temporal.Folder

	opening  sync.Mutex
	checkout *checkout
	folder   *repo.Folder
	message  string // for the commit of its changes
	merged   bool
}

func (f *jobFolder) Open(ctx context.Context, _ []string, _ ...string) (_ *repo.Folder, err error) {
	f.opening.Lock()
	defer f.opening.Unlock()
	if f.folder != nil {
		return f.folder, nil
	}
	if f.checkout == nil {
		c, err := f.borrow(ctx)
		if err != nil {
			return nil, err
		}
		f.checkout = c
	}
	f.folder, err = f.populate(ctx, f.checkout, f.files)
	return f.folder, err
}

func (f *jobFolder) Commits([]string) bool { return true }

// Commit only records the message, because save commits every job's changes when the job ends.
func (f *jobFolder) Commit(_ context.Context, _ []string, message string) (string, error) {
	f.message = message
	return "", nil
}

func (f *jobFolder) MergeBack(ctx context.Context, _ []string, landing workspace.Landing) error {
	if _, err := f.Open(ctx, nil); err != nil {
		return err
	}
	if err := f.remote.Merge(ctx, f.checkout.top, f.merges.Base, f.files, f.merges.Head, f.within(landing.Prove)); err != nil {
		return fmt.Errorf("%w; its work is commit %s in the store", err, f.merges.Head.Commit)
	}
	f.message, f.merged = landing.Message, true
	return nil
}

// within has a proof judge the work folder, where a merge is of the whole checkout.
func (f *jobFolder) within(prove func(context.Context, workspace.Joined) error) func(context.Context, workspace.Joined) error {
	subdir := f.spec.Origin.Subdir
	if prove == nil || subdir == "" || subdir == "." {
		return prove
	}
	return func(ctx context.Context, joined workspace.Joined) (err error) {
		store := f.folder.Objects().Git()
		for _, tree := range []*string{&joined.Before, &joined.After} {
			if *tree, err = store.Line(ctx, "rev-parse", "--verify", *tree+":"+subdir); err != nil {
				return err
			}
		}
		return prove(ctx, joined)
	}
}

// save commits the job's changes and returns the resulting state.
func (f *jobFolder) save(ctx context.Context, path string) (remote.State, error) {
	if f.folder == nil {
		return f.files, nil
	}
	tree, err := f.checkout.top.Snapshot(ctx, f.spec.Origin.Watched...)
	if err != nil {
		return f.files, err
	}
	parents := []remote.State{f.files}
	if f.merged {
		parents = append(parents, f.merges.Head)
	}
	message := cmp.Or(f.message, "Run "+path+"\n")
	f.checkout.holds, err = f.remote.Follow(tree, message, parents...)
	return f.checkout.holds, err
}

func (f *jobFolder) clear() {
	if f.checkout != nil {
		f.giveBack(f.checkout)
	}
}

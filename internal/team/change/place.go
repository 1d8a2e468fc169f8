package change

import (
	"context"
	"errors"
	"fmt"
	"os"

	"rein/internal/sys/filelock"
)

// Place is a folder whose changes are made one at a time, across processes.
type Place struct {
	Dir    string
	DryRun bool // plan, and touch nothing
	// Confined rejects any step outside Dir. Use it for a folder that agents can write, where they could plant a link
	// or a forged record of an unfinished change.
	Confined bool
}

// Result is what a change did, or would do.
type Result struct {
	OK      bool   `json:"ok"`
	DryRun  bool   `json:"dryRun"`
	Changes []Step `json:"changes"`
	Kept    string `json:"restoreId,omitempty"` // names what was removed or replaced
}

// Steps lets a caller reach the changes of any value that embeds a Result.
func (r Result) Steps() []Step { return r.Changes }

// Change locks the place, calls plan, and applies the whole plan or none of it. It first rolls back any change that a
// crash interrupted. title labels the change in the list of those that can be restored.
func (p Place) Change(ctx context.Context, title string, plan func(*Set) error) (Result, error) {
	if !p.DryRun {
		unlock, err := p.lock(ctx)
		if err != nil {
			return Result{}, err
		}
		defer unlock()
		if err := p.undoPending(); err != nil {
			return Result{}, err
		}
	}
	set := &Set{place: p, steps: []Step{}}
	if err := plan(set); err != nil {
		return Result{}, err
	}
	if set.err != nil {
		return Result{}, set.err
	}
	result := Result{OK: true, DryRun: p.DryRun, Changes: set.steps}
	if p.DryRun || len(set.steps) == 0 && set.Last == nil {
		return result, nil
	}
	if err := p.apply(ctx, title, set); err != nil {
		if undoing := p.undoPending(); undoing != nil {
			return Result{}, errors.Join(err, undoing)
		}
		return Result{}, fmt.Errorf("%w; nothing was changed", err)
	}
	var err error
	result.Kept, err = p.commit(set)
	return result, err
}

func (p Place) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return nil, err
	}
	return filelock.Folder(ctx, p.Dir)
}

func (p Place) admits(step Step) error {
	if !p.Confined {
		return nil
	}
	if step.Action == Move {
		if err := Confine(p.Dir, step.From); err != nil {
			return err
		}
	}
	return Confine(p.Dir, step.Path)
}

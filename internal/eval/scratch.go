package eval

import (
	"context"
	"errors"
	"os"

	"rein/internal/engine"
	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/run"
	"rein/internal/sys/paths"
)

// inScratch calls use with a new folder, which it then removes.
func inScratch(use func(dir string) error) error {
	dir, err := os.MkdirTemp("", "rein-test-")
	if err != nil {
		return err
	}
	return errors.Join(use(paths.Resolve(dir)), provision.RemoveAll(dir))
}

// giveUp cancels a run that has parked in a project which is about to go. That also ends what its steps keep running.
func giveUp(ctx context.Context, runs *run.Service, id string) {
	if head, err := runs.Find(id); id != "" && err == nil && head.Status == engine.RunParked {
		_, _ = runs.Cancel(context.WithoutCancel(ctx), id) // The run has been judged, and this changes no verdict.
	}
}

// RemoveScratch removes dir, and the private copies of the project that has its work folder there.
func RemoveScratch(ctx context.Context, home, dir, workdir string) (err error) {
	if folder, missing := repo.Open(workdir, home); workdir != "" && missing == nil {
		// A folder with no repository of its own may lie in the user's, whose copies must stay.
		if whole, _ := folder.Whole(ctx); paths.Holds(dir, whole.Dir) {
			err = private.Discard(ctx, home, folder)
			_ = folder.Remove() // What is read-only is left for RemoveAll.
		}
	}
	return errors.Join(err, provision.RemoveAll(dir))
}

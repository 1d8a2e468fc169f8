package eval

import (
	"context"
	"errors"

	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/paths"
)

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

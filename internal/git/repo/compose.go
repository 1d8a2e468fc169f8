package repo

import (
	"context"

	"rein/internal/git/objects"
)

// Compose is Change.Then for changes between which somebody else may have edited the same files. Their edits are put
// on both sides of the result, so that they are no part of it. mixed lists the files in which that cannot be done.
func (f *Folder) Compose(ctx context.Context, earlier, later objects.Change) (both objects.Change, mixed []string, err error) {
	old, left := objects.ByName(earlier.Old), objects.ByName(earlier.New)
	var edited [3]objects.Edits
	for _, found := range later.Old {
		if was, touched := left[found.Name]; touched && was != found {
			edited = [3]objects.Edits{append(edited[0], was), append(edited[1], old[found.Name]), append(edited[2], found)}
		}
	}
	merged, mixed, err := f.mergeFiles(ctx, edited, nil, nil)
	both.Old, both.New = make(objects.Edits, len(earlier.Old)), earlier.New
	for i, e := range earlier.Old {
		if both.Old[i] = e; merged[e.Name].Mode != 0 {
			both.Old[i] = merged[e.Name]
		}
	}
	return both.Then(later), mixed, err
}

package repo

import (
	"context"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/text/plain"
)

// WayBack returns the change from a snapshot to an earlier one, less two kinds of file. The ignored look new only because
// the ignore rules have changed. The lost were borrowed from the repository, which has since erased their content.
func (f *Folder) WayBack(ctx context.Context, from, earlier string, watched ...string) (back objects.Change, ignored, lost []string, err error) {
	if back, err = f.Compare(ctx, from, earlier); err != nil {
		return back, nil, nil, err
	}
	missing, err := f.store.Missing(ctx, slices.DeleteFunc(slices.Clone(back.New), func(e objects.Entry) bool { return e.Mode == 0 }))
	if err != nil {
		return back, nil, nil, err
	}
	lost = objects.Edits(missing).Names()
	isLost := provision.SetOf(lost)
	// An ignore file may be among them, and its later rules are then the best that is known.
	rules, err := f.Patch(ctx, earlier, back.Old.Where(func(name string) bool { return isLost[name] }))
	if err != nil {
		return back, nil, nil, err
	}
	back = back.Where(func(name string) bool { return !isLost[name] })
	ignored, err = f.Unseen(ctx, rules, back.New.Names(), watched...)
	isIgnored := provision.SetOf(ignored)
	return back.Where(func(name string) bool { return !isIgnored[name] }), ignored, lost, err
}

// LostNote tells a person of the files that WayBack found to be lost.
func LostNote(lost []string) string {
	return "left " + plain.Some(lost, 20) + ", whose earlier content has been erased from git's history; another clone may still have it"
}

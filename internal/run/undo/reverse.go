package undo

import (
	"context"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
)

// reversal is the one change that takes several back. A file that one of them cannot be taken out of is left whole.
type reversal struct {
	objects.Change
	conflicts []string
	lost      []string
	unsure    map[string]bool // the files that changed while a step was at work in the folder itself
}

// reverse takes changes back on paper, the latest first.
func reverse(ctx context.Context, run *engine.Run, folder *repo.Folder, changes []history.Change) (r reversal, err error) {
	r.unsure = map[string]bool{}
	var soFar objects.Edits
	for _, c := range slices.Backward(changes) {
		back, _, lost, err := folder.WayBack(ctx, c.To, c.From, run.Flow().Watched()...)
		if err != nil {
			return r, err
		}
		plan, err := folder.Carry(ctx, back, repo.CarryOptions{DryRun: true, Over: soFar})
		if err != nil {
			return r, err
		}
		r.Change, soFar = r.Then(plan.Change), append(soFar, plan.New...)
		r.conflicts, r.lost = append(r.conflicts, plan.Conflicts...), append(r.lost, lost...)
		for _, name := range plan.New.Names() {
			r.unsure[name] = r.unsure[name] || c.Shared
		}
	}
	whole := provision.SetOf(slices.Concat(r.conflicts, r.lost))
	r.Change = r.Where(func(name string) bool { return !whole[name] })
	r.conflicts, r.lost = sortedOnce(r.conflicts), sortedOnce(r.lost)
	return r, nil
}

func sortedOnce(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

package step

import (
	"context"
	"maps"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/private"
)

// spareUncommitted keeps a step that tidies its copy with git from wiping the user's uncommitted work.
// It returns the change without what git's own commands did to that. What may be deliberate stays in
// the change, and the user's version is kept.
func (j *job) spareUncommitted(ctx context.Context, change objects.Change) (objects.Change, error) {
	c := j.copy
	if j.Roaming { // A worker's checkout has no uncommitted work.
		return change, nil
	}
	losses, err := c.Losses(ctx, change)
	if err != nil || len(losses) == 0 {
		return change, err
	}
	origin := j.launch.Frame.Origin
	if !c.folder.HasTree(origin) {
		origin = c.base
	}
	names := slices.Sorted(maps.Keys(losses))
	atStart, err := c.folder.InTree(ctx, origin, names...)
	if err != nil {
		return change, err
	}
	first, old, now := atStart.Versions(), change.Old.Versions(), change.New.Versions()
	spared, saved := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		d := j.shared.arrivals.Of(c.folder, name)
		loss, committed := losses[name], now[name]
		var base objects.Edits
		if loss.Kind == private.Rewritten {
			if base, err = c.folder.WithContent(name, loss.Committed); err != nil {
				return change, err
			}
			committed = base.Versions()[name]
		}
		switch onlyAgents := first[name] == committed && d.Left == old[name] && d.Found == first[name]; {
		case onlyAgents:
		case loss.Kind == private.Wiped:
			spared[name] = true
		case loss.Kind == private.Rewritten: // Its edit is to the committed version, so it is merged from there.
			change = objects.Change{Old: base, New: change.Old.Where(func(other string) bool { return other == name })}.Then(change)
		case old[name] != "":
			saved[name] = true
		}
	}
	if len(spared) > 0 {
		j.remarkOnce("it used git to discard your uncommitted work on " + some(slices.Sorted(maps.Keys(spared))) +
			" in its private copy; yours is as it was")
	}
	if kept := change.Old.Where(func(name string) bool { return saved[name] }); len(kept) > 0 {
		dir := j.freeDir("uncommitted")
		j.remark("it may have dropped uncommitted work on %s; the version before it is kept in %s",
			some(kept.Names()), dir)
		err = c.folder.Write(ctx, dir, kept)
	}
	return change.Where(func(name string) bool { return !spared[name] }), err
}

package repo

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
)

// CarryOptions says how a change is brought into a folder.
type CarryOptions struct {
	DryRun bool
	// Over has files that are taken to be as it says, whatever the folder holds. It lets a dry run follow another.
	Over objects.Edits
	// Interleaves reports whether the folder's version of a file is the work of a step that ran at the
	// same time. What both have added at its end is then kept, as it would be in a shared folder.
	Interleaves func(name, version string) bool
	// Planned is told what is about to be done, before any file changes, and all of it again if a file has to be merged
	// anew. An error leaves the files as they are.
	Planned func(Carried) error
}

// Carried is what became of a change.
type Carried struct {
	// Change has the files that were written or deleted, as they were found and as they were left.
	objects.Change
	// Conflicts are the files that were left alone, because the folder has changed the same lines.
	Conflicts []string
	Joined    []string // the files in which both sides' added lines are kept
}

// Carry brings a change into the folder by a three-way merge with its files as they are now. Each
// file changes at once, and carrying the same change again is harmless, so one that was cut off
// is finished by doing it again. With an error, it returns the part that has arrived.
func (f *Folder) Carry(ctx context.Context, c objects.Change, o CarryOptions) (done Carried, err error) {
	if len(c.New) == 0 {
		return done, nil
	}
	unlock, err := f.lockFiles(ctx)
	if err != nil {
		return done, err
	}
	defer unlock()
	return f.carry(ctx, c, o)
}

// mostSaves is how often a file is merged again because somebody has saved it meanwhile. After that it conflicts.
const mostSaves = 20

func (f *Folder) carry(ctx context.Context, c objects.Change, o CarryOptions) (done Carried, err error) {
	for range mostSaves {
		stamps := map[string]stamp{}
		for _, e := range c.New {
			_, stamps[e.Name], _ = provision.Lstat(filepath.Join(f.Dir, e.Name))
		}
		plan, err := f.planCarry(ctx, c, o)
		if err == nil && o.DryRun {
			return plan, nil
		} else if err == nil && o.Planned != nil {
			err = o.Planned(done.and(plan))
		}
		if err != nil {
			return done, err
		}
		saved, err := f.writeUnlessSaved(ctx, &plan, stamps)
		done, c = done.and(plan), c.Where(func(name string) bool { return saved[name] })
		if err != nil || len(saved) == 0 {
			return done, err
		}
	}
	return done.withConflicts(c.New.Names()), nil
}

// writeUnlessSaved leaves alone the files that no longer have their stamps. The plan is left with what was written.
func (f *Folder) writeUnlessSaved(ctx context.Context, plan *Carried, stamps map[string]stamp) (saved map[string]bool, err error) {
	saved = map[string]bool{}
	err = f.store.applyIf(ctx, f.Dir, plan.New, func(name string) bool {
		mode, now, _ := provision.Lstat(filepath.Join(f.Dir, name))
		if now != stamps[name] && now != (stamp{}) && !mode.IsDir() {
			saved[name] = true
		}
		return !saved[name]
	})
	plan.Change = plan.Where(func(name string) bool {
		if saved[name] || err == nil {
			return !saved[name]
		}
		_, now, _ := provision.Lstat(filepath.Join(f.Dir, name))
		return now != stamps[name]
	})
	return saved, err
}

// Without returns the files of a change, which are now as given, as they would be had it not been made. What others
// have done to them stays, unless it is to the same lines.
func (f *Folder) Without(ctx context.Context, c objects.Change, now objects.Edits) (objects.Edits, error) {
	if len(c.New) == 0 {
		return nil, nil
	}
	plan, err := f.planCarry(ctx, c.Reverse(), CarryOptions{Over: now})
	conflicts := provision.SetOf(plan.Conflicts)
	files := objects.ByName(slices.Concat(now, plan.New, c.Old.Where(func(name string) bool { return conflicts[name] })))
	without := slices.Clone(c.Old)
	for i, e := range without {
		without[i] = files[e.Name]
	}
	return without, err
}

// WhileLocked calls write at a time when rein, in any process, is writing nothing else to the folder.
func (f *Folder) WhileLocked(ctx context.Context, write func() error) error {
	unlock, err := f.lockFiles(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return write()
}

// and adds what became of other files.
func (c Carried) and(more Carried) Carried {
	both := Carried{Change: c.Then(more.Change), Conflicts: c.Conflicts}
	both.Joined = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Joined, more.Joined))))
	return both.withConflicts(more.Conflicts)
}

func (c Carried) withConflicts(names []string) Carried {
	conflicts := provision.SetOf(names)
	c.Change = c.Where(func(name string) bool { return !conflicts[name] })
	c.Conflicts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Conflicts, names))))
	return c
}

func (f *Folder) planCarry(ctx context.Context, c objects.Change, o CarryOptions) (plan Carried, err error) {
	found, err := f.Read(c.New.Names()...)
	if err != nil {
		return plan, err
	}
	over := objects.ByName(o.Over)
	var contested [3]objects.Edits // These are the base, the folder's side and the change's side.
	for i, ours := range found {
		if assumed, ok := over[ours.Name]; ok {
			found[i], ours = assumed, assumed
		}
		if ours != c.Old[i] && ours != c.New[i] {
			contested = [3]objects.Edits{append(contested[0], c.Old[i]), append(contested[1], ours), append(contested[2], c.New[i])}
		}
	}
	merged, conflicts, err := f.mergeFiles(ctx, contested, o.Interleaves, &plan.Joined)
	if err != nil {
		return plan, err
	}
	for i, ours := range found {
		want, wasMerged := merged[ours.Name]
		if !wasMerged {
			want = c.New[i]
		}
		if want != ours {
			plan.Old, plan.New = append(plan.Old, ours), append(plan.New, want)
		}
	}
	plan = plan.withConflicts(conflicts)
	blocking := obstacles(f.Dir, plan.New)
	return plan.withConflicts(plan.New.Where(func(name string) bool {
		return slices.ContainsFunc(blocking, func(other string) bool { return under(name, other) || under(other, name) })
	}).Names()), nil
}

// mergeFiles merges the files that both sides have changed, one by one.
func (f *Folder) mergeFiles(
	ctx context.Context, sides [3]objects.Edits, interleaves func(name, version string) bool, joined *[]string,
) (merged map[string]objects.Entry, conflicts []string, err error) {
	merged = map[string]objects.Entry{}
	for i, base := range sides[0] {
		three := [3]objects.Entry{base, sides[1][i], sides[2][i]}
		result, clean, err := f.store.MergeFile(ctx, three)
		if !clean && err == nil && interleaves != nil && interleaves(base.Name, three[1].ID.String()) {
			if result, clean, err = f.store.JoinAppends(ctx, three); clean {
				*joined = append(*joined, base.Name)
			}
		}
		if err != nil {
			return nil, nil, fmt.Errorf("merging %s: %w", base.Name, err)
		}
		if clean {
			merged[base.Name] = result
		} else {
			conflicts = append(conflicts, base.Name)
		}
	}
	return merged, conflicts, nil
}

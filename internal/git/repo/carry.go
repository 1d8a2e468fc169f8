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
	// Planned is told what is about to be done, before any file changes. An error leaves them all as they are.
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
	stamps := map[string]stamp{}
	for _, e := range c.New {
		_, stamps[e.Name], _ = provision.Lstat(filepath.Join(f.Dir, e.Name))
	}
	if done, err = f.planCarry(ctx, c, o); err != nil || o.DryRun {
		return done, err
	}
	if o.Planned != nil {
		if err := o.Planned(done); err != nil {
			return Carried{}, err
		}
	}
	var saved []string // These are the files that somebody saved after they were read.
	err = f.store.applyIf(ctx, f.Dir, done.New, func(name string) bool {
		mode, now, _ := provision.Lstat(filepath.Join(f.Dir, name))
		if now != stamps[name] && now != (stamp{}) && !mode.IsDir() {
			saved = append(saved, name)
			return false
		}
		return true
	})
	if done = done.withConflicts(saved); err != nil {
		done.Change = done.Where(func(name string) bool {
			_, now, _ := provision.Lstat(filepath.Join(f.Dir, name))
			return now != stamps[name]
		})
	}
	return done, err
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

func (c Carried) withConflicts(names []string) Carried {
	conflicts := provision.SetOf(names)
	c.Change = c.Where(func(name string) bool { return !conflicts[name] })
	c.Conflicts = slices.Compact(slices.Sorted(slices.Values(append(c.Conflicts, names...))))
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

package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
)

// mergePlan is a merge that is known to be clean. It is saved before any file
// changes, so that whoever next edits the checkout can finish it.
type mergePlan struct {
	Names         []string
	Before, After objects.Edits // of each name
	Head, Commit  string        // the branch moves from the first to the second
	From, Tree    string        // the worktree, and its files as merged
	Merging       *openMerge    // it leaves conflicts in the files

	planned func(top string, c objects.Change) error // as in MergeOptions
}

func (e *editor) planPath() string { return filepath.Join(e.statePath("work", e.top), "merge") }

// stage stores the files that differ between two trees: as they are on the disk, and
// as git would check them out. An ignored file that would be lost is a conflict.
func (e *editor) stage(ctx context.Context, ours, merged string) (plan mergePlan, err error) {
	diff, err := e.g.Fields(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", ours, merged)
	if err != nil {
		return plan, err
	}
	var written []string
	added := map[string]bool{}
	for pair := range slices.Chunk(diff, 2) {
		status, name := pair[0], pair[1]
		plan.Names, added[name] = append(plan.Names, name), status == "A"
		if status != "D" {
			written = append(written, name)
		}
	}
	if plan.After, err = e.checkedOut(ctx, merged, written, plan.Names); err != nil {
		return plan, err
	}
	if plan.Before, err = e.store.putFiles(e.top, plan.Names); err != nil {
		return plan, err
	}
	if err := e.leaveOutLateEdits(ctx, ours, plan.Before.Where(func(name string) bool { return !added[name] }).Names(), plan.Before); err != nil {
		return plan, err
	}
	lost := obstacles(e.top, plan.After)
	for i, old := range plan.Before {
		if added[old.Name] && old.Mode != 0 && old != plan.After[i] {
			lost = append(lost, old.Name)
		}
	}
	if len(lost) > 0 {
		return plan, e.conflict(lost)
	}
	return plan, nil
}

// checkedOut stores the named files as git would check them out of a tree, which has those that are written.
func (e *editor) checkedOut(ctx context.Context, tree string, written, names []string) ([]objects.Entry, error) {
	g, err := e.indexOf(ctx, tree)
	staging := filepath.Join(e.temp, "files")
	if err := errors.Join(err, os.RemoveAll(staging)); err != nil {
		return nil, err
	}
	if err := g.Given(written).Run(ctx, "checkout-index", "--prefix="+staging+"/", "-z", "--stdin"); err != nil {
		return nil, err
	}
	return e.store.putFiles(staging, names)
}

// leaveOutLateEdits makes files say what the tree has, for those of the names that a person has saved since it was taken.
// The merge knows nothing of such an edit, so it must not seem to take it out.
func (e *editor) leaveOutLateEdits(ctx context.Context, tree string, names []string, files objects.Edits) error {
	if len(names) == 0 || e.livesInState() {
		return nil
	}
	g, err := e.indexOf(ctx, tree)
	if err != nil {
		return err
	}
	if err := g.Given(names).Run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return err
	}
	edited, err := g.Fields(ctx, "diff-index", "--cached", "--name-only", "--diff-filter=a", "-z", tree)
	if err != nil || len(edited) == 0 {
		return err
	}
	taken, err := e.checkedOut(ctx, tree, edited, edited)
	byName := objects.ByName(taken)
	for i, file := range files {
		if was, ok := byName[file.Name]; ok {
			files[i] = was
		}
	}
	return err
}

func (s store) putFiles(dir string, names []string) (files []objects.Entry, err error) {
	r := newReach(dir)
	for _, name := range names {
		e := objects.Entry{Name: name}
		if r.direct(name) {
			if e, err = s.PutFile(dir, name); err != nil {
				return nil, err
			}
		}
		files = append(files, e)
	}
	return files, nil
}

func (e *editor) atTop() *Folder {
	whole := *e.Folder
	whole.Dir = e.top
	return &whole
}

// write merges a change, which is named from the top of the checkout, with whatever has been saved since it was planned.
func (e *editor) write(ctx context.Context, c objects.Change, planned func(top string, c objects.Change) error) error {
	done, err := e.atTop().carry(ctx, c, CarryOptions{Planned: func(plan Carried) error {
		if len(plan.Conflicts) > 0 {
			return e.conflict(plan.Conflicts)
		} else if planned == nil {
			return nil
		}
		return planned(e.top, plan.Change)
	}})
	if err == nil && len(done.Conflicts) > 0 {
		return e.conflict(done.Conflicts)
	}
	return err
}

func (e *editor) carryOut(ctx context.Context, plan mergePlan) error {
	if err := e.write(ctx, objects.Change{Old: plan.Before, New: plan.After}, plan.planned); err != nil {
		return errors.Join(err, e.undo(ctx, plan))
	}
	if plan.Commit != "" && plan.Commit != e.head {
		if err := e.advance(ctx, plan.Commit, "."); err != nil {
			return errors.Join(err, e.undo(ctx, plan))
		}
	}
	if plan.Merging != nil {
		e.record.Merging = plan.Merging
		if err := e.saveRecord(e.top, e.record); err != nil {
			return err
		}
	}
	if err := provision.Save(e.mergedPath(plan.From), plan.Tree); err != nil {
		return err
	}
	return os.Remove(e.planPath())
}

// undo takes back the part of a merge that was done before an error.
func (e *editor) undo(ctx context.Context, plan mergePlan) error {
	if _, err := e.atTop().carry(ctx, objects.Change{Old: plan.After, New: plan.Before}, CarryOptions{}); err != nil {
		return err
	}
	return os.Remove(e.planPath())
}

// resumeMerge finishes a merge that was cut off. If someone has since changed its
// files or the branch, their work stays, and merging again takes it into account.
func (e *editor) resumeMerge(ctx context.Context) error {
	var plan mergePlan
	if err := provision.Load(e.planPath(), &plan); err != nil || plan.From == "" {
		return err
	}
	now, err := e.store.putFiles(e.top, plan.Names)
	if err != nil {
		return err
	}
	valid := (e.head == plan.Head || e.head == plan.Commit) && len(obstacles(e.top, plan.After)) == 0
	for i, file := range now {
		valid = valid && (file == plan.Before[i] || file == plan.After[i])
	}
	if !valid {
		return os.Remove(e.planPath())
	}
	if err := e.carryOut(context.WithoutCancel(ctx), plan); !errors.As(err, new(*ConflictError)) {
		return err
	}
	return nil
}

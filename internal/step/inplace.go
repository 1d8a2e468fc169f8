package step

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/provider"
	"rein/internal/step/confine"
	"rein/internal/step/fail"
)

// Notes about an agent that works in place. They carry a forbidden change from one attempt to
// the next, so that trying again does not make it acceptable.
const (
	noteOrigin = "origin" // the tree before the step's first attempt
	noteStrays = "strays" // JSON: files that it has changed and may not
)

// beganInPlace reports whether an earlier attempt worked in the folder itself, as all did in the first release, and has
// yet to answer for its changes. The step goes on there, since a copy would neither show them nor let it put them back.
func (j *job) beganInPlace() bool {
	return j.notes[protocol.NoteBefore] != "" || j.notes[noteStrays] != ""
}

// beginWriteCheck takes the tree that the agent starts from. If the last attempt was
// lost in a crash, what it had changed is counted as this one's doing.
func (j *job) beginWriteCheck(ctx context.Context) (err error) {
	if j.result.Before, err = j.snapshot(ctx); err != nil || j.result.Before == "" {
		return err
	}
	if lost := j.notes[protocol.NoteBefore]; lost != "" {
		return j.beginFromLost(ctx, lost)
	}
	if j.step != nil && j.step.Agent != nil && j.step.Agent.InPlace { // It can destroy the repository along with the files.
		if err := j.Trees.Retain(ctx, j.result.Before); err != nil {
			return err
		}
	}
	return j.note(ctx, protocol.NoteBefore, j.result.Before)
}

// beginFromLost starts from the tree that a lost attempt found, with what others have changed since that ended.
func (j *job) beginFromLost(ctx context.Context, tree string) error {
	for _, span := range j.launch.Foreign {
		others, err := j.Trees.Compare(ctx, span.From, cmp.Or(span.To, j.result.Before))
		if err == nil {
			tree, err = j.Trees.Patch(ctx, tree, others.New)
		}
		if err != nil {
			return err
		}
	}
	j.result.Before = tree
	return j.note(ctx, protocol.NoteBefore, tree)
}

// endWriteCheck takes the tree that the agent left, and notes what it should not have changed.
func (j *job) endWriteCheck(ctx context.Context, grant provider.Permissions, itsDoing bool) (err error) {
	if j.result.Before == "" {
		return nil
	}
	if j.result.After, err = j.snapshot(ctx); err != nil {
		return err
	}
	changed, err := j.changed(ctx, j.result.Before, j.result.After)
	if err != nil {
		return err
	}
	delete(j.notes, protocol.NoteBefore)
	if !itsDoing {
		return nil
	}
	if changed, err = j.sweepLeftovers(ctx, changed); err != nil {
		return err
	}
	j.detail.Changed = changed
	strays := slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return !confine.Forbids(grant, path) })
	if len(strays) > 0 {
		strays = slices.Compact(slices.Sorted(slices.Values(append(j.notedStrays(), strays...))))
		noted, _ := json.Marshal(strays) // a list of strings
		j.notes[noteOrigin], j.notes[noteStrays] = cmp.Or(j.notes[noteOrigin], j.result.Before), string(noted)
	}
	return nil
}

func (j *job) notedStrays() (strays []string) {
	_ = json.Unmarshal([]byte(j.notes[noteStrays]), &strays) // no note is no strays
	return strays
}

// checkStrays fails the step while any file that it should not have changed is still changed.
func (j *job) checkStrays(ctx context.Context) (err error) {
	noted := j.notedStrays()
	if len(noted) == 0 {
		return nil
	}
	tree := j.result.After
	if tree == "" {
		if tree, err = j.snapshot(ctx); err != nil {
			return err
		}
	}
	differing, err := j.changed(ctx, j.notes[noteOrigin], tree)
	strays := slices.DeleteFunc(differing, func(path string) bool { return !slices.Contains(noted, path) })
	if err != nil || len(strays) == 0 {
		return err
	}
	why := fail.With(protocol.CauseFence, "it changed files that it may not: %s. They must be put back as they were", some(strays))
	if j.step.JudgedByFiles() || j.launch.Phase != protocol.PhaseDo {
		return why
	}
	j.result.Strayed = &why.Failure
	return nil
}

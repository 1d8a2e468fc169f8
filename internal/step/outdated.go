package step

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

// confirm lets a verdict stand only if its tree does.
func (j *job) confirm(ctx context.Context) error {
	j.result.Output = j.launch.Prior
	if judged := j.launch.Prior.Judged; judged != "" {
		tree, err := j.snapshot(ctx)
		if err != nil {
			return err
		}
		if tree != judged && !j.onlyIncidental(ctx, judged, tree) {
			return j.outdated(ctx, judged, tree)
		}
	}
	if j.step.Kind != flow.KindApprove {
		return nil
	}
	// A person may have edited the text that the approval passes on.
	return cmp.Or(j.passInputOn(), j.finishOff(ctx))
}

// checkVerdicts lets a step begin only on the files that the gates, reviews and approvals before it have judged.
func (j *job) checkVerdicts(ctx context.Context) (outdated bool, err error) {
	if len(j.launch.Verdicts) == 0 {
		return false, nil
	}
	folder, err := j.folders.Open(ctx, j.launch.Workspace)
	if err != nil {
		return false, err
	}
	tree, err := j.snapshotOf(ctx, folder)
	for _, verdict := range j.launch.Verdicts {
		switch changed := j.changedSince(ctx, verdict, tree); {
		case len(changed) == 0:
		case verdict.Final:
			j.remark("%s has been asked twice, and is not asked again, though these changed after it looked: %s",
				verdict.Path, some(changed))
		default:
			j.result.Ending, j.result.Outdated = protocol.EndStale, append(j.result.Outdated, verdict.Path)
			j.remark("%s is asked again first, because these changed after it looked: %s", verdict.Path, some(changed))
		}
	}
	if err != nil || len(j.result.Outdated) > 0 {
		return true, err
	}
	return false, j.link.Note(ctx, protocol.NoteStarted, tree)
}

// changedSince lists the files that are not as a verdict saw them, nor as the steps that it allowed have left them.
func (j *job) changedSince(ctx context.Context, verdict protocol.Verdict, now string) []string {
	expected := verdict.Tree
	for _, span := range verdict.Allowed {
		// A span whose snapshots are gone excuses nothing.
		if change, err := j.Trees.Compare(ctx, span.From, cmp.Or(span.To, now)); err == nil {
			expected, _ = j.Trees.Patch(ctx, expected, change.New)
		}
	}
	changed, _ := j.changed(ctx, expected, now)
	return j.lessIncidental(ctx, changed, verdict.Tree)
}

func (j *job) outdated(ctx context.Context, judged, tree string) error {
	changed, err := j.changed(ctx, judged, tree)
	j.result.Ending = protocol.EndStale
	j.remark("it is asked again, because these changed after it looked: %s", some(j.lessIncidental(ctx, changed, judged)))
	return err
}

func (j *job) onlyIncidental(ctx context.Context, judged, tree string) bool {
	changed, err := j.changed(ctx, judged, tree)
	return err == nil && len(changed) > 0 && len(j.lessIncidental(ctx, changed, judged)) == 0
}

// lessIncidental leaves out the changed files that the flow calls incidental, unless they are part of the judged work
// or the step is pointed at them.
func (j *job) lessIncidental(ctx context.Context, changed []string, judged string) []string {
	if !slices.ContainsFunc(changed, j.Flow.IsIncidental) {
		return changed
	}
	work, err := j.changed(ctx, j.launch.Frame.Origin, judged)
	given, givenErr := j.givenText()
	if err != nil || givenErr != nil {
		return changed
	}
	return slices.DeleteFunc(changed, func(name string) bool {
		return j.Flow.IsIncidental(name) && !slices.Contains(work, name) && !flow.Mentions(given, name)
	})
}

// givenText joins the values through which a step can learn of a path that its flow does not name.
func (j *job) givenText() (string, error) {
	refs := []protocol.Ref{j.launch.Frame.Task, j.launch.Frame.Inputs}
	for _, source := range slices.AppendSeq(slices.Clone(j.launch.Input), maps.Values(j.launch.Reads)) {
		refs = append(refs, source.Output.Text, source.Output.Fields, source.Item)
	}
	var all strings.Builder
	for _, ref := range refs {
		if err := j.Blobs.WriteTo(&all, ref); err != nil {
			return "", err
		}
		all.WriteByte('\n')
	}
	return all.String(), nil
}

package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/text/plain"
)

func (j *job) chain() []string {
	if j.launch.Worktree == "" {
		return j.launch.Workspace
	}
	return append(slices.Clone(j.launch.Workspace), j.launch.Worktree)
}

// folder is where the step works.
func (j *job) folder(ctx context.Context) (*repo.Folder, error) {
	return j.folders.Open(ctx, j.chain())
}

// ownFolder is where the step's paths lead: its folder, or that of the other team whose workflow it is in. No snapshot
// is taken there, so the run's history stays that of one folder.
func (j *job) ownFolder(ctx context.Context) (*repo.Folder, error) {
	folder, err := j.folder(ctx)
	if err != nil || !j.inOtherTeam() {
		return folder, err
	}
	if j.Roaming || j.folders.Commits(j.chain()) {
		return nil, fmt.Errorf("it works in another team's folder, %s, which a worktree or a fleet does not have", j.values.Flow.TeamFolder)
	}
	return repo.Open(j.values.Flow.TeamFolder, j.Home)
}

// inOtherTeam is never true of a trial, which must not leave its scratch project.
func (j *job) inOtherTeam() bool { return j.values.Flow.TeamFolder != "" && !j.Guard.InTrial() }

// snapshot returns the tree of the step's folder, or none where the folder cannot have one.
func (j *job) snapshot(ctx context.Context) (string, error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return "", err
	}
	return j.snapshotOf(ctx, folder)
}

func (j *job) snapshotOf(ctx context.Context, folder *repo.Folder) (string, error) {
	tree, err := folder.Snapshot(ctx, j.Flow.Watched()...)
	if errors.Is(err, repo.ErrNoSnapshots) {
		j.remarkOnce(fmt.Sprintf("changes to files are not checked: %v", err))
		return "", nil
	}
	return tree, err
}

func (j *job) changed(ctx context.Context, from, to string) ([]string, error) {
	if from == to || from == "" || to == "" {
		return nil, nil
	}
	return j.Trees.Changed(ctx, from, to)
}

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

// some names the first few of a list.
func some(names []string) string { return plain.Some(names, 20) }

// tracking records the trees on either side of a change that rein itself makes.
func (j *job) tracking(ctx context.Context, folder *repo.Folder, change func() error) (err error) {
	if j.result.Before, err = j.snapshotOf(ctx, folder); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	if j.result.After, err = j.snapshotOf(ctx, folder); err != nil {
		return err
	}
	j.detail.Changed, err = j.changed(ctx, j.result.Before, j.result.After)
	return err
}

package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

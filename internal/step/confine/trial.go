package confine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
)

// Trial is what a Guard must also know when its checkout is a scratch project.
type Trial struct {
	Originals []*repo.Folder // the user's own folders
	Home      string         // the user's own state folder, which the run may not be kept in
	Env       []string       // that its case gives
	RunEnv    []string       // for run steps alone

	once           sync.Once
	sealed, hidden []string
}

// InTrial reports whether the flow's own commands are to be confined too.
func (g *Guard) InTrial() bool { return g.Trial != nil }

// ForOwnCommand is the policy of a flow's own command in a trial. It has what an agent's code would, and the scratch
// project to work in, so it can neither change the user's folder nor push with their login.
func (g *Guard) ForOwnCommand(ctx context.Context, folder *repo.Folder, readable ...string) *sandbox.Policy {
	policy := g.Policy(ctx, folder, g.Allow)
	policy.Readable = append(policy.Readable, readable...)
	whole, _ := folder.Whole(ctx)
	policy = InPlace(policy, whole, false)
	policy.Sealed = slices.DeleteFunc(policy.Sealed, func(path string) bool { return slices.Contains(folder.GitFolders(), path) })
	return new(policy.Granting(folder.GitFolders()...))
}

// SetUp runs the settings' setup command in a trial. A case chooses the files that it works on, so it is confined
// as a flow's own command is. dir is the scratch project, or a worktree or copy of it.
func (g *Guard) SetUp(ctx context.Context, command []string, dir, runID string) error {
	folder, err := repo.Open(dir, g.Home)
	if err != nil {
		return err
	}
	given, _ := g.Variables()
	whole, _ := folder.Whole(ctx)
	policy, env, done, err := g.ForOwnCommand(ctx, folder).ForCode(provision.Environ(ctx, given, g.Checkout.Dir, dir), provision.SideFolder(whole.Dir))
	if err != nil {
		return err
	}
	defer done()
	if err := workspace.SetUpWithin(ctx, policy, command, dir, env, runID); err != nil {
		return fmt.Errorf("%w\nin a test it has only what an agent gets; `pass_env` gives it a variable, and `copy` a file of your project", err)
	}
	return nil
}

func (t *Trial) protect(ctx context.Context, policy *sandbox.Policy) {
	t.once.Do(func() {
		t.hidden = []string{t.Home}
		for _, original := range t.Originals {
			whole, _ := original.Whole(ctx)
			if t.sealed = slices.Concat(t.sealed, original.GitFolders(), []string{whole.Dir}); original.InGit() {
				found, _ := original.SecretFiles(context.WithoutCancel(ctx)) // It gives what it has found so far.
				t.hidden = append(t.hidden, found...)
			}
		}
	})
	policy.Hidden = append(policy.Hidden, t.hidden...)
	policy.Writable = slices.DeleteFunc(slices.Clone(policy.Writable), func(allowed string) bool {
		return slices.ContainsFunc(t.sealed, func(dir string) bool { return paths.Holds(dir, allowed) })
	})
	for _, dir := range t.sealed { // To seal a folder inside a hidden one would open it.
		if !slices.ContainsFunc(policy.Hidden, func(hidden string) bool { return paths.Holds(hidden, dir) }) {
			policy.Sealed = append(policy.Sealed, dir)
		}
	}
}

package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/settings"
	"rein/internal/step"
	"rein/internal/step/confine"
	"rein/internal/suite"
	"rein/internal/sys/environ"
	"rein/internal/sys/sandbox"
)

// guardOf holds agents in a folder to the settings.
func guardOf(home string, folder *repo.Folder, config *settings.Settings, passEnv []string) *confine.Guard {
	return &confine.Guard{
		Home: home, Checkout: folder, Env: config.EnvWith(passEnv), PassEnv: passEnv, Allow: config.Allow, KeyFiles: config.Files,
	}
}

// guard gives a runner its guard and its environment. Where something is Hidden, the paths in that lead to the
// scratch project, and not to the folder that it stands for.
func (o Options) guard(ctx context.Context, r *step.Runner, config *settings.Settings, passEnv []string, agents []Agent) {
	g := guardOf(r.Home, r.Trees, config, passEnv)
	if len(o.Hidden) > 0 {
		g.Hidden, g.Env = o.Hidden, provision.Environ(ctx, g.Env, o.StandsFor, o.Workdir)
		g.Env = o.withOwnCaches(ctx, g.Env, r.Trees)
		for _, agent := range agents {
			if filepath.IsAbs(agent.Program) {
				g.Programs = append(g.Programs, agent.Program)
			}
		}
	}
	r.Guard, r.Env = g, g.Env
}

// withOwnCaches puts a new cache beside the project in the place of each that is Hidden, since compilers cannot do without one.
func (o Options) withOwnCaches(ctx context.Context, env []string, project *repo.Folder) []string {
	whole, _ := project.Whole(ctx)
	for variable, cache := range sandbox.CompilerCaches(env) {
		if slices.Contains(o.Hidden, cache) {
			own := filepath.Join(provision.SideFolder(whole.Dir), variable)
			_ = os.MkdirAll(own, 0o700) // A sandbox opens only what exists. If this fails, the compiler says so.
			env = append(environ.Without(env, variable), variable+"="+own)
		}
	}
	return env
}

// Isolate gives run a private copy of dir, with the environment and the sandbox of an agent's code.
// What it changes there is dropped. It is for a command that a step of a run has started.
func (svc *Service) Isolate(ctx context.Context, dir string, run func(suite.Options)) (err error) {
	folder, err := repo.Open(dir, svc.Home)
	if err != nil {
		return err
	}
	config, _ := svc.Settings() // The run has already reported their problems.
	pool := &private.Pool{Home: svc.Home, RunID: svc.Getenv(step.RunVariable) + "/isolated", Copy: config.Copy}
	defer func() { err = errors.Join(err, pool.Close()) }()
	workspace, err := pool.Borrow(ctx, folder)
	if err != nil {
		return err
	}
	defer pool.Return(workspace)
	env, policy := guardOf(svc.Home, folder, config, config.PassEnv).Confinement(ctx, folder)
	run(suite.Options{
		Dir: workspace.Dir(), Env: provision.Environ(ctx, env, folder.Dir, workspace.Dir()), Sandbox: new(workspace.Opened(policy)),
	})
	return nil
}

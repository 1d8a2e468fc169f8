package run

import (
	"context"
	"errors"

	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/settings"
	"rein/internal/step"
	"rein/internal/step/confine"
	"rein/internal/suite"
)

// guardOf holds agents in a folder to the settings.
func guardOf(home string, folder *repo.Folder, config *settings.Settings, passEnv []string) *confine.Guard {
	return &confine.Guard{
		Home: home, Checkout: folder, Env: config.EnvWith(passEnv), PassEnv: passEnv, Allow: config.Allow, KeyFiles: config.Files,
	}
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

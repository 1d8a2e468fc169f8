package run

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/flow"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/journal"
	"rein/internal/settings"
	"rein/internal/step"
	"rein/internal/step/confine"
	"rein/internal/suite/evidence"
)

// harnessOf is what runs the suites of a runner's run.
func harnessOf(r *step.Runner, config *settings.Settings) *evidence.Harness {
	return &evidence.Harness{
		Home: r.Home, RunID: r.RunID, Dir: filepath.Join(r.Dir, "tests"), Checkout: r.Trees.Dir, Copy: config.Copy,
		Redact: r.Secrets.String, SetUp: setUpOf(r, config),
	}
}

// setUpOf is what runs the settings' setup command in a worktree or a copy. It is nil if they have none.
func setUpOf(r *step.Runner, config *settings.Settings) func(ctx context.Context, dir string) error {
	if len(config.Setup) == 0 {
		return nil
	}
	return func(ctx context.Context, dir string) error {
		if err := config.Consent.Intact("setup", dir); err != nil {
			return err
		}
		if r.Guard.InTrial() {
			return r.Guard.SetUp(ctx, config.Setup, dir, r.RunID)
		}
		return workspace.SetUp(ctx, config.Setup, dir, provision.Environ(ctx, r.Env, r.Trees.Dir, dir), r.RunID)
	}
}

// SetUpScratch runs the settings' setup command in a scratch project, confined as in a trial with these options.
func (svc *Service) SetUpScratch(ctx context.Context, config *settings.Settings, as Options) (err error) {
	runner := &step.Runner{RunID: "scratch", Home: svc.Home}
	if runner.Trees, err = repo.Open(as.Workdir, svc.Home); err != nil || len(config.Setup) == 0 {
		return err
	}
	as.guard(ctx, runner, config, config.PassEnv, nil)
	runner.Guard.Trial = &confine.Trial{Home: svc.Home}
	return setUpOf(runner, config)(ctx, as.Workdir)
}

func promisesTests(root *flow.Flow) bool {
	return slices.ContainsFunc(root.WithSubflows(), (*flow.Flow).PromisesTests)
}

// TrySuites runs a folder's suites once in a workspace, as the start of a run would, and records nothing.
func (svc *Service) TrySuites(ctx context.Context, folder *repo.Folder, config *settings.Settings, commands []string) (e *evidence.Evidence, err error) {
	err = svc.WithHarness(ctx, folder, config, Options{}, func(harness *evidence.Harness, in evidence.Setting) error {
		tree, err := folder.Snapshot(ctx)
		if err == nil {
			e, err = harness.Start(ctx, in, evidence.Plan{Tree: tree, Commands: commands})
		}
		return err
	})
	return e, err
}

// WithHarness lends use what runs a folder's suites outside any run, confined as in a run with these options.
func (svc *Service) WithHarness(
	ctx context.Context, folder *repo.Folder, config *settings.Settings, as Options, use func(*evidence.Harness, evidence.Setting) error,
) error {
	release, err := objects.Hold(ctx, svc.Home)
	if err != nil {
		return err
	}
	defer release()
	prepared := &Prepared{Settings: config}
	prepared.Media = prepared.mediaRegistry()
	id := newID("suites", time.Now())
	results := journal.Dir(svc.Home, id) // No agent can read there, and `rein clean` removes what a kill leaves.
	defer os.RemoveAll(results)
	runner := &step.Runner{RunID: id, Dir: results, Home: svc.Home, Trees: folder, Secrets: prepared.secrets()}
	as.guard(ctx, runner, config, config.PassEnv, nil)
	harness := harnessOf(runner, config)
	defer harness.Release() //nolint:errcheck // A copy that stays leased is freed by `rein clean`.
	env, policy := runner.Guard.Confinement(ctx, folder)
	return use(harness, evidence.Setting{
		Folder: folder, Env: env, Sandbox: &policy, Mark: runner.RunID, Timeout: flow.DefaultTimeout, Output: io.Discard,
	})
}

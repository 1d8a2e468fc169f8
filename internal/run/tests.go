package run

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/git/repo"

	"rein/internal/flow"
	"rein/internal/git/provision"
	"rein/internal/git/workspace"
	"rein/internal/settings"
	"rein/internal/step"
	"rein/internal/suite/evidence"
)

// harnessOf is what runs the suites of a runner's run.
func harnessOf(r *step.Runner, config *settings.Settings) *evidence.Harness {
	h := &evidence.Harness{
		Home: r.Home, RunID: r.RunID, Dir: filepath.Join(r.Dir, "tests"), Checkout: r.Trees.Dir, Copy: config.Copy,
		Redact: r.Secrets.String,
	}
	if len(config.Setup) > 0 {
		h.SetUp = func(ctx context.Context, dir string) error {
			if err := config.Consent.Intact("setup", dir); err != nil {
				return err
			}
			return workspace.SetUp(ctx, config.Setup, dir, provision.Environ(ctx, r.Env, r.Trees.Dir, dir), r.RunID)
		}
	}
	return h
}

func promisesTests(root *flow.Flow) bool {
	return slices.ContainsFunc(root.WithSubflows(), (*flow.Flow).PromisesTests)
}

// TrySuites runs a folder's suites once in a workspace, as the start of a run would, and records nothing.
func (svc *Service) TrySuites(ctx context.Context, folder *repo.Folder, config *settings.Settings, commands []string) (*evidence.Evidence, error) {
	release, err := repo.HoldSnapshots(ctx, svc.Home)
	if err != nil {
		return nil, err
	}
	defer release()
	results, err := os.MkdirTemp("", "rein-init-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(results)
	prepared := &Prepared{Settings: config}
	prepared.Media = prepared.mediaRegistry()
	guard := guardOf(svc.Home, folder, config, config.PassEnv)
	runner := &step.Runner{
		RunID: newID("init", time.Now()), Dir: results, Home: svc.Home, Trees: folder, Env: guard.Env, Secrets: prepared.secrets(),
	}
	harness := harnessOf(runner, config)
	defer harness.Release() //nolint:errcheck // A copy that stays leased is freed by `rein clean`.
	tree, err := folder.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	env, policy := guard.Confinement(ctx, folder)
	in := evidence.Setting{
		Folder: folder, Env: env, Sandbox: &policy, Mark: runner.RunID, Timeout: flow.DefaultTimeout, Output: io.Discard,
	}
	return harness.Start(ctx, in, evidence.Plan{Tree: tree, Commands: commands})
}

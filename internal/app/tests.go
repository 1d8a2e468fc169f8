package app

import (
	"context"
	"path/filepath"
	"slices"

	"rein/internal/flow"
	"rein/internal/git/workspace"
	"rein/internal/settings"
	"rein/internal/step"
	"rein/internal/suite/evidence"
)

// harnessOf is what runs the suites of a runner's run.
func harnessOf(r *step.Runner, config *settings.Settings) *evidence.Harness {
	h := &evidence.Harness{
		Home: r.Home, RunID: r.RunID, Dir: filepath.Join(r.Dir, "tests"), Checkout: r.Trees.Dir, Copy: config.Copy,
		Redact: r.Secrets.String, Reveal: r.Reveal,
	}
	if len(config.Setup) > 0 {
		h.SetUp = func(ctx context.Context, dir string, env []string) error {
			return workspace.SetUp(ctx, config.Setup, dir, env, r.RunID)
		}
	}
	return h
}

func promisesTests(root *flow.Flow) bool {
	return slices.ContainsFunc(root.WithSubflows(), (*flow.Flow).PromisesTests)
}

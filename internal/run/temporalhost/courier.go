package temporalhost

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/host/temporal/fleet"
	"rein/internal/run"
	"rein/internal/run/delivery"
	"rein/internal/run/record"
	"rein/internal/run/summary"
	"rein/internal/step"
	"rein/internal/sys/environ"
)

// courier delivers a run's work from a worker, with the worker's own login. No token therefore passes through the
// server or the store, and the run needs no other machine to stay up while its pull request is followed.
type courier struct {
	svc    *run.Service
	runner *step.Runner
	setup  remoteSetup
}

func (c courier) do(ctx context.Context, errand step.Errand) *protocol.Failure {
	branch := errand.Given().(*fleet.Branch) // A worker gives every errand one.
	trip := &delivery.Courier{
		RunID: c.runner.RunID, Origin: c.setup.Options.Origin, Folders: branch, Project: branch.Folder(), Blobs: c.runner.Blobs, Roaming: true,
		Site:   func(ctx context.Context) (*forge.Site, error) { return c.site(ctx, branch, errand.Remote) },
		Source: func() (summary.Source, error) { return c.source(branch) },
		Sleep:  func(ctx context.Context, d time.Duration) error { return forge.Sleep(ctx, d, nil) },
	}
	trip.Origin.Commit, trip.Uncommitted = branch.Start()
	why := trip.Do(ctx, errand)
	if unsigned := branch.Unsigned(); unsigned != "" {
		errand.Detail.Unsigned = "the work is committed without a signature, since signing failed on the worker: " + unsigned
	}
	return why
}

// site finds the forge as the user's checkout would, from the one remote that the run was given.
func (c courier) site(ctx context.Context, branch *fleet.Branch, address string) (*forge.Site, error) {
	folder := branch.Folder()
	name := cmp.Or(environ.Get(c.svc.Environ, "REIN_FORGE_REMOTE"), "origin")
	if err := folder.Git().Run(ctx, "config", "--", "remote."+name+".url", address); err != nil {
		return nil, err
	}
	config, _ := c.svc.Settings() // The worker has started, so they have no errors.
	site, err := forge.Find(ctx, forge.Options{Dir: folder.Dir, Environ: c.svc.Environ, Client: config.Client(), Unattended: true})
	if err != nil {
		return nil, fmt.Errorf("on the worker, which needs a login of its own: %w", err)
	}
	return site, nil
}

func (c courier) source(branch *fleet.Branch) (summary.Source, error) {
	state, err := engine.Replay(branch.Run().Events)
	dir := branch.Folder().Dir
	about := record.About{
		ID: c.runner.RunID, Flow: c.setup.Flow.Name, Fake: c.runner.Rehearsal, Dir: c.runner.Dir,
		Workdir: dir, Checkout: dir, Branch: new(branch.BranchOf(nil)),
	}
	return summary.Source{Run: state, About: about, Blobs: c.runner.Blobs, Trees: c.runner.Trees}, err
}

package history

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"rein/internal/eval"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/run"
	"rein/internal/suite/evidence"
)

// bench runs a commit's held-back tests, in a private copy of its parent's project.
type bench struct {
	harness        *evidence.Harness
	setting        evidence.Setting
	base, solution string // the snapshots of the parent and of the commit
}

// stage is the scratch folder with a commit's two sides, where no agent or test can write. It lasts until another
// commit is asked for, so that a case's trials share one warm copy.
type stage struct {
	commit, dir string
	before      project
	after       string // the work folder of the commit itself
}

func (r *Repository) setStage(ctx context.Context, c Commit) (err error) {
	if r.stage.commit == c.ID {
		return nil
	}
	scratch := stateDir(r.runs.Home, scratchName)
	if err := errors.Join(r.Close(), os.MkdirAll(scratch, 0o700)); err != nil {
		return err
	}
	s := &r.stage
	if s.dir, err = os.MkdirTemp(scratch, ""); err != nil {
		return err
	}
	if s.before, err = r.ready(ctx, c.Parent, filepath.Join(s.dir, "before"), flow.Edits{}); err != nil {
		return err
	}
	top := filepath.Join(s.dir, "after")
	if _, err := r.export(ctx, c.ID, top, flow.Edits{}); err != nil {
		return err
	}
	s.commit, s.after = c.ID, filepath.Join(top, r.prefix)
	return nil
}

// Close removes the scratch folders in which cases were judged.
func (r *Repository) Close() error {
	s, ctx := r.stage, context.Background()
	if r.stage = (stage{}); s.dir == "" {
		return nil
	}
	return errors.Join(
		eval.RemoveScratch(ctx, r.runs.Home, filepath.Join(s.dir, "after"), s.after),
		eval.RemoveScratch(ctx, r.runs.Home, s.dir, s.before.workdir),
	)
}

func (r *Repository) onBench(ctx context.Context, c Commit, use func(bench) error) error {
	if err := r.setStage(ctx, c); err != nil {
		return err
	}
	before, err := repo.Open(r.stage.before.workdir, r.runs.Home)
	if err != nil {
		return err
	}
	after, err := repo.Open(r.stage.after, r.runs.Home)
	if err != nil {
		return err
	}
	config := *r.config
	config.Setup = nil // It has run.
	as := run.Options{Workdir: before.Dir, StandsFor: r.Dir, Hidden: r.stage.before.hidden}
	return r.runs.WithHarness(ctx, before, &config, as, func(harness *evidence.Harness, in evidence.Setting) (err error) {
		b := bench{harness: harness, setting: in}
		if b.base, err = before.Snapshot(ctx); err != nil {
			return err
		}
		if b.solution, err = after.Snapshot(ctx); err != nil {
			return err
		}
		if err := harness.Prepare(ctx, in); err != nil {
			return err
		}
		return use(b)
	})
}

package eval

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"rein/internal/git/repo"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/step/confine"
)

// replay is one run of a case on its own replies, with a state folder of its own.
type replay struct {
	*caseFile
	home    string
	watched bool // look at which files the run changes
	offline *deadEnd

	script *script
	began  string // the tree before the run, if it is watched
}

// replay runs a case, and shows the stopped run to look while its files are still there.
func (c *caseFile) replay(ctx context.Context, watched bool, look func(*script, *observed) error) error {
	offline, err := c.cutOff()
	if err != nil {
		return err
	}
	defer offline.Close()
	return inScratch(func(dir string) error {
		r := &replay{caseFile: c, home: filepath.Join(dir, "state"), watched: watched, offline: offline}
		choices := run.Choices{Workdir: c.of.choices.Workdir, Named: c.of.choices.Named, Provider: "fake"}
		p := &player{
			Trial: Trial{Case: r, Flow: c.of.Flow, Choices: choices, MaxCost: c.MaxCost, Dir: filepath.Join(dir, "project")},
			clock: &clock{}, timesOut: func(w record.Waiting, turn int) bool { return r.script.timesOut(w, turn) },
		}
		p.open = func(workdir string) (*run.Service, error) { return r.open(workdir, p.clock) }
		err := p.play(ctx, nil)
		if p.runs != nil {
			defer p.runs.Close()
			defer giveUp(ctx, p.runs, p.Run)
		}
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		shown, err := p.runs.Show(ctx, p.Run)
		if err != nil {
			return err
		}
		got := observe(shown, c.of.runs)
		got.changed = func() ([]string, error) { return r.changed(ctx, shown) }
		got.refused = offline.refused()
		r.script.playMedia(got)
		return cmp.Or(look(r.script, got), got.err)
	})
}

func (r *replay) open(workdir string, clock *clock) (*run.Service, error) {
	r.script = r.scriptIn(workdir)
	config := r.of.runs.Config
	config.HostName, config.NoProject = run.HostLocal, config.NoProject || r.builtin
	config.Stage = run.Stage{Home: r.home, Now: clock.now, Replies: r.script.replies(), Asked: r.script.asked, Commands: r.script, Env: r.script.env()}
	config.Stage.RunEnv = r.offline.env
	config.Stage.Env["REIN_HOME"] = r.home + "-of-commands" // A command may be rein itself.
	return run.New(config)
}

func (r *replay) SetUp(ctx context.Context, dir string) (run.Start, error) {
	start, err := r.caseFile.SetUp(ctx, dir)
	if err == nil && r.watched {
		_, r.began, err = r.snapshot(ctx, start.Scratch)
	}
	return start, err
}

func (r *replay) Answer(w record.Waiting, turn int) (run.Decision, bool) {
	return r.script.answer(w, turn)
}

func (r *replay) snapshot(ctx context.Context, dir string) (*repo.Folder, string, error) {
	folder, err := repo.Open(dir, r.home)
	if err != nil {
		return nil, "", err
	}
	tree, err := folder.Snapshot(ctx, r.of.Model.Watched()...)
	return folder, tree, err
}

func (r *replay) changed(ctx context.Context, shown *run.Shown) ([]string, error) {
	folder, tree, err := r.snapshot(ctx, shown.Workdir)
	if err != nil {
		return nil, err
	}
	// A worktree starts without what is not committed.
	changed, err := folder.Changed(ctx, cmp.Or(shown.State.Frame().Origin, r.began), tree)
	return slices.DeleteFunc(changed, confine.IsByProduct), err
}

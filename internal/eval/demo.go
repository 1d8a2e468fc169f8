package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"rein/internal/format"
	"rein/internal/git/provision"
	"rein/internal/run"
	"rein/internal/sys/paths"
)

// demoCase is the name of the case that --demo plays.
const demoCase = "demo"

// Demo records a run of a flow on its case named demo, in a scratch project that stays for the person to look at.
// Unlike a replay it is in their own journal, and any question is theirs to answer.
func (s *Service) Demo(ctx context.Context, asked run.Start) (*run.Session, error) {
	if asked.FromForge != (run.FromForge{}) || asked.Propose != nil {
		return nil, errors.New("--demo works in a scratch project, which has no forge")
	}
	c, err := s.demoOf(asked)
	if err != nil {
		return nil, err
	}
	if asked.Task != nil || len(asked.Inputs) > 0 || asked.Worktree || asked.Workdir+asked.Replies != "" || asked.Provider != "" && asked.Provider != "fake" {
		return nil, errors.New("--demo brings its own project, task, inputs and answers; leave out the flags that give those")
	}
	dir, err := os.MkdirTemp("", "rein-demo-")
	if err != nil {
		return nil, err
	}
	session, err := s.startDemo(ctx, c, paths.Resolve(dir), asked)
	if err != nil {
		return nil, errors.Join(err, provision.RemoveAll(dir))
	}
	return session, nil
}

func (s *Service) startDemo(ctx context.Context, c *caseFile, dir string, asked run.Start) (*run.Session, error) {
	start, err := c.SetUp(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("making the demo's project: %w", err)
	}
	start.Flow, start.Demo, start.Force, start.MaxCost = c.of.Flow, true, true, cmp.Or(asked.MaxCost, c.MaxCost)
	start.Provider, start.ModelFor, start.Named = "fake", asked.ModelFor, asked.Named
	script, config := c.scriptIn(start.Scratch), s.Runs.Config
	config.Stage = run.Stage{Replies: script.replies(), Commands: script, Env: script.env()}
	if c.builtin { // It has nothing of the person's project, so it is an ordinary run in its own.
		config.StartDir, config.NoProject, config.Flows, start.Scratch = start.Scratch, true, "", ""
	} else {
		config.HostName = run.HostLocal
	}
	runs, err := s.Runs.With(config)
	if err != nil {
		return nil, err
	}
	return runs.Start(ctx, start)
}

// demoOf takes a library flow's own demo even where the project has a flow of that name.
func (s *Service) demoOf(asked run.Start) (*caseFile, error) {
	from := s
	if at, err := new(format.Finder{NoProject: true}).Locate(asked.Flow); err == nil && at.Builtin {
		config := s.Runs.Config
		config.NoProject, config.Flows = true, ""
		runs, err := run.New(config)
		if err != nil {
			return nil, err
		}
		from = &Service{Runs: runs}
	}
	subject, problems, err := from.load(asked.Flow, run.Choices{Provider: "fake", Named: asked.Named})
	if err != nil {
		return nil, err
	}
	if err := from.invalid(problems, subject); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(subject.cases, func(c *caseFile) bool { return c.Name() == demoCase })
	if i < 0 {
		return nil, fmt.Errorf("%s has no demo; try `rein run fix-with-test --demo`, or rehearse this flow with --provider fake", asked.Flow)
	}
	return subject.cases[i], nil
}

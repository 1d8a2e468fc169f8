package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/host/local"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/run/record"
	"rein/internal/step"
	"rein/internal/text/diag"
)

// Session is a run that this process holds and is about to drive. End it with
// Drive or Close.
type Session struct {
	ID     string
	Notice Notice

	setup    *setup
	store    *journal.Store
	log      *journal.Log
	run      *engine.Run
	runner   *step.Runner
	folder   *record.Folder
	remote   *remote          // set when a fleet drives the run
	commands []engine.Command // that the events so far have called for
}

// Notice is what a person is told before a run spends anything.
type Notice struct {
	record.About
	Resumed  bool
	Demo     bool
	Agents   []Agent
	Media    []MediaDriver
	Cap      meter.Amount
	Spent    meter.Amount
	Steps    int       // that the flow lists
	Problems diag.List // warnings about the flow and the settings
	Source   func(file string) string
	Remarks  []string
}

func (n *Notice) remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(n.Remarks, text) {
		n.Remarks = append(n.Remarks, text)
	}
}

// newSession gets ready all that a run's steps need.
func (a *App) newSession(ctx context.Context, setup *setup, id string, isolated bool) (s *Session, err error) {
	s = &Session{ID: id, setup: setup, Notice: Notice{Problems: setup.problems.Sorted(), Source: setup.finder().Source}}
	if err := s.equip(ctx, a.Home, journal.Dir(a.Home, id)); err != nil {
		return nil, err
	}
	if s.store, err = a.Journal(); err != nil {
		return nil, err
	}
	if setup.Fleet != nil {
		s.Notice.remark("workers of the Temporal server at %s do the steps, with their own settings and keys", setup.Fleet.Address)
		s.remote, err = a.remoteOf(ctx, id, setup.launch)
		return s, err
	}
	return s, s.openFolders(ctx, isolated)
}

// equip makes the session's runner, whose texts go in dir.
func (s *Session) equip(ctx context.Context, home, dir string) (err error) {
	setup := s.setup
	if s.Notice.Agents, err = setup.agents(ctx); err != nil {
		return err
	}
	config := setup.settings
	s.runner = &step.Runner{
		RunID: s.ID, Home: home, Flow: setup.flow, Blobs: record.Blobs(dir), Roster: setup.roster,
		Secrets: setup.secrets(),
		Env:     config.Env, Getenv: setup.getenv, Allow: config.Allow, Servers: config.MCP, Rank: s.rank,
		Tools: config.Tools, Suites: config.Tests, Rehearsal: setup.rehearses(), Unscripted: setup.rehearses() && setup.Replies == nil,
		Billing: map[provider.Provider]string{}, Dir: dir, Media: setup.media,
	}
	for _, agent := range s.Notice.Agents {
		s.runner.Billing[agent.provider] = agent.Billing
	}
	if anyStep(setup.flow, (*flow.Step).Paid) {
		if s.runner.Prices, err = config.Prices(); err != nil {
			return err
		}
	}
	if s.runner.Trees, err = repo.Open(setup.Workdir, home); err != nil {
		return err
	}
	s.runner.Folders = &workspace.Set{Base: s.runner.Trees}
	s.runner.Tests = harnessOf(s.runner, config)
	return s.readyMedia()
}

func (s *Session) openFolders(ctx context.Context, isolated bool) error {
	base := s.runner.Trees
	if !base.InGit() && (isolated || anyStep(s.setup.flow, func(step *flow.Step) bool { return step.Worktree })) {
		return fmt.Errorf("this run needs worktrees, and %s is not in a git repository; run `git init` there and make a commit", base.Dir)
	}
	if !base.InGit() && anyStep(s.setup.flow, (*flow.Step).Paid) {
		s.Notice.remark("%s is not in a git repository, so this run can have no worktree or branch", filepath.Base(base.Dir))
	}
	config := s.setup.settings
	folders := &workspace.Set{
		RunID: s.ID, Home: s.runner.Home, Base: base, Isolated: isolated, Copy: config.Copy, Setup: config.Setup, Env: config.Env,
	}
	s.runner.Folders = folders
	own, err := folders.Open(ctx, nil)
	for _, note := range folders.Notes() {
		s.Notice.remark("%s", note)
	}
	if err == nil && isolated {
		s.setup.Worktree = own.Dir
	}
	return err
}

// survey takes the work folder's tree, if any step would compare one with it.
func (s *Session) survey(ctx context.Context) (string, error) {
	if !promisesTests(s.setup.flow) && !anyStep(s.setup.flow, func(step *flow.Step) bool {
		return step.Paid() || step.Kind == flow.KindApprove || step.HasCommandGate() || step.Worktree
	}) {
		return "", nil
	}
	folder, err := s.runner.Folders.Open(ctx, nil)
	if err != nil {
		return "", err
	}
	tree, err := folder.Snapshot(ctx, s.setup.flow.Watched()...)
	if errors.Is(err, repo.ErrNoSnapshots) {
		s.Notice.remark("%v; so there are no diffs, and neither verdicts nor writes and protect are checked against files", err)
		return "", nil
	}
	return tree, err
}

// noteTree records the tree while no step runs, where a plain command's changes
// could otherwise not be told from a person's.
func (s *Session) noteTree(ctx context.Context) error {
	if s.remote != nil || !anyStep(s.setup.flow, func(step *flow.Step) bool {
		return step.Kind == flow.KindRun || step.Kind == flow.KindWrite || step.Kind == flow.KindMedia
	}) {
		return nil
	}
	tree, err := s.survey(ctx)
	if err != nil || tree == "" {
		return err
	}
	return s.apply(engine.Event{Survey: tree})
}

func (s *Session) apply(e engine.Event) error {
	commands, err := commit(s.log, s.run, e)
	s.commands = append(s.commands, commands...)
	return err
}

// commit gives an event to a run that no host is driving, and stores it.
func commit(log *journal.Log, run *engine.Run, e engine.Event) ([]engine.Command, error) {
	if e.At.IsZero() {
		e.At = local.Now()
	}
	commands, err := run.Apply(e)
	if err != nil {
		return nil, err
	}
	return commands, log.Append(run, []engine.Event{e})
}

func (s *Session) openRecord() (err error) {
	s.folder, err = record.OpenFolder(s.store.Dir(s.ID))
	s.describe()
	return err
}

func (s *Session) describe() {
	n := &s.Notice
	n.About = s.setup.about(s.store, s.log.Head())
	n.Cap, n.Spent, n.Steps = s.run.Cap(), s.run.Spent(), len(s.setup.flow.Steps)
}

// Close gives up a session that will not be driven. A run that was recorded can be resumed.
func (s *Session) Close() {
	if s.folder != nil {
		_ = s.folder.Close(nil, s.run.Frame().Task) // the next process makes up what is missing
		s.folder = nil
	}
	if s.log != nil {
		s.log.Close()
		s.log = nil
	}
}

package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/objects"
	"rein/internal/git/private"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/host/local"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run/record"
	"rein/internal/step"
	"rein/internal/sys/proc"
	"rein/internal/text/diag"
)

// Session is a run that this process holds and is about to drive. End it with
// Drive or Close.
type Session struct {
	ID     string
	Notice Notice

	prepared *Prepared
	store    *journal.Store
	log      *journal.Log
	run      *engine.Run
	runner   *step.Runner
	folders  *workspace.Set // of a run on this machine
	folder   *record.Folder
	release  func()             // of the hold on the snapshots
	commands []protocol.Command // that the events so far have called for
	readmit  Readmitter
	ending   Ending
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

// Remark adds a sentence, unless the notice has it.
func (n *Notice) Remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(n.Remarks, text) {
		n.Remarks = append(n.Remarks, text)
	}
}

// newSession gets ready all that a run's steps need.
func (svc *Service) newSession(ctx context.Context, prepared *Prepared, id string, isolated bool) (s *Session, err error) {
	s = &Session{ID: id, prepared: prepared, Notice: Notice{Problems: prepared.Problems.Sorted(), Source: prepared.Finder().Source}}
	if prepared.Origin.Review != nil {
		prepared.Settings.Setup = nil // It would run a stranger's code outside the sandbox.
	}
	prepared.Roster = prepared.Roster.KeepingIn(prepared.conversationsDir(svc.Home, id))
	if err := s.equip(ctx, svc.Home, journal.Dir(svc.Home, id), journal.VaultDir(svc.Home, id), prepared.host.Remote()); err != nil {
		return nil, err
	}
	if s.store, err = svc.Journal(); err != nil {
		return nil, err
	}
	if s.release, err = objects.Hold(ctx, svc.Home); err != nil {
		return nil, err
	}
	if err = prepared.host.Open(proc.LedgerIn(svc.Home).Recording(ctx), s, isolated); err != nil {
		s.Close()
	}
	return s, err
}

// equip makes the session's runner, whose texts go in dir and whose secrets go in vault.
func (s *Session) equip(ctx context.Context, home, dir, vault string, onFleet bool) (err error) {
	prepared := s.prepared
	if s.Notice.Agents, err = prepared.Agents(ctx); err != nil {
		return err
	}
	texts, err := prepared.texts(s.ID, dir, vault, onFleet)
	if err != nil {
		return err
	}
	config := prepared.Settings
	s.runner = &step.Runner{
		RunID: s.ID, Home: home, Flow: prepared.Model, Blobs: texts, Roster: prepared.Roster,
		Secrets: texts.Secrets, Uncut: !prepared.Cuts,
		Getenv: prepared.variable, Servers: config.MCP, Rank: s.rank,
		Tools: config.Tools, Suites: config.Tests, Rehearsal: prepared.rehearses(), Unscripted: prepared.rehearses() && prepared.Replies == nil,
		Dir: dir, Media: prepared.Media, Patience: config.Patience, Silence: config.Silence,
	}
	s.equipAgents()
	s.runner.MayRunTool = func(name, dir string) error { return config.Consent.Intact("tools."+name, dir) }
	if prepared.Model.AnyStep((*flow.Step).Paid) {
		if err = s.readyPrices(ctx); err != nil {
			return err
		}
	}
	if s.runner.Trees, err = repo.Open(prepared.Workdir, home); err != nil {
		return err
	}
	s.runner.Folders = &workspace.Set{Base: s.runner.Trees}
	s.runner.Copies = &private.Pool{Home: home, RunID: s.ID, Copy: config.Copy, Watched: prepared.Model.Watched()}
	prepared.guard(ctx, s.runner, config, prepared.passEnv(), s.Notice.Agents)
	s.runner.Guard.Trial, s.runner.StandIn = prepared.trial(home), prepared.stage.Commands
	s.runner.OwnGates = strings.HasPrefix(prepared.Flow, "library:_")
	s.runner.Tests = harnessOf(s.runner, config)
	return s.readyMedia()
}

func (s *Session) readyPrices(ctx context.Context) (err error) {
	if s.runner.Prices, err = s.prepared.Settings.Prices(); err != nil || s.prepared.host.Remote() {
		return err
	}
	unpriced, err := s.prepared.Roster.CheckPrices(ctx, s.prepared.Model, s.runner.Prices)
	for _, model := range unpriced {
		s.Notice.Remark("%s has no price, so it is counted at the dearest rates; give its provider a `price`, which is 0 for a free model", model)
	}
	return err
}

func (s *Session) apply(e protocol.Event) error {
	e.At = s.prepared.stage.now()
	commands, err := commit(s.log, s.run, e)
	s.commands = append(s.commands, commands...)
	return err
}

// commit gives an event to a run that no host is driving, and stores it.
func commit(log *journal.Log, run *engine.Run, e protocol.Event) ([]protocol.Command, error) {
	if e.At.IsZero() {
		e.At = local.Now()
	}
	commands, err := run.Apply(e)
	if err != nil {
		return nil, err
	}
	return commands, log.Append(run, []protocol.Event{e})
}

func (s *Session) openRecord() (err error) {
	s.folder, err = record.OpenFolder(s.store.Dir(s.ID))
	s.describe()
	return err
}

func (s *Session) describe() {
	n := &s.Notice
	n.About = s.prepared.about(s.store, s.log.Head())
	n.Cap, n.Spent, n.Steps = s.run.Cap(), s.run.Spent(), len(s.prepared.Model.Steps)
}

// Close gives up a session that will not be driven. A run that was recorded can be resumed.
func (s *Session) Close() {
	if s.folders != nil {
		_ = s.folders.Release(context.Background()) // A run that was driven has warned of a failure.
		s.folders = nil
	}
	if s.folder != nil {
		_ = s.folder.Close(nil, s.run.Frame().Task) // the next process makes up what is missing
		s.folder = nil
	}
	if s.log != nil {
		s.log.Close()
		s.log = nil
	}
	if s.release != nil {
		s.release()
	}
}

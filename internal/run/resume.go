package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/text/diag"
)

// Resume asks for a stopped run to be carried on.
type Resume struct {
	Run      string // an id, a unique prefix or "last"
	MaxCost  meter.Money
	From     string // the step to go back to
	Failed   bool   // try the failed jobs again
	Reload   bool   // adopt the flow as it is now
	Accept   string // a step that a person did
	TextFile string // what that step is to pass on

	// These say what to do if finished steps' work is gone from the work folder: put it back, or go on without it.
	RestoreFiles, KeepFiles bool
}

// Resume takes up a stopped run, which Session.Drive then runs.
func (svc *Service) Resume(ctx context.Context, resume Resume) (*Session, error) {
	if resume.TextFile != "" && resume.Accept == "" {
		return nil, errors.New("--text gives the text of the step that --accept names; add --accept STEP")
	}
	if resume.Accept != "" && resume.From != "" {
		return nil, errors.New("--accept goes on from a step and --from goes back to one; give only one of them")
	}
	if resume.Failed && resume.Accept+resume.From != "" {
		return nil, errors.New("--failed chooses the steps to run again; give it without --from and --accept")
	}
	h, err := svc.takeStopped(resume.Run)
	if err != nil {
		return nil, err
	}
	head := h.log.Head()
	if resume.Failed && !h.run.HasJobsToRetry() {
		h.log.Close()
		return nil, fmt.Errorf("%s: %w", head.ID, engine.ErrNoFailedJobs)
	}
	if h.run.Status() == engine.RunOK && resume.From+resume.Accept == "" && !resume.Reload && !resume.Failed && !h.run.TakenOver() {
		h.log.Close()
		return nil, &Finished{ID: head.ID}
	}
	return svc.carryOn(ctx, h, resume, nil)
}

// Finished is the error of resuming a run that has nothing left to do.
type Finished struct {
	ID string
}

func (e *Finished) Error() string { return fmt.Sprintf("run %s has already finished", e.ID) }

// carryOn records first, if there is one, and then the resume. It gives h up on failure.
func (svc *Service) carryOn(ctx context.Context, h held, resume Resume, first *protocol.Event) (*Session, error) {
	resume.TextFile = svc.Abs(resume.TextFile)
	return svc.takeUp(ctx, h, resume.Reload, func(s *Session) error { return s.resume(ctx, resume, first) })
}

// takeUp makes a session of a stored run, and has begin set it going. It gives h up on failure.
func (svc *Service) takeUp(ctx context.Context, h held, reload bool, begin func(*Session) error) (*Session, error) {
	prepared, err := svc.prepareAgain(h, reload)
	var s *Session
	if err == nil {
		s, err = svc.newSession(ctx, prepared, h.log.Head().ID, prepared.Worktree != "")
	}
	if err != nil {
		h.log.Close()
		return nil, err
	}
	s.log, s.run, s.Notice.Resumed, s.readmit = h.log, h.run, true, svc.Readmit
	if h.survivors > 0 {
		s.Notice.Remark("ended the processes that the run had left behind: %d", h.survivors)
	}
	s.remarkOnServers()
	if started, _ := h.run.Span(); !reload && prepared.editedSince(started) {
		s.Notice.Remark("the flow has been edited, and this run keeps its own copy; `rein resume %s --reload` adopts the edit", s.ID)
	}
	if err = errors.Join(s.findProgram(), s.openRecord()); err == nil {
		err = begin(s)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (svc *Service) prepareAgain(h held, reload bool) (s *Prepared, err error) {
	s = &Prepared{Model: h.run.Flow()}
	if s.Options, err = OptionsOf(h.log.Head()); err != nil {
		return nil, err
	}
	s.host = svc.hostOf(h.log.Head())
	if _, err := ExistingFolder(s.Workdir); err != nil && s.host.Remote() {
		s.StartDir, s.Workdir = svc.StartDir, svc.Home // it was started on another machine
	} else if err != nil {
		return nil, fmt.Errorf("the run's work folder %s is gone; put it back to go on", s.Workdir)
	}
	if reload {
		if s.Location, err = s.Finder().Locate(s.Flow); err != nil {
			return nil, err
		}
		s.Model, s.Problems = s.Finder().Load(s.Location)
	}
	if svc.configure(s); reload {
		s.askForFlow(svc.Home, s.Location.Name) // To ask for the flow as it is now is to name it.
		s.check()
	} else {
		s.askForScripts(svc.Home)
	}
	s.nameTrustCommand()
	return s, s.Invalid()
}

// editedSince reports whether the flow's files now say something else than the run's copy.
// Their times spare most resumes the reading.
func (s *Prepared) editedSince(started time.Time) bool {
	files := []string{s.Flow}
	entries, _ := os.ReadDir(s.Flow) // a flow may be one file
	for _, entry := range entries {
		files = append(files, filepath.Join(s.Flow, entry.Name()))
	}
	touched := slices.ContainsFunc(files, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && info.ModTime().After(started)
	})
	if !touched {
		return false
	}
	at, err := s.Finder().Locate(s.Flow)
	if err != nil {
		return false
	}
	now, _ := s.Finder().Load(at)
	return !now.Same(s.Model)
}

func (s *Session) resume(ctx context.Context, resume Resume, first *protocol.Event) (err error) {
	if _, finished := s.run.StoppedShort(); finished && s.run.Delivery() != nil && !resume.RestoreFiles {
		resume.KeepFiles = true // Its work is committed, and what a person has done to the branch is theirs.
	}
	decided := first != nil || resume.Accept+resume.From != "" || resume.Failed
	event := &protocol.Resume{Decided: decided, MaxCost: resume.MaxCost, Failed: resume.Failed}
	if resume.Reload {
		if err := s.reload(event); err != nil {
			return err
		}
	}
	if resume.From != "" {
		if event.From, err = s.goingBackTo(resume.From); err != nil {
			return err
		}
	}
	if event.Edits, err = s.edits(resume.Accept); err != nil {
		return err
	}
	if resume.Accept != "" {
		if event.Accept, err = s.accepted(resume); err != nil {
			return err
		}
	}
	return s.goOn(ctx, Resumption{Asked: resume, Event: event, Decision: first})
}

// pathOf checks that a run has the step that a person named.
func pathOf(run *engine.Run, name string) (string, error) {
	if _, ok := run.Unit(name); ok {
		return name, nil
	}
	var paths []string
	for _, u := range run.Units() {
		paths = append(paths, u.Path)
	}
	return "", fmt.Errorf("the run has no step %q; %s", name, diag.Choose(name, paths))
}

// findProgram has one of rein's own flows call this program, wherever the one that started it was.
func (s *Session) findProgram() error {
	if !strings.HasPrefix(s.prepared.Flow, "library:_") {
		return nil
	}
	var inputs map[string]string
	if err := s.runner.Blobs.ReadJSON(s.run.Frame().Inputs, &inputs); err != nil || inputs[flow.ProgramInput] == "" {
		return err
	}
	program, err := os.Executable()
	s.runner.Moved = map[string]string{inputs[flow.ProgramInput]: program}
	return err
}

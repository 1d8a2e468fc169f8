package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rein/internal/diag"
	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/proc"
	"rein/internal/record"
	"rein/internal/textfile"
)

// Resume asks for a stopped run to be carried on.
type Resume struct {
	Run      string // an id, a unique prefix or "last"
	MaxCost  meter.Money
	From     string // the step to go back to
	Reload   bool   // adopt the flow as it is now
	Accept   string // a step that a person did
	TextFile string // what that step is to pass on
}

// held is a stored run that this process has taken.
type held struct {
	log       *journal.Log
	run       *engine.Run
	survivors int // processes that its last rein left behind
}

// take takes a run. If its last process was killed, what that left running is
// ended before anything else is done.
func take(store *journal.Store, id string) (h held, err error) {
	if h.log, h.run, err = store.Take(id); err != nil || h.run.Status() != engine.RunRunning {
		return h, err
	}
	if h.survivors, err = proc.EndSurvivors(id); err == nil {
		_, err = commit(h.log, h.run, crashOf(h.run))
	}
	if err != nil {
		h.log.Close()
	}
	return h, err
}

func crashOf(run *engine.Run) engine.Event {
	_, lastHeard := run.Span()
	return engine.Event{At: lastHeard, Stop: &engine.Stop{Cause: engine.CauseInterrupted, Crashed: true}}
}

// Resume takes up a stopped run, which Session.Drive then runs.
func (a *App) Resume(ctx context.Context, resume Resume) (*Session, error) {
	if resume.TextFile != "" && resume.Accept == "" {
		return nil, errors.New("--text gives the text of the step that --accept names; add --accept STEP")
	}
	if resume.Accept != "" && resume.From != "" {
		return nil, errors.New("--accept goes on from a step and --from goes back to one; give only one of them")
	}
	store, head, err := a.find(resume.Run)
	if err != nil {
		return nil, err
	}
	if err := a.refuseAgents(); err != nil {
		return nil, err
	}
	h, err := take(store, head.ID)
	if errors.Is(err, journal.ErrLive) {
		return nil, fmt.Errorf("%w; `rein show %s` shows how it is going, and `rein cancel %[2]s` stops it", err, head.ID)
	} else if err != nil {
		return nil, err
	}
	if h.run.Status() == engine.RunOK && resume.From == "" && !resume.Reload {
		h.log.Close()
		return nil, &Finished{ID: head.ID}
	}
	return a.carryOn(ctx, h, resume, nil)
}

// Finished is the error of resuming a run that has nothing left to do.
type Finished struct {
	ID string
}

func (e *Finished) Error() string { return fmt.Sprintf("run %s has already finished", e.ID) }

// carryOn records first, if there is one, and then the resume. It gives h up on failure.
func (a *App) carryOn(ctx context.Context, h held, resume Resume, first *engine.Event) (*Session, error) {
	setup, err := a.setUpAgain(h, resume.Reload)
	var s *Session
	if err == nil {
		s, err = a.newSession(ctx, setup, h.log.Head().ID, setup.Worktree != "")
	}
	if err != nil {
		h.log.Close()
		return nil, err
	}
	s.log, s.run, s.Notice.Resumed = h.log, h.run, true
	if h.survivors > 0 {
		s.Notice.remark("ended %d processes that the run had left behind", h.survivors)
	}
	resume.TextFile = a.Abs(resume.TextFile)
	if err := s.resume(ctx, resume, first); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (a *App) setUpAgain(h held, reload bool) (s *setup, err error) {
	s = &setup{flow: h.run.Flow()}
	if s.launch, err = launchOf(h.log.Head()); err != nil {
		return nil, err
	}
	if _, err := existingFolder(s.Workdir); err != nil {
		return nil, fmt.Errorf("the run's work folder %s is gone; put it back to go on", s.Workdir)
	}
	if reload {
		if s.location, err = s.finder().Locate(s.Flow); err != nil {
			return nil, err
		}
		if s.flow, s.problems = s.finder().Load(s.location); s.flow == nil {
			return nil, s.invalid()
		}
	}
	if a.configure(s); reload {
		s.check()
	}
	return s, s.invalid()
}

func (s *Session) resume(ctx context.Context, resume Resume, first *engine.Event) (err error) {
	if err := s.openRecord(); err != nil {
		return err
	}
	event := &engine.Resume{Decided: first != nil || resume.Accept+resume.From != "", MaxCost: resume.MaxCost}
	if resume.Reload {
		s.reload(event)
	}
	if resume.From != "" {
		if event.From, err = pathOf(s.run, resume.From); err != nil {
			return err
		}
	}
	if event.Edits, err = s.edits(); err != nil {
		return err
	}
	if resume.Accept != "" {
		if event.Accept, err = s.accepted(resume); err != nil {
			return err
		}
	}
	if first != nil {
		// A rejection that fails the run leaves nothing to resume.
		if err := s.apply(*first); err != nil || s.run.Status() == engine.RunFailed {
			return err
		}
	}
	if err := s.noteTree(ctx); err != nil {
		return err
	}
	defer s.describe()
	return s.apply(engine.Event{Resume: event})
}

func (s *Session) reload(event *engine.Resume) {
	event.Flow = s.setup.flow
	if cost := event.Flow.Limits.USD; event.MaxCost == 0 && cost != s.run.Flow().Limits.USD {
		event.MaxCost = capOf(event.Flow, 0)
	}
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

func (s *Session) edits() (edits []engine.Edit, err error) {
	found, err := s.folder.Edits(s.run)
	if err != nil {
		return nil, err
	}
	for _, edited := range found {
		edit, err := s.editOf(edited.Unit, edited.File)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
		s.Notice.remark("step %s now passes on your edit of %s", edit.Path, edited.File.Path)
	}
	return edits, nil
}

// editOf holds a person's text to the step's fields, as a model's would be.
func (s *Session) editOf(u engine.Unit, file *textfile.File) (edit engine.Edit, err error) {
	edit = engine.Edit{Path: u.Path, Fields: u.Output.Fields}
	text := s.runner.Secrets.String(file.Text)
	if len(u.Step.Output) > 0 && (u.Item != nil || !u.Step.HasItems()) {
		fields, err := flow.ParseFields(u.Step.Output, text)
		if err != nil {
			return edit, fmt.Errorf("%s does not give the output fields of step %s: %w", file.Path, u.Path, err)
		}
		if edit.Fields, err = s.runner.Blobs.PutJSON(fields); err != nil {
			return edit, err
		}
	}
	edit.Text, err = s.runner.Blobs.Put(text)
	return edit, err
}

func (s *Session) accepted(resume Resume) (*engine.Edit, error) {
	path, err := pathOf(s.run, resume.Accept)
	if err != nil {
		return nil, err
	}
	u, _ := s.run.Unit(path)
	if len(u.Step.Outcomes()) > 0 {
		return nil, fmt.Errorf("step %s chooses between outcomes, so it cannot simply be accepted", path)
	}
	file, err := s.acceptedText(u, resume.TextFile)
	if err != nil {
		return nil, err
	}
	edit, err := s.editOf(u, file)
	if err != nil && resume.TextFile == "" {
		err = fmt.Errorf("%w; give them with --text FILE", err)
	}
	return &edit, err
}

// acceptedText is the person's file, or else what the step last said, or else its input.
func (s *Session) acceptedText(u engine.Unit, path string) (*textfile.File, error) {
	if path != "" {
		return textfile.Read(path)
	}
	found, err := s.folder.Edits(s.run)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found, func(e record.HandEdit) bool { return e.Unit.Path == u.Path }); i >= 0 {
		return found[i].File, nil
	}
	ref := u.Output.Text
	if input := u.Input(); ref.Len() == 0 && len(input) > 0 {
		ref = input[0].Output.Text
	}
	text, err := s.runner.Blobs.Read(ref)
	return &textfile.File{Path: "its last text", Text: text}, err
}

package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/workspace"
	"rein/internal/host/local"
	"rein/internal/journal"
	"rein/internal/run/pulse"
	"rein/internal/sys/sandbox"
	"rein/internal/text/diag"
)

// localHost drives a run in this process, and does its steps on this machine.
type localHost struct{ svc *Service }

func (localHost) Name() string { return HostLocal }

func (localHost) Remote() bool { return false }

func (localHost) Check(Needs) diag.List { return nil }

// Refresh has nothing to do, since the journal here is the original.
func (localHost) Refresh(journal.Summary) error { return nil }

func (localHost) RefreshAll() (warning, err error) { return nil, nil }

func (localHost) Find(store *journal.Store, run string) (journal.Summary, error) {
	return store.Find(run)
}

func (localHost) Start(context.Context, *Session, protocol.Event) error { return nil }

func (localHost) Close() {}

func (l localHost) Open(ctx context.Context, s *Session, isolated bool) error {
	base := s.runner.Trees
	if !base.InGit() && (isolated || s.prepared.Model.AnyStep(func(step *flow.Step) bool { return step.Worktree })) {
		return fmt.Errorf("this run needs worktrees, and %s is not in a git repository; run `git init` there and make a commit", base.Dir)
	}
	if !base.InGit() && s.prepared.Model.AnyStep((*flow.Step).Paid) {
		s.Notice.Remark("%s is not in a git repository, so this run can have no worktree or branch", filepath.Base(base.Dir))
	}
	if !isolated {
		s.remarkOnOtherRuns()
	}
	s.remarkOnSandbox()
	config := s.prepared.Settings
	folders := &workspace.Set{RunID: s.ID, Home: s.runner.Home, Base: base, Isolated: isolated, Copy: config.Copy, SetUp: setUpOf(s.runner, config)}
	s.folders, s.runner.Folders, folders.Apart = folders, folders, ApartDir(s.runner.Home, s.ID)
	folders.From, folders.Fetched = s.prepared.Origin.Commit, s.prepared.Origin.Review != nil
	l.svc.equipCourier(s)
	own, err := folders.Open(ctx, nil)
	for _, note := range folders.TakeNotes(nil) {
		s.Notice.Remark("%s", note)
	}
	if err == nil && isolated {
		s.prepared.Worktree = own.Dir
	}
	return err
}

func (localHost) Resume(ctx context.Context, s *Session, r Resumption) error {
	if r.Delivery != nil {
		return s.apply(protocol.Event{Deliver: r.Delivery})
	}
	if r.Decision != nil {
		// A rejection that fails the run leaves nothing to resume.
		if err := s.apply(*r.Decision); err != nil || s.run.Status() == engine.RunFailed {
			return err
		}
	}
	// A rejection always goes through: the person has seen the files, and does not want them.
	if rejected := r.Decision != nil && r.Decision.Decide != nil && !r.Decision.Decide.Approve; !rejected {
		if err := s.checkWork(ctx, r.Asked, r.Event.From); err != nil {
			return err
		}
	}
	if err := s.NoteKill(ctx); err != nil {
		return err
	}
	if err := s.noteTree(ctx, r.Asked.KeepFiles); err != nil {
		return err
	}
	defer s.describe()
	return s.apply(protocol.Event{Resume: r.Event})
}

func (localHost) Drive(ctx context.Context, s *Session, observe ObserveFunc) (warning, err error) {
	host := &local.Host{Run: s.run, Log: s.log, Steps: s.runner, Observe: observe, Clock: s.prepared.stage.Now}
	s.runner.Started, _ = s.run.Span()
	if s.writesUnseen() {
		host.Baseline = s.baseline
	}
	if s.sharesFolder() {
		defer pulse.In(s.runner.Dir).Keep()()
	}
	if err := host.Drive(ctx, s.commands); err != nil {
		return nil, fmt.Errorf("%w\nThe run has stopped, and `rein resume %s` carries it on", err, s.ID)
	}
	ctx = context.WithoutCancel(ctx)
	return errors.Join(s.noteTree(ctx, false), s.overwrittenByOthers(ctx), s.folders.Release(ctx)), nil
}

// remarkOnSandbox says, before an agent program starts, what this system cannot keep from it.
func (s *Session) remarkOnSandbox() {
	if !slices.ContainsFunc(s.Notice.Agents, func(a Agent) bool { return a.provider.Capabilities().Tools && a.Name != "fake" }) {
		return
	}
	if gaps := sandbox.Guarding(s.runner.Env, s.runner.Home, s.runner.Guard.Allow).Gaps(); gaps != "" {
		s.Notice.Remark("%s", gaps)
	}
}

// Deliver records the event itself if nobody holds the run, and else leaves it for whoever does.
func (l localHost) Deliver(ctx context.Context, head journal.Summary, e protocol.Event, resume bool) (Delivery, error) {
	store, err := l.svc.Journal()
	for err == nil {
		var h held
		if h, err = take(store, head.ID); err == nil {
			return l.deliverHeld(ctx, h, e, resume)
		}
		if !errors.Is(err, journal.ErrLive) {
			break
		}
		var answer *journal.Answer
		if answer, err = post(ctx, store, head, e); answer != nil && answer.Refusal != "" {
			err = RefusalOf(e, answer.Refusal)
		} else if answer != nil {
			return Delivery{ID: head.ID, Live: true}, nil
		}
	}
	return Delivery{}, err
}

func (l localHost) deliverHeld(ctx context.Context, h held, e protocol.Event, resume bool) (d Delivery, err error) {
	d.ID = h.log.Head().ID
	if status := h.run.Status(); resume && (status == engine.RunParked || status == engine.RunInterrupted) {
		d.Session, err = l.svc.carryOn(ctx, h, Resume{}, &e)
		return d, err
	}
	defer h.log.Close()
	if _, err := commit(h.log, h.run, e); err != nil {
		return d, err
	}
	folders := workspace.Set{RunID: d.ID, Home: l.svc.Home} // A run that was killed still holds its branches.
	return d, errors.Join(endServers(l.svc.Home, d.ID, h.run), folders.Release(ctx), l.svc.refreshFolder(ctx, h))
}

// post waits for the holder's answer. There is none if the holder has let go first.
func post(ctx context.Context, store *journal.Store, head journal.Summary, e protocol.Event) (*journal.Answer, error) {
	id, err := store.Post(head, e)
	if err != nil {
		return nil, err
	}
	answered := false
	for expires := time.Now().Add(journal.RequestLife); err == nil && !answered && store.Live(head.ID) && time.Now().Before(expires); {
		if err = Pause(ctx); err == nil {
			answered, err = store.Answered(id)
		}
	}
	answer, withdrawErr := store.Withdraw(id)
	return answer, cmp.Or(withdrawErr, err)
}

// ApartDir is where a run keeps the ignored output that could not come back from its steps' worktrees.
func ApartDir(home, run string) string { return filepath.Join(journal.Dir(home, run), "ignored") }

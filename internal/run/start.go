package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/host/local"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run/delivery"
	"rein/internal/text/plain"
)

// Start asks for a new run.
type Start struct {
	Flow string // a name or a path
	Choices
	Task      *string
	Inputs    map[string]string
	MaxCost   meter.Money // zero leaves the flow's
	Worktree  bool
	Force     bool // run a flow that is not due today, or on an issue that is closed or has a pull request
	Demo      bool // tell the person that the project and the answers are a demonstration's
	Scheduled bool // nobody is there, so a usage limit is waited out
	FromForge
	Propose *Propose
}

// NotDue is the error of starting a flow on a day that its schedule leaves out.
type NotDue struct {
	Flow, Day string
}

func (e *NotDue) Error() string {
	return fmt.Sprintf("%s is not due today: its schedule is %q; --force runs it anyway", e.Flow, e.Day)
}

// Start checks a flow and records a new run of it, which Session.Drive then runs.
// After an error nothing has been recorded or spent.
func (svc *Service) Start(ctx context.Context, start Start) (*Session, error) {
	var meanwhile sync.WaitGroup // Opening the journal takes as long as reading a flow.
	defer meanwhile.Wait()
	meanwhile.Go(func() { _, _ = svc.Journal() })                  // An error comes again when the journal is needed.
	meanwhile.Go(func() { _, _ = json.Marshal(protocol.Event{}) }) // So does making the encoder of events.
	s, err := svc.PrepareStart(&start)
	if err != nil {
		return nil, err
	}
	if !start.Force && !s.DueOn(time.Now()) {
		return nil, &NotDue{Flow: s.Model.Name, Day: s.Model.Day.Text}
	}
	if start, err = s.checkForge(start); err != nil {
		return nil, err
	}
	inputs, err := s.Inputs(start)
	if err != nil {
		return nil, err
	}
	var early Notice
	asked := start
	err = svc.readForge(ctx, s, &start, inputs, &early)
	if claimed, ok := errors.AsType[*delivery.Claimed](err); ok {
		return svc.repeat(ctx, s, asked, claimed)
	} else if err != nil {
		return nil, err
	}
	s.OwnConversations, s.Cuts, s.Proposes = true, true, start.Propose != nil
	session, err := svc.newSession(ctx, s, newID(s.Model.Name, time.Now()), start.NeedsBranch() || s.Model.Worktree)
	if err != nil {
		return nil, err
	}
	session.Notice.Remarks = append(early.Remarks, session.Notice.Remarks...)
	if start.Demo {
		session.Notice.Demo, session.Notice.Remarks = true, nil
	}
	if err := session.begin(ctx, start, inputs); err != nil {
		if session.log == nil { // no run was recorded, so no clean-up would find its secrets
			os.RemoveAll(session.runner.Blobs.Vault.Dir)
		}
		session.Close()
		return nil, err
	}
	return session, nil
}

// PrepareStart is Prepare for the flow that start names. Its problems are an *Invalid.
func (svc *Service) PrepareStart(start *Start) (*Prepared, error) {
	s, err := svc.Prepare(svc.Finder(), start.Flow, start.Choices)
	if err != nil {
		return nil, err
	}
	return s, s.Invalid()
}

// DueOn reports whether the flow's schedule has the day of now.
func (s *Prepared) DueOn(now time.Time) bool {
	day := s.Model.Day.Text
	return day == "" || strings.EqualFold(day, "daily") || strings.EqualFold(day, now.Weekday().String())
}

// NotInAnID matches what a run's id may not have.
var NotInAnID = plain.Pattern(`[^\pL\pN_]+`)

// newID is safe as the name of a file and of a branch, and unique within a second too.
func newID(flowName string, now time.Time) string {
	const longestName = 40
	name := []rune(strings.Trim(NotInAnID().ReplaceAllString(flowName, "-"), "-"))
	return fmt.Sprintf("%s-%s-%s", cmp.Or(string(name[:min(len(name), longestName)]), "run"),
		now.Format("20060102-150405"), strings.ToLower(rand.Text()[:6]))
}

func (s *Session) begin(ctx context.Context, start Start, inputs map[string]string) (err error) {
	prepared := s.prepared
	fake := len(s.Notice.Agents) > 0 && !slices.ContainsFunc(s.Notice.Agents, func(a Agent) bool { return a.Name != "fake" })
	if fake = fake && !s.makesRealMedia(); fake {
		prepared.Provider = "fake" // so that no change of settings can make its resume cost money
	}
	frame, err := s.frame(ctx, start, inputs)
	if err != nil {
		return err
	}
	options, err := json.Marshal(prepared.Options)
	if err != nil {
		return err
	}
	clean, _ := s.runner.Secrets.JSON(string(options))
	options = []byte(clean)
	head := journal.Summary{ID: s.ID, Flow: prepared.Model.Name, Fake: fake || prepared.Media.Rehearsal, Remote: prepared.host.Remote(), Options: options}
	if s.log, err = s.store.Create(head); err != nil {
		return err
	}
	s.run = &engine.Run{}
	first := protocol.Event{At: local.Now(), Start: &protocol.Start{
		Flow: prepared.Model, Frame: frame, MaxCost: CapOf(prepared.Model, start.MaxCost),
		Rules: protocol.LatestRules, OwnBranch: prepared.Worktree != "" || prepared.host.Remote(),
		JobsApart: start.Label != "", JobWorktrees: prepared.Worktree != "" && start.Label == "" && !prepared.host.Remote(),
		Delivery:    start.delivery(),
		WaitOnLimit: prepared.Model.OnLimit == flow.WaitOnLimit || prepared.Model.OnLimit == "" && start.Scheduled,
	}}
	if err := prepared.host.Start(ctx, s, first); err != nil {
		return err
	}
	if err := s.apply(first); err != nil {
		return err
	}
	return s.openRecord()
}

// CapOf is the most that a run of a flow may spend, if asked is what a person gave, or zero.
func CapOf(f *flow.Flow, asked meter.Money) meter.Money {
	return cmp.Or(asked, f.Limits.USD, flow.DefaultMaxCost)
}

func (s *Session) frame(ctx context.Context, start Start, inputs map[string]string) (frame protocol.Frame, err error) {
	if s.prepared.Model.AnyStep(looksBack) || promisesTests(s.prepared.Model) {
		if frame.Origin, err = s.baseline(ctx); err != nil {
			return frame, err
		}
	}
	if start.Task != nil {
		if frame.Task, err = s.runner.Blobs.Keep(*start.Task); err != nil {
			return frame, err
		}
	}
	frame.Inputs, err = s.runner.Blobs.KeepJSON(inputs)
	return frame, err
}

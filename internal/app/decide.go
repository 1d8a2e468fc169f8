package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/blob"
	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/record"
	"rein/internal/secret"
	"rein/internal/step"
)

// Decision is a person's answer to a waiting step.
type Decision struct {
	Run      string
	Step     string // may be left out when only one step waits
	Asking   int    // the record.Waiting.Asking that the person saw, if known
	Approve  bool
	Choice   string
	Note     string
	NoResume bool // record it, and leave the run parked
}

// Delivery is what came of giving a run a decision or a signal.
type Delivery struct {
	ID string
	// Session is set when the run had stopped and is now to be driven by this process.
	Session *Session
	// Live says that the run was going on in another process, which has taken it.
	Live bool
	// Queued says that the run is on a fleet with no worker up, and will take it when one is.
	Queued bool
}

// ErrAgent is the error of an agent that tries to do what only a person may.
var ErrAgent = errors.New("only a person may do this, and this process was started by an agent step or a gate")

func (a *App) refuseAgents() error {
	if a.Getenv(step.AgentVariable) != "" {
		return ErrAgent
	}
	return nil
}

// Decide approves or rejects a waiting step.
func (a *App) Decide(ctx context.Context, d Decision) (Delivery, error) {
	store, head, err := a.find(d.Run)
	if err := cmp.Or(a.refuseAgents(), err); err != nil {
		return Delivery{}, err
	}
	run, err := store.Read(head)
	if err != nil {
		return Delivery{}, err
	}
	u, err := awaited(head, run, d.Step)
	if err != nil {
		return Delivery{}, err
	}
	decide := &engine.Decide{
		Path: u.Path, Asking: cmp.Or(d.Asking, u.Wait.Asking), Approve: d.Approve, Choice: d.Choice, By: a.Getenv("USER"),
	}
	if i := slices.IndexFunc(u.Choices, func(c string) bool { return strings.EqualFold(c, d.Choice) }); i >= 0 && !slices.Contains(u.Choices, d.Choice) {
		decide.Choice = u.Choices[i]
	}
	if d.Approve && len(u.Choices) > 0 && d.Choice == "" {
		return Delivery{}, fmt.Errorf("step %s needs a choice; add --choice with one of: %s", u.Path, strings.Join(u.Choices, ", "))
	}
	if decide.Note, err = a.storeText(store, head, d.Note); err != nil {
		return Delivery{}, err
	}
	return a.deliver(ctx, head, engine.Event{Decide: decide}, !d.NoResume)
}

// awaited finds the step that a decision is for.
func awaited(head journal.Summary, run *engine.Run, path string) (engine.Unit, error) {
	waiting := slices.DeleteFunc(run.Waiting(), func(u engine.Unit) bool { return !u.Wait.NeedsPerson() })
	var paths []string
	for _, u := range waiting {
		if u.Path == path || path == "" && len(waiting) == 1 {
			return u, nil
		}
		paths = append(paths, u.Path)
	}
	switch {
	case len(waiting) == 0:
		return engine.Unit{}, fmt.Errorf("run %s %w: it is %s", head.ID, engine.ErrNotWaiting, head.Status)
	case path == "":
		return engine.Unit{}, fmt.Errorf("%d steps are waiting; name one of them after the run: %s", len(paths), strings.Join(paths, ", "))
	default:
		return engine.Unit{}, fmt.Errorf("step %s %w; these are: %s", path, engine.ErrNotWaiting, strings.Join(paths, ", "))
	}
}

func (a *App) storeText(store *journal.Store, head journal.Summary, text string) (blob.Ref, error) {
	return record.Blobs(store.Dir(head.ID)).Put(secret.NewRedactor(a.Environ).String(text))
}

// Signal is a named event, raised from outside a run.
type Signal struct {
	Run, Event string
	Data       string // becomes the text of the steps that wait for it
	NoResume   bool
}

// Signal raises an event in a run. One that no step waits for yet is kept for when one does.
func (a *App) Signal(ctx context.Context, s Signal) (Delivery, error) {
	store, head, err := a.find(s.Run)
	if err != nil {
		return Delivery{}, err
	}
	run, err := store.Read(head)
	if err != nil {
		return Delivery{}, err
	}
	if err := checkEvent(run.Flow(), s.Event); err != nil {
		return Delivery{}, err
	}
	signal := &engine.Signal{Name: s.Event}
	if signal.Data, err = a.storeText(store, head, s.Data); err != nil {
		return Delivery{}, err
	}
	return a.deliver(ctx, head, engine.Event{Signal: signal}, !s.NoResume)
}

// Cancel stops a run, wherever it is running, and waits until it has stopped.
func (a *App) Cancel(ctx context.Context, run string) (id string, err error) {
	store, head, err := a.find(run)
	if err != nil {
		return "", err
	}
	delivery, err := a.deliver(ctx, head, engine.Event{Stop: &engine.Stop{Cause: engine.CauseCancelled}}, false)
	for err == nil && delivery.Live && !delivery.Queued && (head.Status == engine.RunRunning || store.Live(head.ID)) {
		if err = pause(ctx); err == nil {
			_, head, err = a.find(head.ID)
		}
	}
	return head.ID, err
}

// deliver gives an event to a run: directly if nobody holds it, and else through whoever does.
func (a *App) deliver(ctx context.Context, head journal.Summary, e engine.Event, resume bool) (Delivery, error) {
	if head.Remote {
		return a.deliverRemote(ctx, head, e, resume)
	}
	store, err := a.Journal()
	for err == nil {
		var h held
		if h, err = take(store, head.ID); err == nil {
			return a.deliverHeld(ctx, h, e, resume)
		}
		if !errors.Is(err, journal.ErrLive) {
			break
		}
		var answer *journal.Answer
		if answer, err = post(ctx, store, head, e); answer != nil && answer.Refusal != "" {
			err = refusalOf(answer.Refusal)
		} else if answer != nil {
			return Delivery{ID: head.ID, Live: true}, nil
		}
	}
	return Delivery{}, err
}

func (a *App) deliverHeld(ctx context.Context, h held, e engine.Event, resume bool) (d Delivery, err error) {
	d.ID = h.log.Head().ID
	if status := h.run.Status(); resume && (status == engine.RunParked || status == engine.RunInterrupted) {
		d.Session, err = a.carryOn(ctx, h, Resume{}, &e)
		return d, err
	}
	defer h.log.Close()
	if _, err := commit(h.log, h.run, e); err != nil {
		return d, err
	}
	return d, a.refreshFolder(ctx, h)
}

// refusalOf gives a refusal that crossed from another process its kind again.
func refusalOf(text string) error {
	if before, after, late := strings.Cut(text, engine.ErrNotWaiting.Error()); late {
		return fmt.Errorf("%s%w%s", before, engine.ErrNotWaiting, after)
	}
	return errors.New(text)
}

// post waits for the holder's answer. There is none if the holder has let go first.
func post(ctx context.Context, store *journal.Store, head journal.Summary, e engine.Event) (*journal.Answer, error) {
	id, err := store.Post(head, e)
	if err != nil {
		return nil, err
	}
	answered := false
	for expires := time.Now().Add(journal.RequestLife); err == nil && !answered && store.Live(head.ID) && time.Now().Before(expires); {
		if err = pause(ctx); err == nil {
			answered, err = store.Answered(id)
		}
	}
	answer, withdrawErr := store.Withdraw(id)
	return answer, cmp.Or(withdrawErr, err)
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(25 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

package temporal

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
)

// A workflow continues as new well before any of the server's limits: 51,200
// events, 50 MB, and 2,000 updates.
const (
	defaultMostHistory = 8000
	leastHistory       = 20 // any shorter, and it could continue as new for ever without launching a step
	mostHistoryBytes   = 20 << 20
	mostUpdates        = 1200
	mostAnswers        = 200
)

// run is one execution of the workflow.
type run struct {
	Record
	engine  *engine.Run
	flights map[string]*flight // by unit path
	updates int
	changes int // counts events, so that each one wakes the main loop
	merging workflow.Mutex
}

func (r *run) execute(ctx workflow.Context, record Record) (_ Record, err error) {
	r.Record, r.flights, r.merging = record, map[string]*flight{}, workflow.NewMutex(ctx)
	if r.engine, err = engine.Replay(r.Events); err != nil {
		return Record{}, err
	}
	if err := errors.Join(workflow.SetQueryHandler(ctx, newsQuery, r.news), workflow.SetUpdateHandler(ctx, fundUpdate, r.fund)); err != nil {
		return Record{}, err
	}
	r.launchHeld(ctx)
	if err := r.serve(ctx); err != nil {
		return Record{}, err
	}
	if r.ended() {
		return r.Record, nil
	}
	return Record{}, workflow.NewContinueAsNewError(ctx, workflowType, r.Record)
}

// serve handles signals and timers until the run has ended or its history is long, and nothing is in flight.
func (r *run) serve(ctx workflow.Context) error {
	requests, reports := workflow.GetSignalChannel(ctx, requestSignal), workflow.GetSignalChannel(ctx, reportSignal)
	alarm := &alarm{}
	for {
		r.takeReports(ctx)
		for request := (Request{}); requests.ReceiveAsync(&request); request = (Request{}) {
			r.answer(ctx, request)
		}
		if alarm.rang() && r.engine.Status() == engine.RunRunning {
			r.mustApply(ctx, protocol.Event{Tick: true})
		}
		over := func() bool {
			return (r.ended() || r.historyIsLong(ctx)) && len(r.flights) == 0 && workflow.AllHandlersFinished(ctx)
		}
		if over() {
			return nil
		}
		alarm.set(ctx, r.engine)
		seen := r.changes
		if err := workflow.Await(ctx, func() bool {
			return r.changes != seen || requests.Len()+reports.Len() > 0 || alarm.ready() || over()
		}); err != nil {
			return err
		}
	}
}

// ended reports whether the workflow can complete. A parked run has not ended: its workflow stays open to wait for a
// decision.
func (r *run) ended() bool {
	status := r.engine.Status()
	return status != engine.RunRunning && status != engine.RunParked
}

func (r *run) historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() > max(cmp.Or(r.MostHistory, defaultMostHistory), leastHistory) ||
		info.GetCurrentHistorySize() > mostHistoryBytes || r.updates > mostUpdates
}

func (r *run) news(skip int) (Record, error) { return newsOf(r.Record, skip), nil }

// newsOf is a record without the events that the caller already has.
func newsOf(record Record, skip int) Record {
	if skip > 0 { // Only whoever reopens the run needs them.
		record.Milestones = nil
	}
	record.Events, record.Held = record.Events[min(skip, len(record.Events)):], nil
	return record
}

func (r *run) apply(ctx workflow.Context, e protocol.Event) error {
	e.At = workflow.Now(ctx).UTC()
	commands, err := r.engine.Apply(e)
	if err != nil {
		return err
	}
	r.Events = append(r.Events, e)
	r.changes++
	for _, c := range commands {
		switch {
		case c.Launch != nil:
			r.launch(ctx, c.Launch)
		case c.Allowance != nil:
			r.flights[c.Allowance.Path].grants[c.Allowance.ID] = *c.Allowance
		case c.Abort != nil:
			r.abort(ctx, c.Abort.Path)
		}
	}
	return nil
}

// mustApply applies an event that the engine can refuse only if this package has a bug. The panic fails the workflow
// task but not the run, so a worker with the fix can continue it.
func (r *run) mustApply(ctx workflow.Context, e protocol.Event) {
	if err := r.apply(ctx, e); err != nil {
		panic(err)
	}
}

func (r *run) answer(ctx workflow.Context, request Request) {
	if _, repeated := r.Answers[request.ID]; repeated {
		return
	}
	setup := r.Spec.Setup
	r.Spec.Setup = cmp.Or(request.Setup, setup)
	refusal := ""
	if err := r.apply(ctx, request.Event); err != nil {
		refusal, r.Spec.Setup = err.Error(), setup
	} else if status := r.engine.Status(); request.CarryOn && (status == engine.RunParked || status == engine.RunInterrupted) {
		r.mustApply(ctx, protocol.Event{Resume: &protocol.Resume{Decided: true}})
	}
	if r.Answers == nil {
		r.Answers = map[string]string{}
	}
	if r.Answers[request.ID] = refusal; len(r.Answers) > mostAnswers {
		delete(r.Answers, slices.Min(slices.Collect(maps.Keys(r.Answers)))) // the smallest id is the oldest
	}
}

// alarm is the run's single timer, which is set for the engine's next wake-up.
type alarm struct {
	at     time.Time
	timer  workflow.Future
	cancel workflow.CancelFunc
}

func (a *alarm) ready() bool { return a.timer != nil && a.timer.IsReady() }

func (a *alarm) rang() bool {
	if !a.ready() {
		return false
	}
	*a = alarm{}
	return true
}

func (a *alarm) set(ctx workflow.Context, run *engine.Run) {
	at, wanted := run.NextWake()
	wanted = wanted && run.Status() == engine.RunRunning
	if a.timer != nil && (!wanted || at.Before(a.at)) {
		a.cancel()
		*a = alarm{}
	}
	if wanted && a.timer == nil {
		ctx, a.cancel = workflow.WithCancel(ctx)
		a.at, a.timer = at, workflow.NewTimer(ctx, max(at.Sub(workflow.Now(ctx)), time.Millisecond))
	}
}

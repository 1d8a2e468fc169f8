// Package local runs a flow in this process, and stores its events in the journal.
package local

import (
	"context"
	"errors"
	"sync"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/host"
	"rein/internal/journal"
)

// requestInterval is how often a live run looks for a decision from another process.
const requestInterval = 200 * time.Millisecond

// shortestSleep is the gap between two such looks that shows that the machine slept, or that the process was suspended.
const shortestSleep = 2 * time.Second

// Host drives one run.
type Host struct {
	Run   *engine.Run
	Log   *journal.Log
	Steps host.Steps
	// Observe is called after each commit with the commands that resulted from it. It must not retain the run.
	Observe func(*engine.Run, []protocol.Command)
	// Baseline, if set, takes the work folder's tree. It is empty where the run has no use for one.
	Baseline func(context.Context) (string, error)
	// Clock, if it is set, gives the time of events in place of Now. Observe may move it on.
	Clock func() time.Time

	quiet    bool // time is passing, and no step can write
	inbox    chan message
	gone     chan struct{} // closed when nobody reads inbox any more
	launches map[string]*launch
	workers  sync.WaitGroup
	lastWoke time.Time
}

// message is an event on its way to the engine.
type message struct {
	event   protocol.Event
	request int64         // the id of the journal.Request that carried it, or zero
	stored  chan struct{} // if not nil, it is closed once the event is durable
}

// Now returns the current time in UTC with no monotonic reading, so that an event's time is unchanged when it is read
// back from the journal.
func Now() time.Time { return time.Now().UTC().Round(0) }

func (h *Host) now() time.Time {
	if h.Clock == nil {
		return Now()
	}
	return h.Clock()
}

// Drive carries out commands, and all that follows from them, until the run stops.
// Cancelling ctx interrupts the run. An error means that the journal cannot be
// written: the run is left as if its process had been killed.
func (h *Host) Drive(ctx context.Context, commands []protocol.Command) error {
	h.inbox, h.gone, h.launches = make(chan message, 256), make(chan struct{}), map[string]*launch{}
	stepCtx, abortAll := context.WithCancelCause(context.WithoutCancel(ctx))
	defer h.workers.Wait()
	defer close(h.gone)
	defer abortAll(host.ErrAborted)

	requests := time.NewTicker(requestInterval)
	defer requests.Stop()
	interrupt := ctx.Done()
	h.lastWoke = Now()
	for {
		more, err := h.markQuiet(stepCtx)
		if err != nil {
			return err
		}
		commands = append(commands, more...)
		h.carryOut(stepCtx, commands)
		h.Observe(h.Run, commands)
		if h.Run.Status() != engine.RunRunning {
			return nil
		}
		batch, err := h.receive(&interrupt, requests.C)
		if err != nil {
			return err
		}
		if commands, err = h.commit(batch); err != nil {
			return err
		}
	}
}

// markQuiet records the tree at each end of a stretch in which no step can write, so that what a person
// edits during a wait or a model's answer is not taken for the work of the commands around it.
func (h *Host) markQuiet(ctx context.Context) ([]protocol.Command, error) {
	if h.Baseline == nil || h.Run.Status() != engine.RunRunning {
		return nil, nil
	}
	quiet := !h.Run.Writing() && (h.quiet || h.Run.Lingering())
	if quiet == h.quiet {
		return nil, nil
	}
	h.quiet = quiet
	// A folder that cannot be read does not stop the run here. Its end takes a tree too, and reports that.
	if tree, err := h.Baseline(ctx); err == nil && tree != "" {
		return h.commit([]message{{event: protocol.Event{Baseline: tree}}})
	}
	return nil, nil
}

// receive blocks until there is a message, and returns every message that is queued, so that the results of a fan-out
// can be stored in one transaction.
func (h *Host) receive(interrupt *<-chan struct{}, requests <-chan time.Time) (batch []message, err error) {
	for len(batch) == 0 && err == nil {
		var wake <-chan time.Time
		if at, ok := h.Run.NextWake(); ok {
			wake = time.After(at.Sub(h.now()))
		}
		select {
		case m := <-h.inbox:
			batch = append(batch, m)
		case <-wake:
			batch = append(batch, message{event: protocol.Event{Tick: true}})
		case <-*interrupt:
			*interrupt = nil
			batch = append(batch, message{event: protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseInterrupted}}})
		case <-requests:
			batch, err = h.posted()
		}
		batch = append(h.sleep(wake != nil), batch...)
	}
	batch = h.awaitSiblings(batch)
	for range len(h.inbox) {
		batch = append(batch, <-h.inbox)
	}
	return batch, err
}

// A commit costs a third as much as a short command does. So while more than commitSiblings launches are still in
// flight, the results of the others wait for up to commitDelay, and share one.
const (
	commitSiblings = 4
	commitDelay    = 5 * time.Millisecond
)

// awaitSiblings adds to a batch of results. Any other message has a step waiting for it, and ends the wait.
func (h *Host) awaitSiblings(batch []message) []message {
	var timeout <-chan time.Time
	for len(batch) > 0 && batch[len(batch)-1].event.Finish != nil && len(h.launches)-len(batch) > commitSiblings {
		if timeout == nil {
			timeout = time.After(commitDelay)
		}
		select {
		case m := <-h.inbox:
			batch = append(batch, m)
		case <-timeout:
			return batch
		}
	}
	return batch
}

// sleep returns the event that says how long the process has not run, if that matters to a time limit.
func (h *Host) sleep(timed bool) []message {
	before := h.lastWoke
	if h.lastWoke = Now(); !timed || h.lastWoke.Sub(before) < shortestSleep {
		return nil
	}
	return []message{{event: protocol.Event{Slept: h.lastWoke.Sub(before)}}}
}

func (h *Host) posted() (batch []message, err error) {
	requests, err := h.Log.Requests()
	for _, r := range requests {
		batch = append(batch, message{event: r.Event, request: r.ID})
	}
	return batch, err
}

// commit applies the batch to the engine and stores the events that were accepted. It returns the resulting commands
// only once those events are durable.
func (h *Host) commit(batch []message) (commands []protocol.Command, err error) {
	var events []protocol.Event
	var answers []journal.Answer
	for _, m := range batch {
		if m.request != 0 && h.Run.Status() != engine.RunRunning {
			continue // the run has just stopped; the sender will take it over and apply the request
		}
		m.event.At = h.now()
		next, refusal := h.Run.Apply(m.event)
		if refusal == nil {
			events, commands = append(events, m.event), append(commands, next...)
		}
		switch {
		case m.request != 0:
			answers = append(answers, answer(m.request, refusal))
		case refusal != nil && m.event.Stop == nil:
			err = errors.Join(err, refusal)
		}
		if finish := m.event.Finish; finish != nil {
			h.launches[finish.Path].abort(nil)
			delete(h.launches, finish.Path)
		}
	}
	if err := errors.Join(err, h.Log.Append(h.Run, events, answers...)); err != nil {
		return nil, err
	}
	for _, m := range batch {
		if m.stored != nil {
			close(m.stored)
		}
	}
	return commands, nil
}

func answer(request int64, refusal error) journal.Answer {
	if refusal == nil {
		return journal.Answer{ID: request}
	}
	return journal.Answer{ID: request, Refusal: refusal.Error()}
}

func (h *Host) carryOut(ctx context.Context, commands []protocol.Command) {
	for _, c := range commands {
		switch {
		case c.Launch != nil:
			h.start(ctx, c.Launch)
		case c.Allowance != nil:
			if l := h.launches[c.Allowance.Path]; l != nil {
				l.deliver(*c.Allowance)
			}
		case c.Abort != nil:
			if l := h.launches[c.Abort.Path]; l != nil {
				l.abort(host.ErrAborted)
			}
		}
	}
}

func (h *Host) start(ctx context.Context, spec *protocol.Launch) {
	ctx, abort := context.WithCancelCause(ctx)
	l := &launch{host: h, path: spec.Path, abort: abort}
	h.launches[spec.Path] = l
	h.workers.Go(func() {
		result := h.Steps.Do(ctx, spec, l)
		h.send(message{event: protocol.Event{Finish: &protocol.Finish{Path: spec.Path, Result: result}}})
	})
}

func (h *Host) send(m message) {
	select {
	case h.inbox <- m:
	case <-h.gone:
	}
}

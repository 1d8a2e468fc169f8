package step

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/step/fail"
	"rein/internal/sys/awake"
)

// lossShare is the part of a run's cap that failed requests in a row may use before the run parks.
const lossShare = 4

// patience has a step wait for a failing vendor, tell the engine that it does, and not count that time in its timeout.
func (j *job) patience(ctx context.Context, timeout *awake.Timer) *provider.Patience {
	var mu sync.Mutex
	waiting := 0 // A program may have several requests under way.
	tell := func(change int, value string) {
		mu.Lock()
		defer mu.Unlock()
		if waiting += change; waiting == max(change, 0) {
			_ = j.link.Note(ctx, protocol.NoteOutage, value) // It fails only if the step is being stopped.
		}
	}
	return &provider.Patience{
		Vendors: &j.vendors, Limit: cmp.Or(j.Patience, flow.DefaultPatience), MaxLoss: j.launch.MaxCost / lossShare, Pause: timeout.Pause,
		Waiting: func(o provider.Outage) func() {
			note, _ := json.Marshal(protocol.Outage{Vendor: o.Vendor, Reason: j.Secrets.String(o.Reason), Since: o.Since.UTC()})
			tell(1, string(note))
			return func() { tell(-1, "") }
		},
	}
}

// explain turns a provider's error into what the engine is to do about it.
func (j *job) explain(err error, couldWrite bool) error {
	fault, known := errors.AsType[*provider.Error](err)
	switch {
	case errors.Is(err, fail.ErrTimeout):
		delete(j.notes, noteConversation)
		// A step that could write has left its work half done, which a person should see first.
		return fail.With(protocol.CauseTimeout, "it was stopped after %s; give the step a longer timeout", j.step.Timeout).Retried(!couldWrite)
	case !known:
		return err
	case fault.Fault == provider.UsageLimit:
		return j.awaitVendor(protocol.CauseUsageLimit, fault)
	case fault.Fault == provider.Unavailable:
		return j.awaitVendor(protocol.CauseOutage, fault)
	case !fault.Account && !fault.Resumable:
		delete(j.notes, noteConversation)
	}
	switch fault.Fault {
	case provider.Silent:
		return fail.With(protocol.CauseTimeout, "%s", fault.Message).Retried(!couldWrite)
	case provider.Transient:
		why := fail.With(protocol.CauseNoAnswer, "%s", fault.Message).Retried(true)
		why.RetryAfter = fault.RetryAfter
		return why
	default:
		why := fail.With(protocol.CauseProvider, "%s", fault.Message)
		why.Account = fault.Account
		return why
	}
}

// awaitVendor ends the launch with its conversation kept, and no attempt used.
func (j *job) awaitVendor(cause protocol.Cause, fault *provider.Error) error {
	j.result.Output = protocol.Output{}
	j.await(protocol.Wait{For: cause, Question: j.Secrets.String(fault.Message), Until: fault.ResetsAt})
	return nil
}

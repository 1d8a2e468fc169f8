package agent

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/gateway"
)

// What a program is told when it is started again within one attempt.
const (
	afterPause  = "You were paused while the budget was checked, so your last tool call may not have finished. Carry on with the task."
	afterOutage = "Your last request did not get through, and nobody has seen a reply to it. Carry on with the task."
	afterCut    = "Your last reply was cut off by a length limit, which has now been raised. " +
		"Nobody has seen it: give it again, whole, and carry on with the task."
)

// ErrCollided is joined to the error of a program that could not start because
// another was setting up the state that they share.
var ErrCollided = errors.New("another start of the program was in the way")

const (
	// mostRestarts bounds the starts in a row that come to nothing, other than in an outage.
	mostRestarts = 8
	// longestOutput is the most that any model writes in one reply.
	longestOutput = 128_000
)

// persist sees an attempt through a vendor's outages. The gateway sends a failed request again by itself. A watched
// program has to be started again, in the same conversation.
func (d *driven) persist(ctx context.Context, l *Invocation) error {
	try := func(answered func()) error {
		l.Answered = answered
		return d.relaunch(ctx, l)
	}
	if l.Access.Vendor != nil {
		return try(func() {})
	}
	return l.Request.Retry(ctx, l.Name+"'s vendor", try)
}

// relaunch launches the program again for as long as nothing is wrong but an allowance, which the cap may yet grant,
// or a start that came to nothing. After an outage it leaves l ready for the next try.
func (d *driven) relaunch(ctx context.Context, l *Invocation) error {
	for restarts := 0; ; {
		ended := *l
		err := d.launch(ctx, &ended, d.driver.Launch)
		goOn := func(prompt string) {
			if ended.progressed() && ended.Reached != nil {
				l.From, l.Prompt, restarts = ended.Reached, prompt, 0
			}
		}
		failure, _ := errors.AsType[*provider.Error](err)
		switch {
		case errors.Is(err, ErrCut) && ended.Watch.Output >= cmp.Or(l.Config.MaxTokens, longestOutput):
			return provider.Errorf(provider.Fatal, "the reply was cut at %d tokens; raise the provider's `max_tokens`", ended.Watch.Output)
		case errors.Is(err, ErrCut):
			l.floor = min(ended.Watch.Output*meter.FloorGrowth, longestOutput)
			goOn(afterCut)
		case errors.Is(err, ErrUnfunded):
			goOn(afterPause)
		case (errors.Is(err, ErrCollided) || errors.Is(err, gateway.ErrAskAgain)) && restarts < mostRestarts:
			restarts++
			goOn(afterOutage)
		case errors.Is(err, ErrUnknownSession) && l.From.Unfinished:
			l.From, l.Prompt = l.From.Parent, l.Request.Prompt
		case errors.Is(err, ErrUnknownSession):
			return provider.Errorf(provider.Fatal,
				"%s no longer has the conversation %s; run the step that began it again, with `rein resume --from`", l.Name, l.From.Session)
		case failure.IsOutage():
			goOn(afterOutage)
			return err
		default:
			return err
		}
	}
}

// progressed reports whether a launch has seen a call through.
func (l *Invocation) progressed() bool {
	return l.Watch != nil && l.Watch.answers > 0 || l.Gateway != nil && l.Gateway.Model() != ""
}

// launch gives one start of the program its own folder and gateway.
func (d *driven) launch(ctx context.Context, l *Invocation, start func(context.Context, *Invocation) error) (err error) {
	if l.Private, err = NewPrivate(); err != nil {
		return err
	}
	defer os.RemoveAll(l.Private)
	l.Argv, l.Config.StateDir = slices.Clip(l.Argv), cmp.Or(l.Config.StateDir, filepath.Join(l.Private, "state"))
	if err := os.MkdirAll(l.Config.StateDir, 0o700); err != nil {
		return l.Unprepared(err)
	}
	l.Config.CacheDir, l.Prompt = cmp.Or(l.Config.CacheDir, l.Config.StateDir), l.whereFilesAre()+l.Prompt
	ctx, l.stop = context.WithCancelCause(ctx)
	defer l.stop(nil)
	l.running = new(atomic.Pointer[Process])
	if vendor := l.Access.Vendor; vendor != nil {
		l.Gateway, err = gateway.Open(gateway.Config{
			Vendor: *vendor, Request: l.Request, MaxOutput: l.Config.MaxTokens, Stop: l.stop,
			Serving: func() func() { return l.running.Load().Busy() },
		})
		if err != nil {
			return l.Unprepared(err)
		}
		defer l.Gateway.Close()
	}
	if err = start(ctx, l); l.Reached != nil && !errors.Is(err, ErrUnknownSession) {
		if err == nil {
			l.Reached.Unfinished, l.Reached.Parent = false, nil
		}
		l.Reply.Session, l.Reply.Conversation = l.Reached.Session, l.Reached.encode()
	}
	if l.Gateway == nil || l.Request.Terminal != nil || l.Request.Meter == nil { // A person need not ask anything, and a probe may not.
		return err
	}
	if err == nil && l.Gateway.Model() == "" {
		err = provider.Errorf(provider.Fatal,
			"%s answered without a call through rein's gateway, so its cost is unknown; if its settings send it elsewhere, use `billing: subscription`", l.Name)
	}
	l.Reply.Model = cmp.Or(l.Gateway.Model(), l.Reply.Model)
	return err
}

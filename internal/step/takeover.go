package step

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/step/detail"
	"rein/internal/step/roster"
	"rein/internal/sys/awake"
)

// Takeover is a person's turn in an agent step's conversation. They work in the step's folder itself, and
// not in a private copy, so that nothing has to come back from there and no kill can lose it.
type Takeover struct {
	Provider, Dir string
	link          uncapped

	job     *job
	choice  roster.Choice
	request *provider.Request
	before  string
}

// uncapped is the Link of a launch that no engine drives.
type uncapped struct{ meter.Uncapped }

func (*uncapped) Note(context.Context, string, string) error { return nil }

// TakeOver finds the conversation of a step. It changes nothing.
func (r *Runner) TakeOver(ctx context.Context, launch *protocol.Launch, history []engine.Pass) (t *Takeover, err error) {
	t = &Takeover{}
	j := r.newJob(ctx, r.Folders, launch, &t.link)
	if t.choice, err = r.Roster.For(r.Flow, j.values.Flow, j.step); err != nil {
		return nil, err
	}
	t.job, t.Provider, t.request = j, t.choice.Name, &provider.Request{Model: t.choice.Model}
	if _, can := t.choice.Provider.(provider.Interactive); !can {
		return nil, fmt.Errorf("step %s has no conversation to open: it was answered by %s, and only claude, codex, gemini and opencode keep one",
			launch.Path, t.Provider)
	}
	if t.request.Continue = j.lastConversation(history, t.Provider); t.request.Continue == nil {
		return nil, fmt.Errorf("step %s has no conversation to open: it began none with %s", launch.Path, t.Provider)
	}
	return t, nil
}

// Prepare makes the folder ready, and returns the event that is to be recorded before the person begins.
func (t *Takeover) Prepare(ctx context.Context) (*protocol.Takeover, error) {
	err := t.prepare(ctx)
	began := t.event()
	// The cost is unknown until the person's requests have been measured, and stays so if rein is killed.
	began.Charges = []meter.Charge{{Model: meter.Unmeasured, Calls: 1}}
	began.Before = cmp.Or(t.job.result.Before, t.before) // What has come back from a copy is the run's work too.
	return began, err
}

func (t *Takeover) prepare(ctx context.Context) error {
	j := t.job
	folder, err := j.folder(ctx)
	if err != nil {
		return err
	}
	permits, err := j.permissions(ctx)
	if err != nil {
		return err
	}
	// What the agent had done when rein was killed is still in its copy, and the person must find it in the folder.
	_, err = j.recoverCopy(ctx, permits)
	if j.returnCopy(); j.notes[protocol.NoteCopy] != "" && err != nil {
		return err
	} else if err != nil {
		j.remark("%v", err)
	}
	delete(j.notes, protocol.NoteCopy)
	delete(j.notes, noteAnswer)
	t.Dir, t.request.Dir = folder.Dir, folder.Dir
	if t.request.Env, err = j.confinedEnvironment(ctx, folder, folder.Dir); err != nil {
		return err
	}
	_, t.request.Withheld = j.Guard.Variables()
	j.addProject(t.Provider, t.request)
	t.before, err = j.snapshot(ctx)
	return err
}

// lastConversation finds the newest that the step has had with a provider, however its launch ended.
func (j *job) lastConversation(history []engine.Pass, name string) json.RawMessage {
	if state := stateOf(j.notes[noteConversation], name); state != nil {
		return state
	}
	for _, p := range slices.Backward(history) {
		if p.Path != j.launch.Path {
			continue
		}
		if state, _ := j.storedState(p.Result.Output.Conversation, name); state != nil {
			return state
		}
		if d := detail.Of(p); d.Provider == name && d.Reply != nil && d.Reply.Session != "" {
			state, _ := json.Marshal(map[string]string{"session": d.Reply.Session})
			return state
		}
	}
	return nil
}

// Open gives the person the conversation. However that ends, it returns the event that is to be recorded.
func (t *Takeover) Open(ctx context.Context, terminal provider.Terminal) (*protocol.Takeover, error) {
	j := t.job
	t.request.Terminal, t.request.Meter = &terminal, meter.New(t.choice.Prices(j.Prices), j.link, time.Now)
	_, endless, cancel := awake.WithTimeout(ctx, 0, nil)
	defer cancel()
	t.request.Patience = j.patience(ctx, endless)
	state, openErr := t.choice.Provider.(provider.Interactive).Open(ctx, t.request)

	ctx, j.detail = context.WithoutCancel(ctx), detail.Detail{}
	after, err := j.snapshot(ctx)
	if err == nil {
		j.detail.Changed, err = j.changed(ctx, t.before, after)
	}
	charges := t.link.Charges
	if len(charges) > 0 {
		j.remark("%s was spent there, which does not count under the run's cap", t.link.USD)
		charges = append(charges, meter.Charge{Model: meter.Unmeasured, Calls: -1})
	} else {
		j.remark("what was spent there is unknown, since no request passed through rein")
	}
	var stored protocol.Ref
	if state != nil {
		said := conversation{t.Provider, state}.String()
		if stored, _ = j.store(said); j.notes[noteConversation] != "" {
			j.notes[noteConversation] = said
		}
	}
	ended := t.event()
	ended.Ended, ended.After, ended.Conversation, ended.Charges = true, after, stored, charges
	return ended, errors.Join(openErr, err)
}

// Spent is what the person's requests cost, as far as they passed rein's gateway.
func (t *Takeover) Spent() meter.Money { return t.link.USD }

func (t *Takeover) event() *protocol.Takeover {
	return &protocol.Takeover{Path: t.job.launch.Path, Before: t.before, Notes: maps.Clone(t.job.notes), Record: t.job.record()}
}

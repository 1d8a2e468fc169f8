// Package takeover hands an agent step of a stopped run to a person, and records that for the next resume.
package takeover

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/host/local"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/run"
	"rein/internal/step/detail"
	"rein/internal/text/diag"
)

// Request asks for a step's conversation.
type Request struct {
	Run      string
	Step     string             // by default the one that the run stopped at, or else the last agent
	Terminal *provider.Terminal // nil if there is none
	Opening  func(Result)       // is called just before the program gets the terminal
}

// Result is what came of a takeover.
type Result struct {
	ID       string      `json:"id"`
	Step     string      `json:"step"`
	Provider string      `json:"provider"`
	Workdir  string      `json:"workdir"`
	Changed  []string    `json:"changed"`
	USD      meter.Money `json:"uncapped_usd,omitempty"` // missing if nothing passed rein's gateway
	ToJudge  bool        `json:"to_judge"`               // the next resume judges the files
	Warnings []string    `json:"warnings,omitempty"`
}

// Do holds the run for as long as the person works.
func Do(ctx context.Context, svc *run.Service, r Request) (*Result, error) {
	head, err := svc.Find(r.Run)
	if err := cmp.Or(svc.RefuseAgents(), err); err != nil {
		return nil, err
	}
	if head.Remote {
		return nil, fmt.Errorf("run %s is on Temporal, where conversations stay with the workers, so none can be opened here", head.ID)
	}
	log, state, err := svc.Take(head.ID)
	if errors.Is(err, journal.ErrLive) {
		return nil, fmt.Errorf("%w; wait for it, or stop it with `rein cancel %s`", err, head.ID)
	} else if err != nil {
		return nil, err
	}
	launch, err := choose(state, r.Step)
	if err != nil {
		log.Close()
		return nil, err
	}
	session, err := svc.Follow(ctx, log, state)
	if err != nil {
		return nil, err
	}
	var result *Result
	if err = session.NoteKill(ctx); err == nil {
		result, err = hold(ctx, session.Hosted(), launch, r)
	}
	if session.Close(); err != nil {
		return nil, err
	}
	// Whoever has the run by now, or takes it next, makes up the plain files.
	if log, state, err = svc.Take(head.ID); err == nil {
		defer log.Close()
		_ = svc.WriteRecord(context.WithoutCancel(ctx), log, state)
	}
	return result, nil
}

func hold(ctx context.Context, in run.Hosted, launch *protocol.Launch, r Request) (*Result, error) {
	turn, err := in.Runner.TakeOver(ctx, launch, in.Run.Passes())
	if err != nil {
		return nil, err
	}
	if r.Terminal == nil {
		return nil, errors.New("takeover opens an interactive program, so stdin and stderr must be a terminal")
	}
	began, err := turn.Prepare(ctx)
	if err = errors.Join(err, in.Runner.Copies.Close()); err != nil {
		return nil, err
	}
	if err := commit(in, began); err != nil {
		return nil, err
	}
	result := &Result{ID: in.Runner.RunID, Step: launch.Path, Provider: turn.Provider, Workdir: turn.Dir, Warnings: detailOf(began).Notes}
	r.Opening(*result)
	ended, err := turn.Open(ctx, *r.Terminal)
	if result.Warnings = nil; err != nil {
		result.Warnings = []string{in.Runner.Secrets.String(err.Error())}
	}
	if err := commit(in, ended); err != nil {
		return nil, err
	}
	result.Changed, result.USD, result.ToJudge = append([]string{}, detailOf(ended).Changed...), turn.Spent(), in.Run.TakenOver()
	return result, nil
}

func detailOf(t *protocol.Takeover) (d detail.Detail) {
	_ = json.Unmarshal(t.Record, &d) // The step wrote it from this type.
	return d
}

func commit(in run.Hosted, t *protocol.Takeover) error {
	e := protocol.Event{At: local.Now(), Takeover: t}
	if _, err := in.Run.Apply(e); err != nil {
		return err
	}
	return in.Log.Append(in.Run, []protocol.Event{e})
}

// agentsOf lists the agent steps that have been asked, the latest first, and says which have a session.
func agentsOf(state *engine.Run) (agents []string, _ map[string]bool) {
	seen, talked := map[string]bool{}, map[string]bool{}
	for _, p := range slices.Backward(state.Passes()) {
		reply := detail.Of(p).Reply
		if _, err := state.TakeoverLaunch(p.Path); err != nil || reply == nil && !p.Result.Lost {
			continue
		}
		if !seen[p.Path] {
			agents, seen[p.Path] = append(agents, p.Path), true
		}
		// A launch may stop before it has begun a conversation, as for want of money.
		talked[p.Path] = talked[p.Path] || p.Result.Lost || reply.Session != ""
	}
	return agents, talked
}

// choose finds the step that a person named, or else the one that the run stopped at, or else the last agent.
func choose(state *engine.Run, name string) (*protocol.Launch, error) {
	agents, talked := agentsOf(state)
	u, known := state.Unit(name)
	switch why := state.Why(); {
	case slices.Contains(agents, name):
	case known && u.Step.Kind != flow.KindAgent:
		return nil, fmt.Errorf("step %s has no conversation to open: it is a %s step", name, u.Step.Kind)
	case len(agents) == 0:
		return nil, errors.New("the run has no conversation to open: no agent has been asked in it")
	case known:
		return nil, fmt.Errorf("step %s has no conversation to open; %s", name, diag.Choose("", agents))
	case name != "":
		return nil, fmt.Errorf("the run has no step %q; %s", name, diag.Choose(name, agents))
	case why != nil && talked[why.Path]:
		name = why.Path
	default:
		name = agents[max(slices.IndexFunc(agents, func(path string) bool { return talked[path] }), 0)]
	}
	return state.TakeoverLaunch(name)
}

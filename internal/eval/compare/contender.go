package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/eval"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/settings/trust"
	"rein/internal/text/textfile"
)

// Entry is a flow, and who does its work.
type Entry struct {
	Name     string   `json:"name"` // by default, what sets it apart from the others
	Flow     string   `json:"flow"`
	Provider string   `json:"provider,omitempty"`
	Replies  string   `json:"replies,omitempty"`
	Model    string   `json:"model,omitempty"`     // of each agent step that ModelFor leaves out
	ModelFor []string `json:"model_for,omitempty"` // ROLE=MODEL
}

// Contender is an Entry that has been checked.
type Contender struct {
	Entry
	Answerers []string    `json:"answerers"` // each provider that it calls, with the model
	MaxCost   meter.Money `json:"max_cost"`  // of one trial
	Fake      bool        `json:"fake"`      // no model is called, and the cost is pretended
	Digest    string      `json:"digest"`    // of the flow, its own files and who answers each step, which must not change between trials
}

// entries lists the product of the flows, providers and models, and then the whole contenders.
func (q Request) entries() (entries []Entry, err error) {
	var who []Entry
	for _, provider := range q.Providers {
		who = append(who, Entry{Provider: provider})
	}
	for _, replies := range q.Replies {
		who = append(who, Entry{Replies: replies})
	}
	var choices []Entry
	if len(q.Whole) == 0 || len(who)+len(q.Models)+len(q.ModelFor) > 0 {
		for _, e := range orBlank(who) {
			for _, e.Model = range orBlank(q.Models) {
				e.ModelFor = q.ModelFor
				choices = append(choices, e)
			}
		}
	}
	for _, e := range append(choices, q.Whole...) {
		flows := q.Flows
		if e.Flow != "" {
			flows = []string{e.Flow}
		} else if len(flows) == 0 {
			return nil, errors.New("FLOW is missing; name the flow that the contenders run, as in `rein compare fix-with-test --model low --model high`")
		}
		for _, e.Flow = range flows {
			entries = append(entries, e)
		}
	}
	return entries, name(entries)
}

func orBlank[T any](all []T) []T {
	if len(all) == 0 {
		return make([]T, 1)
	}
	return all
}

// name gives each entry that has no name the words in which it differs from some other.
func name(entries []Entry) error {
	words := func(e Entry) []string {
		replies := strings.TrimSuffix(filepath.ToSlash(e.Replies), filepath.Ext(e.Replies))
		return []string{e.Flow, e.Provider, replies, e.Model, strings.Join(e.ModelFor, " ")}
	}
	for i, e := range entries {
		var own []string
		for at, word := range words(e) {
			if word != "" && slices.ContainsFunc(entries, func(other Entry) bool { return words(other)[at] != word }) {
				own = append(own, word)
			}
		}
		entries[i].Name = cmp.Or(e.Name, strings.Join(own, " "), e.Flow)
		if slices.ContainsFunc(entries[:i], func(other Entry) bool { return other.Name == entries[i].Name }) {
			if e.Name == "" {
				return sameWork(strings.Join(strings.Fields(strings.Join(words(e), " ")), " ") + " is entered twice")
			}
			return fmt.Errorf("two contenders are called %q; give each a --name of its own", e.Name)
		}
	}
	return nil
}

func sameWork(how string) error {
	return fmt.Errorf("%s; leave one out or, to see how much chance alone does, give it a --name inside --contender", how)
}

// checkDiffers refuses a contender that would do just what an earlier one does, as when its provider takes no model.
// One that was given a name is meant.
func (q Request) checkDiffers(c Contender, earlier []Contender) error {
	isNamed := func(c Contender) bool {
		return slices.ContainsFunc(q.Whole, func(e Entry) bool { return e.Name == c.Name })
	}
	for _, other := range earlier {
		if other.Digest == c.Digest && other.Provider == c.Provider && other.Replies == c.Replies && !isNamed(c) && !isNamed(other) {
			return sameWork(fmt.Sprintf("%s and %s are the same flow on the same models (%s)", other.Name, c.Name, strings.Join(c.Answerers, ", ")))
		}
	}
	return nil
}

// entrant is a contender with all that its runs start from.
type entrant struct {
	Contender
	choices  run.Choices
	prepared *run.Prepared
	files    flow.Edits // the flow's own
}

// enter checks that an entry can run. maxCost is the cap of one trial, or zero for the flow's own.
func enter(ctx context.Context, runs *run.Service, e Entry, workdir string, maxCost meter.Money) (n entrant, err error) {
	n.Entry, n.choices = e, run.Choices{Workdir: workdir, Provider: e.Provider, Replies: e.Replies, ModelFor: e.ModelFor, Named: e.Flow}
	if err = n.read(runs); err == nil && e.Model != "" {
		if !n.prepared.Model.AnyStep(func(step *flow.Step) bool { return step.Agent != nil }) {
			return n, fmt.Errorf("%s asks no agent, so --model would change nothing", e.Flow)
		}
		n.choices.ModelFor = slices.Concat(e.ModelFor, forOtherRoles(n.prepared, e.Model))
		err = n.read(runs)
	}
	if err != nil {
		return n, err
	}
	agents, err := n.prepared.Agents(ctx)
	n.MaxCost = run.CapOf(n.prepared.Model, maxCost)
	n.Fake = len(agents) > 0 && !slices.ContainsFunc(agents, func(a run.Agent) bool { return a.Name != "fake" })
	return n, err
}

// read takes the flow and the settings as they are now.
func (n *entrant) read(runs *run.Service) (err error) {
	if n.prepared, err = runs.PrepareStart(&run.Start{Flow: n.Flow, Choices: n.choices}); err != nil {
		return err
	}
	n.files, err = eval.OwnFiles(n.prepared)
	byStep := answerers(n.prepared)
	n.Digest = textfile.Digest([]byte(trust.Meaning([]any{n.prepared.Model, n.files, byStep})))
	n.Answerers = []string{}
	for _, who := range byStep {
		if !slices.Contains(n.Answerers, who) {
			n.Answerers = append(n.Answerers, who)
		}
	}
	return err
}

// forOtherRoles gives a model to each role that has none for the run yet.
func forOtherRoles(p *run.Prepared, model string) []string {
	pairs := map[string]bool{}
	for _, f := range p.Model.WithSubflows() {
		for _, step := range f.Steps {
			if step.Agent != nil && p.ModelFor[cmp.Or(step.Agent.Role, step.ID)] == "" {
				pairs[cmp.Or(step.Agent.Role, step.ID)+"="+model] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(pairs))
}

// answerers gives the provider and the model of each agent step.
func answerers(p *run.Prepared) (all []string) {
	for _, f := range p.Model.WithSubflows() {
		for _, step := range f.Steps {
			if choice, err := p.Roster.For(p.Model, f, step); err == nil {
				all = append(all, strings.TrimSpace(choice.Name+" "+choice.Model))
			}
		}
	}
	return all
}

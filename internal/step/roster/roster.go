// Package roster decides who answers each agent step: which provider, with which
// options, and which model.
package roster

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/registry"
	"rein/internal/settings"
	"rein/internal/text/diag"
)

// Options is what a run was started with.
type Options struct {
	Settings *settings.Settings
	Provider string                  // overrides every flow's and step's
	Replies  map[string][]flow.Reply // a script, which implies the fake provider
	ModelFor map[string]string       // from ParseModelFor
	CacheDir string                  // each provider gets a folder under it
	StartDir string
	Asked    func(provider.Rehearsal) error // as in provider.Config
}

// Choice is who answers a step.
type Choice struct {
	Name     string // of the built-in provider
	Provider provider.Provider
	Model    string // an id; empty leaves it to the provider
	Asked    string // the tier or id, as written
	From     string // who asked: run, provider, step, flow, settings or default

	price *meter.Rate // the provider's own
}

// Roster is safe for concurrent use.
type Roster struct {
	options  Options
	stateDir string // each provider gets a folder under it; with none, it keeps no conversation

	mu        sync.Mutex
	members   map[*flow.Provider]*member   // by the block that asks for them; nil is no block
	instances map[string]provider.Provider // by their options
}

// member is a provider as one block asks for it.
type member struct {
	name     string
	provider provider.Provider
	model    string            // in the flow's own block
	fallback string            // the model in the settings
	tiers    map[string]string // to model ids
	price    *meter.Rate
}

// New returns a roster. It does no I/O.
func New(options Options) *Roster {
	options.Settings = cmp.Or(options.Settings, &settings.Settings{})
	if options.Replies != nil {
		options.Provider = cmp.Or(options.Provider, "fake")
	}
	return &Roster{options: options, members: map[*flow.Provider]*member{}, instances: map[string]provider.Provider{}}
}

// KeepingIn returns a roster like r, whose providers keep their conversations under dir.
func (r *Roster) KeepingIn(dir string) *Roster {
	kept := New(r.options)
	kept.stateDir = dir
	return kept
}

// For chooses for the agent step s of f, which is root or one of its sub-flows.
func (r *Roster) For(root, f *flow.Flow, s *flow.Step) (Choice, error) {
	if s.Agent == nil {
		return Choice{}, fmt.Errorf("step %s asks no agent", s.ID)
	}
	m, err := r.member(r.blockAmong(s.Agent.Provider, f.Provider, root.Provider))
	if err != nil {
		return Choice{}, err
	}
	choice := Choice{Name: m.name, Provider: m.provider, price: m.price}
	choice.Asked, choice.From = r.asked(m, f, s)
	choice.Model = choice.Asked
	if id, isTier := m.tiers[strings.ToLower(choice.Asked)]; isTier {
		choice.Model = id
	}
	return choice, nil
}

// Used lists each provider that the flow would call, as its first step has it.
func (r *Roster) Used(root *flow.Flow) ([]Choice, error) {
	var used []Choice
	seen := map[provider.Provider]bool{}
	for f, s := range agentSteps(root) {
		choice, err := r.For(root, f, s)
		if err != nil {
			return nil, err
		}
		if !seen[choice.Provider] {
			seen[choice.Provider] = true
			used = append(used, choice)
		}
	}
	return used, nil
}

// Kinds lists the built-in providers that the flow would call, but for those of steps that have a mistake.
func (r *Roster) Kinds(root *flow.Flow) (names []string) {
	for f, s := range agentSteps(root) {
		if choice, err := r.For(root, f, s); err == nil && !slices.Contains(names, choice.Name) {
			names = append(names, choice.Name)
		}
	}
	return names
}

// Reads joins the Capabilities.Reads of the flow's providers. With no flow it is of all that have a name.
func (r *Roster) Reads(root *flow.Flow) (names []string) {
	if root != nil {
		used, _ := r.Used(root) // A flow with a mistake does not run.
		for _, choice := range used {
			names = append(names, choice.Provider.Capabilities().Reads...)
		}
		return names
	}
	for _, name := range r.Names() {
		if p, err := r.Named(name); err == nil {
			names = append(names, p.Capabilities().Reads...)
		}
	}
	return names
}

// Names lists the built-in providers and those of the settings, sorted.
func (r *Roster) Names() []string {
	names := slices.AppendSeq(registry.Names(), maps.Keys(r.options.Settings.Providers))
	slices.Sort(names)
	return slices.Compact(names)
}

// Named returns a provider with the options that the settings give it. An empty
// name is the default one.
func (r *Roster) Named(name string) (provider.Provider, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m, err := r.enlist(flow.Provider{Name: name})
	if err != nil {
		return nil, err
	}
	return m.provider, nil
}

// blockAmong picks the first block that the run's own provider leaves standing.
func (r *Roster) blockAmong(blocks ...*flow.Provider) *flow.Provider {
	override := flow.Provider{Name: r.options.Provider}
	for _, block := range blocks {
		if block != nil && (override.Name == "" || r.nameOf(*block) == r.nameOf(override)) {
			return block
		}
	}
	return nil
}

// nameOf is a block's entry in Names. One that does not say is the default provider.
func (r *Roster) nameOf(block flow.Provider) string {
	if usual := r.options.Settings.Provider; usual != nil && block.Name == "" && len(block.Command) == 0 {
		block = *usual
	}
	return registry.Canonical(block)
}

func (r *Roster) member(block *flow.Provider) (*member, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m, ok := r.members[block]; ok {
		return m, nil
	}
	m, err := r.enlist(*cmp.Or(block, &flow.Provider{Name: r.options.Provider}))
	if err != nil {
		return nil, err
	}
	if r.options.Replies != nil && m.name != "fake" {
		return nil, errors.New("--replies is a script for the fake provider: leave out --provider")
	}
	r.members[block] = m
	return m, nil
}

// enlist completes a block from the settings, and finds or builds its provider.
func (r *Roster) enlist(block flow.Provider) (*member, error) {
	name, set := r.nameOf(block), r.options.Settings
	var usual flow.Provider
	if set.Provider != nil && r.nameOf(*set.Provider) == name {
		usual = *set.Provider
	}
	entry := set.Providers[name]
	options := settings.Fill(settings.Fill(block, usual), entry.Provider)
	if names := r.Names(); !slices.Contains(names, name) {
		return nil, diag.Errorf(options.Pos, "unknown_provider", "there is no provider named %q", name).WithHint("%s", diag.Choose(name, names))
	}
	options.Name = cmp.Or(entry.Name, name)
	p, err := r.instance(options)
	if err != nil {
		return nil, err
	}
	m := &member{name: registry.Canonical(options), provider: p, model: block.Model, price: options.Price, tiers: map[string]string{}}
	m.fallback = cmp.Or(set.Model(), usual.Model, entry.Model)
	for _, tier := range flow.Tiers {
		m.tiers[tier] = cmp.Or(
			r.variable("MODEL_"+strings.ToUpper(tier)), set.Model(),
			entry.Tiers[tier], literal(entry.Model), set.Tiers[tier], literal(usual.Model), p.Capabilities().Tiers[tier],
		)
	}
	return m, nil
}

func (r *Roster) instance(options flow.Provider) (provider.Provider, error) {
	unplaced := options
	unplaced.Pos = diag.Pos{}
	key := flow.Format(unplaced)
	if p, ok := r.instances[key]; ok {
		return p, nil
	}
	if r.options.Replies != nil {
		options.Replies = r.options.Replies
	}
	config := provider.Config{Provider: options, Lookup: r.options.Settings.Lookup, StartDir: r.options.StartDir, Servers: r.options.Settings.MCP}
	config.Asked = r.options.Asked
	config.MayStart = func() error {
		consent := r.options.Settings.Consent
		if options.Server != "" {
			return consent.Intact("mcp."+options.Server, "")
		}
		return cmp.Or(consent.Intact("provider", ""), consent.Intact("providers", ""))
	}
	if r.stateDir != "" {
		config.StateDir = filepath.Join(r.stateDir, registry.Canonical(options))
	}
	if r.options.CacheDir != "" {
		config.CacheDir = filepath.Join(r.options.CacheDir, registry.Canonical(options))
	}
	p, err := registry.New(config)
	if err == nil {
		r.instances[key] = p
	}
	return p, err
}

// agentSteps yields the agent steps of a flow and then of its sub-flows, in a fixed order.
func agentSteps(root *flow.Flow) iter.Seq2[*flow.Flow, *flow.Step] {
	return func(yield func(*flow.Flow, *flow.Step) bool) {
		for _, f := range root.WithSubflows() {
			for _, s := range f.Steps {
				if s.Agent != nil && !yield(f, s) {
					return
				}
			}
		}
	}
}

// KeepsConversationsOnDisk reports whether the choice is an agent program, whose
// conversations can be continued only on the machine that had them.
func (c Choice) KeepsConversationsOnDisk() bool {
	return c.Provider.Capabilities().Tools && c.Name != "fake"
}

package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/provider/registry"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// Provider is an entry of providers. Its Name is the built-in provider that it is.
type Provider struct {
	flow.Provider
	Tiers map[string]string // tier to model id
}

// Fill returns block with each option that it leaves out taken from defaults.
func Fill(block, defaults flow.Provider) flow.Provider {
	// A price is that of one server or program, and must not make another free.
	if (block.URL == "" || block.URL == defaults.URL) && (len(block.Command) == 0 || slices.Equal(block.Command, defaults.Command)) {
		block.Price = cmp.Or(block.Price, defaults.Price)
	}
	// These describe one program, and its login must not go to another.
	if len(block.Command) == 0 || slices.Equal(block.Command, defaults.Command) {
		block.Vendor = cmp.Or(block.Vendor, defaults.Vendor)
		if block.Env == nil {
			block.Env = defaults.Env
		}
		if block.State == nil {
			block.State = defaults.State
		}
	}
	for field, fallback := range map[*string]string{
		&block.Name: defaults.Name, &block.URL: defaults.URL, &block.Model: defaults.Model,
		&block.Billing: defaults.Billing, &block.Server: defaults.Server, &block.Tool: defaults.Tool,
		&block.Reply: defaults.Reply, &block.File: defaults.File, &block.Default: defaults.Default,
	} {
		*field = cmp.Or(*field, fallback)
	}
	block.MaxTokens, block.Pos = cmp.Or(block.MaxTokens, defaults.MaxTokens), cmp.Or(block.Pos, defaults.Pos)
	if len(block.Command) == 0 {
		block.Command = defaults.Command
	}
	if len(block.Replies) == 0 {
		block.Replies = defaults.Replies
	}
	return block
}

// setDefault keeps the options of a weaker default if it is the same provider.
func (s *Settings) setDefault(block flow.Provider) {
	if weaker := s.Provider; weaker != nil {
		if nameless := block.Name == "" && len(block.Command) == 0; nameless || registry.Canonical(block) == registry.Canonical(*weaker) {
			block = Fill(block, *weaker)
		}
	}
	s.Provider = &block
}

func (r *reader) block(n *yamlnode.Node) flow.Provider {
	block, problems := folder.ReadProvider(without(n, func(n *yamlnode.Node) bool { return strings.HasPrefix(n.Key, "x-") }))
	for _, problem := range problems {
		if problem.Kind == "unknown_key" {
			problem.Severity = diag.Error // only a flow may be another runner's too
		}
		r.Problems.Add(problem)
	}
	block.Command = r.program(block.Command)
	return *block
}

func (r *reader) providers(n *yamlnode.Node) {
	for _, entry := range r.Entries(n) {
		name := strings.ToLower(entry.Key)
		weaker := r.settings.Providers[name]
		kind := weaker.Name
		if slices.Contains(registry.Names(), name) {
			kind = name
		}
		p := Provider{r.block(r.providerOptions(entry, kind)), r.tiers(entry.Get("tiers"))}
		if p.Name = strings.ToLower(p.Name); !r.isBuiltIn(entry, p.Name) {
			continue
		}
		if p.Name == weaker.Name {
			maps.Copy(weaker.Tiers, p.Tiers)
			p = Provider{Fill(p.Provider, weaker.Provider), weaker.Tiers}
		}
		r.settings.Providers[name] = p
	}
}

// providerOptions is an entry as a flow would spell it: named, and without tiers.
func (r *reader) providerOptions(entry *yamlnode.Node, kind string) *yamlnode.Node {
	if !entry.Is(yamlnode.Map) {
		return entry
	}
	block := without(entry, func(n *yamlnode.Node) bool {
		near := diag.Suggest(n.Key, []string{"tiers"})
		if near != "" {
			r.Problems.Add(diag.Errorf(n.KeyPos, "unknown_key", "%s has no key %q", entry.Key, n.Key).OrSuggest(near))
		}
		return near != "" || n.Key == "tiers"
	})
	if kind != "" && entry.Get("provider") == nil && entry.Get("name") == nil {
		block.Children = append(block.Children, &yamlnode.Node{Kind: yamlnode.Scalar, Key: "provider", Text: kind, Pos: entry.KeyPos, KeyPos: entry.KeyPos})
	}
	return block
}

// without copies a node, less the entries that drop chooses.
func without(n *yamlnode.Node, drop func(*yamlnode.Node) bool) *yamlnode.Node {
	kept := *n
	kept.Children = slices.DeleteFunc(slices.Clone(n.Children), drop)
	return &kept
}

func (r *reader) isBuiltIn(entry *yamlnode.Node, kind string) bool {
	names := registry.Names()
	if slices.Contains(names, kind) {
		return true
	}
	problem := diag.Errorf(entry.KeyPos, "unknown_provider", "there is no built-in provider named %q", cmp.Or(kind, entry.Key))
	if kind == "" && diag.Suggest(entry.Key, names) == "" {
		r.Problems.Add(problem.WithHint("say which one it is, as in `provider: openai`"))
	} else {
		r.Problems.Add(problem.WithHint("%s", diag.Choose(cmp.Or(kind, entry.Key), names)))
	}
	return false
}

func (r *reader) tiers(n *yamlnode.Node) map[string]string {
	tiers, known := map[string]string{}, keys{}
	for _, tier := range flow.Tiers {
		known[tier] = func(n *yamlnode.Node) { tiers[tier] = r.Text(n) }
	}
	r.read(n, known)
	return tiers
}

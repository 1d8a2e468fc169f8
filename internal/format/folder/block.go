package folder

import (
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// reader reads the parts of the language that need nothing but their own nodes.
type reader struct {
	yamlnode.Reader
}

func (r *reader) add(problems ...diag.Problem) { r.Problems.Add(problems...) }

// block is a YAML map whose keys have been checked against the catalog.
type block struct {
	r        *reader
	node     *yamlnode.Node
	sections []*flow.Section
}

// block checks the keys of n, which may be nil, against those of the sections.
func (r *reader) block(n *yamlnode.Node, sections ...*flow.Section) block {
	b := block{r: r, node: n, sections: sections}
	meant := map[string]bool{}
	for _, entry := range r.Entries(n) {
		switch key := b.key(entry.Key); {
		case key == nil:
			meant[b.unknown(entry)] = true
		case key.Ignored:
			r.add(diag.Warnf(entry.KeyPos, "no_effect", "%s has no effect in rein", entry.Key).WithHint("remove it"))
		case entry.Kind == yamlnode.Null && key.NamesKind:
			r.add(diag.Errorf(entry.KeyPos, "bad_value", "%s has no value", entry.Key).WithHint("%s: %s", entry.Key, key.Description))
		case entry.Kind == yamlnode.Null && !key.Required:
			r.add(diag.Warnf(entry.KeyPos, "no_effect", "%s has no value, so it is as if it were not there", entry.Key).
				WithHint(`give it one ([] is an empty list and "" an empty text), or remove it`))
		}
	}
	if n.Is(yamlnode.Map) || n.Is(yamlnode.Null) {
		b.require(meant)
	}
	return b
}

// require reports the required keys that are missing, unless a misspelt key was meant for one.
func (b block) require(meant map[string]bool) {
	for _, key := range b.sections[0].Keys {
		value := b.get(key.Name)
		if key.Required && !meant[key.Name] && (value == nil || value.Kind == yamlnode.List && len(value.Children) == 0) {
			b.r.add(diag.Errorf(b.node.Pos, "missing_key", "%s needs %s", b.title(), key.Name).WithHint("%s: %s", key.Name, key.Description))
		}
	}
}

func (r *reader) namedBlock(n *yamlnode.Node, name string) block {
	return r.block(n, flow.Language().Block(name))
}

// shortBlock is namedBlock for a block that may be written as just the value of one key.
func (r *reader) shortBlock(n *yamlnode.Node, name, key string) block {
	if n.Is(yamlnode.Scalar) || n.Is(yamlnode.List) {
		value := *n
		value.Key = key
		n = &yamlnode.Node{Kind: yamlnode.Map, Pos: n.Pos, Children: []*yamlnode.Node{&value}}
	}
	return r.namedBlock(n, name)
}

func (b block) key(name string) *flow.Key {
	for _, section := range b.sections {
		if key := section.Key(name); key != nil {
			return key
		}
	}
	return nil
}

func (b block) title() string {
	language, section := flow.Language(), b.sections[0]
	switch section {
	case &language.Flow:
		return "a flow"
	case &language.Common:
		return "a step"
	case language.Kind(flow.Kind(section.Name)):
		return "this " + section.Name + " step"
	case language.Gate(section.Name):
		return "the " + section.Name + " gate"
	default:
		return "this " + section.Name + " block"
	}
}

// unknown reports a key that the block does not take, and returns the one that was probably meant.
func (b block) unknown(entry *yamlnode.Node) (meant string) {
	language := flow.Language()
	if b.sections[0] == &language.Flow && strings.HasPrefix(entry.Key, "x-") {
		return ""
	}
	var known []string
	for _, section := range b.sections {
		for _, key := range section.Keys {
			if !key.Ignored && !slices.Contains(known, key.Name) {
				known = append(known, key.Name)
			}
		}
	}
	problem := diag.Errorf(entry.KeyPos, "unknown_key", "%s has no key %q", b.title(), entry.Key).WithHint("%s", diag.Choose(entry.Key, known))
	if owners := kindsWith(entry.Key); len(owners) > 0 && slices.Contains(b.sections, &language.Common) {
		problem.Hint = entry.Key + " is a key of " + strings.Join(owners, " and ") + " steps"
	}
	switch b.sections[0] {
	case language.Block("provider"):
		problem.Severity = diag.Warning // flows written for other runners keep options of their own here
	case language.Block("invariant"):
		problem.Hint += `; put a promise that holds ": " in quotes`
	case language.Block("reply"):
		problem.Hint += "; an answer's fields go under say"
	}
	b.r.add(problem)
	return diag.Suggest(entry.Key, known)
}

func kindsWith(key string) []string {
	var kinds []string
	for _, kind := range flow.Language().Kinds {
		if kind.Key(key) != nil {
			kinds = append(kinds, kind.Name)
		}
	}
	return kinds
}

// get is the value of a key of the block, or nil when it has none.
func (b block) get(name string) *yamlnode.Node {
	if n := b.node.Get(name); n != nil && n.Kind != yamlnode.Null && b.key(name) != nil {
		return n
	}
	return nil
}

// or is get, with the catalog's default for a key that has no value.
func (b block) or(name string) *yamlnode.Node {
	if n := b.get(name); n != nil {
		return n
	}
	if key := b.key(name); key != nil && key.Default != "" {
		return &yamlnode.Node{Kind: yamlnode.Scalar, Key: name, Text: key.Default}
	}
	return nil
}

// choice reads one of the words that the catalog allows for a key.
func (b block) choice(name string) string {
	if key := b.key(name); key != nil {
		return b.r.Choice(b.or(name), key.Choices)
	}
	return ""
}

// conflict reports two keys that exclude each other, if the block has both.
func (b block) conflict(first, second, hint string) {
	if n := b.get(second); n != nil && b.get(first) != nil {
		b.r.add(diag.Errorf(n.KeyPos, "conflicting_keys", "%s has both %s and %s", b.title(), first, second).WithHint("%s", hint))
	}
}

package phases

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// project is what the project.yml beside a phase file says.
type project struct {
	about     []string            // paragraphs for every agent
	readFirst map[string][]string // paths, by agent
	gates     []flow.Gate
	pos       diag.Pos // of its gates
}

// idleSections have a meaning elsewhere, and none in a phase.
var idleSections = map[string]string{
	"roles":    "an agent's model and tools are those of its front matter; --model-for changes a model for one run",
	"coverage": "only a flow's coverage gate reads it; to hold a phase to it, name a command under gates",
	"fence":    "every agent already works in a private copy",
}

func (r *reader) project(at diag.Pos) (p project) {
	root, found := r.parse("project.yml", at)
	if !found {
		root, _ = r.parse("project.yaml", at)
	}
	has, _ := r.keysOf(root, "project.yml", "project", "read_first", "standards", "gates", "roles", "coverage", "fence")
	for key, hint := range idleSections {
		if has[key] != nil {
			r.noEffect(has[key].KeyPos, key+" has no effect on phases", hint)
		}
	}
	p.about = slices.Concat(r.facts(has["project"]), r.standards(has["standards"]))
	p.readFirst, p.pos = r.readFirst(has["read_first"]), placeOf(has["gates"])
	for _, entry := range r.Entries(has["gates"]) {
		if command := r.command(entry); command != nil {
			p.gates = append(p.gates, flow.Gate{Name: flow.CommandGate, Command: command, Pos: entry.KeyPos})
		}
	}
	return p
}

func (r *reader) facts(n *yamlnode.Node) []string {
	has, _ := r.keysOf(n, "project", "name", "stack")
	var facts []string
	if name := r.Text(has["name"]); name != "" {
		facts = append(facts, "The project is "+name+".")
	}
	if stack := r.Texts(has["stack"]); len(stack) > 0 {
		facts = append(facts, "The project's stack: "+strings.Join(stack, ", ")+".")
	}
	return facts
}

// standards gives a paragraph for each list of rules, whatever its name, since a model reads them.
func (r *reader) standards(n *yamlnode.Node) (paragraphs []string) {
	lists := []*yamlnode.Node{n}
	if n.Is(yamlnode.Map) {
		lists = r.Entries(n)
	}
	for _, list := range lists {
		var rules []string
		for _, item := range list.Items() {
			rules = append(rules, r.rule(item))
		}
		if len(rules) == 0 {
			continue
		}
		heading := "The project's standards"
		if list != n {
			heading += ", " + strings.ReplaceAll(list.Key, "_", " ")
		}
		paragraphs = append(paragraphs, heading+":\n- "+strings.Join(rules, "\n- "))
	}
	return paragraphs
}

func (r *reader) rule(n *yamlnode.Node) string {
	switch {
	case n.Kind != yamlnode.Map:
		return r.word(n).Text
	case len(n.Children) == 1 && n.Get("rule") == nil && n.Get("pattern") == nil: // a sentence with a colon in it
		return n.Children[0].Key + ": " + r.prose(n.Children[0])
	}
	has, _ := r.keysOf(n, "a rule", "rule", "pattern")
	rule, pattern := r.word(has["rule"]).Text, r.Text(has["pattern"])
	if pattern == "" {
		return rule
	}
	r.noEffect(has["pattern"].KeyPos, "in a phase, a pattern is told to the agents and is not searched for",
		"to enforce it, name a command under gates")
	return cmp.Or(rule, "this") + " (the pattern `" + pattern + "`)"
}

func (r *reader) readFirst(n *yamlnode.Node) map[string][]string {
	seated, paths := map[string]bool{}, map[string][]string{}
	for _, a := range r.agents {
		if a != nil {
			seated[strings.ToLower(a.name)] = true
		}
	}
	for _, entry := range r.Entries(n) {
		name := strings.ToLower(entry.Key)
		if paths[name] = r.Texts(entry); !seated[name] {
			r.noEffect(entry.KeyPos, "no phase has the agent "+entry.Key, "check its spelling, or remove it")
		}
	}
	return paths
}

// command reads an argument list, or a text for the shell. Nothing in it is a template.
func (r *reader) command(n *yamlnode.Node) *flow.Command {
	command := &flow.Command{Pos: n.Pos}
	switch n.Kind {
	case yamlnode.Scalar:
		command.Script = flow.Literal(n.Text, n.Pos)
	case yamlnode.List:
		for _, item := range n.Children {
			command.Argv = append(command.Argv, flow.Literal(r.Text(item), item.Pos))
		}
	default:
		r.Mismatch(n, "a command", "write a list such as [pytest, -q]")
		return nil
	}
	return command
}

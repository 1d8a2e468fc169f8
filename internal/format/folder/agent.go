package folder

import (
	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// testGlobs match test files. `writes: tests` allows them, and `writes: product` protects them.
var testGlobs = []string{
	"**/test/**", "**/tests/**", "**/__tests__/**", "**/spec/**", "**/testdata/**", "**/__snapshots__/**",
	"**/test_*", "**/*_test.*", "**/*.test.*", "**/*.spec.*", "**/*_spec.*", "**/*Test.*", "**/*Tests.*", "**/conftest.py",
	"**/test.*", "**/tests.*",
}

func (l *loader) agent(d draft) *flow.Agent {
	b := d.keys
	a := &flow.Agent{
		Role: d.role, Provider: l.provider(b.get("provider")), Model: l.word(b.get("model")), Effort: l.word(b.get("effort")),
		Protect: l.templates(b.get("protect")), Allow: l.templates(b.get("allow")),
		Continues: l.word(b.get("continues")), MustProduce: l.Text(b.get("must_produce")),
		Repair: l.Int(b.get("repair"), 0), MaxCost: l.maxCost(b.get("max_cost")), InPlace: l.Bool(b.get("in_place")),
	}
	l.prompt(d, a)
	l.grant(b, a)
	if n := b.get("temperature"); n != nil {
		a.Temperature = new(l.Float(n))
	}
	for _, item := range b.get("seed").Items() {
		a.Seed = append(a.Seed, l.seed(item))
	}
	if n := b.get("preflight"); n != nil {
		preflight := l.namedBlock(n, "preflight")
		a.Preflight = &flow.Preflight{Mode: preflight.choice("mode"), Threshold: l.Float(preflight.or("threshold")), Pos: n.KeyPos}
	}
	return a
}

func (l *loader) grant(b block, a *flow.Agent) {
	if n := b.get("tools"); n != nil {
		tools := []flow.Tool{}
		for _, item := range n.Items() {
			if tool := l.Choice(item, b.key("tools").Choices); tool != "" {
				tools = append(tools, flow.Tool(tool))
			}
		}
		a.Tools = &tools
	}
	for _, item := range b.get("mcp").Items() {
		a.MCP = append(a.MCP, l.word(item))
	}
	n := b.get("writes")
	if _, isBool := n.Boolean(); isBool {
		l.Mismatch(n, "globs", "write none for a step that changes nothing, or leave it out for one that may change anything")
		return
	}
	switch {
	case n == nil:
	case n.Text == "none":
		a.Writes = &[]flow.Template{}
	case n.Text == "tests":
		a.Writes = new(literals(testGlobs, n.Pos))
	case n.Text == "product":
		a.Protect = append(a.Protect, literals(testGlobs, n.Pos)...)
	default:
		a.Writes = new(append([]flow.Template{}, l.templates(n)...))
	}
}

func literals(texts []string, pos diag.Pos) []flow.Template {
	templates := make([]flow.Template, len(texts))
	for i, text := range texts {
		templates[i] = flow.Literal(text, pos)
	}
	return templates
}

func (l *loader) seed(n *yamlnode.Node) flow.Seed {
	b := l.namedBlock(n, "seed")
	b.conflict("text", "file", "keep one, or make them two messages")
	seed := flow.Seed{Role: b.choice("role"), Pos: n.Pos}
	switch text, file := b.get("text"), b.get("file"); {
	case text != nil:
		seed.Text = l.inlinePrompt(text).template
	case file != nil:
		read := l.promptFile(l.folder, l.Text(file), file.Pos)
		if seed.Text = read.template; !read.found {
			l.add(diag.Errorf(file.Pos, "missing_file", "there is no file %s", l.folder.Display(file.Text)).
				WithHint("create it, or give the message as text").OrSuggest(l.folder.Nearest(file.Text)))
		}
	case n.Kind == yamlnode.Map || n.Kind == yamlnode.Null:
		l.add(diag.Errorf(n.Pos, "missing_key", "a seed needs text or file").WithHint("write {role: user, text: ...}"))
	}
	return seed
}

package convert

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/text/textfile"
)

// A prompt past either of these gets a file of its own.
const (
	longestInline   = 200 // bytes
	mostInlineLines = 4
)

// agent writes an agent's keys, and returns the id that they imply, if any.
func (p *printer) agent(b block, s *flow.Step) (id string) {
	a, role := s.Agent, p.role(s.Agent)
	b.set("role", text(role))
	prompt := spell(a.Prompt.Trimmed())
	file := p.promptFile(s.ID, role, prompt)
	switch {
	case file == "":
		b.set("ask", text(prompt))
	case file != role:
		b.set("prompt", scalar(file+".md"))
	}
	b.set("in_place", flag(a.InPlace))
	b.set("continues", text(a.Continues.Text))
	b.set("seed", list(a.Seed, func(seed flow.Seed) *yaml.Node { return p.seed(s.ID, seed) }))
	b.set("reports", texts(a.Reports))
	b.set("provider", provider(a.Provider))
	b.set("model", text(a.Model.Text))
	b.set("effort", text(a.Effort.Text))
	if a.Temperature != nil {
		b.set("temperature", number(*a.Temperature))
	}
	grant(b, a)
	b.set("must_produce", text(a.MustProduce))
	b.set("repair", count(a.Repair))
	b.set("max_cost", money(a.MaxCost))
	if a.Preflight != nil {
		preflight := namedBlock("preflight")
		preflight.set("mode", scalar(a.Preflight.Mode))
		preflight.set("threshold", number(a.Preflight.Threshold))
		b.set("preflight", preflight.inline())
	}
	return cmp.Or(file, role)
}

func grant(b block, a *flow.Agent) {
	if a.Tools != nil {
		b.set("tools", cmp.Or(texts(*a.Tools), emptyList()))
	}
	b.set("mcp", list(a.MCP, func(server flow.Word) *yaml.Node { return scalar(server.Text) }))
	if a.Writes != nil {
		b.set("writes", cmp.Or(templates(*a.Writes), plain("none")))
	}
	b.set("protect", templates(a.Protect))
	b.set("allow", templates(a.Allow))
}

// role returns the agent's role, or "" if naming it would pull in a text from the role library that the agent does not
// have.
func (p *printer) role(a *flow.Agent) string {
	if a.Role == "" || !a.RoleText.Empty() {
		return a.Role
	}
	clashes, known := p.clashes[a.Role]
	if !known {
		trial := map[string]string{"flow.yaml": flow.Format(map[string]any{"steps": []any{map[string]any{"role": a.Role}}}), "instructions.md": "x"}
		_, problems := folder.Load(folder.Source{}, folder.Options{Roles: p.library, Files: trial})
		clashes = len(problems) != 1 || problems[0].Kind != "missing_prompt"
		p.clashes[a.Role] = clashes
	}
	if clashes {
		return ""
	}
	return a.Role
}

func (p *printer) seed(id string, seed flow.Seed) *yaml.Node {
	b, message := namedBlock("seed"), spell(seed.Text.Trimmed())
	b.set("role", scalar(seed.Role))
	if file := p.promptFile(id+"-"+seed.Role, "", message); file != "" {
		b.set("file", scalar(file+".md"))
	} else {
		b.set("text", scalar(message))
	}
	return b.inline()
}

// promptFile puts a long prompt in a file, and returns the file's name without .md, or "" to keep the prompt inline.
// The file is named after a role only if no other step has that role, since every such step would read it.
func (p *printer) promptFile(name, role, prompt string) string {
	if len(prompt) <= longestInline && strings.Count(prompt, "\n") < mostInlineLines {
		return ""
	}
	if read, err := textfile.Decode("", []byte(prompt)); err != nil || read.Text != prompt {
		return "" // only quotes keep a carriage return
	}
	if p.byText[prompt] == "" {
		p.byText[prompt] = p.names.claim(fileName(name), func(name string) bool {
			uses := p.roleUses[strings.ToLower(name)]
			return uses > 1 || uses == 1 && name != role
		})
		p.files[p.byText[prompt]+".md"] = prompt + "\n"
	}
	return p.byText[prompt]
}

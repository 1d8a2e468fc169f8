package phases

import (
	"path"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/markdown"
	"rein/internal/text/textfile"
	"rein/internal/text/yamlnode"
)

const agentsFolder = "agents"

// agent is what an agent's Markdown file says.
type agent struct {
	name             string
	prompt           flow.Template
	model            flow.Word
	tools            *[]flow.Tool // nil grants them all
	needsPersonality bool
	usualPersonality string
}

// writes reports whether the agent is meant to change files. A shell alone is taken to be for running checks.
func (a *agent) writes() bool {
	return (&flow.Agent{Tools: a.tools}).Has(flow.ToolWrite, flow.ToolEdit)
}

// agentNamed is agentIn for an agent that must have a file.
func (r *reader) agentNamed(n *yamlnode.Node, folders ...string) *agent {
	if n.Kind != yamlnode.Scalar || strings.TrimSpace(n.Text) == "" {
		r.Mismatch(n, "an agent's name", "write the name of its file, without .md")
		return nil
	}
	name := r.word(n)
	name.Text = strings.TrimSuffix(name.Text, ".md")
	a := r.agentIn(name, folders...)
	if a == nil {
		file := path.Join(folders[0], name.Text+".md")
		problem := diag.Errorf(n.Pos, "missing_file", "the agent %q has no file %s", name.Text, r.files.Display(file)).
			WithHint("create it, with the agent's model and tools as front matter")
		if len(r.Problems) < mostSuggestions {
			problem = problem.OrSuggest(strings.TrimSuffix(r.files.Nearest(file), ".md"))
		}
		r.add(problem)
	}
	return a
}

// mostSuggestions keeps a file that is full of mistakes from being compared with every agent for each of them.
const mostSuggestions = 100

// agentIn reads an agent from the first of the folders that has its file, or gives nil.
func (r *reader) agentIn(name flow.Word, folders ...string) *agent {
	for _, dir := range folders {
		at := dir + "/" + name.Text + ".md"
		a, known := r.agents[at]
		if !known {
			file, problems := r.files.Read(at, name.Pos)
			if r.add(problems...); file != nil {
				a = r.agent(name.Text, file)
			} else if problems != nil {
				a = &agent{name: name.Text}
			}
			r.agents[at] = a
		}
		if a != nil {
			return a
		}
	}
	return nil
}

func (r *reader) agent(name string, file *textfile.File) *agent {
	a, start, split := &agent{name: name}, diag.Pos{File: file.Path, Line: 1, Column: 1}, markdown.SplitFrontMatter(file.Text)
	if split.Opening != "" && split.Closing == "" {
		r.add(diag.Errorf(start, "syntax", "the front matter never ends").WithHint("close it with a line that holds only %s", markdown.Rule))
		return a
	}
	if split.Opening != "" {
		header, problems := yamlnode.Parse(file.Path, split.PaddedYAML())
		r.add(problems...)
		r.frontMatter(a, header)
	}
	body := strings.TrimLeft(split.Body, " \t\n")
	if a.prompt = withTask(body, start.After(file.Text[:len(file.Text)-len(body)])).Trimmed(); a.prompt.Empty() {
		r.add(diag.Errorf(start, "missing_prompt", "the file of %s says nothing to the agent", name).
			WithHint("write what it should do, below the front matter"))
	}
	return a
}

func (r *reader) frontMatter(a *agent, header *yamlnode.Node) {
	has, _ := r.keysOf(header, "an agent's front matter", "name", "model", "tools", "personality")
	if named := r.word(has["name"]); named.Text != "" && !strings.EqualFold(named.Text, path.Base(a.name)) {
		r.noEffect(named.Pos, "an agent is known by its file's name, which is "+a.name, "make the two agree")
	}
	a.model = r.word(has["model"])
	if required, isBool := has["personality"].Boolean(); isBool {
		a.needsPersonality = required
	} else if said := r.word(has["personality"]).Text; strings.EqualFold(said, "required") {
		a.needsPersonality = true
	} else if !strings.EqualFold(said, "optional") {
		a.usualPersonality = said
	}
	if has["tools"] == nil {
		return
	}
	known, tools := flow.Language().Kind(flow.KindAgent).Key("tools").Choices, []flow.Tool{}
	for _, item := range items(has["tools"]) {
		lower := *item
		lower.Text = strings.ToLower(item.Text)
		if tool := r.Choice(&lower, known); tool != "" {
			tools = append(tools, flow.Tool(tool))
		}
	}
	a.tools = &tools
}

// withTask reads a text that starts at pos, in which {TASK} is the task and all else is literal.
func withTask(text string, pos diag.Pos) flow.Template {
	const placeholder = "{TASK}"
	var parts []flow.Part
	for at := pos; ; at = at.After(placeholder) {
		before, after, found := strings.Cut(text, placeholder)
		if parts = append(parts, flow.Part{Text: before}); !found {
			return flow.Join(pos, parts...)
		}
		at, text = at.After(before), after
		parts = append(parts, flow.Part{Ref: &flow.Ref{Source: flow.FromTask, Pos: at}})
	}
}

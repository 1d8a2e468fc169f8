package workflow

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// Nodes that the format treats specially, by their ids.
const (
	draftNode   = "draft_assets" // a rejection goes back to it
	previewNode = "qc_brand"     // an approver is shown it
)

const defaultVideoLength = 15 * time.Second

// providers gives rein's names for the providers that these files name.
var providers = map[string]string{"openai-codex": "codex", "codex-cli": "codex", "claude-cli": "claude", "google": "gemini", "google-gemini-cli": "gemini"}

func (r *reader) fill(n *node) {
	switch {
	case n.kind == typeLLM:
		r.llm(n)
	case n.kind == typeTool:
		r.tool(n)
	case n.kind == typeApproval:
		r.approval(n)
	case n.kind == typeHandoff:
		r.handoff(n)
	case n.kind == typeWriteback:
		r.writeback(n)
	case n.media() && slices.Contains(types, n.kind):
		r.media(n)
	case n.passive():
		n.step.Kind, n.step.Text = flow.KindLog, flow.Literal(n.id, n.step.Pos)
	default: // its type has been reported
		n.keys.objects = nil
	}
}

func (r *reader) llm(n *node) {
	s := n.step
	s.Kind, s.Timeout = flow.KindAgent, n.keys.duration("timeoutMs", time.Millisecond)
	s.Agent = &flow.Agent{Tools: &[]flow.Tool{}, Prompt: r.prompt(n).Trimmed()}
	chooseModel(n, s.Agent)
	for _, item := range n.keys.list("outputFields") {
		keys := r.keysOf(r.typed(item, jsonnode.Object, "an output field"))
		name, kind := keys.text("name"), keys.text("type")
		if kind != "" && !slices.Contains(fieldTypes, kind) {
			r.add(diag.Warnf(keys.get("type").Pos, "bad_value", "the type %q is taken to mean text", kind).WithHint("%s", diag.Choose(kind, fieldTypes)))
		}
		if r.add(keys.unread()...); name != "" && !declares(n, name) {
			s.Output = append(s.Output, field(name, kind, item.Pos))
		}
	}
	if r.flow.Instructions.Empty() {
		r.flow.Instructions = r.instructions()
	}
}

var fieldTypes = []string{string(flow.FieldText), string(flow.FieldList), string(flow.FieldJSON)}

func field(name, kind string, pos diag.Pos) flow.Field {
	f := flow.Field{Name: fieldName(name), Type: flow.FieldText, Pos: pos}
	if declared := flow.FieldType(kind); declared == flow.FieldList {
		f.Type = declared
	} else if declared == flow.FieldJSON { // this format's json is never a number, a text or a list
		f.Type = flow.FieldObject
	}
	if f.Name != name {
		f.Description = "Put here what the task calls " + name
	}
	return f
}

// instructions says where a node runs, and gives it the team's memory as it is by then.
func (r *reader) instructions() flow.Template {
	place := "This is a step of the workflow " + r.name
	if team := r.teamID(); team != "" {
		place += ", of the team " + team
	}
	return flow.Template{Pos: r.flow.Pos, Parts: []flow.Part{
		{Text: place + ", in run "},
		{Ref: &flow.Ref{Source: flow.FromRun, Name: "id", Pos: r.flow.Pos}},
		{Text: ".\n\n"},
		{Ref: &flow.Ref{Source: flow.FromNotes, Name: memoryFolder, Pos: r.flow.Pos}},
	}}
}

func (r *reader) prompt(n *node) flow.Template {
	path := n.keys.string("promptTemplatePath")
	if path != nil && n.keys.get("promptTemplate") != nil {
		r.add(diag.Warnf(path.Pos, "no_effect", "promptTemplatePath is not read, since the node has a promptTemplate").WithHint("remove one of them"))
		path = nil
	}
	if path == nil {
		return r.template(n, n.keys.required("an llm node", "promptTemplate"))
	}
	team := cmp.Or(r.team, r.Workdir)
	file := filepath.Join(team, path.Text)
	if filepath.IsAbs(path.Text) || !paths.Holds(team, file) {
		r.add(outside(path))
		return flow.Template{}
	}
	read, err := r.Read(file)
	if err != nil {
		r.add(diag.Unreadable(path.Pos, r.Display(file), err))
		return flow.Template{}
	}
	if strings.TrimSpace(read.Text) == "" {
		r.add(diag.Errorf(path.Pos, "missing_prompt", "the prompt file %s is empty", path.Text).WithHint("write in it what the model should do"))
	}
	return r.expand(n, read.Text, read.Text, diag.Pos{File: r.Display(file), Line: 1, Column: 1})
}

func outside(path *jsonnode.Node) diag.Problem {
	return diag.Errorf(path.Pos, "path_outside", "%s is outside the team's folder", path.Text).WithHint("give a path that starts there and stays there")
}

// chooseModel sets the agent's provider and model. A vendor's model goes in the provider block, so that overriding the
// provider drops the model too.
func chooseModel(n *node, a *flow.Agent) {
	provider, model := n.keys.text("provider"), n.keys.text("model")
	if vendor, rest, found := strings.Cut(model, "/"); found && (provider == "" || provider == vendor) {
		provider, model = vendor, rest
	}
	if provider != "" {
		a.Provider = &flow.Provider{Name: cmp.Or(providers[provider], provider), Model: model, Pos: n.keys.get("provider", "model").Pos}
	} else if model != "" {
		a.Model = flow.Word{Text: model, Pos: n.keys.get("model").Pos}
	}
}

func (r *reader) approval(n *node) {
	s := n.step
	s.Kind, s.Text = flow.KindApprove, r.template(n, n.keys.string("messageTemplate"))
	if s.Text.Empty() {
		s.Text = flow.Literal("Approve this work of "+r.name+"?", s.Pos)
	}
	if preview := r.byID[previewNode]; preview != nil && r.upstream(preview, n) && preview.certain {
		s.Show = flow.Template{Parts: variable{reader: r, user: n, pos: s.Pos}.part(preview, flow.PartText), Pos: s.Pos}
	}
	if target := r.revisionTarget(n); target != nil {
		s.Redo = &flow.Redo{Target: target.step.ID, Pos: s.Pos}
	}
}

// revisionTarget is the draft, else the nearest llm node, else the first node.
func (r *reader) revisionTarget(n *node) *node {
	if draft := r.byID[draftNode]; draft != nil && r.upstream(draft, n) {
		return draft
	}
	var nearest, first *node
	for _, other := range r.nodes {
		if !r.upstream(other, n) {
			continue
		}
		if other.kind == typeLLM && (nearest == nil || other.place > nearest.place) {
			nearest = other
		}
		if first == nil || other.place < first.place {
			first = other
		}
	}
	return cmp.Or(nearest, first)
}

func (r *reader) media(n *node) {
	s, keys := n.step, n.keys
	m := &flow.Media{Type: cmp.Or(keys.text("mediaType"), strings.TrimPrefix(n.kind, typeMedia)), Size: keys.text("size")}
	s.Kind, s.Media, s.Timeout = flow.KindMedia, m, keys.duration("timeoutMs", time.Millisecond)
	if !slices.Contains(types, typeMedia+m.Type) {
		r.add(diag.Errorf(keys.get("mediaType").Pos, "bad_value", "there is no mediaType %q", m.Type).WithHint("write image, video or audio"))
	}
	m.Ask = r.template(n, keys.required("a media node", "promptTemplate", "prompt", m.Type+"_prompt")).Trimmed()
	if driver := keys.string("provider"); driver != nil {
		m.Driver = flow.Word{Text: driver.Text, Pos: driver.Pos}
	}
	keys.skip("skipRefinement")
	switch m.Type {
	case "video":
		m.Size, m.Duration = cmp.Or(keys.text("aspect_ratio"), m.Size), r.videoLength(keys.get("duration"))
	case "audio":
		m.Size = "" // the editor saves one for every type
	}
}

// videoLength reads 8, "8" or "8s". For any other text, the format uses the leading digits.
func (r *reader) videoLength(n *jsonnode.Node) time.Duration {
	if n == nil {
		return defaultVideoLength
	}
	text := strings.TrimSpace(n.Text)
	digits := text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
	seconds, _ := strconv.ParseUint(digits, 10, 31)
	length := cmp.Or(time.Duration(seconds)*time.Second, defaultVideoLength)
	if seconds == 0 || strings.TrimSuffix(text, "s") != digits {
		r.add(diag.Warnf(n.Pos, "bad_value", "the duration %q is taken to mean %s", text, length).WithHint("write a whole number of seconds"))
	}
	return length
}

func (r *reader) writeback(n *node) {
	s := n.step
	var paths []string
	for _, path := range n.keys.strings("writebackPaths") {
		if paths = append(paths, path.Text); !filepath.IsLocal(path.Text) {
			r.add(outside(path))
		}
	}
	const stamp = "\n- {{date}}: run {{run.id}} of {{workflow.id}}\n"
	s.Kind, s.Write = flow.KindWrite, &flow.Write{Append: true, Content: new(r.expand(n, stamp, "", s.Pos))}
	switch len(paths) {
	case 0:
		r.add(diag.Errorf(s.Pos, "missing_key", "a writeback node needs writebackPaths").WithHint(`add "writebackPaths": ["notes/status.md"]`))
	case 1:
		if filepath.IsLocal(paths[0]) {
			s.Write.Path = flow.Literal(paths[0], s.Pos)
		}
	default:
		s.Each, s.Workers = &flow.Expr{Source: flow.Format(paths), Pos: s.Pos}, 1
		s.Write.Path = flow.Template{Parts: []flow.Part{{Ref: &flow.Ref{Source: flow.FromItem, Pos: s.Pos}}}, Pos: s.Pos}
	}
}

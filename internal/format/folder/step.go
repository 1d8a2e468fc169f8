package folder

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// draft is a step that has its id and kind. Every step gets these first, because
// templates and edges may name any of them.
type draft struct {
	step *flow.Step
	keys block
	role string
}

func (l *loader) draftSteps(n *yamlnode.Node) []draft {
	items := n.Items()
	if len(items) > flow.MaxSteps {
		l.add(tooManySteps(n.KeyPos))
		return nil
	}
	drafts := make([]draft, 0, len(items))
	for i, item := range items {
		if item.Kind != yamlnode.Map {
			l.Mismatch(item, "a map for each step", "write a step such as - role: worker")
			continue
		}
		d := draft{step: &flow.Step{Pos: item.Pos}}
		l.inStep(d.step, func() { l.identify(&d, item, i+1) })
		drafts = append(drafts, d)
	}
	return drafts
}

// verified leaves out the steps of the role verify, if the flow switches them off.
func (l *loader) verified(top block, drafts []draft) []draft {
	n := top.get("verify")
	if on, isBool := n.Boolean(); isBool && on || !isBool && top.choice("verify") != "off" {
		return drafts
	}
	kept := slices.DeleteFunc(drafts, func(d draft) bool { return d.role == "verify" })
	if len(kept) == 0 && len(drafts) > 0 {
		l.add(diag.Errorf(n.KeyPos, "bad_value", "verify is off, which leaves the flow no step").WithHint("remove it, or add a step of another role"))
	}
	return kept
}

// inStep attributes to a step the problems that read finds.
func (l *loader) inStep(step *flow.Step, read func()) {
	before := len(l.Problems)
	read()
	for i := before; i < len(l.Problems); i++ {
		l.Problems[i].NodeID = step.ID
	}
}

func (l *loader) identify(d *draft, n *yamlnode.Node, position int) {
	language := flow.Language()
	if kinds := l.kindsOf(n); len(kinds) > 0 {
		d.step.Kind = flow.Kind(kinds[0].Name)
		d.keys = l.block(n, append(kinds, &language.Common)...)
	} else {
		d.keys = l.kindless(n)
	}
	l.refuseBlank(d.keys.get("id"))
	l.refuseBlank(d.keys.get("role"))
	d.role = l.Text(d.keys.get("role"))
	promptName := ""
	if file := l.Text(d.keys.get("prompt")); file != "" {
		promptName = withoutMD(path.Base(slashed(file)))
	}
	d.step.ID = cmp.Or(l.Text(d.keys.get("id")), promptName, d.role, cmp.Or(string(d.step.Kind), "step")+"-"+strconv.Itoa(position))
}

func withoutMD(name string) string {
	if extension := path.Ext(name); strings.EqualFold(extension, ".md") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// kindsOf lists the kinds that a step's keys name, and reports any after the first.
func (l *loader) kindsOf(n *yamlnode.Node) []*flow.Section {
	var kinds []*flow.Section
	var first string
	for _, entry := range n.Children {
		kind := kindNamedBy(entry.Key)
		if kind == nil || entry.Key == "ask" && n.Get("media") != nil || len(kinds) > 0 && kind == kinds[0] {
			continue
		}
		if first = cmp.Or(first, entry.Key); len(kinds) > 0 {
			l.add(diag.Errorf(entry.KeyPos, "conflicting_keys", "a step is of one kind, and this has both %s and %s", first, entry.Key).
				WithHint("start another step with - %s:", entry.Key))
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

func kindNamedBy(name string) *flow.Section {
	kinds := flow.Language().Kinds
	for i := range kinds {
		if key := kinds[i].Key(name); key != nil && key.NamesKind {
			return &kinds[i]
		}
	}
	return nil
}

// kindless reads a step that names no kind. A misspelt key is the likely cause,
// and is then the only problem reported.
func (l *loader) kindless(n *yamlnode.Node) block {
	language := flow.Language()
	sections, naming := []*flow.Section{&language.Common}, []string{}
	for i, kind := range language.Kinds {
		sections = append(sections, &language.Kinds[i])
		for _, key := range kind.Keys {
			if key.NamesKind {
				naming = append(naming, key.Name)
			}
		}
	}
	b := l.block(n, sections...)
	for _, entry := range n.Children {
		if b.key(entry.Key) == nil && diag.Suggest(entry.Key, naming) != "" {
			return b
		}
	}
	l.add(diag.Errorf(n.Pos, "missing_key", "the step does not say what it does").WithHint("add one of: %s", strings.Join(naming, ", ")))
	return b
}

func (l *loader) fill(d draft) {
	s, b := d.step, d.keys
	s.NeedsAll = l.Bool(b.get("needs_all"))
	s.If, s.Each = l.expression(b.get("if")), l.expression(b.get("each"))
	s.Fanout, s.Workers = l.Bool(b.get("fanout")), l.Int(b.get("workers"), 1)
	s.KeepGoing, s.Worktree = l.Bool(b.get("keep_going")), l.Bool(b.get("worktree"))
	s.Timeout, s.Attempts = l.timeout(b.get("timeout")), l.attempts(b.get("retries"))
	switch s.Kind {
	case flow.KindApprove, flow.KindWait, flow.KindSleep, flow.KindFlow: // these wait, so get no default timeout
	default:
		s.Timeout = cmp.Or(s.Timeout, l.defaults.timeout)
	}
	if s.Paid() {
		s.Attempts = cmp.Or(s.Attempts, l.defaults.attempts)
	}
	for _, item := range b.get("gates").Items() {
		if gate := l.gate(item); gate != nil {
			s.Gates = append(s.Gates, *gate)
		}
	}
	s.Pause = l.pause(b.get("pause"))
	s.Output, s.Env = l.fields(b.get("output")), l.pairs(b.get("env"))
	l.fillKind(d)
}

func (l *loader) fillKind(d draft) {
	s, b := d.step, d.keys
	own := b.get(string(s.Kind))
	//exhaustive:enforce
	switch s.Kind {
	case flow.KindAgent:
		s.Agent = l.agent(d)
	case flow.KindRun:
		s.Run = l.run(b)
	case flow.KindCondition:
		s.Condition = l.expression(own)
	case flow.KindApprove:
		s.Text, s.Choices, s.Show = l.template(own), l.Texts(b.get("choices")), l.template(b.get("show"))
		s.HideDiff = l.Bool(b.get("hide_diff"))
	case flow.KindJoin:
		s.First = l.Bool(b.get("first"))
	case flow.KindFlow:
		l.refuseBlank(own)
		s.Subflow = &flow.Subflow{Name: l.word(own), With: l.pairs(b.get("with"))}
	case flow.KindMedia:
		s.Media = &flow.Media{
			Type: b.choice("media"), Ask: l.inlinePrompt(b.get("ask")).template, Driver: l.word(b.get("provider")),
			Model: l.Text(b.get("model")), Size: l.Text(b.get("size")), Duration: l.Duration(b.get("duration")), Path: l.filled(b.get("path")),
		}
	case flow.KindWrite:
		s.Write = &flow.Write{Path: l.filled(own), Append: l.Bool(b.get("append"))}
		if content := b.get("content"); content != nil {
			s.Write.Content = new(l.template(content))
		}
	case flow.KindEmit, flow.KindWait:
		s.Text, s.Data = l.filled(own), l.data(b.get("data"))
	case flow.KindLog, flow.KindFail, flow.KindSuite:
		s.Text = l.template(own)
	case flow.KindSleep:
		s.Sleep = l.Duration(own)
	case flow.KindStop:
		l.refuseBlank(own)
		s.Stop = l.word(own)
	}
}

func (l *loader) run(b block) *flow.Command {
	b.conflict("run", "tool", "keep one, or make them two steps")
	command := l.command(b.get("run"))
	if tool := b.get("tool"); tool != nil {
		l.refuseBlank(tool)
		command = &flow.Command{Tool: l.word(tool), Pos: tool.Pos}
	}
	if command == nil {
		return nil
	}
	command.Shell, command.Dir = l.Text(b.get("shell")), l.filled(b.get("dir"))
	command.KeepRunning = l.Bool(b.get("keep_running"))
	if command.Shell != "" && command.Script.Empty() {
		l.add(diag.Warnf(b.get("shell").KeyPos, "no_effect", "shell has no effect without a shell string").WithHint("remove it"))
	}
	if stdin := b.get("stdin"); stdin != nil {
		command.Stdin = new(l.data(stdin))
	}
	return command
}

func (l *loader) pause(n *yamlnode.Node) string {
	switch pauses, isBool := n.Boolean(); {
	case !isBool:
		return l.Text(n)
	case pauses:
		return "user"
	default:
		return ""
	}
}

func (l *loader) fields(n *yamlnode.Node) []flow.Field {
	var fields []flow.Field
	for _, entry := range l.Entries(n) {
		b := l.shortBlock(entry, "field", "type")
		field := flow.Field{Name: entry.Key, Optional: l.Bool(b.get("optional")), Description: l.Text(b.get("description")), Pos: entry.KeyPos}
		if written := b.or("type"); written.Kind == yamlnode.List {
			field.Type, field.Choices = flow.FieldChoice, l.Texts(written)
		} else {
			field.Type = flow.FieldType(l.Choice(written, []string{"text", "list", "json", "object", "number", "bool"}))
		}
		fields = append(fields, field)
	}
	return fields
}

package convert

import (
	"cmp"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"

	"rein/internal/flow"
)

// step writes what a step is called, when it runs, what it does, and how it is judged.
func (p *printer) step(i int, s *flow.Step) *yaml.Node {
	work, usualID := newBlock(nil), fmt.Sprintf("%s-%d", s.Kind, i+1)
	if s.Agent != nil {
		usualID = cmp.Or(p.agent(work, s), usualID)
	} else {
		p.work(work, s)
	}
	b := newBlock(nil)
	if s.ID != usualID {
		b.set("id", scalar(s.ID))
	} else if s.Agent != nil && len(work.Content) > 0 { // the key that names it comes first
		b.Content, work.Content = append(b.Content, work.Content[:2]...), work.Content[2:]
	}
	p.edges(b, i, s)
	b.set("if", expression(s.If))
	b.set("each", expression(s.Each))
	b.set("fanout", flag(s.Fanout))
	b.Content = append(b.Content, work.Content...)
	b.set("output", fields(s.Output))
	b.set("env", pairs(s.Env))
	b.set("workers", count(s.Workers))
	b.set("keep_going", flag(s.KeepGoing))
	b.set("worktree", flag(s.Worktree))
	b.set("timeout", duration(s.Timeout))
	if s.MaxAttempts() != usualAttempts(s) {
		b.set("retries", integer(s.Attempts))
	}
	b.set("gates", list(s.Gates, gate))
	if redo := s.Redo; redo != nil && !redo.VerdictOnly {
		b.set("on_redo", cmp.Or(template(redo.Template), text(redo.Target)))
	}
	b.set("pause", text(s.Pause))
	return b.Node
}

func usualAttempts(s *flow.Step) int { return (&flow.Step{Kind: s.Kind}).MaxAttempts() }

func (p *printer) edges(b block, i int, s *flow.Step) {
	var needs, after []string
	for _, e := range s.Needs {
		name := e.From
		if e.On != "" {
			name += "." + e.On
		}
		if e.OrderOnly {
			after = append(after, name)
		} else {
			needs = append(needs, name)
		}
	}
	switch {
	case s.Kind == flow.KindJoin:
		b.set("join", cmp.Or(texts(needs), emptyList()))
	case i > 0 && len(s.Needs) == 0:
		b.set("needs", emptyList())
	case i == 0 || len(s.Needs) > 1 || s.Needs[0].On != "" || s.Needs[0].From != p.flow.Steps[i-1].ID:
		b.set("needs", oneOrMore(needs))
	}
	b.set("after", oneOrMore(after))
	b.set("needs_all", flag(needsAll(s)))
}

// needsAll is false where it would make no difference.
func needsAll(s *flow.Step) bool { return s.NeedsAll && len(s.Needs) > 1 }

func (p *printer) work(b block, s *flow.Step) {
	kind := string(s.Kind)
	//exhaustive:enforce
	switch s.Kind {
	case flow.KindRun:
		b.set("tool", text(s.Run.Tool.Text))
		b.set(kind, command(s.Run))
		b.set("shell", text(s.Run.Shell))
		b.set("dir", template(s.Run.Dir))
		b.set("stdin", given(s.Run.Stdin))
		b.set("keep_running", flag(s.Run.KeepRunning))
	case flow.KindCondition:
		b.set(kind, expression(s.Condition))
	case flow.KindJoin:
		b.set("first", flag(s.First))
	case flow.KindFlow:
		b.set(kind, scalar(p.subflows[s.Subflow.Key]))
		b.set("with", pairs(s.Subflow.With))
	case flow.KindMedia:
		media(b, s.Media)
	case flow.KindWrite:
		b.set(kind, given(&s.Write.Path))
		b.set("append", flag(s.Write.Append))
		b.set("content", given(s.Write.Content))
	case flow.KindSleep:
		b.set(kind, cmp.Or(duration(s.Sleep), plain("0")))
	case flow.KindStop:
		b.set(kind, scalar(s.Stop.Text))
	case flow.KindAgent, flow.KindSuite, flow.KindApprove, flow.KindEmit, flow.KindWait, flow.KindLog, flow.KindFail:
		b.set(kind, given(&s.Text))
		b.set("choices", texts(s.Choices))
		b.set("show", template(s.Show))
		b.set("hide_diff", flag(s.HideDiff))
		b.set("data", template(s.Data))
	}
}

func media(b block, m *flow.Media) {
	b.set("media", scalar(m.Type))
	b.set("ask", template(m.Ask))
	b.set("provider", text(m.Driver.Text))
	b.set("model", text(m.Model))
	b.set("size", text(m.Size))
	b.set("duration", duration(m.Duration))
	b.set("path", template(m.Path))
}

func command(c *flow.Command) *yaml.Node {
	if c == nil {
		return nil
	}
	return cmp.Or(templates(c.Argv), template(c.Script))
}

func fields(all []flow.Field) *yaml.Node {
	b := newBlock(nil)
	for _, field := range all {
		one := newBlock(nil)
		one.set("type", cmp.Or(texts(field.Choices), scalar(string(field.Type))))
		one.set("optional", flag(field.Optional))
		one.set("description", text(field.Description))
		b.set(field.Name, one.short("type"))
	}
	if b.node() == nil {
		return nil
	}
	return b.inline()
}

func gate(g flow.Gate) *yaml.Node {
	section := flow.Language().Gate(g.Name)
	b := newBlock(section)
	b.set("gate", scalar(g.Name))
	options := map[string]*yaml.Node{
		"max_lines": count(g.MaxLines), "min_lines": count(g.MinLines),
		"pattern": text(g.Pattern.Text), "present": plain(strconv.FormatBool(g.Present)),
		"command": command(g.Command), "expect": integer(g.Expect), "timeout": duration(g.Timeout),
		"red": plain(strconv.FormatBool(g.Red)), "marker": scalar(g.Marker), "results": text(g.Results), "passes": integer(g.Passes),
		"report": text(g.Report), "floor": text(g.Floor), "paths": texts(g.Paths), "source": text(g.Source), "claim": text(g.Claim),
	}
	if g.Cold != nil {
		cold := namedBlock("cold")
		cold.set("command", command(&g.Cold.Command))
		cold.set("threshold", number(g.Cold.Threshold))
		options["cold"] = cold.inline()
	}
	for _, key := range cmp.Or(section, &flow.Section{}).Keys {
		b.set(key.Name, options[key.Name])
	}
	return b.short("gate")
}

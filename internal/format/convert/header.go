package convert

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/meter"
)

// printer writes one flow's files.
type printer struct {
	flow     *flow.Flow
	subflows map[string]string // a folder's name, by Subflow.Key
	library  []folder.Library

	files    map[string]string
	names    taken             // of prompt files, without .md
	byText   map[string]string // the name of each prompt file
	roleUses map[string]int    // in lower case
	clashes  map[string]bool   // whether the role library has a text for a role
}

func newPrinter(f *flow.Flow, subflows map[string]string, library []folder.Library) *printer {
	p := &printer{
		flow: f, subflows: subflows, library: library, files: map[string]string{},
		names: taken{"instructions": true}, byText: map[string]string{}, roleUses: map[string]int{}, clashes: map[string]bool{},
	}
	for _, s := range f.Steps {
		if s.Agent != nil {
			p.roleUses[strings.ToLower(s.Agent.Role)]++
		}
	}
	return p
}

func (p *printer) print() error {
	var out strings.Builder
	if header := p.header(); header != nil {
		text, err := encode(header)
		if err != nil {
			return err
		}
		out.WriteString(text)
	}
	for _, t := range p.flow.Triggers {
		if t.Disabled {
			fmt.Fprintf(&out, "# Turned off: cron %q%s\n", t.Cron, strings.TrimSuffix(" in "+strings.Join(strings.Fields(t.Timezone), " "), " in "))
		}
	}
	if out.Len() > 0 {
		out.WriteString("\n")
	}
	out.WriteString("steps:")
	for i, s := range p.flow.Steps {
		text, err := encode(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{p.step(i, s)}})
		if err != nil {
			return fmt.Errorf("step %s: %w", s.ID, err)
		}
		out.WriteString("\n" + indented(text))
	}
	p.files["flow.yaml"] = out.String()
	if !p.flow.Instructions.Empty() {
		p.files["instructions.md"] = spell(p.flow.Instructions.Trimmed()) + "\n"
	}
	return nil
}

func indented(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString("  ")
		}
		out.WriteString(line)
	}
	return out.String()
}

func (p *printer) header() *yaml.Node {
	f, b := p.flow, newBlock(nil)
	b.set("name", text(f.Title))
	b.set("description", text(f.Description))
	b.set("inputs", inputs(f.Inputs))
	b.set("promises", promises(f.Promises))
	b.set("result", template(f.Result))
	b.set("commit", template(f.Commit))
	b.set("max_cost", money(f.Limits.USD))
	b.set("max_calls", count(f.Limits.Calls))
	b.set("max_tokens", count(f.Limits.Tokens))
	if f.SendBacks != flow.DefaultSendBacks {
		b.set("send_backs", integer(f.SendBacks))
	}
	b.set("workers", count(f.Workers))
	b.set("serial", flag(f.Serial))
	b.set("deadline", duration(f.Deadline))
	b.set("on_limit", text(string(f.OnLimit)))
	b.set("provider", provider(f.Provider))
	b.set("tiers", byName(f.Tiers, scalar))
	b.set("workdir", text(f.Workdir))
	b.set("worktree", flag(f.Worktree))
	b.set("pass_env", oneOrMore(f.PassEnv))
	b.set("watch", oneOrMore(f.Watch))
	b.set("incidental", oneOrMore(f.Incidental))
	b.set("context", contextServer(f.Context))
	b.set("schedule", text(f.Day.Text))
	var crons []string
	var zone string
	for _, t := range running(f.Triggers) {
		crons, zone = append(crons, t.Cron), cmp.Or(zone, t.Timezone)
	}
	b.set("cron", oneOrMore(crons))
	b.set("timezone", text(zone))
	return b.node()
}

// running lists the enabled triggers, without their ids, which are only labels.
func running(triggers []flow.Trigger) (on []flow.Trigger) {
	for _, t := range triggers {
		if t.ID = ""; !t.Disabled {
			on = append(on, t)
		}
	}
	return on
}

func money(amount meter.Money) *yaml.Node {
	if amount == 0 {
		return nil
	}
	return plain(amount.Decimal())
}

func byName[V any](values map[string]V, write func(V) *yaml.Node) *yaml.Node {
	b := newBlock(nil)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		b.set(name, write(values[name]))
	}
	return b.node()
}

func inputs(all []flow.Input) *yaml.Node {
	b := newBlock(nil)
	for _, input := range all {
		one := newBlock(nil)
		if input.Default != nil {
			one.set("default", scalar(*input.Default))
		}
		one.set("description", text(input.Description))
		b.set(input.Name, one.short("default"))
	}
	return b.node()
}

func promises(all flow.Promises) *yaml.Node {
	b := newBlock(nil)
	b.set("inputs", text(all.Inputs))
	b.set("outputs", text(all.Outputs))
	b.set("invariants", list(all.Invariants, func(invariant flow.Invariant) *yaml.Node {
		one := newBlock(nil)
		one.set("text", scalar(invariant.Text))
		if invariant.Gate != nil {
			one.set("gate", gate(*invariant.Gate))
		}
		return one.short("text")
	}))
	return b.node()
}

func contextServer(server *flow.ContextServer) *yaml.Node {
	if server == nil {
		return nil
	}
	b := namedBlock("context")
	b.set("command", texts(server.Command))
	b.set("tool", text(server.Tool))
	b.set("arguments", byName(server.Arguments, func(value any) *yaml.Node {
		var n yaml.Node
		_ = n.Encode(value) // it was read from YAML or JSON
		return &n
	}))
	b.set("timeout", number(server.Timeout.Seconds()))
	return b.Node
}

func provider(p *flow.Provider) *yaml.Node {
	if p == nil {
		return nil
	}
	b := newBlock(nil)
	b.set("name", text(p.Name))
	b.set("model", text(p.Model))
	b.set("command", texts(p.Command))
	b.set("url", text(p.URL))
	b.set("max_tokens", count(p.MaxTokens))
	b.set("billing", text(p.Billing))
	b.set("price", price(p.Price))
	b.set("vendor", text(p.Vendor))
	b.set("env", byName(p.Env, text))
	b.set("state", texts(p.State))
	b.set("server", text(p.Server))
	b.set("tool", text(p.Tool))
	b.set("replies", byName(p.Replies, func(replies []flow.Reply) *yaml.Node { return list(replies, reply) }))
	b.set("reply", text(p.Reply))
	b.set("file", text(p.File))
	b.set("default", text(p.Default))
	return b.short("name")
}

func price(rate *meter.Rate) *yaml.Node {
	if rate == nil {
		return nil
	}
	if all := rate.Input; *rate == (meter.Rate{Input: all, Output: all, CacheRead: all, CacheWrite: all}) {
		return plain(all.Decimal())
	}
	b := newBlock(nil)
	b.set("input", plain(rate.Input.Decimal()))
	b.set("output", plain(rate.Output.Decimal()))
	b.set("cache_read", plain(rate.CacheRead.Decimal()))
	b.set("cache_write", plain(rate.CacheWrite.Decimal()))
	return b.inline()
}

func reply(r flow.Reply) *yaml.Node {
	b := newBlock(nil)
	if r.Say != "" || r.Blank {
		b.set("say", scalar(r.Say))
	}
	b.set("writes", byName(r.Writes, scalar))
	b.set("binary", byName(r.Binary, func(data []byte) *yaml.Node { return scalar(base64.StdEncoding.EncodeToString(data)) }))
	b.set("patch", text(r.Patch))
	b.set("deletes", list(r.Deletes, scalar))
	b.set("executable", list(r.Executable, scalar))
	if u := r.Usage; u != nil {
		usage := newBlock(nil)
		usage.set("input", count(u.Input))
		usage.set("output", count(u.Output))
		usage.set("cache_read", count(u.CacheRead))
		usage.set("cache_write", count(u.CacheWrite))
		b.set("usage", usage.inline())
	}
	b.set("model", text(r.Model))
	b.set("delay", duration(r.Delay))
	b.set("error", text(r.Error))
	return b.short("say")
}

package armaflow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// agent is the compiler's state for one agent's conversation at the current line.
type agent struct {
	exists bool
	life   int // how many agents of this name were killed before it
	pos    diag.Pos

	settings flow.Agent // what each of its turns starts from
	timeout  time.Duration
	schema   *schema

	queue  []flow.Template // messages for its next turn
	turn   string          // the step of its latest turn
	result string          // the step whose text is its result
	open   []string        // the steps that a wait for it must follow

	split diag.Pos // the condition after which it is not known which turn was its last
	lost  bool     // one branch of that condition killed it
}

// agentName is the name without the # of its channel.
func agentName(w word) string { return composed(strings.TrimPrefix(w.text, "#")) }

// composed is the form in which names are compared, since editors differ in how they store an accented letter.
func composed(name string) string { return norm.NFC.String(name) }

func (c *compiler) declare(names ...word) {
	for _, w := range names {
		if _, seen := c.spawned[agentName(w)]; !seen && agentName(w) != "" {
			c.spawned[agentName(w)] = w.pos
			c.names.Words = append(c.names.Words, agentName(w))
		}
	}
}

// named checks that the script has such an agent somewhere.
func (c *compiler) named(w word) (name string, ok bool) {
	name = agentName(w)
	if _, ok = c.spawned[name]; !ok {
		c.refuse(w.pos, "unknown_agent", "there is no agent "+strconv.Quote(name), cmp.Or(c.names.Choose(name), "start it with /spawn"))
	}
	return name, ok
}

// living checks that the agent has been spawned, and not killed, at this line.
func (c *compiler) living(w word) (name string, ok bool) {
	name, ok = c.named(w)
	switch a := c.agents[name]; {
	case !ok:
	case a.lost:
		c.refuseSplit(w.pos, "whether "+name+" is alive", a.split)
	case !a.exists && a.life > 0:
		c.refuse(w.pos, "unknown_agent", name+" has been killed", "spawn it again, or move this line above the /kill")
	case !a.exists:
		c.refuse(w.pos, "unknown_agent", name+" does not exist here", fmt.Sprintf("move this line below its /spawn, on line %d", c.spawned[name].Line))
	default:
		return name, true
	}
	return name, false
}

// create makes an agent if it is new, and gives it the line's flags and schema.
func (c *compiler) create(w word, l *line, like agent) string {
	name := agentName(w)
	a := c.agents[name]
	if !a.exists {
		a.exists, a.pos, a.settings, a.timeout = true, l.pos, like.settings, like.timeout
		if !like.exists {
			a.settings.Allow = c.allowed(l.pos)
		}
	}
	if model := l.arg("model"); model.text != "" && model.text != a.settings.Model.Text {
		a.settings.Model = flow.Word{Text: model.text, Pos: model.pos}
	}
	if provider := l.arg("provider"); provider.text != "" && provider.text != cmp.Or(a.settings.Provider, &flow.Provider{}).Name {
		a.settings.Provider = &flow.Provider{Name: provider.text, Pos: provider.pos}
	}
	if l.text("budget") != "" {
		a.settings.MaxCost = c.money(l.arg("budget"))
	}
	if l.text("timeout") != "" {
		a.timeout = c.limit(l.arg("timeout"))
	}
	for _, path := range c.folders(l.lists["allow"]) {
		a.settings.Allow = append(slices.Clip(a.settings.Allow), flow.Literal(path, l.pos))
	}
	a.schema = cmp.Or(c.schemas[l], a.schema)
	c.agents[name] = a
	return name
}

// tell queues a message for an agent's next turn.
func (c *compiler) tell(name string, at diag.Pos, message flow.Template) {
	a := c.agents[name]
	if a.split != (diag.Pos{}) {
		c.refuseSplit(at, "the conversation with "+name, a.split)
		return
	}
	message.Pos = at
	a.queue = append(slices.Clip(a.queue), message)
	c.agents[name] = a
}

// flush starts a turn with all of an agent's queued messages.
func (c *compiler) flush(name string) {
	a := c.agents[name]
	if len(a.queue) == 0 {
		return
	}
	asked := a.settings
	s := &flow.Step{ID: c.newID(name, true), Kind: flow.KindAgent, Pos: a.queue[0].Pos, Agent: &asked, Timeout: a.timeout}
	if a.schema != nil {
		s.Output = a.schema.fields
		a.queue = append(slices.Clip(a.queue), flow.Literal(a.schema.note, s.Pos))
	}
	asked.Prompt = flow.Paragraphs(a.queue...)
	first := a.open
	if a.turn != "" {
		asked.Continues = flow.Word{Text: a.turn, Pos: s.Pos}
	} else {
		first = c.open(life{name, a.life}, s)
	}
	a.turn = c.start(s, slices.Clone(first)...)
	for i, edge := range s.Needs {
		s.Needs[i].OrderOnly = !slices.ContainsFunc(asked.Prompt.Refs(), func(ref flow.Ref) bool {
			return ref.Name == edge.From && slices.Equal(ref.Path, []string{flow.PartText})
		})
	}
	if a.result = a.turn; a.schema != nil && a.schema.pipe.text != "" {
		a.result = c.filter(a.schema.pipe, a.turn)
	}
	a.queue, a.open = nil, []string{a.result}
	c.agents[name] = a
}

// busy flushes an agent's queue, and reports an error if the agent has no turn to wait for.
func (c *compiler) busy(w word) (a agent, ok bool) {
	name, ok := c.living(w)
	if !ok {
		return a, false
	}
	c.flush(name)
	if a = c.agents[name]; len(a.open) == 0 {
		c.refuse(w.pos, "idle_agent", name+" has been given nothing to do, so it has no result", "give it a task, or send it a /msg first")
	}
	return a, len(a.open) > 0
}

// resultOf gives the step whose text is the agent's result.
func (c *compiler) resultOf(w word) (id string, ok bool) {
	a, ok := c.busy(w)
	if ok && a.result == "" {
		c.refuseSplit(w.pos, "the result of "+agentName(w), a.split)
	}
	c.passTextOn(a.result)
	return a.result, a.result != ""
}

// passTextOn makes a merge output the text of whichever turn ran, with no heading.
func (c *compiler) passTextOn(id string) {
	if c.merges[id] {
		c.step(id).First = true
		for _, edge := range c.step(id).Needs {
			c.passTextOn(edge.From)
		}
	}
}

// results gives each agent's result under its name.
func (c *compiler) results(agents ...word) flow.Template {
	var sections []flow.Template
	for _, w := range agents {
		if id, ok := c.resultOf(w); ok {
			sections = append(sections, flow.Template{Parts: []flow.Part{{Text: "── " + agentName(w) + " ──\n"}, read(id, flow.PartText, w.pos)}})
		}
	}
	return flow.Paragraphs(sections...)
}

// finishAgents flushes the messages that are still queued at the end of the script, and warns of unused agents.
func (c *compiler) finishAgents() {
	for _, name := range c.names.Words {
		c.flush(name)
		if a := c.agents[name]; a.exists && len(a.open) == 0 && !c.problems.HasErrors() {
			c.warn(a.pos, "idle_agent", name+" is never given anything to do", "give it a task or a /msg, or remove it")
		}
	}
}

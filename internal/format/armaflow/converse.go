package armaflow

import (
	"cmp"
	"slices"
	"strconv"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// handOn is the instruction that follows the result which an arrow passes to a new agent.
const handOn = "Continue from the result above."

func (c *compiler) spawn(l *line) {
	if c.has(l, `NAME "TASK"`, "agentName") {
		c.assign(c.create(l.arg("agentName"), l, agent{}), l, nil)
	}
}

// assign starts the line's task, if it has one, with the results of some agents.
func (c *compiler) assign(name string, l *line, given []word) {
	if l.text("task") == "" {
		return
	}
	c.tell(name, l.pos, flow.Paragraphs(c.template(l.arg("task"), quietly), c.results(given...)))
	c.flush(name)
	c.joined = nil
}

func (c *compiler) chain(l *line) {
	if l.isArrow() {
		c.handOver(l)
		return
	}
	if !c.has(l, `NAME "TASK"`, "agentName") {
		return
	}
	name := c.create(l.arg("agentName"), l, agent{})
	seen := map[string]bool{name: true}
	others := slices.DeleteFunc(slices.Clone(c.joined), func(w word) bool {
		other := agentName(w)
		spare := seen[other] || c.agents[other].result == "" || c.collects.delivers(l, other, name)
		seen[other] = true
		return spare
	})
	c.assign(name, l, others)
	c.awaitAgents(l.arg("agentName"))
}

// handOver compiles /chain a -> b. An agent that has worked already is only awaited.
func (c *compiler) handOver(l *line) {
	names := l.lists["agentNames"]
	c.awaitAgents(names[0])
	for i, w := range names[1:] {
		if len(c.agents[agentName(w)].open) == 0 {
			c.tell(c.create(w, l, agent{}), w.pos, flow.Paragraphs(c.results(names[i]), flow.Literal(handOn, w.pos)))
		}
		c.awaitAgents(w)
	}
	c.joined = nil
}

func (c *compiler) awaitAgents(names ...word) {
	var ids []string
	for _, w := range names {
		a, _ := c.busy(w)
		ids = append(ids, a.open...)
	}
	c.await(ids...)
}

func (c *compiler) worker(l *line) {
	if !c.has(l, `PARENT NAME "TASK"`, "parent", "agentName", "task") {
		return
	}
	parent, ok := c.living(l.arg("parent"))
	c.assign(c.create(l.arg("agentName"), l, c.agents[parent]), l, nil)
	if ok {
		c.tell(parent, l.pos, c.results(l.arg("agentName")))
	}
}

func (c *compiler) msg(l *line) {
	if c.has(l, `NAME "TEXT"`, "target", "message") {
		c.send(l, l.arg("target"), c.template(l.arg("message"), warily))
	}
}

// send queues a message. A drawing may put it ahead of the agent's /spawn.
func (c *compiler) send(l *line, to word, message flow.Template) {
	check := c.named
	if c.agents[agentName(to)].life > 0 {
		check = c.living
	}
	if name, ok := check(to); ok {
		c.tell(name, l.pos, message)
	}
}

func (c *compiler) join(l *line) {
	if c.has(l, "NAME ...", "agentNames") {
		c.awaitAgents(l.lists["agentNames"]...)
		c.joined = slices.Concat(c.joined, l.lists["agentNames"])
	}
}

func (c *compiler) collect(l *line) {
	if c.has(l, "NAME ... -> TARGET", "collectTarget", "agentNames") {
		collected := c.results(l.lists["agentNames"]...)
		c.variables["collected"], c.joined = variable{value: collected}, nil
		c.send(l, l.arg("collectTarget"), collected)
	}
}

func (c *compiler) wait(l *line) {
	w, event := l.arg("agentName"), l.arg("event")
	w.text, event.text = composed(w.text), composed(event.text)
	_, isAgent := c.spawned[agentName(w)]
	switch {
	case w.text == "" && event.text != "":
		c.awaitEvent(l, event)
	case !c.has(l, "NAME", "agentName"):
	case !isAgent && c.events[w.text]:
		c.awaitEvent(l, w)
	case !isAgent && c.names.Suggest(w.text) == "":
		c.refuse(w.pos, "unknown_agent", "there is no agent "+strconv.Quote(w.text)+", and nothing emits such an event",
			"for an event that `rein signal` sends, write /wait --event "+token(w.text))
	default:
		a, _ := c.busy(w)
		if l.text("timeout") != "" {
			c.applyWaitTimeout(a, l.arg("timeout"))
		}
		c.await(a.open...)
		if c.events[event.text] {
			c.awaitEvent(l, event)
		} else if event.text != "" {
			c.warn(event.pos, "no_effect", "nothing emits "+strconv.Quote(event.text)+", so this waits for the agent to complete", "write complete")
		}
	}
}

// applyWaitTimeout applies the timeout of a /wait to the turn that it waits for.
func (c *compiler) applyWaitTimeout(a agent, timeout word) {
	switch limit := c.limit(timeout); {
	case a.split != diag.Pos{}:
		c.refuseSplit(timeout.pos, "the turn that this limit is for", a.split)
	case a.turn != "" && !c.done[a.turn]:
		s := c.step(a.turn)
		s.Timeout = min(cmp.Or(s.Timeout, limit), limit)
	}
}

func (c *compiler) awaitEvent(l *line, event word) {
	s := &flow.Step{Kind: flow.KindWait, Pos: l.pos, Text: flow.Literal(event.text, event.pos)}
	if l.text("timeout") != "" {
		s.Timeout = c.limit(l.arg("timeout"))
	}
	c.keep("event_data", c.do("wait-"+event.text, s), l.pos)
	for i := range s.Needs {
		s.Needs[i].OrderOnly = true // otherwise an event with no data would get the last step's text
	}
}

// kill stops the turns that may still be running, and drops what is queued.
func (c *compiler) kill(l *line) {
	if !c.has(l, "NAME", "agentName") {
		return
	}
	name, ok := c.living(l.arg("agentName"))
	a := c.agents[name]
	if !ok {
		return
	}
	if a.split != (diag.Pos{}) && slices.ContainsFunc(a.open, func(id string) bool { return !c.done[id] }) {
		c.refuseSplit(l.pos, "the turn that "+name+" is taking", a.split)
	}
	if a.result != a.turn && a.turn != "" && !c.done[a.result] {
		c.stop(l, name, a.result)
	}
	for id := a.turn; id != "" && !c.done[id]; id = c.step(id).Agent.Continues.Text {
		c.stop(l, name, id)
	}
	c.agents[name] = agent{life: a.life + 1}
}

func (c *compiler) stop(l *line, name, id string) {
	c.do("kill-"+name, &flow.Step{Kind: flow.KindStop, Pos: l.pos, Stop: flow.Word{Text: id, Pos: l.pos}})
}

// refuseKilledResults reports a /kill that may stop a turn whose result another step reads.
func (c *compiler) refuseKilledResults() {
	stops, reported := map[string]*flow.Step{}, map[string]bool{}
	for _, s := range c.flow.Steps {
		stops[s.Stop.Text] = s
	}
	for _, s := range c.flow.Steps {
		for _, id := range stepsIn(s.Refs()) {
			if stop := stops[id]; stop != nil && stops[s.ID] == nil && !reported[id] {
				reported[id] = true
				c.refuse(stop.Pos, "killed_too_soon", id+" may be killed before it gives the result that "+s.ID+" reads", "/wait for it before this line")
			}
		}
	}
}

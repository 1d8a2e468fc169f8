package armaflow

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// agentSettings are the flags of an agent that are one value in its config.
var agentSettings = []string{"model", "provider", "timeout", "budget"}

// tasks are the directives that are drawn as a node of type task, with their config keys.
var tasks = map[string][]string{
	"msg": {"target", "message"}, "seed": {"target", "role", "content", "file"}, "pipe": {"source", "script", "target"},
	"log": {"message"}, "emit": {"message"}, "set": {"variable", "value"}, "sleep": {"duration"}, "kill": {"agentName"}, "allow": {},
}

// schemaKeys pairs the flags of /complete with the keys of a completionSchema.
var schemaKeys = map[string]string{"purpose": "purpose", "sticky_description": "stickyDescription", "pipe": "pipe"}

// drawer converts a script into an equivalent drawing.
type drawer struct {
	Drawing
	tails  []Edge            // the edges that lead into the next node
	agents map[string]string // the node of each agent, leaving out branches that have ended
	first  map[string]string // the first node of each agent
	seeds  []Node
	depth  int
	inside bool // of a /parallel
}

func draw(lines []*line) Drawing {
	d := &drawer{Drawing: Drawing{Nodes: []Node{}}, agents: map[string]string{}, first: map[string]string{}}
	for _, l := range lines {
		d.header(l)
	}
	blocks, problems := nest(lines)
	if problems.HasErrors() {
		blocks = nil
		for _, l := range withoutHeaders(lines) {
			flat := *l
			flat.broken = l.broken || slices.Contains([]string{"parallel", "end", "if", "elif", "else", "endif"}, l.verb)
			blocks = append(blocks, &block{line: &flat})
		}
	}
	d.blocks(blocks)
	d.linkSeeds()
	d.Edges = cleanEdges(d.Edges)
	return d.Drawing
}

func (d *drawer) header(l *line) {
	switch value := l.text("value"); l.verb {
	case "name":
		d.Name = value
	case "description":
		d.Description = value
	case "budget":
		d.Budget = numberOrText(value)
	case "timeout":
		d.Timeout = numberOrText(value)
	case "trigger":
		d.Trigger = &Trigger{Type: l.text("type")}
		*d.Trigger.argument() = value
	}
}

func numberOrText(text string) any {
	if number, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
		return number
	}
	return text
}

func (d *drawer) float(stem, kind string, config Config) string {
	id := stem + "-" + strconv.Itoa(len(d.Nodes))
	d.Nodes = append(d.Nodes, Node{ID: id, Type: kind, Config: config})
	return id
}

func (d *drawer) node(stem, kind string, config Config) string {
	id := d.float(stem, kind, config)
	for _, e := range d.tails {
		d.Edges = append(d.Edges, Edge{e.From, id, e.Label})
	}
	d.tails = []Edge{{From: id, Label: "chain"}}
	return id
}

// link draws an edge to a node from each of the agents that it names.
func (d *drawer) link(id, label string, agents ...word) {
	for _, w := range agents {
		if from := d.agents[agentName(w)]; from != "" {
			d.Edges = append(d.Edges, Edge{from, id, label})
		}
	}
}

func configOf(l *line, keys ...string) Config {
	config := Config{}
	for _, key := range keys {
		if l.text(key) != "" {
			config[key] = l.text(key)
		}
	}
	for key, words := range l.lists {
		config[key] = anyTexts(words)
	}
	return config
}

func anyTexts(words []word) []any {
	texts := []any{}
	for _, w := range words {
		texts = append(texts, w.text)
	}
	return texts
}

// takeBlock removes and returns the first block, if it is a sound one of this verb.
func takeBlock(blocks *[]*block, verb string) *line {
	if len(*blocks) == 0 || (*blocks)[0].verb != verb || (*blocks)[0].broken {
		return nil
	}
	l := (*blocks)[0].line
	*blocks = (*blocks)[1:]
	return l
}

func (d *drawer) blocks(blocks []*block) {
	for len(blocks) > 0 {
		d.next(&blocks)
	}
}

func (d *drawer) next(blocks *[]*block) {
	b := (*blocks)[0]
	*blocks = (*blocks)[1:]
	switch {
	case b.verb == "parallel" && (!b.broken || b.body != nil):
		d.parallel(b)
	case b.broken, b.verb == "complete", b.verb == "field", b.isArrow() && d.inside:
		d.node("directive", "directive", Config{"line": b.String()})
	case b.verb == "if" || b.verb == "elif":
		d.branch(b)
	case b.startsAgent():
		d.agent(b.line, takeSchema(blocks))
	default:
		d.directive(b.line)
	}
}

func takeSchema(blocks *[]*block) map[string]any {
	l := takeBlock(blocks, "complete")
	if l == nil {
		return nil
	}
	schema, fields := map[string]any{"sticky": l.text("sticky") == ""}, []any{}
	for flag, key := range schemaKeys {
		if l.text(flag) != "" {
			schema[key] = l.text(flag)
		}
	}
	for l := takeBlock(blocks, "field"); l != nil; l = takeBlock(blocks, "field") {
		field := map[string]any{"name": l.text("name"), "type": l.text("type"), "required": l.text("required") != "", "description": l.text("description")}
		if choices, isEnum := enumChoices(l.text("type")); isEnum {
			field["type"], field["enumValues"] = "enum", anyTexts(wordsAt(l.pos, choices...))
		}
		fields = append(fields, field)
	}
	schema["fields"] = fields
	return schema
}

func (d *drawer) agent(l *line, schema map[string]any) {
	config := configOf(l, append([]string{"task", "parent"}, agentSettings...)...)
	delete(config, "agentNames")
	if config["wait"] = l.verb == "chain"; schema != nil {
		config["completionSchema"] = schema
	}
	names := []word{l.arg("agentName")}
	if l.isArrow() {
		names = l.lists["agentNames"]
		d.spawn(names[0], Config{"wait": true})
		names, config["handoff"] = names[1:], true
	}
	if l.verb == "worker" {
		config["role"] = "worker"
	}
	for _, name := range names {
		d.link(d.spawn(name, maps.Clone(config)), "child", l.arg("parent"))
	}
}

func (d *drawer) spawn(name word, config Config) string {
	config["agentName"] = name.text
	id := d.node(cmp.Or(agentName(name), "spawn"), "spawn", config)
	d.agents[agentName(name)], d.first[agentName(name)] = id, cmp.Or(d.first[agentName(name)], id)
	delete(d.agents, "")
	return id
}

func (d *drawer) directive(l *line) {
	switch l.verb {
	case "join":
		d.link(d.node(l.verb, "join", configOf(l)), l.verb, l.lists["agentNames"]...)
	case "collect":
		config := configOf(l)
		config["collectTarget"] = l.text("collectTarget")
		d.link(d.node(l.verb, "join", config), l.verb, l.lists["agentNames"]...)
	case "wait":
		d.link(d.node(l.verb, "wait", configOf(l, "agentName", "event", "timeout")), l.verb, l.arg("agentName"))
	case "approve":
		d.node("approval", "approval", Config{"prompt": l.text("prompt"), "gateType": "confirm"})
	case "gate":
		d.node("gate", "gate", Config{"prompt": l.text("prompt"), "gateType": l.text("gateType")})
	default:
		d.task(l)
	}
}

func (d *drawer) task(l *line) {
	config := configOf(l, tasks[l.verb]...)
	config["action"] = l.verb
	switch l.verb {
	case "seed":
		place := d.node
		if d.depth == 0 { // in a block, only edges can say where it is
			place = d.float
		}
		place(cmp.Or(agentName(l.arg("target")), "seed"), "task", config)
		d.seeds = append(d.seeds, d.Nodes[len(d.Nodes)-1])
	case "pipe":
		config["source"] = l.text("source")
		d.link(d.node("task", "task", config), "pipe", l.arg("source"))
	default:
		d.node("task", "task", config)
	}
}

// linkSeeds puts each agent's seeds in a line that ends at the agent.
func (d *drawer) linkSeeds() {
	next, edges := d.first, []Edge{}
	for _, seed := range slices.Backward(d.seeds) {
		if name := nameKey(seed.Config.text("target")); next[name] != "" {
			edges, next[name] = append(edges, Edge{seed.ID, next[name], "seed"}), seed.ID
		}
	}
	slices.Reverse(edges)
	d.Edges = append(d.Edges, edges...)
}

func (d *drawer) parallel(b *block) {
	id := d.node("parallel", "parallel", Config{})
	var ends []Edge
	d.depth, d.inside = d.depth+1, true
	for members := b.body; len(members) > 0; {
		d.tails = []Edge{{From: id}}
		d.next(&members)
		ends = append(ends, Edge{From: d.tails[0].From})
	}
	d.depth, d.inside = d.depth-1, false
	if len(ends) > 0 {
		d.tails = ends
	}
	d.node("end", "end", Config{})
}

func (d *drawer) branch(b *block) {
	config := Config{"expression": b.text("expression")}
	if b.verb == "elif" {
		config["elif"] = true
	}
	if b.hasElse && len(b.otherwise) == 0 { // otherwise a save would drop the empty /else
		config["else"] = true
	}
	id, outer := d.node("condition", "condition", config), d.agents
	var ends []Edge
	d.depth++
	for i, body := range [][]*block{b.body, b.otherwise} {
		d.tails, d.agents = []Edge{{From: id, Label: strconv.FormatBool(i == 0)}}, maps.Clone(outer)
		d.blocks(body)
		ends = append(ends, d.tails...)
	}
	d.tails, d.agents, d.depth = ends, outer, d.depth-1
}

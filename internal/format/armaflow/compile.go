package armaflow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/text/diag"
)

// compiler walks a script once, and keeps what is known at each line in its state.
type compiler struct {
	state
	flow     *flow.Flow
	problems diag.List

	index   map[string]int  // of each step, by its id
	counts  map[string]int  // how often each stem of an id has been used
	merges  map[string]bool // the joins that stand for an agent's turns in several branches
	spawned map[string]diag.Pos
	names   diag.Speller // of the agents, in script order
	events  map[string]bool
	schemas map[*line]*schema
	seeds   map[life][]seed
	openers []opener

	collects collects

	together bool // the lines of a /parallel are being compiled
}

// compile turns a script into a flow. The flow is never nil.
func compile(name string, pos diag.Pos, lines []*line) (*flow.Flow, diag.List) {
	c := &compiler{
		flow:  &flow.Flow{Name: name, Pos: pos, SendBacks: flow.DefaultSendBacks},
		state: state{done: map[string]bool{}, agents: map[string]agent{}, variables: map[string]variable{}},
		index: map[string]int{}, counts: map[string]int{}, merges: map[string]bool{}, spawned: map[string]diag.Pos{},
		events: map[string]bool{}, seeds: map[life][]seed{},
	}
	blocks, problems := nest(lines)
	c.problems = problems
	c.scan(lines)
	c.blocks(blocks)
	c.finishAgents()
	c.attachSeeds()
	c.refuseKilledResults()
	c.dropIdleJoins()
	if len(c.flow.Steps) == 0 && !c.problems.HasErrors() {
		c.problems.Add(diag.Errorf(pos, "empty_flow", "the flow does nothing").WithHint(`add a line such as /chain helper "Say hello."`))
	}
	return c.flow, c.problems
}

// scan is a first pass for what applies regardless of position: headers, schemas, agent names and events.
func (c *compiler) scan(lines []*line) {
	c.schemas, c.collects = c.readSchemas(withoutHeaders(lines)), findCollects(lines)
	headed := map[string]*line{}
	for _, l := range lines {
		c.problems.Add(l.problems...)
		switch {
		case l.isHeader():
			if earlier := headed[l.verb]; earlier != nil {
				c.warn(earlier.pos, "no_effect", fmt.Sprintf("the /%s on line %d replaces this one", l.verb, l.pos.Line), "keep one")
			}
			headed[l.verb] = l
			c.header(l)
		case l.isArrow():
			c.declare(l.lists["agentNames"][1:]...)
		case l.startsAgent():
			c.declare(l.arg("agentName"))
		case l.verb == "emit":
			event, _ := splitEvent(l.arg("message"))
			c.events[event.text] = true
		}
	}
}

func (c *compiler) blocks(blocks []*block) {
	for _, b := range blocks {
		switch b.verb {
		case "parallel":
			c.parallel(b)
		case "if", "elif":
			c.branch(b)
		default:
			c.directive(b.line)
		}
	}
}

func (c *compiler) directive(l *line) {
	do := map[string]func(*compiler, *line){
		"spawn": (*compiler).spawn, "chain": (*compiler).chain, "worker": (*compiler).worker, "msg": (*compiler).msg,
		"seed": (*compiler).seed, "wait": (*compiler).wait, "join": (*compiler).join, "collect": (*compiler).collect,
		"kill": (*compiler).kill, "allow": (*compiler).setAllow, "approve": (*compiler).approve, "gate": (*compiler).approve,
		"pipe": (*compiler).pipe, "set": (*compiler).set, "log": (*compiler).log, "emit": (*compiler).emit, "sleep": (*compiler).sleep,
	}[l.verb]
	if do != nil {
		do(c, l)
	}
}

func (c *compiler) header(l *line) {
	switch value := l.arg("value"); l.verb {
	case "name":
		c.flow.Title = value.text
	case "description":
		c.flow.Description = value.text
	case "budget":
		c.flow.Limits.USD = c.money(value)
	case "timeout":
		c.flow.Deadline = c.limit(value)
	default:
		c.trigger(l.arg("type"), value)
	}
}

func (c *compiler) trigger(kind, value word) {
	c.flow.Triggers = nil
	switch kind.text {
	case "manual":
		if value.text != "" && !strings.HasPrefix(value.text, "#") {
			c.warn(value.pos, "no_effect", "a manual trigger has no use for "+strconv.Quote(value.text), "remove it, or write /trigger cron")
		}
	case "cron":
		c.flow.Triggers = []flow.Trigger{{Cron: value.text, Pos: value.pos}}
	case "event", "webhook":
		c.warn(kind.pos, "unsupported", "no "+kind.text+" starts a flow in rein", "have its sender call `rein run`")
	default:
		c.refuse(kind.pos, "bad_value", "there is no trigger "+strconv.Quote(kind.text), diag.Choose(kind.text, []string{"manual", "cron", "event", "webhook"}))
	}
}

func (c *compiler) refuse(pos diag.Pos, kind, message, hint string) {
	c.problems.Add(diag.Errorf(pos, kind, "%s", message).WithHint("%s", hint))
}

func (c *compiler) warn(pos diag.Pos, kind, message, hint string) {
	c.problems.Add(diag.Warnf(pos, kind, "%s", message).WithHint("%s", hint))
}

// has reports whether the line has these arguments, and refuses it if not.
func (c *compiler) has(l *line, usage string, keys ...string) bool {
	for _, key := range keys {
		if strings.TrimSpace(l.text(key)) == "" && len(l.lists[key]) == 0 {
			if !l.broken {
				c.refuse(l.arg(key).pos, "missing_argument", "this /"+l.verb+" has no "+key, "write /"+l.verb+" "+usage)
			}
			return false
		}
	}
	return true
}

func (c *compiler) money(w word) meter.Money {
	amount, err := meter.ParseMoney(w.text)
	if err != nil || amount <= 0 {
		c.refuse(w.pos, "bad_value", strconv.Quote(w.text)+" is not a budget", "write dollars, above zero, as in 2.50")
	}
	return amount
}

// duration reads milliseconds, or a time with its unit.
func (c *compiler) duration(w word, least time.Duration) time.Duration {
	text := w.text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "ms"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < least {
		c.refuse(w.pos, "bad_value", strconv.Quote(w.text)+" is not a length of time", "write milliseconds, as in 90000, or give the unit, as in 90s")
	}
	return d
}

func (c *compiler) limit(w word) time.Duration { return c.duration(w, time.Millisecond) }

// newID returns a unique step id, and numbers the steps that share a stem: editor, editor-2. An agent's name is
// reserved for that agent's steps.
func (c *compiler) newID(name string, ofAgent bool) string {
	stem := cmp.Or(strings.Trim(strings.Map(func(r rune) rune {
		if r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			return r
		}
		return '-'
	}, name), "-"), "step")
	if flow.IsReserved(stem) {
		stem += "-step"
	}
	if _, taken := c.index[stem]; ofAgent && stem == name && !taken {
		return stem
	}
	for {
		id := stem
		if c.counts[stem]++; c.counts[stem] > 1 {
			id += "-" + strconv.Itoa(c.counts[stem])
		}
		_, taken := c.index[id]
		if _, kept := c.spawned[id]; !taken && !kept {
			return id
		}
	}
}

func (c *compiler) step(id string) *flow.Step { return c.flow.Steps[c.index[id]] }

// dropIdleJoins removes the generated joins that no later step needs.
func (c *compiler) dropIdleJoins() {
	needed := map[string]bool{}
	isIdle := func(s *flow.Step) bool { return s.Kind == flow.KindJoin && !needed[s.ID] }
	for _, s := range slices.Backward(c.flow.Steps) {
		for _, edge := range s.Needs {
			needed[edge.From] = needed[edge.From] || !isIdle(s)
		}
	}
	c.flow.Steps = slices.DeleteFunc(c.flow.Steps, isIdle)
}

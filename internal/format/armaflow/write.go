package armaflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// writer turns a drawing into a script. Each line points into the JSON file, if there is one.
type writer struct {
	source
	lines    []*line
	problems diag.List

	depth   int
	agents  map[string]bool // spawned so far
	spoken  map[string]bool // sent something by any node
	awaited map[string]int  // how many joins, waits and kills that name it are still to come
	joined  bool            // a /join has been written
	arrow   *vertex         // the agent that the last line ends with, if an arrow can go on from there
}

func write(d Drawing, from source) ([]*line, diag.List) {
	w := &writer{source: from, agents: map[string]bool{}, spoken: map[string]bool{}, awaited: map[string]int{}}
	w.headers(d)
	root := w.arrange(d)
	w.scan(root)
	w.scope(root)
	return w.lines, w.problems
}

func (w *writer) refuse(v *vertex, kind, message, hint string) {
	w.problems.Add(diag.Errorf(w.place(w.nodes[v.ID]), kind, "%s", message).WithHint("%s", hint).In(v.ID))
}

func wordsAt(pos diag.Pos, texts ...string) (words []word) {
	for _, text := range texts {
		words = append(words, word{text: text, pos: pos})
	}
	return words
}

func (w *writer) headers(d Drawing) {
	add := func(verb, key, value string) *line {
		l := newLine(verb, w.place(w.root.Get(key)))
		l.owner, l.args["value"] = owner{part: key}, word{text: value, pos: l.pos}
		w.lines = append(w.lines, l)
		return l
	}
	values := map[string]string{"name": d.Name, "description": d.Description, "budget": flow.Format(d.Budget), "timeout": flow.Format(d.Timeout)}
	for _, verb := range headers {
		if values[verb] != "" {
			add(verb, verb, values[verb])
		} else if verb == "trigger" && d.Trigger != nil {
			l := add(verb, verb, *d.Trigger.argument())
			l.args["type"] = word{text: d.Trigger.Type, pos: l.pos}
		}
	}
	if len(d.AllowPaths) > 0 {
		l := add("allow", "allowPaths", "")
		l.lists["paths"] = wordsAt(l.pos, d.AllowPaths...)
	}
}

// add writes a line for a vertex, with the given keys of its config as arguments.
func (w *writer) add(v *vertex, verb string, keys ...string) *line {
	l := newLine(verb, w.place(w.nodes[v.ID]))
	l.owner, l.depth = owner{node: v.ID}, w.depth
	for _, key := range keys {
		w.give(l, v, key, v.Config.text(key))
	}
	w.lines, w.arrow = append(w.lines, l), nil
	return l
}

func (w *writer) addPart(v *vertex, verb string) { w.add(v, verb).owner.part = verb }

func (w *writer) placeOf(v *vertex, key string) diag.Pos {
	return w.place(w.nodes[v.ID].Get("config").Get(key), w.nodes[v.ID])
}

func (w *writer) give(l *line, v *vertex, key, text string) {
	l.args[key] = word{text: text, pos: w.placeOf(v, key)}
}

func (w *writer) scan(s *scope) {
	spokenTo := map[string]string{"msg": "target", "pipe": "target", "collect": "collectTarget", "join": "collectTarget", "spawn": "parent"}
	for _, v := range s.vertices {
		if key := spokenTo[v.kind()]; key != "" {
			w.spoken[nameKey(v.name(key))] = true
		}
		for _, name := range v.awaits() {
			w.awaited[nameKey(name)]++
		}
		for _, side := range v.sides {
			w.scan(side)
		}
	}
}

func (w *writer) scope(s *scope) {
	for _, v := range s.vertices {
		w.vertex(v)
		for _, name := range v.awaits() {
			w.awaited[nameKey(name)]--
		}
	}
}

func (w *writer) inner(s *scope) {
	w.depth++
	w.scope(s)
	w.depth--
}

func (w *writer) vertex(v *vertex) {
	switch kind := v.kind(); kind {
	case "end", "schema", Start:
	case "spawn":
		w.spawn(v)
	case "parallel":
		w.add(v, kind)
		w.inner(v.sides[""])
		w.addPart(v, "end")
	case "condition":
		w.condition(v, "if")
		w.addPart(v, "endif")
	case "join", "collect":
		w.join(v)
	case "wait":
		w.wait(v)
	case "approval":
		gate := cmp.Or(v.Config.text("gateType"), "confirm")
		if v.Type == "gate" || gate != "confirm" {
			w.give(w.add(v, "gate", "prompt"), v, "gateType", gate)
		} else {
			w.add(v, "approve", "prompt")
		}
	case "directive":
		w.verbatim(v)
	default:
		w.task(v, kind)
	}
}

func (w *writer) condition(v *vertex, verb string) {
	w.give(w.add(v, verb), v, "expression", strings.TrimSpace(cmp.Or(v.Config.text("expression"), v.Config.text("condition"))))
	w.inner(v.sides["true"])
	switch rest := v.sides["false"].vertices; {
	case len(rest) == 1 && rest[0].kind() == "condition" && rest[0].Config["elif"] == true:
		w.condition(rest[0], "elif")
	case len(rest) > 0 || v.Config["else"] == true:
		w.addPart(v, "else")
		w.inner(v.sides["false"])
	}
}

func (w *writer) join(v *vertex) {
	l := w.add(v, "join")
	l.lists["agentNames"] = wordsAt(w.placeOf(v, "agentNames"), v.names("agentNames")...)
	if target := v.name("collectTarget"); target != "" {
		l.verb = "collect"
		w.give(l, v, "collectTarget", target)
	} else if v.kind() == "collect" && slices.ContainsFunc(v.in, func(l link) bool { return l.Label == "collect" }) {
		l.verb = "collect" // so that its missing target is reported
	}
	w.joined = w.joined || l.verb == "join"
}

func (w *writer) wait(v *vertex) {
	l := w.add(v, "wait", "event", "timeout")
	if w.give(l, v, "agentName", v.name("agentName")); l.text("event") == "complete" && l.text("agentName") != "" {
		delete(l.args, "event")
	}
}

// verbatim writes a line that no other node can stand for.
func (w *writer) verbatim(v *vertex) {
	s, _ := parse(w.placeOf(v, "line"), v.Config.text("line")) // a broken line carries its own problem
	for i, l := range s.lines {
		l.owner, l.depth = owner{v.ID, strconv.Itoa(i)}, w.depth
		w.lines, w.arrow = append(w.lines, l), nil
	}
}

func (w *writer) task(v *vertex, kind string) {
	switch keys, defined := tasks[kind]; {
	case !defined || v.Type != "task" && kind != "kill" && kind != "seed" && kind != "allow":
		w.refuse(v, "unknown_type", "there is no kind of node called "+strconv.Quote(kind),
			"a node's type is spawn, parallel, end, join, wait, approval, condition, or task with an action such as log")
	case kind == "seed":
		w.seed(v)
	case kind == "allow":
		if !slices.ContainsFunc(v.out, func(l link) bool { return l.injection }) {
			w.add(v, kind).lists["paths"] = wordsAt(w.placeOf(v, "paths"), v.Config.list("paths")...)
		}
	case kind == "sleep":
		w.give(w.add(v, kind), v, "duration", cmp.Or(v.Config.text("duration"), "1000"))
	default:
		l := w.add(v, kind, keys...)
		for _, key := range keys {
			if key == "source" || key == "target" || key == "agentName" {
				w.give(l, v, key, v.name(key))
			}
		}
	}
}

func (w *writer) seed(v *vertex) {
	targets := v.names("target")
	if len(targets) == 0 {
		targets = []string{""}
	}
	for i, target := range targets {
		l := w.add(v, "seed", "content", "file")
		l.owner.part = strconv.Itoa(i)
		w.give(l, v, "target", target)
		w.give(l, v, "role", cmp.Or(v.Config.text("role"), "user"))
	}
}

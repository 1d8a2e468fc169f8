package armaflow

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
)

func (w *writer) spawn(v *vertex) {
	defer func() { w.agents[nameKey(v.agent())] = true }()
	if from := w.handedFrom(v); from != nil {
		w.handOver(from, v)
		return
	}
	verb := "spawn"
	if v.name("parent") != "" {
		verb = "worker"
	} else if w.waits(v) {
		verb = "chain"
	}
	l := w.add(v, verb, "agentName", "task")
	if verb == "worker" {
		w.give(l, v, "parent", v.name("parent"))
	}
	w.settings(l, v)
	if w.schema(v); w.isReference(v) && l.String() == "/"+verb+" "+token(v.agent()) && w.lines[len(w.lines)-1] == l {
		w.arrow = v
	}
}

// isReference reports whether the node only stands for an agent that another started.
func (w *writer) isReference(v *vertex) bool {
	return v.Config.text("task") == "" && (v.Config["wait"] == true || v.Config["wait"] == nil && w.agents[nameKey(v.agent())])
}

// waits reports whether the script waits for the agent. If the node does not say, it waits when another node follows,
// unless a later join, wait or kill names the agent.
func (w *writer) waits(v *vertex) bool {
	if wait, says := v.Config["wait"].(bool); says || v.Config.text("task") == "" {
		return wait
	}
	followed := slices.ContainsFunc(v.out, func(l link) bool {
		generatedMember := l.Label == "" && v.scope.isParallel() && (l.to.scope == v.scope || l.to.kind() == "end")
		return isSequence(l.Label) && !generatedMember
	})
	if followed {
		return w.awaited[nameKey(v.agent())] == 0
	}
	// Only a /chain is given the results of a join.
	if w.generated {
		return w.joined && w.awaited[nameKey(v.agent())] == 0
	}
	return slices.ContainsFunc(v.in, func(l link) bool { return l.from.kind() == "join" && len(l.from.out) == 1 })
}

// handedFrom gives the agent whose result this one starts from, as in /chain a -> b.
func (w *writer) handedFrom(v *vertex) *vertex {
	handoff, says := v.Config["handoff"].(bool)
	if !says {
		handoff = v.Config["wait"] == nil && !w.agents[nameKey(v.agent())] && !w.spoken[nameKey(v.agent())]
	}
	if !handoff || v.Config.text("task") != "" {
		return nil
	}
	for _, l := range v.in {
		if l.from.kind() == "spawn" && isSequence(l.Label) && !v.scope.isParallel() {
			return l.from
		}
	}
	return nil
}

func (w *writer) handOver(from, v *vertex) {
	name := word{text: v.agent(), pos: w.placeOf(v, "agentName")}
	if w.arrow == from {
		l := w.lines[len(w.lines)-1]
		for i := len(w.lines) - 1; l.verb == "field" || l.verb == "complete"; i-- {
			l = w.lines[i-1]
		}
		if !l.isArrow() {
			l.verb, l.lists["agentNames"] = "chain", []word{l.arg("agentName"), name}
			w.settings(l, v)
			w.schema(v)
			w.arrow = v
			return
		}
		if sameSettings(from, v) {
			l.lists["agentNames"], w.arrow = append(l.lists["agentNames"], name), v
			return
		}
	}
	l := w.add(v, "chain")
	l.lists["agentNames"] = []word{{text: from.agent(), pos: w.placeOf(from, "agentName")}, name}
	w.settings(l, v)
	w.schema(v)
	w.arrow = v
}

func sameSettings(a, b *vertex) bool {
	schemaA, fieldsA := a.schema()
	schemaB, fieldsB := b.schema()
	same := func(a, b part) bool { return reflect.DeepEqual(a.Config, b.Config) }
	return same(schemaA, schemaB) && slices.EqualFunc(fieldsA, fieldsB, same) && slices.Equal(a.allowed(), b.allowed()) &&
		!slices.ContainsFunc(agentSettings, func(key string) bool { return a.Config.text(key) != b.Config.text(key) })
}

func (w *writer) settings(l *line, v *vertex) {
	for _, key := range agentSettings {
		w.give(l, v, key, v.Config.text(key))
	}
	l.lists["allow"] = wordsAt(w.placeOf(v, "allow"), v.allowed()...)
}

func (v *vertex) allowed() []string {
	paths := v.Config.list("allow")
	for _, l := range v.in {
		if l.injection && l.from.kind() == "allow" {
			paths = append(paths, l.from.Config.list("paths")...)
		}
	}
	return paths
}

// part is a schema, or one of its fields, and the node that has it.
type part struct {
	Config
	holder *vertex
}

// schemas gives the agent's own schema, and then those that are injected into it.
func (v *vertex) schemas() (all []part) {
	if own := object(v.Config["completionSchema"]); own != nil {
		all = append(all, part{own, v})
	}
	for _, l := range v.in {
		if l.from.kind() != "schema" {
			continue
		}
		schema := object(l.from.Config["completionSchema"])
		if schema == nil {
			schema = l.from.Config
		}
		all = append(all, part{schema, l.from})
	}
	return all
}

// schema puts all of an agent's schemas together, since it can have only one /complete. Where two have the same
// setting or field, the later wins. The Config is nil if it has none.
func (v *vertex) schema() (settings part, fields []part) {
	for _, schema := range v.schemas() {
		if settings.holder = schema.holder; settings.Config == nil {
			settings.Config = Config{}
		}
		for key, value := range schema.Config {
			if key != "fields" && value != "" {
				settings.Config[key] = value
			}
		}
		items, _ := schema.Config["fields"].([]any)
		earlier := len(fields)
		for _, item := range items {
			field := part{object(item), schema.holder}
			sameName := func(f part) bool { return f.text("name") == field.text("name") }
			if i := slices.IndexFunc(fields[:earlier], sameName); i >= 0 {
				fields[i] = field
			} else {
				fields = append(fields, field)
			}
		}
	}
	return settings, fields
}

func (w *writer) schema(v *vertex) {
	schema, fields := v.schema()
	if schema.Config == nil {
		return
	}
	add := func(holder *vertex, verb, part string, depth int) *line {
		l := w.add(holder, verb)
		l.owner.part, l.depth = v.ID+" "+part, w.depth+depth
		return l
	}
	complete := add(schema.holder, "complete", "complete", 1)
	for flag, key := range schemaKeys {
		complete.args[flag] = word{text: schema.text(key), pos: complete.pos}
	}
	if schema.Config["sticky"] == false {
		complete.args["sticky"] = word{text: "false"}
	}
	for i, field := range fields {
		l := add(field.holder, "field", strconv.Itoa(i), 2)
		kind := cmp.Or(field.text("type"), "string")
		if kind == "enum" {
			kind = enumType(field.list("enumValues"))
		}
		for key, text := range map[string]string{"name": field.text("name"), "type": kind, "description": field.text("description")} {
			l.args[key] = word{text: text, pos: l.pos}
		}
		if field.Config["required"] == true {
			l.args["required"] = word{text: "required"}
		}
	}
}

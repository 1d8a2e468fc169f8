package armaflow

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// variable is a value, or else the condition whose branches gave it different ones.
type variable struct {
	value flow.Template
	split diag.Pos
}

// manner says how to treat a $name that is not defined.
type manner int

const (
	quietly  manner = iota // it is text, as $HOME is in a task
	warily                 // it is text, with a warning
	strictly               // it is an error
)

// wholeResult is what may follow an agent's name to read all of its result.
var wholeResult = []string{"result", "output", "text"}

var setBy = map[string]string{"collected": "/collect", "pipe_result": "/pipe", "gate_result": "/gate", "event_data": "/wait for an event"}

func read(id, part string, pos diag.Pos) flow.Part {
	return flow.Part{Ref: &flow.Ref{Source: flow.FromStep, Name: id, Path: []string{part}, Pos: pos}}
}

// keep makes a step's text the value of a variable.
func (c *compiler) keep(name, id string, pos diag.Pos) {
	c.variables[name] = variable{value: flow.Template{Parts: []flow.Part{read(id, flow.PartText, pos)}, Pos: pos}}
}

func (c *compiler) set(l *line) {
	if !c.has(l, `NAME "TEXT"`, "variable") {
		return
	}
	w := l.arg("variable")
	if name := composed(strings.TrimPrefix(w.text, "$")); name == "" || leadingName(name) != name {
		c.refuse(w.pos, "bad_name", strconv.Quote(name)+" cannot follow a $", "start with a letter, and go on with letters, digits, _ and -")
	} else {
		c.variables[name] = variable{value: flow.Literal(l.text("value"), l.pos)}
	}
}

// leadingName is the name that text starts with, hyphens included.
func leadingName(text string) string {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || r != '-' && !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return text[:i]
		}
	}
	return text
}

// longestKnown shortens a name, hyphen by hyphen, until it is known. It also says how many bytes of text that is.
func longestKnown(text string, isKnown func(string) bool) (name string, length int) {
	written := leadingName(text)
	for written != "" && !isKnown(composed(written)) {
		written = written[:max(strings.LastIndexByte(written, '-'), 0)]
	}
	return composed(written), len(written)
}

// template replaces each $name in a text.
func (c *compiler) template(w word, how manner) flow.Template {
	var parts []flow.Part
	for rest := w.text; ; {
		before, after, found := strings.Cut(rest, "$")
		if parts = append(parts, flow.Part{Text: before}); !found {
			return flow.Join(w.pos, parts...)
		}
		value, length := c.reference(word{text: after, pos: w.pos}, how)
		if length == 0 {
			value = []flow.Part{{Text: "$"}}
		}
		parts, rest = append(parts, value...), after[length:]
	}
}

// reference reads what follows a $, and says how many bytes that took.
func (c *compiler) reference(w word, how manner) (parts []flow.Part, length int) {
	name, written := longestKnown(w.text, func(name string) bool {
		_, isVariable := c.variables[name]
		_, isAgent := c.spawned[name]
		return isVariable || isAgent
	})
	if name == "" {
		c.unknownVariable(w, how)
		return nil, 0
	}
	if v, isVariable := c.variables[name]; isVariable {
		if v.split != (diag.Pos{}) {
			c.refuseSplit(w.pos, "$"+name, v.split)
		}
		return v.value.Parts, written
	}
	if rest, dotted := strings.CutPrefix(w.text[written:], "."); dotted && leadingName(rest) != "" {
		parts, length = c.fieldOf(word{text: name, pos: w.pos}, rest)
		return parts, written + 1 + length
	}
	if how == quietly {
		return nil, 0 // in a task, it is more likely a shell's variable
	}
	if how == strictly {
		c.refuse(w.pos, "unknown_field", "$"+name+" is only the agent's name", "write $"+name+".result, or name one of its fields")
	}
	return []flow.Part{{Text: name}}, written
}

func (c *compiler) unknownVariable(w word, how manner) {
	name := leadingName(w.text)
	message := "$" + name + " has no value here"
	switch {
	case name == "" && how != strictly:
	case strings.HasPrefix(w.text[len(name):], ".") && c.names.Suggest(name) != "":
		c.named(word{text: name, pos: w.pos})
	case how == quietly:
	case setBy[name] != "":
		c.refuse(w.pos, "unknown_variable", message, "put a "+setBy[name]+" above this line")
	case how == strictly:
		c.refuse(w.pos, "unknown_variable", message, c.variableHint(name))
	default:
		c.warn(w.pos, "unknown_variable", message+", so it stays as written", c.variableHint(name))
	}
}

func (c *compiler) variableHint(name string) string {
	const few = 200 // with more, searching for a suggestion is too slow
	if len(c.variables) < few {
		if near := diag.Suggest(name, slices.Sorted(maps.Keys(c.variables))); near != "" {
			return "did you mean $" + near + "?"
		}
	}
	return "give it one with /set"
}

// fieldOf reads the field that text starts with, from an agent's latest turn.
func (c *compiler) fieldOf(of word, text string) (parts []flow.Part, length int) {
	a, ok := c.busy(of)
	var fields []string
	if a.schema != nil && a.turn != "" && len(c.step(a.turn).Output) > 0 {
		fields = a.schema.names
	}
	offered := slices.Concat(fields, wholeResult)
	name, written := longestKnown(text, func(name string) bool { return slices.Contains(offered, name) })
	switch i := slices.Index(fields, name); {
	case !ok:
	case i >= 0:
		parts = append(parts, read(a.turn, a.schema.fields[i].Name, of.pos))
	case name != "":
		if id, ok := c.resultOf(of); ok {
			parts = append(parts, read(id, flow.PartText, of.pos))
		}
	case a.split != diag.Pos{}:
		c.refuseSplit(of.pos, "$"+of.text+"."+leadingName(text), a.split)
	default:
		c.refuse(of.pos, "unknown_field", of.text+" has no field "+strconv.Quote(leadingName(text)),
			"declare it under /complete, or "+diag.Choose(leadingName(text), offered[:len(fields)+1]))
	}
	return parts, cmp.Or(written, len(leadingName(text)))
}

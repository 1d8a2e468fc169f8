package flw

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// The types that have rules of their own.
const (
	starter      = "starter"
	ender        = "ender"
	stopper      = "stopper"
	cleaner      = "cleaner"
	barrier      = "barrier"
	notifier     = "notifier"
	flowBacker   = "flowbacker"
	parametrizer = "parametrizer"
)

// The flags of a type that the rules ask about.
const (
	noInput     = "no_input"
	noOutput    = "no_output"
	singleton   = "singleton"
	neverStarts = "never_starts_targets"
	longRunning = "long_running"
)

// Catalog is the node types that a file may use.
type Catalog struct {
	names    []string              // in catalog order
	types    map[string]*agentType // by name and by alias
	squeezed map[string]*agentType // the same, without separators
}

type agentType struct {
	name, display   string
	purpose         string // as a catalog file gives it
	role            string // the type whose rules it follows: usually its own name
	unknown         bool   // it is in no catalog, and only its wiring is checked
	inputs, outputs slots
	flags           []string
	schema          map[string]string // dotted key to value type
	fields          []string          // what a Parametrizer can read
}

// slots holds the wiring key of slots 0, 1 and 2.
type slots [3]string

func newType(name, display string) *agentType {
	return &agentType{
		name: name, display: display, role: name, schema: map[string]string{},
		inputs: slots{sourceAgents}, outputs: slots{targetAgents},
	}
}

func (t *agentType) is(flag string) bool { return slices.Contains(t.flags, flag) }

// key returns a slot's wiring key. It falls back to slot 0 if the type has no such slot.
func (s slots) key(slot int) string {
	if slot < 0 || slot >= len(s) || s[slot] == "" {
		return s[0]
	}
	return s[slot]
}

// pair returns the two inputs of a gate or the two branches of a brancher, or else nothing.
func (s slots) pair() []string {
	if s.key(1) == s.key(2) {
		return nil
	}
	return []string{s.key(1), s.key(2)}
}

// slotName is what the canvas calls a key's slot: B for target_agents_b.
func slotName(key string) string { return strings.ToUpper(key[strings.LastIndexByte(key, '_')+1:]) }

func newCatalog() *Catalog {
	return &Catalog{types: map[string]*agentType{}, squeezed: map[string]*agentType{}}
}

// add enters a type. An alias never displaces another type's name.
func (c *Catalog) add(t *agentType, aliases ...string) {
	c.names = append(c.names, t.name)
	c.types[t.name], c.squeezed[squeeze(t.name)] = t, t
	for _, alias := range append(aliases, t.display) {
		if alias = normalise(alias); alias != "" && c.types[alias] == nil {
			c.types[alias] = t
		}
	}
}

// resolve returns the type that a label stands for, or a stand-in.
func (c *Catalog) resolve(label string) *agentType {
	name := normalise(label)
	if t := c.types[name]; t != nil {
		return t
	}
	if t := c.squeezed[squeeze(name)]; t != nil {
		return t
	}
	t := newType(name, label)
	t.unknown, t.role = true, ""
	return t
}

// normalise turns a label such as "File-Creator (2)" into a type's name.
func normalise(label string) string {
	label = strings.TrimSpace(label)
	if inner, closed := strings.CutSuffix(label, ")"); closed {
		if before, numbered := strings.CutSuffix(strings.TrimRight(inner, "0123456789"), "("); numbered {
			label = before
		}
	}
	separates := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return strings.Join(strings.FieldsFunc(strings.ToLower(label), separates), "_")
}

func squeeze(name string) string { return strings.ReplaceAll(name, "_", "") }

//go:embed catalog.txt
var catalogText string

var builtin = sync.OnceValue(func() *Catalog {
	c := newCatalog()
	var t *agentType
	for line := range strings.Lines(catalogText) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "#":
		case line[0] == ' ':
			t.learn(words[0], words[1:])
		default:
			t = newType(words[0], strings.Join(words[1:], " "))
			c.add(t)
		}
	}
	for _, t := range c.types {
		t.learnSlots()
	}
	return c
})

// learnSlots makes settings of the keys that a connection fills.
func (t *agentType) learnSlots() {
	for _, key := range slices.Concat(t.inputs[:], t.outputs[:]) {
		if key != "" {
			t.schema[key] = wiringType(key)
		}
	}
}

func (t *agentType) learn(heading string, words []string) {
	switch heading {
	case "in":
		t.inputs = slotsOf(words)
	case "out":
		t.outputs = slotsOf(words)
	case "is":
		t.flags = words
	case "fields":
		t.fields = append(t.fields, words...)
	default:
		for _, key := range words {
			t.schema[key] = heading
		}
	}
}

func slotsOf(keys []string) slots {
	if len(keys) == 1 {
		return slots{keys[0]}
	}
	return slots{keys[0], keys[0], keys[1]}
}

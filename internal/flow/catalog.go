package flow

import (
	"slices"
	"sync"
)

// Catalog describes the language of flow.yaml. The loader, the JSON Schema, the
// builder's forms and the reference are all made from it.
type Catalog struct {
	Flow   Section   `json:"flow"`
	Common Section   `json:"common"` // the keys that any step takes
	Kinds  []Section `json:"kinds"`  // by Kind
	Gates  []Section `json:"gates"`
	Blocks []Section `json:"blocks"` // the maps that Key.Block names
}

// Section is a map in flow.yaml, with the keys that it takes.
type Section struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Keys        []Key  `json:"keys" jsonschema:"Null if it takes none"`
}

// Key is one key of a Section.
type Key struct {
	Name        string    `json:"name"`
	Type        ValueType `json:"type"`
	Description string    `json:"description"`
	Default     string    `json:"default,omitempty"` // as it would be written; a default that varies is in Description
	Choices     []string  `json:"choices,omitempty"` // of a TypeChoice
	Block       string    `json:"block,omitempty"`   // of a TypeBlock
	Shape       Shape     `json:"shape,omitempty"`
	Required    bool      `json:"required,omitempty"`
	NamesKind   bool      `json:"names_kind,omitempty"` // a step that has this key is of the section's kind
	Ignored     bool      `json:"ignored,omitempty"`    // it is accepted, with a warning that it has no effect
}

// ValueType is the type of a key's value.
type ValueType string

// The types of value.
const (
	TypeText       ValueType = "text"
	TypeTemplate   ValueType = "template"
	TypeExpression ValueType = "expression"
	TypeCommand    ValueType = "command" // a shell string or an argument list
	TypeStepID     ValueType = "step id"
	TypeChoice     ValueType = "choice"
	TypeBool       ValueType = "bool"
	TypeInteger    ValueType = "integer"
	TypeNumber     ValueType = "number"
	TypeDollars    ValueType = "dollars"
	TypeDuration   ValueType = "duration"
	TypeBlock      ValueType = "block"
	TypeStep       ValueType = "step"
	TypeGate       ValueType = "gate"
	TypeAny        ValueType = "any"
)

// Shape says how many values a key has. The zero Shape is one.
type Shape string

// The shapes of several values.
const (
	ListOf Shape = "list" // a single value stands for a list of one
	MapOf  Shape = "map"  // under names of the writer's choice
)

// Language returns the catalog, which is not to be changed.
func Language() *Catalog { return language() }

var language = sync.OnceValue(func() *Catalog {
	return &Catalog{Flow: flowSection(), Common: commonSection(), Kinds: kindSections(), Gates: gateSections(), Blocks: blockSections()}
})

// Kind finds the section of a kind of step, or nil.
func (c *Catalog) Kind(kind Kind) *Section { return findSection(c.Kinds, string(kind)) }

// Gate finds the section of a gate, or nil.
func (c *Catalog) Gate(name string) *Section { return findSection(c.Gates, name) }

// Block finds the section that a Key.Block names, or nil.
func (c *Catalog) Block(name string) *Section { return findSection(c.Blocks, name) }

func findSection(sections []Section, name string) *Section {
	if i := slices.IndexFunc(sections, func(s Section) bool { return s.Name == name }); i >= 0 {
		return &sections[i]
	}
	return nil
}

// Key finds one of the section's keys, or nil.
func (s *Section) Key(name string) *Key {
	for i := range s.Keys {
		if s.Keys[i].Name == name {
			return &s.Keys[i]
		}
	}
	return nil
}

func key(name string, valueType ValueType, description string) Key {
	return Key{Name: name, Type: valueType, Description: description}
}

func choice(name, description string, choices ...string) Key {
	return Key{Name: name, Type: TypeChoice, Description: description, Choices: choices}
}

func block(name, section, description string) Key {
	return Key{Name: name, Type: TypeBlock, Description: description, Block: section}
}

func ignored(names ...string) []Key {
	keys := make([]Key, len(names))
	for i, name := range names {
		keys[i] = Key{Name: name, Type: TypeAny, Description: "Has no effect.", Ignored: true}
	}
	return keys
}

func (k Key) or(value string) Key { k.Default = value; return k }
func (k Key) list() Key           { k.Shape = ListOf; return k }
func (k Key) named() Key          { k.Shape = MapOf; return k }
func (k Key) required() Key       { k.Required = true; return k }
func (k Key) kind() Key           { k.NamesKind = true; return k }

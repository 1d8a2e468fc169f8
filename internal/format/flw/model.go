package flw

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// The wiring keys that most types use.
const (
	sourceAgents = "source_agents"
	targetAgents = "target_agents"
	outputAgents = "output_agents"
)

var wiringKeys = []string{
	targetAgents, sourceAgents, outputAgents,
	"target_agents_a", "target_agents_b", "target_agents_l", "target_agents_g",
	"source_agent_1", "source_agent_2", "source_agent", "target_agent",
}

func isInput(key string) bool { return strings.HasPrefix(key, "source_") }

func wiringType(key string) string {
	if strings.Contains(key, "_agents") {
		return "list"
	}
	return "str"
}

// plural folds a Parametrizer's singular keys into the lists that mean the same.
func plural(key string) string {
	if key == "source_agent" || key == "target_agent" {
		return key + "s"
	}
	return key
}

// model is a compiled file. A file stores its graph twice, as connections and as
// names in configuration; here each pair of nodes has one link.
type model struct {
	root    *jsonnode.Node
	catalog *Catalog
	dialect Dialect
	listPos diag.Pos // of the list of nodes
	agents  []*agent
	links   []*link

	byPool map[string]*agent // by every name that configuration can use
	wires  map[wireKey]*wire
}

// agent is a node.
type agent struct {
	*agentType
	id       string // as stored, or else made by counting
	unique   string // id, with a suffix if an earlier node has it
	pool     string // what configuration calls it
	label    string
	pos      diag.Pos
	position *Point
	config   *jsonnode.Node // an object, or nil
	settings map[string]any // config, with dotted keys expanded

	wires         []*wire
	hasFirstInput bool // it is a gate, and its input 1 is taken
	in, out       []*link
}

// wire is one name under one of a node's wiring keys, written there or put there
// by a connection.
type wire struct {
	wireKey
	pos   diag.Pos
	drawn bool
}

type wireKey struct {
	owner    *agent
	key      string
	other    *agent
	dangling string // the name, when it is no node's
}

// link is all that leads from one node to another.
type link struct {
	from, to  *agent
	pos       diag.Pos
	drawn     bool
	emitted   bool // an output key of from names to
	starts    bool // and from does start it
	asTargets bool // and the file calls that key target_agents
	watched   bool // an input key of to names from
}

func (m *model) names(owner *agent, key string, other *agent) bool {
	return m.wires[wireKey{owner: owner, key: key, other: other}] != nil
}

// String is how messages call the node: by its id, and by its type too if the id is just a number.
func (a *agent) String() string {
	if strings.Trim(a.id, "0123456789") == "" {
		return cmp.Or(a.display, "node") + " " + a.id
	}
	return a.id
}

func (a *agent) wired(key string) []*wire {
	var wires []*wire
	for _, w := range a.wires {
		if w.key == key {
			wires = append(wires, w)
		}
	}
	return wires
}

// at is the place of a key's value, or of the node if it does not set the key.
func (a *agent) at(key string) diag.Pos {
	if value := a.config.Get(key); value != nil {
		return value.Pos
	}
	return a.pos
}

// kills reports whether key is the node's kill list, and so makes no edges.
func (a *agent) kills(key string) bool { return a.role == ender && key == targetAgents }

// usesOutputAgents holds for an Ender, a Stopper and a Cleaner.
func (a *agent) usesOutputAgents() bool { return a.outputs[0] == outputAgents }

// terminal reports whether the node has ordinary targets, and never starts them.
func (a *agent) terminal() bool { return a.is(noOutput) || a.is(neverStarts) && !a.usesOutputAgents() }

// watches reports whether the node acts on what its sources log.
func (a *agent) watches() bool {
	if a.role == "mover" || a.role == "deleter" {
		mode, _ := a.settings["trigger_mode"].(string)
		return strings.EqualFold(mode, "event")
	}
	return slices.Contains([]string{"raiser", "forker", "or", "and", stopper, notifier, "emailer", "summarizer"}, a.role)
}

// name is the node as messages call it, or else the name that leads nowhere.
func (w *wire) name() string {
	if w.other == nil {
		return w.dangling
	}
	return w.other.String()
}

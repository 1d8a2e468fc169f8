package armaflow

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"rein/internal/flow"
)

// Drawing is a flow as nodes and edges. It has the shape of an .armaflow.json file.
type Drawing struct {
	Name        string   `json:"name,omitempty"`
	Description string   `json:"description,omitempty"`
	Trigger     *Trigger `json:"trigger,omitempty"`
	Budget      any      `json:"budget,omitempty"`  // dollars: a number, or its text
	Timeout     any      `json:"timeout,omitempty"` // milliseconds, or a text such as "90s"
	Nodes       []Node   `json:"nodes"`
	Edges       []Edge   `json:"edges"`
	AllowPaths  []string `json:"allowPaths,omitempty"`
}

// Trigger says what starts a flow.
type Trigger struct {
	Type        string `json:"type"`
	Cron        string `json:"cron,omitempty"`
	Event       string `json:"event,omitempty"`
	WebhookPath string `json:"webhookPath,omitempty"`
}

// Node is a directive, or something that is injected into an agent.
type Node struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Config Config `json:"config"`
}

// Config is a node's settings, as JSON values. Keys that mean nothing here are kept.
type Config map[string]any

// Edge joins two nodes by their ids. From may also be Start.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
}

// Start is the id of the entry point, which is not among the nodes.
const Start = "start"

// argument is the one that goes with the trigger's type.
func (t *Trigger) argument() *string {
	switch t.Type {
	case "event":
		return &t.Event
	case "webhook":
		return &t.WebhookPath
	default:
		return &t.Cron
	}
}

func (c Config) text(key string) string { return flow.Format(c[key]) }

// list also takes a single text.
func (c Config) list(key string) (texts []string) {
	items, isList := c[key].([]any)
	if !isList && c.text(key) != "" {
		return []string{c.text(key)}
	}
	for _, item := range items {
		texts = append(texts, flow.Format(item))
	}
	return texts
}

func object(value any) Config {
	m, _ := value.(map[string]any)
	return m
}

// kind returns the node's normalised kind, since several combinations of type and action mean the same.
func (n Node) kind() string {
	action := n.Config.text("action")
	switch {
	case n.Type == "task" && action == "context":
		return "seed"
	case n.Type == "task" && action == "complete":
		return "schema"
	case n.Type == "task":
		return cmp.Or(action, n.Config.text("task"), n.Type)
	case n.Type == "end" && action == "kill":
		return action
	case n.Type == "join" && n.Config["collectTarget"] != nil:
		return "collect"
	case n.Type == "gate":
		return "approval"
	default:
		return n.Type
	}
}

func (n Node) agent() string { return n.Config.text("agentName") }

// nameKey is the same for every spelling of an agent's name.
func nameKey(agent string) string { return agentName(word{text: agent}) }

func isOutcome(label string) bool { return label == "true" || label == "false" }

// isSequence reports whether a label says only that one node follows another.
func isSequence(label string) bool { return label == "" || label == "chain" }

// cleanEdges drops self-loops and duplicates. Of two duplicates, a specific label wins over one that only means
// sequence.
func cleanEdges(edges []Edge) []Edge {
	clean, seen := []Edge{}, map[Edge]int{}
	for _, e := range edges {
		pair := Edge{From: e.From, To: e.To}
		if isOutcome(e.Label) {
			pair = e
		}
		switch i, repeated := seen[pair]; {
		case e.From == e.To:
		case !repeated:
			seen[pair], clean = len(clean), append(clean, e)
		case isSequence(clean[i].Label) && !isSequence(e.Label) && e.Label != "seed":
			clean[i].Label = e.Label
		}
	}
	return clean
}

// generic gives a value as encoding/json would decode it.
func generic(value any) (tree any, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return withFloats(tree), err
}

// withFloats converts numbers to float64, so that 8.00 equals 8, as it does after a round trip through a browser.
func withFloats(tree any) any {
	switch value := tree.(type) {
	case json.Number:
		if number, err := value.Float64(); err == nil {
			return number
		}
	case []any:
		for i, item := range value {
			value[i] = withFloats(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withFloats(item)
		}
	}
	return tree
}

// plain returns a deep copy whose configs hold only the types of encoding/json.
func (d Drawing) plain() (Drawing, error) {
	d.Nodes, d.Edges = append([]Node{}, d.Nodes...), cleanEdges(d.Edges)
	d.AllowPaths = slices.Clone(d.AllowPaths)
	if d.Trigger != nil {
		d.Trigger = new(*d.Trigger)
	}
	for i, n := range d.Nodes {
		config, err := generic(n.Config)
		if err != nil {
			return d, err
		}
		if d.Nodes[i].Config = object(config); config == nil {
			d.Nodes[i].Config = Config{}
		}
	}
	return d, nil
}

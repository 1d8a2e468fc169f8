package flw

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// compiler builds a model, and reports what it has to leave out.
type compiler struct {
	*model
	problems diag.List
	byID     map[string]*agent
	counts   map[string]int // of the nodes of each type so far
	linked   map[[2]*agent]*link
	ids      *diag.Speller
}

// compile returns no model for a file that has no list of nodes.
func compile(root *jsonnode.Node, catalog *Catalog) (*model, diag.List) {
	c := compiler{model: &model{root: root, catalog: catalog}, counts: map[string]int{}, ids: &diag.Speller{}}
	if !root.Is(jsonnode.Object) {
		return nil, diag.List{diag.Errorf(root.Pos, "parse", "the file holds %s, not an object", root.Kind).
			WithHint(`write {"nodes": [...], "connections": [...]}`)}
	}
	nodes, connections := c.list(c.chooseDialect()), c.list("connections")
	if nodes == nil {
		return nil, c.problems
	}
	size := len(nodes.Items)
	c.listPos, c.byID, c.byPool = nodes.Pos, make(map[string]*agent, size), make(map[string]*agent, size)
	c.wires, c.linked = make(map[wireKey]*wire, 2*size), make(map[[2]*agent]*link, size)
	for _, n := range nodes.Items {
		c.node(n)
	}
	if c.dialect == Sketch {
		c.aliasSketchNodes(nodes.Items)
	}
	for _, a := range c.agents {
		c.wireConfig(a)
	}
	if connections != nil {
		c.connect(connections.Items)
	}
	return c.model, c.problems
}

// chooseDialect returns the key that holds the nodes.
func (c *compiler) chooseDialect() string {
	if agents := c.root.Get("agents"); agents != nil && c.root.Get("nodes") == nil {
		c.dialect = Sketch
		c.problems.Add(diag.Warnf(agents.Pos, "obsolete_dialect", "Tlamatini opens a file in the agents/from/to dialect as an empty canvas").
			WithHint(`to open it there, write "nodes", and connections with sourceIndex and targetIndex`))
		if c.root.Get("version").Absent() {
			c.problems.Add(diag.Errorf(c.root.Pos, "missing_key", `the file has no "version"`).WithHint(`add "version": 1`))
		}
		return "agents"
	}
	c.dialect = V1
	version := c.root.Get("schemaVersion")
	if number, _ := integer(version); !version.Absent() && number != 1 {
		c.dialect = V2
		if number != 2 {
			c.problems.Add(diag.Warnf(version.Pos, "unknown_version", "this schemaVersion is not known, and is read as 2").
				WithHint("write 2, or use a newer rein"))
		}
	}
	return "nodes"
}

func (c *compiler) list(key string) *jsonnode.Node {
	list := c.root.Get(key)
	switch {
	case list.Is(jsonnode.Array):
		return list
	case list != nil:
		c.problems.Add(diag.Errorf(list.Pos, "missing_key", "%q is %s, not a list", key, list.Kind).WithHint("write %q: [...]", key))
	default:
		c.problems.Add(missingKey(c.root, "the file", key, fmt.Sprintf("add %q: [...]", key)))
	}
	return nil
}

// node adds an agent even for an invalid entry, so that the indexes in connections stay correct.
func (c *compiler) node(n *jsonnode.Node) {
	labelKeys, configKeys := []string{"text", "agentName", "agent_name"}, []string{"configData", "config"}
	if c.dialect == Sketch {
		labelKeys, configKeys = []string{"type"}, []string{"config", "configData"}
	}
	label := first(n, labelKeys...)
	a := &agent{agentType: c.catalog.resolve(scalar(label)), label: scalar(label), pos: cmp.Or(label, n).Pos, position: position(n)}
	c.identify(a, n.Get("id"))
	c.agents = append(c.agents, a)
	switch {
	case !n.Is(jsonnode.Object):
		c.problems.Add(diag.Errorf(n.Pos, "parse", "a node is %s, not an object", n.Kind).
			WithHint(`write {%q: "Starter"}`, labelKeys[0]).In(a.id))
	case a.label == "":
		c.problems.Add(missingKey(n, "the node", labelKeys[0], fmt.Sprintf(`give its type: %q: "Starter"`, labelKeys[0])).In(a.id))
	}
	if config := first(n, configKeys...); config.Is(jsonnode.Object) {
		a.config, a.settings = config, settings(config)
	} else if config != nil {
		c.problems.Add(diag.Errorf(config.Pos, "parse", "the configuration of %s is %s, not an object", a.id, config.Kind).
			WithHint("write an object, or null").In(a.id))
	}
}

func (c *compiler) identify(a *agent, stored *jsonnode.Node) {
	c.counts[a.name]++
	numbered := strings.ReplaceAll(cmp.Or(a.name, "node"), "_", "-")
	if n := c.counts[a.name]; n > 1 || !a.is(singleton) {
		numbered += "-" + strconv.Itoa(n)
	}
	a.id = cmp.Or(scalar(stored), numbered)
	a.unique, a.pool = a.id, poolName(a.id)
	earlier := c.byPool[a.pool]
	if c.dialect == Sketch {
		a.pool, earlier = poolName(numbered), c.byID[a.id]
	}
	if earlier != nil {
		pos := a.pos
		if stored != nil {
			pos = stored.Pos
		}
		c.problems.Add(diag.Errorf(pos, "duplicate_id", "id %q is taken by the node on line %d", a.id, earlier.pos.Line).
			WithHint("give each node an id of its own; - and _ count as the same").In(a.id))
	}
	for c.byID[a.unique] != nil {
		a.unique += "#" + strconv.Itoa(len(c.agents))
	}
	c.byID[a.unique], c.byPool[a.pool] = a, cmp.Or(c.byPool[a.pool], a)
	c.ids.Words = append(c.ids.Words, a.id)
}

// aliasSketchNodes lets configuration call a node by its id, which outranks a
// pool name made by counting, or else by its name.
func (c *compiler) aliasSketchNodes(nodes []*jsonnode.Node) {
	for i, a := range c.agents {
		c.byPool[a.unique], c.byPool[poolName(a.unique)] = a, a
		if name := scalar(nodes[i].Get("name")); name != "" {
			c.byPool[name] = cmp.Or(c.byPool[name], a)
			if !a.unknown {
				a.label = name
			}
		}
	}
}

func poolName(id string) string { return strings.ReplaceAll(id, "-", "_") }

func position(n *jsonnode.Node) *Point {
	x, hasX := pixels(first(n, "left", "x"))
	y, hasY := pixels(first(n, "top", "y"))
	if !hasX || !hasY {
		return nil
	}
	return &Point{x, y}
}

func pixels(n *jsonnode.Node) (float64, bool) {
	f, err := strconv.ParseFloat(strings.TrimSuffix(scalar(n), "px"), 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}

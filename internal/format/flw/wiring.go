package flw

import (
	"cmp"
	"slices"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// connection is a drawn line whose ends are both nodes.
type connection struct {
	from, to      *agent
	pos           diag.Pos
	output, input string // the keys that it adds to; it may leave either out
	asTargets     bool
}

func (c *compiler) wireConfig(a *agent) {
	for _, key := range wiringKeys {
		for _, item := range items(a.config.Get(key)) {
			name := scalar(item)
			if name == "" && (item.Absent() || item.Kind == jsonnode.String) {
				continue
			}
			k := wireKey{owner: a, key: plural(key), other: c.byPool[name]}
			if k.other == nil {
				k.dangling = shown(item)
			}
			c.wire(k, item.Pos)
			switch {
			case k.other == nil || a.kills(k.key):
			case isInput(key):
				c.link(k.other, a, item.Pos).watched = true
			default:
				c.emit(k, item.Pos, k.key == targetAgents)
			}
		}
	}
}

func (c *compiler) wire(k wireKey, pos diag.Pos) *wire {
	w := c.wires[k]
	if w == nil {
		w = &wire{wireKey: k, pos: pos}
		c.wires[k], k.owner.wires = w, append(k.owner.wires, w)
		k.owner.hasFirstInput = k.owner.hasFirstInput || k.key == k.owner.inputs[1]
	}
	return w
}

func (c *compiler) link(from, to *agent, pos diag.Pos) *link {
	l := c.linked[[2]*agent{from, to}]
	if l == nil {
		l = &link{from: from, to: to, pos: pos}
		c.linked[[2]*agent{from, to}], c.links = l, append(c.links, l)
		from.out, to.in = append(from.out, l), append(to.in, l)
	}
	return l
}

func (c *compiler) emit(k wireKey, pos diag.Pos, asTargets bool) {
	from := k.owner
	l := c.link(from, k.other, pos)
	if !l.emitted {
		l.emitted, l.pos = true, pos
	}
	l.asTargets = l.asTargets || asTargets
	// The sketch dialect has no other way to start an Ender than output_agents.
	used := slices.Contains(from.outputs[:], k.key) || c.dialect == Sketch && k.key == outputAgents
	// A Cleaner starts its outputs, whatever its flag says.
	able := !from.is(noOutput) && (!from.is(neverStarts) || from.role == cleaner)
	l.starts = l.starts || used && able
}

func (c *compiler) connect(list []*jsonnode.Node) {
	if c.dialect == Sketch {
		c.connectSketch(list)
		return
	}
	for _, n := range list {
		from, to := c.ends(n, c.end, "source", "target")
		if from == nil || to == nil {
			continue
		}
		outputSlot, _ := integer(n.Get("outputSlot"))
		inputSlot, _ := integer(n.Get("inputSlot"))
		output := plural(from.outputs.key(outputSlot))
		c.draw(connection{from, to, n.Pos, output, plural(to.inputs.key(inputSlot)), output == targetAgents})
	}
}

func (c *compiler) draw(line connection) {
	if k := (wireKey{owner: line.from, key: line.output, other: line.to}); line.output != "" {
		c.wire(k, line.pos).drawn = true
		if line.from.kills(line.output) {
			return
		}
		c.emit(k, line.pos, line.asTargets)
	}
	c.wire(wireKey{owner: line.to, key: line.input, other: line.from}, line.pos).drawn = true
	l := c.link(line.from, line.to, line.pos)
	l.drawn, l.watched = true, true
}

// endFinder returns the node at one side of a connection, or else what is wrong.
// A warning can come with a node.
type endFinder func(n *jsonnode.Node, side string) (*agent, diag.List)

func (c *compiler) ends(n *jsonnode.Node, find endFinder, tail, head string) (from, to *agent) {
	if !n.Is(jsonnode.Object) {
		c.problems.Add(diag.Errorf(n.Pos, "bad_endpoint", "a connection is %s, not an object", n.Kind).
			WithHint("write an object that names its two ends"))
		return nil, nil
	}
	from, tailProblems := find(n, tail)
	to, headProblems := find(n, head)
	for _, problem := range append(tailProblems, headProblems...) {
		if known := cmp.Or(from, to); known != nil && problem.NodeID == "" {
			problem.NodeID = known.id
		}
		c.problems.Add(problem)
	}
	return from, to
}

// end resolves one end of a connection by its index, as the canvas does. It uses the id only if there is no index.
func (c *compiler) end(n *jsonnode.Node, side string) (*agent, diag.List) {
	indexKey, idKey := side+"Index", side+"Id"
	index, id := first(n, indexKey), first(n, idKey)
	switch i, whole := integer(index); {
	case index == nil && id != nil:
		return c.endByID(n, idKey)
	case index == nil:
		return nil, diag.List{diag.Errorf(n.Pos, "bad_endpoint", "the connection has no %s or %s", indexKey, idKey).
			WithHint("add %s, the node's place in the list, counted from 0", indexKey)}
	case !whole || i < 0 || i >= len(c.agents):
		return nil, diag.List{diag.Errorf(index.Pos, "bad_endpoint", "%s is %s, and the file has %s", indexKey, shown(index), diag.Counted(len(c.agents), "node")).
			WithHint("give the node's place in the list, counted from 0, or remove the connection")}
	case id != nil && scalar(id) != c.agents[i].id:
		a := c.agents[i]
		return a, diag.List{diag.Warnf(id.Pos, "endpoint_mismatch", "%s is %s, but %s %d is %s", idKey, shown(id), indexKey, i, a.id).
			WithHint("make them agree; the index counts here and on the canvas, the id on Tlamatini's server").In(a.id)}
	default:
		return c.agents[i], nil
	}
}

func (c *compiler) endByID(n *jsonnode.Node, key string) (*agent, diag.List) {
	id := first(n, key)
	if id == nil {
		return nil, diag.List{diag.Errorf(n.Pos, "bad_endpoint", "the connection has no %q", key).WithHint("add it, with a node's id")}
	}
	if a := c.byID[scalar(id)]; a != nil {
		return a, nil
	}
	return nil, diag.List{diag.Errorf(id.Pos, "bad_endpoint", "%q is %s, which is no node's id", key, shown(id)).
		WithHint("give the id of a node, or remove the connection").OrSuggest(c.ids.Suggest(scalar(id)))}
}

package workflow

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// The types of node.
const (
	typeStart     = "start"
	typeEnd       = "end"
	typeLLM       = "llm"
	typeTool      = "tool"
	typeApproval  = "human_approval"
	typeHandoff   = "handoff"
	typeWriteback = "writeback"
	typeMedia     = "media-" // and then image, video or audio
)

var types = []string{
	typeStart, typeEnd, typeLLM, typeTool, typeApproval, typeHandoff, typeWriteback,
	typeMedia + "image", typeMedia + "video", typeMedia + "audio",
}

// node is a workflow node, in either of the format's two syntaxes.
type node struct {
	id, kind, agent string
	index           int // in the file's list
	json            *jsonnode.Node
	keys            keys // config, then action, then the node's own

	in       []link
	needsAll bool       // its edges are those of input.from
	handled  bool       // an edge is there for its failure
	certain  bool       // it runs in every run that gets that far
	step     *flow.Step // nil for a start or an end that nothing depends on
	place    int        // of step, in the flow
}

// link is an edge as it is drawn.
type link struct {
	from, to  *node
	on, label string
	pos       diag.Pos
}

// The values of link.on.
const (
	onSuccess = "success"
	onError   = "error"
	onAlways  = "always"
)

func (n *node) passive() bool { return n.kind == typeStart || n.kind == typeEnd }
func (n *node) media() bool   { return strings.HasPrefix(n.kind, typeMedia) }

func (r *reader) readNodes() {
	list := r.root.Get("nodes")
	if list.Absent() || list.Is(jsonnode.Array) && len(list.Items) == 0 {
		r.add(diag.Errorf(r.root.Pos, "missing_key", "a workflow needs nodes").WithHint(`add "nodes": [{"id": ..., "type": "llm", "config": {...}}]`))
	}
	for _, item := range r.keysOf(r.root).list("nodes") {
		if !item.Is(jsonnode.Object) {
			r.add(diag.Errorf(item.Pos, "bad_value", "a node must be an object, not %s", item.Kind).WithHint(`write {"id": ..., "type": ...}`))
			continue
		}
		switch n := r.readNode(item); {
		case n == nil:
		case r.byID[n.id] != nil:
			r.add(diag.Errorf(item.Pos, "duplicate_id", "two nodes have the id %q", n.id).
				WithHint("the first is on line %d; give one of them an id of its own", r.byID[n.id].json.Pos.Line).In(n.id))
		default:
			r.nodes, r.byID[n.id], r.ids.Words = append(r.nodes, n), n, append(r.ids.Words, n.id)
		}
	}
}

func (r *reader) readNode(item *jsonnode.Node) *node {
	own := r.keysOf(item)
	id := own.required("a node", "id")
	if id == nil {
		return nil
	}
	n := &node{id: id.Text, index: len(r.nodes), json: item, keys: r.keysOf(own.object("config"), own.object("action"), item)}
	n.keys.skip("id", "name", "kind", "type", "x", "y", "config", "action", "assignedTo", "input")
	n.agent = cmp.Or(r.keysOf(own.object("assignedTo")).text("agentId"), n.keys.text("agentId"))
	kind := own.required("a node", "type", "kind")
	if canonical := item.Get("kind"); canonical.Is(jsonnode.String) && canonical.Text != "" {
		kind = canonical
	}
	if kind == nil {
		return n
	}
	if n.kind = strings.ToLower(strings.TrimSpace(kind.Text)); !slices.Contains(types, n.kind) {
		problem := diag.Errorf(kind.Pos, "unknown_type", "there is no type of node %q", kind.Text).WithHint("%s", diag.Choose(n.kind, types))
		if n.kind == "condition" || n.kind == "delay" {
			problem.Message = "the format does not say what a " + n.kind + " node does"
			problem.Hint = "remove it; flow.yaml has condition and sleep steps, and `rein convert` writes one"
		}
		r.add(problem.In(n.id))
	}
	return n
}

func (r *reader) readEdges() {
	for _, item := range r.keysOf(r.root).list("edges") {
		if r.typed(item, jsonnode.Object, "an edge") == nil {
			continue
		}
		keys := r.keysOf(item)
		l := link{from: r.find(keys.required("an edge", "from")), to: r.find(keys.required("an edge", "to")), label: keys.text("label"), pos: item.Pos}
		words := []string{onSuccess, onError, onAlways}
		if l.on = strings.ToLower(cmp.Or(keys.text("on"), onSuccess)); !slices.Contains(words, l.on) {
			r.add(diag.Errorf(item.Get("on").Pos, "unknown_outcome", "an edge cannot be on %q", l.on).WithHint("%s", diag.Choose(l.on, words)))
			l.on = onSuccess
		}
		keys.skip("id")
		r.add(keys.unread()...)
		if l.from != nil && l.to != nil {
			r.links, l.to.in = append(r.links, l), append(l.to.in, l)
		}
	}
	for _, n := range r.nodes {
		r.readInputFrom(n)
	}
}

func (r *reader) readInputFrom(n *node) {
	for _, item := range r.keysOf(r.keysOf(n.json).object("input")).strings("from") {
		if !n.needsAll {
			n.in, n.needsAll = nil, true
		}
		if from := r.find(item); from != nil {
			n.in = append(n.in, link{from: from, to: n, on: onSuccess, pos: item.Pos})
		}
	}
}

func (r *reader) find(id *jsonnode.Node) *node {
	if id == nil {
		return nil
	}
	if r.byID[id.Text] == nil {
		r.add(diag.Errorf(id.Pos, "unknown_step", "there is no node %q", id.Text).WithHint("%s", r.ids.Choose(id.Text)))
	}
	return r.byID[id.Text]
}

// stepID is the node's id, changed only if a step cannot have it.
func (r *reader) stepID(n *node, given map[string]bool) string {
	id := strings.Map(func(c rune) rune {
		if strings.ContainsRune(`/\[]`, c) || unicode.IsControl(c) {
			return '_'
		}
		return c
	}, n.id)
	for flow.IsReserved(id) || strings.Trim(id, ".") == "" || given[id] || id != n.id && r.byID[id] != nil {
		id += "_"
	}
	given[id] = true
	return id
}

package armaflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// source is the JSON file that a drawing was read from. Its zero value has no positions.
type source struct {
	file  string
	root  *jsonnode.Node
	nodes map[string]*jsonnode.Node
	edges map[Edge]diag.Pos

	// generated marks a file that was made from a text by ArmaFlow's own
	// converter, whose edges leave out some of the order.
	generated bool
}

func (s source) place(nodes ...*jsonnode.Node) diag.Pos {
	if n := cmp.Or(nodes...); n != nil {
		return n.Pos
	}
	return diag.Pos{File: s.file}
}

func (s source) edge(e Edge) diag.Pos { return cmp.Or(s.edges[e], s.place(s.nodes[e.To])) }

type jsonReader struct {
	source
	problems diag.List
}

func readDrawing(file, text string) (Drawing, source, diag.List) {
	root, problems := jsonnode.Parse(file, text, "nodes")
	r := &jsonReader{source{file: file, root: root, nodes: map[string]*jsonnode.Node{}, edges: map[Edge]diag.Pos{}}, problems}
	if root == nil || !r.expect(root, "the file", jsonnode.Object) {
		return Drawing{}, source{file: file}, r.problems
	}
	r.problems.Add(root.Duplicates()...)
	d := Drawing{
		Name: r.text(root, "name"), Description: r.text(root, "description"), Trigger: r.trigger(root.Get("trigger")),
		Budget: valueOf(root.Get("budget")), Timeout: valueOf(root.Get("timeout")),
		AllowPaths: Config{"paths": valueOf(root.Get("allowPaths"))}.list("paths"),
	}
	r.generated = true
	for i, n := range r.objects("nodes") {
		node := r.node(n)
		r.generated = r.generated && strings.HasSuffix(node.ID, "-"+strconv.Itoa(i)) && node.Config["wait"] == nil && node.Type != "condition"
		d.Nodes = append(d.Nodes, node)
	}
	for _, n := range r.objects("edges") {
		e := Edge{From: r.text(n, "from"), To: r.text(n, "to"), Label: labelOf(n)}
		r.generated = r.generated && e.From != Start
		d.Edges, r.edges[e] = append(d.Edges, e), n.Pos
	}
	if d.Edges = cleanEdges(d.Edges); r.generated {
		for _, n := range d.Nodes {
			mend(n)
		}
	}
	return d, r.source, r.problems
}

func valueOf(n *jsonnode.Node) any {
	if n.Absent() {
		return nil
	}
	return withFloats(n.Value())
}

// labelOf finds a condition's handle under any of the keys that editors use for it.
func labelOf(edge *jsonnode.Node) string {
	for _, key := range []string{"label", "condition", "sourceHandle"} {
		if label := strings.ToLower(flow.Format(valueOf(edge.Get(key)))); isOutcome(label) {
			return label
		}
	}
	return flow.Format(valueOf(edge.Get("label")))
}

func (r *jsonReader) expect(n *jsonnode.Node, what string, kind jsonnode.Kind) bool {
	if !n.Is(kind) && n != nil {
		r.problems.Add(diag.Errorf(n.Pos, "bad_value", "%s is %s", what, n.Kind).WithHint("write %s", kind))
	}
	return n.Is(kind)
}

func (r *jsonReader) text(n *jsonnode.Node, key string) string {
	if value := n.Get(key); !value.Absent() && (value.Is(jsonnode.Number) || r.expect(value, key, jsonnode.String)) {
		return value.Text
	}
	return ""
}

func (r *jsonReader) objects(key string) []*jsonnode.Node {
	list := r.root.Get(key)
	if list.Absent() || !r.expect(list, key, jsonnode.Array) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(list.Items), func(n *jsonnode.Node) bool { return !r.expect(n, "one of the "+key, jsonnode.Object) })
}

func (r *jsonReader) trigger(n *jsonnode.Node) *Trigger {
	switch {
	case n.Is(jsonnode.String):
		kind, argument, _ := strings.Cut(n.Text, " ")
		t := &Trigger{Type: kind}
		*t.argument() = strings.Trim(argument, `" `)
		return t
	case n.Absent() || !r.expect(n, "trigger", jsonnode.Object):
		return nil
	default:
		return &Trigger{Type: cmp.Or(r.text(n, "type"), "manual"), Cron: r.text(n, "cron"), Event: r.text(n, "event"), WebhookPath: r.text(n, "webhookPath")}
	}
}

func (r *jsonReader) node(n *jsonnode.Node) Node {
	node := Node{ID: r.text(n, "id"), Type: r.text(n, "type"), Config: Config{}}
	if config := n.Get("config"); !config.Absent() && r.expect(config, "config", jsonnode.Object) {
		node.Config = object(valueOf(config))
	}
	r.nodes[node.ID] = n
	return node
}

// mend moves arguments that ArmaFlow's converter left in a node's text into their own config keys.
func mend(n Node) {
	c := n.Config
	switch n.kind() {
	case "approval":
		if kind, prompt, _ := strings.Cut(c.text("prompt"), " "); slices.Contains(gateTypes, kind) && kind == c.text("gateType") && kind != "confirm" {
			c["prompt"] = prompt
		}
	case "spawn":
		for {
			task := " " + c.text("task")
			at := strings.LastIndex(task, " --")
			flag := strings.Fields(task[max(at, 0):])
			if at < 0 || len(flag) != 2 || !slices.Contains(agentSettings, flag[0][2:]) {
				return
			}
			c["task"], c[flag[0][2:]] = strings.TrimSpace(task[:at]), flag[1]
		}
	}
}

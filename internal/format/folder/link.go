package folder

import (
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// linker resolves what one step says about another, once all of them are read.
type linker struct {
	*loader
	graph  *flow.Graph
	byRole map[string][]int
	known  diag.Speller // of ids and roles
}

func (l *loader) link(drafts []draft) {
	k := linker{loader: l, byRole: map[string][]int{}}
	for i, d := range drafts {
		l.inStep(d.step, func() { d.step.Needs = l.needs(d, drafts[:i]) })
		if k.known.Words = append(k.known.Words, d.step.ID); d.role != "" {
			k.byRole[d.role] = append(k.byRole[d.role], i)
			if !l.ids[d.role] && len(k.byRole[d.role]) == 1 {
				k.known.Words = append(k.known.Words, d.role)
			}
		}
	}
	k.graph = flow.NewGraph(l.flow)
	usual := usualTargets(drafts, k.graph)
	for i, d := range drafts {
		l.inStep(d.step, func() {
			d.step.Redo = k.redo(i, d.keys.get("on_redo"))
			if d.step.Agent == nil {
				return
			}
			d.step.Agent.Reports = k.reports(i, d.keys.get("reports"))
			if d.step.Redo == nil && usual[i] >= 0 {
				d.step.Redo = &flow.Redo{Target: drafts[usual[i]].step.ID, VerdictOnly: true, Pos: d.step.Pos}
			}
		})
	}
}

func (l *loader) needs(d draft, above []draft) []flow.Edge {
	written := d.keys.get("needs")
	if d.step.Kind == flow.KindJoin {
		d.keys.conflict("join", "needs", "list every step that it waits for under join")
		if written = d.keys.get("join"); written != nil && len(written.Items()) == 0 {
			l.Mismatch(written, "the ids of steps", "the list is empty: name the steps to wait for")
		}
	}
	after := d.keys.get("after")
	if written == nil && after == nil && len(above) > 0 {
		return []flow.Edge{{From: above[len(above)-1].step.ID, Implied: true, Pos: d.step.Pos}}
	}
	return append(l.edges(written, false), l.edges(after, true)...)
}

func (l *loader) edges(written *yamlnode.Node, orderOnly bool) []flow.Edge {
	var edges []flow.Edge
	for _, item := range written.Items() {
		if text := l.Text(item); item.Kind == yamlnode.Scalar {
			from, on := l.splitEdge(text)
			edges = append(edges, flow.Edge{From: from, On: on, OrderOnly: orderOnly, Pos: item.Pos})
		}
	}
	return edges
}

// splitEdge reads ID or ID.OUTCOME, either of which may hold dots of its own.
func (l *loader) splitEdge(text string) (from, on string) {
	for end := len(text); end > 0; end = strings.LastIndexByte(text[:end], '.') {
		if l.ids[text[:end]] {
			return text[:end], strings.TrimPrefix(text[end:], ".")
		}
	}
	from, on, _ = strings.Cut(text, ".")
	return from, on
}

// redo resolves on_redo. A name that fits no step is kept, for the checker to report.
func (k *linker) redo(i int, n *yamlnode.Node) *flow.Redo {
	template := k.filled(n)
	switch {
	case template.Empty():
		return nil
	case len(template.Refs()) > 0:
		return &flow.Redo{Template: template, Pos: n.Pos}
	case k.ids[n.Text]:
		return &flow.Redo{Target: n.Text, Pos: n.Pos}
	}
	steps := k.byRole[n.Text]
	if len(steps) == 0 {
		return &flow.Redo{Target: withoutMD(n.Text), Pos: n.Pos}
	}
	target := steps[0]
	earlier, includesItself := slices.BinarySearch(steps, i)
	if includesItself {
		target = i
	}
	for _, candidate := range slices.Backward(steps[:earlier]) {
		if k.graph.Upstream(candidate, i) {
			target = candidate
			break
		}
	}
	return &flow.Redo{Target: k.flow.Steps[target].ID, Pos: n.Pos}
}

func (k *linker) reports(i int, n *yamlnode.Node) []string {
	var ids []string
	listed := map[int]bool{}
	for _, item := range n.Items() {
		name := k.Text(item)
		named := slices.Clone(k.byRole[name])
		if step, found := k.graph.Index(withoutMD(name)); found {
			named = append(named, step)
		}
		if len(named) == 0 {
			k.add(diag.Errorf(item.Pos, "unknown_step", "no step has the id or role %q", name).WithHint("%s", k.known.Choose(name)))
			continue
		}
		if named = slices.DeleteFunc(named, func(step int) bool { return !k.graph.Upstream(step, i) }); len(named) == 0 {
			k.add(diag.Errorf(item.Pos, "not_upstream", "%s is not upstream of this step, so it has nothing to report yet", name).
				WithHint("move this step below it, or add it to needs"))
		}
		slices.Sort(named)
		for _, step := range named {
			if !listed[step] {
				listed[step], ids = true, append(ids, k.flow.Steps[step].ID)
			}
		}
	}
	return ids
}

// usualTargets returns each step's default target for a redo verdict, or -1 if nothing is upstream. Among the upstream
// steps, it prefers the last worker, then the first agent, then the first step.
func usualTargets(drafts []draft, graph *flow.Graph) []int {
	merit := func(i int) int {
		switch {
		case i < 0:
			return -2*len(drafts) - 1
		case strings.HasPrefix(drafts[i].role, "worker"):
			return 1 + i
		case drafts[i].step.Kind == flow.KindAgent:
			return -i
		default:
			return -len(drafts) - i
		}
	}
	targets := slices.Repeat([]int{-1}, len(drafts))
	for _, i := range graph.Order() {
		for _, from := range graph.Predecessors(i) {
			for _, candidate := range [...]int{from, targets[from]} {
				if merit(candidate) > merit(targets[i]) {
					targets[i] = candidate
				}
			}
		}
	}
	return targets
}

package workflow

import (
	"slices"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

// runOrder lists the nodes in the order that they run. Of the nodes whose predecessors have all finished, the first in
// the file goes next. Each node runs once, so an edge that closes a loop is dropped.
func (r *reader) runOrder() (order []*node) {
	awaited, next := make([]int, len(r.nodes)), make([][]int, len(r.nodes))
	var ready, reached queue
	for i, n := range r.nodes {
		if awaited[i] = len(n.in); awaited[i] == 0 {
			ready.push(i)
		}
		for _, l := range n.in {
			next[l.from.index] = append(next[l.from.index], i)
		}
	}
	done := make([]bool, len(r.nodes))
	for len(ready)+len(reached) > 0 {
		var i int
		if len(ready) > 0 {
			i = ready.pop()
		} else {
			i = reached.pop()
		}
		if done[i] {
			continue
		}
		r.dropLoops(r.nodes[i], done)
		done[i], order = true, append(order, r.nodes[i])
		for _, to := range next[i] {
			if awaited[to]--; awaited[to] == 0 {
				ready.push(to)
			} else if !r.nodes[to].needsAll {
				reached.push(to)
			}
		}
	}
	if i := slices.Index(done, false); i >= 0 {
		n := r.nodes[i]
		r.add(diag.Errorf(n.json.Pos, "cycle", "%s can never start: it waits for nodes that wait for each other", n.id).
			WithHint("remove an edge of the loop, or lead into it from the start").In(n.id))
	}
	return order
}

// queue gives its lowest number first.
type queue []int

func (q *queue) push(i int) {
	at, _ := slices.BinarySearch(*q, i)
	*q = slices.Insert(*q, at, i)
}

func (q *queue) pop() (i int) {
	i, *q = (*q)[0], (*q)[1:]
	return i
}

func (r *reader) dropLoops(n *node, done []bool) {
	n.in = slices.DeleteFunc(n.in, func(l link) bool {
		if !done[l.from.index] {
			r.add(diag.Warnf(l.pos, "no_effect", "the edge from %s to %s has no effect: each node runs once, and %[2]s is over by then", l.from.id, n.id).
				WithHint("remove it; a rejected approval sends the work back without an edge").In(n.id))
		}
		return !done[l.from.index]
	})
}

// wiring turns the drawn edges into a flow's. The format runs one node at a time,
// and real files rely on that, so it adds edges that only keep the order.
type wiring struct {
	*reader
	made   map[link]bool
	anchor *node   // the last certain step
	since  []*node // the steps from anchor on
}

func (r *reader) wire(order []*node) {
	w := wiring{reader: r, made: map[link]bool{}}
	leadsOn := map[*node]bool{}
	for _, n := range order {
		for _, l := range n.in {
			leadsOn[l.from] = true
			l.from.handled = l.from.handled || l.on != onSuccess
		}
	}
	ids := map[string]bool{}
	for _, n := range order {
		catches := slices.ContainsFunc(n.in, func(l link) bool { return l.on != onSuccess })
		if n.passive() && (len(n.in) == 0 || !leadsOn[n] && !catches) {
			continue
		}
		n.step, n.place = &flow.Step{ID: r.stepID(n, ids), Pos: n.json.Pos}, len(r.flow.Steps)
		r.flow.Steps = append(r.flow.Steps, n.step)
		w.connect(n)
	}
	if len(r.flow.Steps) == 0 && len(order) > 0 {
		r.flow.Steps = []*flow.Step{{ID: r.stepID(order[0], ids), Kind: flow.KindLog, Text: flow.Literal(order[0].id, r.flow.Pos), Pos: order[0].json.Pos}}
	}
}

func (w *wiring) connect(n *node) {
	for _, l := range n.in {
		if l.on != onError {
			w.need(n, l.from, "", l.from.passive(), l.pos)
		}
		if l.on != onSuccess {
			w.need(n, l.from, flow.Failed, l.from.passive(), l.pos)
		}
	}
	if n.certain = n.isCertain(); n.certain {
		w.follow(n)
		w.anchor, w.since = n, nil
	} else {
		w.branch(n)
	}
	w.since = append(w.since, n)
}

// need adds an edge, unless it is there or would come from no step.
func (w *wiring) need(n, from *node, on string, orderOnly bool, pos diag.Pos) {
	if edge := (link{from: from, to: n, on: on}); from.step != nil && !w.made[edge] {
		w.made[edge] = true
		n.step.Needs = append(n.step.Needs, flow.Edge{From: from.step.ID, On: on, OrderOnly: orderOnly, Pos: pos})
	}
}

// sure reports whether an edge is taken in every run that gets that far.
func (l link) sure() bool {
	return l.from.step == nil || l.from.certain && (l.on == onAlways || l.on == onSuccess && !l.from.handled)
}

func (n *node) isCertain() bool {
	if n.needsAll {
		return !slices.ContainsFunc(n.in, func(l link) bool { return !l.sure() })
	}
	return len(n.in) == 0 || slices.ContainsFunc(n.in, link.sure)
}

// follow makes a step that always runs wait for all earlier steps, and start regardless of their outcomes.
func (w *wiring) follow(n *node) {
	if len(n.in) == 0 && n.index > 0 {
		// With no predecessor, its input is the node before it in the file.
		if previous := w.nodes[n.index-1]; !previous.passive() {
			w.need(n, previous, "", false, n.json.Pos)
		}
	}
	for _, earlier := range w.since {
		w.need(n, earlier, "", true, n.json.Pos)
	}
	if w.anchor != nil && w.anchor.handled {
		w.need(n, w.anchor, flow.Failed, true, n.json.Pos)
	}
}

// branch adds a step that runs only for some outcomes of others. Any one taken edge starts a step, so an order-only
// edge can be added only if the step needs all of its edges. Serial keeps the order of the rest.
func (w *wiring) branch(n *node) {
	w.flow.Workers, w.flow.Serial = 1, true
	follows := slices.ContainsFunc(n.in, func(l link) bool { return l.from.step != nil && l.from.place >= w.anchor.place })
	needsAll := n.needsAll || len(n.step.Needs) == 1
	if needsAll && !follows && !w.anchor.handled {
		w.need(n, w.anchor, "", true, n.json.Pos)
	}
	n.step.NeedsAll = needsAll && len(n.step.Needs) > 1
}

// upstream reports whether from has always finished when n starts.
func (r *reader) upstream(from, n *node) bool {
	return from.step != nil && r.graph.Upstream(from.place, n.place)
}

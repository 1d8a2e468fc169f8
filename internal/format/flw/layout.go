package flw

import "slices"

// The grid of a new file, in pixels. A long flow wraps after five columns, which is what the canvas shows at once.
const (
	columns     = 5
	margin      = 50
	columnWidth = 220
	rowHeight   = 110
)

// layout gives each node a place of its own, one column after the furthest node that leads to it.
func (m *model) layout() map[*agent]Point {
	order := m.forward()
	depths := make(map[*agent]int, len(order))
	for _, a := range order {
		depth := 0
		for _, l := range a.in {
			if before, placed := depths[l.from]; placed { // one that is not yet placed closes a loop
				depth = max(depth, before+1)
			}
		}
		depths[a] = depth
	}
	layers := make([][]*agent, len(order))
	for _, a := range m.agents {
		layers[depths[a]] = append(layers[depths[a]], a)
	}
	places, top := make(map[*agent]Point, len(order)), 0
	for band := range slices.Chunk(layers, columns) {
		rows := 0
		for column, layer := range band {
			for row, a := range layer {
				places[a] = Point{float64(margin + column*columnWidth), float64(margin + (top+row)*rowHeight)}
			}
			rows = max(rows, len(layer))
		}
		top += rows + 1
	}
	return places
}

// forward orders the nodes so that every link leads to a later one, but for those that close a loop.
func (m *model) forward() (order []*agent) {
	seen := make(map[*agent]bool, len(m.agents))
	var visit func(a *agent)
	visit = func(a *agent) {
		if seen[a] {
			return
		}
		seen[a] = true
		for _, l := range a.out {
			visit(l.to)
		}
		order = append(order, a)
	}
	for _, a := range m.agents {
		if a.role == starter {
			visit(a)
		}
	}
	for _, a := range m.agents {
		visit(a)
	}
	slices.Reverse(order)
	return order
}

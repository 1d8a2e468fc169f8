package armaflow

import (
	"cmp"
	"slices"
)

// agentsAt names the agents at the other end of the links that have one of the labels, or any if none is given.
func (v *vertex) agentsAt(links []link, labels ...string) (names []string) {
	for _, l := range links {
		other := l.from
		if other == v {
			other = l.to
		}
		if other.kind() == "spawn" && (labels == nil || slices.Contains(labels, l.Label)) {
			names = append(names, other.agent())
		}
	}
	return names
}

// names returns the agents that a config key lists or, if it lists none, those that the node's edges imply.
func (v *vertex) names(key string) []string {
	if names := v.Config.list(key); len(names) > 0 {
		return names
	}
	switch kind := v.kind(); {
	case key == "parent":
		return v.agentsAt(v.in, "child")
	case key == "source" && v.Config[key] != nil:
		return v.agentsAt(v.in, "pipe")
	case key == "collectTarget":
		return v.agentsAt(v.out, "collect")
	case key == "target" && kind == "pipe":
		return v.agentsAt(v.out, "pipe")
	case key == "target" && kind == "seed":
		return v.seeded()
	case key == "target":
		return append(v.agentsAt(v.out), v.agentsAt(v.in)...)
	case kind == "wait" && v.Config.text("event") != "":
		return nil
	default:
		return v.agentsAt(v.in)
	}
}

func (v *vertex) name(key string) string { return cmp.Or(v.names(key)...) }

// seeded names the agents at the end of a line of seeds.
func (v *vertex) seeded() (names []string) {
	for queue, seen := []*vertex{v}, map[*vertex]bool{}; len(queue) > 0; queue = queue[1:] {
		names = append(names, queue[0].agentsAt(queue[0].out)...)
		for _, l := range queue[0].out {
			if l.to.kind() == "seed" && !seen[l.to] {
				seen[l.to], queue = true, append(queue, l.to)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// awaits names the agents that the node waits for or kills.
func (v *vertex) awaits() []string {
	switch v.kind() {
	case "join":
		return v.names("agentNames")
	case "wait", "kill":
		return []string{v.name("agentName")}
	default:
		return nil
	}
}

package armaflow

import "slices"

// collects knows which results a script sends with /collect, so that a /chain after a /join is not given them as well.
type collects struct {
	index map[*line]int
	// changes lists, for each agent, the lines after which its result is another. Under "" are those after which
	// nothing is certain: the edges of a branch, and a /kill.
	changes map[string][]int
	sent    map[delivery]bool
}

type delivery struct {
	from, to string
	result   int // how many changes came before it
}

func findCollects(lines []*line) collects {
	c := collects{index: map[*line]int{}, changes: map[string][]int{}, sent: map[delivery]bool{}}
	for i, l := range lines {
		c.index[l] = i
		var told []word
		switch l.verb {
		case "collect":
			for _, from := range l.lists["agentNames"] {
				c.sent[c.deliveryAt(l, agentName(from), agentName(l.arg("collectTarget")))] = true
			}
			told = []word{l.arg("collectTarget")}
		case "msg", "pipe":
			told = []word{l.arg("target")}
		case "spawn", "chain", "worker":
			if l.text("task") != "" {
				told = []word{l.arg("agentName"), l.arg("parent")}
			}
		case "if", "elif", "else", "endif", "kill":
			c.changes[""] = append(c.changes[""], i)
		}
		for _, w := range told {
			if name := agentName(w); name != "" {
				c.changes[name] = append(c.changes[name], i)
			}
		}
	}
	return c
}

func (c collects) deliveryAt(l *line, from, to string) delivery {
	own, _ := slices.BinarySearch(c.changes[from], c.index[l])
	general, _ := slices.BinarySearch(c.changes[""], c.index[l])
	return delivery{from, to, own + general}
}

// delivers reports whether a /collect, above or below a line, sends the result that one agent has there to another.
func (c collects) delivers(l *line, from, to string) bool { return c.sent[c.deliveryAt(l, from, to)] }

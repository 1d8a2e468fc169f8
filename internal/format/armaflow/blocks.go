package armaflow

import (
	"slices"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
)

// block is a directive with what it encloses. An /elif is the only block in the
// otherwise of its /if.
type block struct {
	*line
	body, otherwise []*block
	hasElse         bool
}

type nester struct {
	lines    []*line
	problems diag.List
}

// nest puts the lines that are not headers into their blocks.
func nest(lines []*line) ([]*block, diag.List) {
	n := &nester{lines: withoutHeaders(lines)}
	return n.until(0), n.problems
}

func withoutHeaders(lines []*line) []*line {
	return slices.DeleteFunc(slices.Clone(lines), (*line).isHeader)
}

func (n *nester) accept(verb string) *line {
	if len(n.lines) == 0 || n.lines[0].verb != verb {
		return nil
	}
	l := n.lines[0]
	n.lines = n.lines[1:]
	return l
}

func (n *nester) until(depth int, stops ...string) (blocks []*block) {
	for len(n.lines) > 0 && !slices.Contains(stops, n.lines[0].verb) {
		b := &block{line: n.accept(n.lines[0].verb)}
		switch b.verb {
		case "end", "elif", "else", "endif":
			n.refuse(b.line, "/"+b.verb+" closes no block here", "/end closes /parallel; /elif, /else and /endif follow /if, in that order")
			continue
		case "parallel", "if":
			if slices.Contains(stops, "end") {
				n.refuse(b.line, "/"+b.verb+" cannot be inside /parallel, whose lines each stand alone", "close the block with /end first")
			}
			n.fill(b, depth+1)
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (n *nester) fill(b *block, depth int) {
	switch {
	case depth > limits.Nesting:
		n.problems.Add(diag.Errorf(b.pos, "too_deep", "blocks go deeper here than the limit of %d", limits.Nesting).WithHint("combine conditions with and"))
		n.lines = nil
	case b.verb == "parallel":
		if b.body = n.until(depth, "end"); n.accept("end") == nil {
			n.problems.Add(diag.Warnf(b.pos, "open_block", "/parallel has no /end, so it takes the rest of the file").WithHint("add /end"))
		}
	default:
		b.body = n.until(depth, "elif", "else", "endif")
		if next := n.accept("elif"); next != nil {
			b.otherwise = []*block{{line: next}}
			n.fill(b.otherwise[0], depth+1)
			return
		}
		if b.hasElse = n.accept("else") != nil; b.hasElse {
			b.otherwise = n.until(depth, "endif")
		}
		if n.accept("endif") == nil {
			n.refuse(b.line, "/"+b.verb+" has no /endif", "add /endif where the branches meet again")
		}
	}
}

func (n *nester) refuse(l *line, message, hint string) {
	n.problems.Add(diag.Errorf(l.pos, "bad_block", "%s", message).WithHint("%s", hint))
}

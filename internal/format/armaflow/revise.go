package armaflow

import (
	"slices"
	"strings"

	"rein/internal/text/diag"
)

// String gives the script's text.
func (s script) String() string {
	var out strings.Builder
	for _, l := range s.lines {
		out.WriteString(l.above + l.indent + l.raw + "\n")
	}
	text := out.String() + s.tail
	if s.unended {
		return strings.TrimSuffix(text, "\n")
	}
	return text
}

// reviser changes a script's text as little as a change to its drawing allows.
type reviser struct {
	old    script
	before map[owner]*line // each line as it was written for the drawing as opened
	after  map[owner]*line
	owners map[*line]owner // of the old lines
}

// revise takes the lines written for a drawing before and after an edit.
func revise(old script, before, after []*line) script {
	r := &reviser{old: old, before: byOwner(before), after: byOwner(after), owners: align(old.lines, before)}
	if slices.EqualFunc(before, after, func(a, b *line) bool { return a.owner == b.owner && a.String() == b.String() }) {
		return r.unchanged()
	}
	top, kept, end := r.sort()
	for _, l := range after {
		if l.isHeader() && l.owner.node == "" && r.before[l.owner] == nil {
			top = append(top, fresh(l))
		}
	}
	lines, opening := top, r.takeOpening(top, kept)
	for _, l := range after {
		switch group := kept[l.owner]; {
		case l.isHeader() && l.owner.node == "":
			continue
		case group == nil:
			lines = append(lines, fresh(l))
		default:
			lines = append(lines, group...)
		}
		if first := len(top); opening != "" {
			lines[first].above, opening = opening+lines[first].above, ""
		}
	}
	lines = append(lines, end.lines...)
	return script{lines: lines, tail: opening + end.tail, unended: old.unended}
}

func byOwner(lines []*line) map[owner]*line {
	index := map[owner]*line{}
	for _, l := range lines {
		index[l.owner] = l
	}
	return index
}

// align finds the old line that each written line stands for. Of repeated headers
// it is the last.
func align(old, written []*line) map[*line]owner {
	owners, places, last := map[*line]owner{}, map[string][]int{}, map[string]*line{}
	for i, l := range old {
		places[l.String()], last[l.verb] = append(places[l.String()], i), l
	}
	next := 0
	for _, l := range written {
		same := places[l.String()]
		if i, _ := slices.BinarySearch(same, next); l.isHeader() && last[l.verb] != nil {
			owners[last[l.verb]] = l.owner
		} else if i < len(same) {
			owners[old[same[i]]], next = l.owner, same[i]+1
		}
	}
	return owners
}

func (r *reviser) unchanged() script {
	s := script{tail: r.old.tail, unended: r.old.unended}
	for _, l := range r.old.lines {
		own := *l
		own.owner = r.owners[l]
		s.lines = append(s.lines, &own)
	}
	return s
}

// sort revises the old lines and groups them: the headers at the top, each node's line with the headers just above it,
// and whatever follows the last node. The comments of a deleted line move to the next line.
func (r *reviser) sort() (top []*line, kept map[owner][]*line, end script) {
	kept = map[owner][]*line{}
	atTop := true
	for _, old := range r.old.lines {
		l := r.revised(old)
		end.tail += old.above
		if atTop = atTop && old.isHeader(); l == nil {
			continue
		}
		l.above, end.tail = end.tail, ""
		switch end.lines = append(end.lines, l); {
		case atTop:
			top, end.lines = append(top, l), nil
		case !l.isHeader():
			kept[l.owner], end.lines = end.lines, nil
		}
	}
	end.tail += r.old.tail
	return top, kept, end
}

// takeOpening takes what stands between the headers and the first node's own
// comments, since that stays at the top whichever node comes first.
func (r *reviser) takeOpening(top []*line, kept map[owner][]*line) (opening string) {
	for _, old := range r.old.lines {
		if group := kept[r.owners[old]]; group != nil {
			above := group[0].above
			cut := strings.LastIndex("\n"+above, "\n\n") + 1
			opening, group[0].above = above[:cut], above[cut:]
			return opening
		}
	}
	if len(top) > 0 && len(r.after) > len(top) {
		return "\n"
	}
	return ""
}

// revised gives an old line as it is after the edit, or nil if it has gone.
func (r *reviser) revised(old *line) *line {
	own, aligned := r.owners[old]
	before, after, l := r.before[own], r.after[own], *old
	switch {
	case !aligned && old.isHeader() && r.after[owner{part: old.verb}] != nil:
		return &l // a later one overrides it
	case !aligned || after == nil:
		return nil
	case before.String() != after.String():
		l.raw = respell(after, strings.Contains(old.raw, "\n"))
	}
	if l.owner = own; before.depth != after.depth {
		l.indent = fresh(after).indent
	}
	return &l
}

// respell formats an edited line. It keeps a multi-line text on several lines, provided that it parses back the same.
func respell(l *line, spread bool) string {
	if spread {
		raw := l.spell("\n")
		if s, _ := parse(diag.Pos{}, raw); len(s.lines) == 1 && s.lines[0].String() == l.String() {
			return raw
		}
	}
	return l.String()
}

func fresh(l *line) *line {
	made := *l
	made.above, made.indent, made.raw = "", strings.Repeat("  ", l.depth), l.String()
	return &made
}

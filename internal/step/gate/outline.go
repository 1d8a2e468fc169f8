package gate

import (
	"slices"
	"strings"

	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

// line is a line of Markdown that is not blank.
type line struct {
	text     string // trimmed, and without a bullet's mark
	kind     lineKind
	headings []heading // those that it stands under, outermost first
}

type lineKind int

const (
	prose lineKind = iota
	bullet
	title
	code
)

type heading struct {
	level int
	text  string
}

var bulletMark = plain.Pattern(`^(?:[-*+]|\d+[.)])\s+`)

func outline(text string) []line {
	var lines []line
	var under []heading
	rawLines := strings.Split(text, "\n")
	parts, _ := markdown.Parts(rawLines)
	for i, raw := range rawLines {
		l := line{text: strings.TrimSpace(raw)}
		var h heading
		h.level, h.text = markdown.Heading(l.text)
		switch {
		case l.text == "":
			continue
		case parts[i] != markdown.Outside:
			l.kind = code
		case h.level > 0:
			under = append(slices.DeleteFunc(slices.Clone(under), func(outer heading) bool { return outer.level >= h.level }), h)
			l.kind = title
		case bulletMark().MatchString(l.text) && strings.Trim(l.text, "-* ") != "":
			l.kind, l.text = bullet, bulletMark().ReplaceAllString(l.text, "")
		}
		l.headings = under
		lines = append(lines, l)
	}
	return lines
}

// section names the list that a line is in: its second-level heading, or failing that its nearest.
func (l line) section() string {
	name := "the top"
	for _, h := range l.headings {
		if name = h.text; h.level == 2 {
			break
		}
	}
	return name
}

func only(lines []line, keep func(line) bool) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !keep(l) })
}

func isBullet(l line) bool { return l.kind == bullet }
func isProse(l line) bool  { return l.kind == prose }

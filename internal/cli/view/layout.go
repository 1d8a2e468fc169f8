package view

import (
	"fmt"
	"math"
	"strings"
)

// field prints a labelled value. Fields line up, and one with no label goes on from the last.
func (p *Printer) field(label, format string, args ...any) {
	p.Line("  %s "+format, append([]any{dim(fmt.Sprintf("%-9s", label))}, args...)...)
}

const fieldMargin = 12

// fieldText is field for a text of any number of lines. An empty one prints nothing.
func (p *Printer) fieldText(label, text string) {
	if text = strings.TrimSpace(text); text != "" {
		columns := p.columns()
		for line := range strings.SplitSeq(text, "\n") {
			for _, part := range wrap(line, columns-fieldMargin) {
				p.field(label, "%s", part)
				label = ""
			}
		}
	}
}

// fields prints several values under one label.
func (p *Printer) fields(label string, values []string) {
	for _, value := range values {
		p.fieldText(label, value)
		label = ""
	}
}

// table lines up columns under a dim heading, which may be nil. A row's last cell wraps.
func (p *Printer) table(indent string, heading []string, rows [][]styled) {
	if heading != nil {
		var cells []styled
		for _, title := range heading {
			cells = append(cells, dim(title))
		}
		rows = append([][]styled{cells}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(OneLine(cell.text)))
		}
	}
	var page strings.Builder
	columns := p.columns()
	for _, row := range rows {
		line := indent
		margin, last := len(indent), len(row)-1
		for i, cell := range row[:last] {
			line += p.paint(cell) + strings.Repeat(" ", widths[i]-width(OneLine(cell.text))+2)
			margin += widths[i] + 2
		}
		for _, part := range wrap(row[last].text, columns-margin) {
			page.WriteString(strings.TrimRight(line+p.paint(styled{row[last].code, part}), " ") + "\n")
			line = strings.Repeat(" ", margin)
		}
	}
	p.write(page.String())
}

// columns is where lines wrap. Off a terminal they do not, so that they can be searched.
func (p *Printer) columns() int {
	if p.terminal == nil {
		return math.MaxInt
	}
	columns, _ := p.size()
	return columns
}

// wrap breaks a line between words, and keeps its indent. A word is never broken.
func wrap(line string, cells int) (lines []string) {
	const narrowest = 24
	if line = OneLine(line); len(line) <= cells || cells < narrowest {
		return []string{line}
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
	for word := range strings.FieldsSeq(line) {
		if last := len(lines) - 1; last >= 0 && width(lines[last])+1+width(word) <= cells {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return lines
}

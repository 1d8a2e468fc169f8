// Package markdown finds the parts of a Markdown text that are not prose: its front matter, its headings, and
// its fenced code blocks, in which a line that looks like a heading or a bullet is neither.
package markdown

import (
	"slices"
	"strings"

	"rein/internal/text/plain"
)

// Unclosed is the finding for the line that opens a block with no end.
const Unclosed = "this code block never ends: close it with a line that holds only its fence"

// Part is what a line is to the code blocks of its text.
type Part int

// The parts of a text.
const (
	Outside Part = iota
	Opening
	Code
	Closing
)

// A fence may start a list item. Backticks later in its line make it a code span.
var opening = plain.Pattern("^(\\s*(?:(?:[-*]|\\d+[.)])\\s+)?)(?:(`{3,})([^`]*)|(~{3,})(.*))$")

// Parts gives each line's part, and the index of the line that opens a block with no end, or -1.
func Parts(lines []string) (parts []Part, unclosed int) {
	parts, unclosed = make([]Part, len(lines)), -1
	var open fence
	for i, line := range lines {
		switch {
		case unclosed < 0:
			if open = fenceOf(line); open.marks != "" {
				parts[i], unclosed = Opening, i
			}
		case open.closedBy(line):
			parts[i], unclosed = Closing, -1
		default:
			parts[i] = Code
		}
	}
	return parts, unclosed
}

// Opens reports whether a line would open a block.
func Opens(line string) bool { return fenceOf(line).marks != "" }

// Language is what an Opening line says of its block, in lower case.
func Language(line string) string { return fenceOf(line).language }

// firstBlock returns the content of the first code block, if there is one. A block with no end runs to the end of the text.
func firstBlock(text string) (code string, found bool) {
	lines := strings.Split(text, "\n")
	parts, _ := Parts(lines)
	start := slices.Index(parts, Opening) + 1
	end := start
	for end < len(parts) && parts[end] == Code {
		end++
	}
	return strings.Join(lines[start:end], "\n"), start > 0
}

// Unfenced returns the code in a model's answer, which is all of it if there is no fence.
func Unfenced(answer string) string {
	if code, found := firstBlock(answer); found && code != "" {
		return strings.TrimSuffix(code, "```")
	}
	if span := looseFence().FindStringSubmatch(answer); span != nil {
		return span[1]
	}
	return answer
}

// Models also write fences in the middle of a line, where Markdown has none.
var looseFence = plain.Pattern("(?s)```(?:json)?(.*)```")

// Around puts code in a block that none of its lines can close.
func Around(language, code string) string {
	marks := "```"
	for strings.Contains(code, marks) {
		marks += "`"
	}
	return marks + language + "\n" + code + "\n" + marks
}

type fence struct {
	indent          int
	marks, language string
}

func fenceOf(line string) fence {
	if !strings.Contains(line, "```") && !strings.Contains(line, "~~~") {
		return fence{}
	}
	match := opening().FindStringSubmatch(line)
	if match == nil {
		return fence{}
	}
	return fence{len(match[1]), match[2] + match[4], strings.ToLower(strings.TrimSpace(match[3] + match[5]))}
}

func (f fence) closedBy(line string) bool {
	const mostIndent = 3 // beyond it, Markdown takes a fence for code
	marks := strings.TrimSpace(line)
	return strings.HasPrefix(marks, f.marks) && strings.Trim(marks, f.marks[:1]) == "" && strings.Index(line, marks) <= f.indent+mostIndent
}

package forge

import (
	"slices"
	"strings"

	"rein/internal/text/markdown"
)

const cutNotice = "\n\n*The rest was cut, to fit the forge's limit.*"

// Fit cuts Markdown to at most limit bytes, and says so. What was inert stays so, and no block is left open.
func Fit(body string, limit int) string {
	if len(body) <= limit {
		return body
	}
	for room := limit - len(cutNotice); room > 0; {
		cut := closed(body[:room]) + cutNotice
		if len(cut) <= limit {
			return cut
		}
		room -= min(len(cut)-limit, (room+1)/2)
	}
	const short = "(cut)"
	return short[:max(0, min(limit, len(short)))]
}

// closed ends the start of a text at a line's end, if that loses little, and closes what is open there.
func closed(start string) string {
	if i := strings.LastIndex(start, "<!--"); i >= 0 && !strings.Contains(start[i:], "-->") {
		start = start[:i]
	}
	lines := strings.Split(strings.ToValidUTF8(start, ""), "\n")
	lines, last := lines[:len(lines)-1], lines[len(lines)-1]
	parts, open := markdown.Parts(lines)
	const long = 200
	if open < 0 {
		last, _, _ = strings.Cut(last, "`") // half a code span would be prose
	}
	if len(last) > long && !markdown.Opens(last) {
		lines, parts = append(lines, last+"…"), append(parts, markdown.Code)
	}
	folds := 0
	for i, line := range lines {
		if line = strings.TrimSpace(line); parts[i] == markdown.Outside && strings.HasPrefix(line, "<") {
			folds += strings.Count(line, "<details") - strings.Count(line, "</details>")
		}
	}
	if open >= 0 {
		indent := strings.IndexAny(lines[open], "`~")
		marks := lines[open][indent:]
		lines = append(lines, strings.Repeat(" ", indent)+marks[:len(marks)-len(strings.TrimLeft(marks, marks[:1]))])
	}
	return strings.Join(append(lines, slices.Repeat([]string{"\n</details>"}, max(folds, 0))...), "\n")
}

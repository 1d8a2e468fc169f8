package forge

import (
	"fmt"
	"strconv"
	"strings"

	"rein/internal/text/plain"
)

// shownLines maps each line of a new file that its diff shows to the old line, or to zero if it was added.
type shownLines map[int]int

var hunkHeader = plain.Pattern(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

func linesOf(hunks string) shownLines {
	shown, before, after := shownLines{}, 0, 0
	for line := range strings.Lines(hunks) {
		switch m := hunkHeader().FindStringSubmatch(line); {
		case m != nil:
			before, _ = strconv.Atoi(m[1])
			after, _ = strconv.Atoi(m[2])
		case after == 0:
		case line[0] == '+':
			shown[after] = 0
			after++
		case line[0] == '-':
			before++
		case line[0] == ' ':
			shown[after] = before
			before, after = before+1, after+1
		}
	}
	return shown
}

// filesOf reads a whole diff of git's.
func filesOf(diff string) map[string]shownLines {
	files := map[string]shownLines{}
	for file := range strings.SplitSeq(diff, "\ndiff --git ") {
		name := valueIn(file, "+++ ")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		files[strings.TrimPrefix(name, "b/")] = linesOf(file)
	}
	return files
}

// arrange adds to the body the notes whose lines the diff does not show, since a forge would refuse them.
func (b *base) arrange(body string, notes []LineNote, files map[string]shownLines) (whole string, placed []LineNote) {
	for _, note := range notes {
		if _, shown := files[note.Path][note.Line]; shown {
			note.Body = Fit(note.Body, b.longest)
			placed = append(placed, note)
		} else {
			body += "\n\n" + Inert(fmt.Sprintf("`%s:%d`", note.Path, note.Line)) + "\n\n" + note.Body
		}
	}
	return Fit(strings.TrimLeft(body, "\n"), b.longest), placed
}

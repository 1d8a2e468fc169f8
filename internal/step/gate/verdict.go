package gate

import (
	"strings"
	"unicode"

	"rein/internal/text/plain"
)

// Verdict is what the first line of an answer decides.
type Verdict string

// An answer with no verdict line has None. A line with any word but ok or redo is Unreadable.
const (
	None       Verdict = ""
	OK         Verdict = "ok"
	Redo       Verdict = "redo"
	Unreadable Verdict = "unreadable"
)

// ReadVerdict reads the verdict line from the start of an answer. The answer's
// text starts at rest: past that line and the blank ones after it, or at 0 with None.
func ReadVerdict(head string) (v Verdict, rest int) {
	const decoration = " \t\r*_`"
	line, after, _ := strings.Cut(strings.TrimLeftFunc(plain.WithoutBOM(head), unicode.IsSpace), "\n")
	label, word, found := strings.Cut(line, ":")
	if !found || !strings.EqualFold(strings.Trim(label, decoration+"#"), "VERDICT") {
		return None, 0
	}
	rest = afterBlankLines(head, len(head)-len(after))
	if v = Verdict(strings.ToLower(strings.TrimRight(strings.TrimLeft(word, decoration), decoration+".!"))); v != OK && v != Redo {
		v = Unreadable
	}
	return v, rest
}

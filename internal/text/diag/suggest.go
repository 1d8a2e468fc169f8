package diag

import (
	"fmt"
	"strings"
)

// Suggest returns the candidate that word is most likely a misspelling of, or ""
// when none is close. Of equally close candidates the first wins.
func Suggest(word string, candidates []string) string {
	const longestWord = 100
	typed := []rune(strings.ToLower(word))
	if len(typed) == 0 || len(typed) > longestWord {
		return ""
	}
	best, limit := "", min(max(len(typed)/3, 1), 3)
	for _, candidate := range candidates {
		known := []rune(strings.ToLower(candidate))
		if candidate == word || len(known) > len(typed)+limit || len(known) < len(typed)-limit {
			continue
		}
		if d := distance(typed, known); d <= limit && d < max(len(typed), len(known)) {
			best, limit = candidate, d-1
		}
	}
	return best
}

// DidYouMean formats a suggestion as a hint. It returns "" if near is empty.
func DidYouMean(near string) string {
	if near == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", near)
}

// Choose is a hint for a word that is not among the candidates: the nearest
// one, or else the first few.
func Choose(word string, candidates []string) string {
	return choose(Suggest(word, candidates), candidates)
}

func choose(near string, candidates []string) string {
	const shown = 24
	switch {
	case near != "" || len(candidates) == 0:
		return DidYouMean(near)
	case len(candidates) > shown:
		return "use one of: " + strings.Join(candidates[:shown], ", ") + ", ..."
	default:
		return "use one of: " + strings.Join(candidates, ", ")
	}
}

// Speller suggests from a list that may be very long. It gives up after a fixed
// amount of work, so that a file full of mistakes is still checked in linear time.
type Speller struct {
	Words    []string
	compared int
}

// Suggest is the package's Suggest, until the Speller gives up.
func (s *Speller) Suggest(word string) string {
	const mostComparisons = 300_000
	if s.compared += len(s.Words); s.compared > mostComparisons {
		return ""
	}
	return Suggest(word, s.Words)
}

// Choose is the package's Choose, until the Speller gives up.
func (s *Speller) Choose(word string) string { return choose(s.Suggest(word), s.Words) }

// distance counts the insertions, deletions, changes and swaps of neighbours
// that turn a into b.
func distance(a, b []rune) int {
	width := len(b) + 1
	rows := make([]int, 3*width)
	older, above, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

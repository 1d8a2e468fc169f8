package ticket

import (
	"context"
	"slices"
	"strings"

	"rein/internal/text/plain"
)

// Search keeps the tickets that have every word of a query in their name, owner or text, whatever its case and accents.
// #7 is ticket 7 alone. A bare 7 is also a text that has that number, and not one that has 17.
func (b *Board) Search(ctx context.Context, tickets []Ticket, query string) ([]Ticket, error) {
	var words []string
	for word := range strings.FieldsSeq(plain.Fold(query)) {
		if digits, marked := strings.CutPrefix(word, "#"); marked && isNumber(digits) {
			tickets = slices.DeleteFunc(slices.Clone(tickets), func(t Ticket) bool { return !t.hasNumber(digits) })
		} else if word != "#" {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return tickets, nil
	}
	found := []Ticket{}
	for _, t := range tickets {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		text := plain.Fold(b.wordsOf(t))
		if !slices.ContainsFunc(words, func(word string) bool { return !t.matches(text, word) }) {
			found = append(found, t)
		}
	}
	return found, nil
}

// wordsOf leaves out what every ticket has: its dates, its status and the headings of a new one.
func (b *Board) wordsOf(t Ticket) string {
	lines := []string{t.ID}
	if content, err := b.Read(t); err == nil { // one that cannot be read is found by its name
		lines = append(append(lines, content.Owner), pageOf(content.Text).written(t.ID)...)
	}
	return strings.Join(lines, "\n")
}

func (t Ticket) matches(text, word string) bool {
	if !isNumber(word) {
		return strings.Contains(text, word)
	}
	return t.hasNumber(word) || slices.Contains(strings.FieldsFunc(text, isNoDigit), word)
}

func (t Ticket) hasNumber(digits string) bool {
	number := numberOf(digits)
	return number != nil && t.Number != nil && *number == *t.Number
}

func isNoDigit(r rune) bool { return r < '0' || r > '9' }

func isNumber(word string) bool { return word != "" && !strings.ContainsFunc(word, isNoDigit) }

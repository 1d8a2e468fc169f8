package plain

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold takes the case and the accents out of a text, for a search. It goes through the upper case, which both forms of
// the Greek sigma share.
func Fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(text))
}

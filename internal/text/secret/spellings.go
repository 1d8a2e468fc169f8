package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf16"
)

// pattern is one way in which a known secret may be written.
type pattern struct {
	text           []byte
	before, after  int  // how much of text, at each end, is only the secret's surroundings
	wraps          bool // it may be broken into lines
	name, variable string
}

// longestBreak is the most white space that a wrapped pattern may have in one place.
const longestBreak = 32

var ellipsis = []byte("…")

func (p *pattern) find(s *search, at int) (decided bool) {
	end, gap := at, 0
	for i := 0; i < len(p.text); end++ {
		switch {
		case end == len(s.text):
			return s.last
		case s.text[end] == p.text[i]:
			i, gap = i+1, 0
		case p.wraps && i > keyLength && gap < longestBreak && (s.text[end] == '\n' || s.text[end] == '\r' || gap > 0 && s.text[end] == ' '):
			gap++
		case i < minLength || p.before > 0:
			return true
		default: // A message that quotes a text may have cut it short in the middle of a secret.
			clipped, decided := s.has(end, ellipsis)
			if clipped {
				s.found = append(s.found, span{at, end, p.name, p.variable})
			}
			return decided
		}
	}
	s.found = append(s.found, span{at + p.before, end - p.after, p.name, p.variable})
	return true
}

// spellings lists a secret as it is, in a URL, in HTML, in a shell's quotes, in base64, and as the
// usual encoders put it in JSON, once or, for JSON inside JSON, twice.
func spellings(p part) (patterns []*pattern) {
	texts := []string{p.text, url.QueryEscape(p.text), url.PathEscape(p.text), html.EscapeString(p.text), strings.ReplaceAll(p.text, `'`, `'\''`)}
	for _, once := range inJSON(p.text) {
		texts = append(append(texts, once), inJSON(once)...)
	}
	for _, text := range texts {
		if whole := p.before + text + p.after; len(whole) > keyLength {
			patterns = append(patterns, &pattern{text: []byte(whole), before: len(p.before), after: len(p.after)})
		}
	}
	if p.before == "" {
		for _, text := range inBase64(p.text) {
			patterns = append(patterns, &pattern{text: []byte(text), wraps: true})
		}
	}
	return patterns
}

// inBase64 lists a value encoded alone, and the characters that it alone decides at each of
// the three places that it can have inside a longer text, such as the user:password of Basic auth.
func inBase64(value string) (texts []string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		texts = append(texts, encoding.EncodeToString([]byte(value)))
		for shift := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, shift), value...))
			own := encoded[(shift*8+5)/6 : (shift+len(value))*8/6]
			if len(own) >= minLength {
				texts = append(texts, own)
			}
			// A pattern is not found if a line ends within its first bytes, so a second one begins after them.
			if rest := own[min(keyLength+1, len(own)):]; len(rest) >= minLength {
				texts = append(texts, rest)
			}
		}
	}
	return texts
}

func inJSON(value string) []string {
	if !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\/<>&`, r) }) {
		return nil
	}
	plain := encode(value, false)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(plain)) {
		if unit <= unicode.MaxASCII {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []string{plain, encode(value, true), ascii.String(), strings.ReplaceAll(plain, "/", `\/`)}
}

func encode(value string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}

package jsonnode

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// quoted reads a string whose opening quote has been passed.
func (p *parser) quoted() string {
	quote := p.text[p.at-1]
	content, _, closed := strings.Cut(p.text[p.at:], string(quote))
	if closed && !strings.ContainsAny(content, "\\\n") && utf8.ValidString(content) {
		p.at += len(content) + 1
		return content
	}
	var strict strings.Builder // This is the same string in JSON, whose decoder knows surrogate pairs.
	for p.at < len(p.text) && p.text[p.at] != '\n' {
		switch r := p.next(); r {
		case rune(quote):
			if json.Unmarshal([]byte(`"`+strict.String()+`"`), &content) != nil {
				p.fail("the text has a bad escape")
			}
			return content
		case '\\':
			strict.WriteString(p.escape())
		default:
			strict.WriteString(inJSON(r))
		}
	}
	p.fail("the text is never closed")
	return ""
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.text[p.at:])
	p.at += size
	return r
}

func (p *parser) escape() string {
	switch r := p.next(); r {
	case 'b', 'f', 'n', 'r', 't', 'u':
		return `\` + string(r)
	case 'x':
		return `\u00`
	case 'v':
		return inJSON('\v')
	case '0':
		return inJSON(0)
	case '\n':
		return ""
	default:
		return inJSON(r)
	}
}

func inJSON(r rune) string {
	if r < ' ' || r == '"' || r == '\\' {
		return fmt.Sprintf(`\u%04x`, r)
	}
	return string(r)
}

// Package json5 reads JSON5 and edits it in place, so that comments, unknown keys
// and layout outlive an edit.
package json5

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

const maxDepth = 100

// Parse reads text, the content of file. Its error is a diag.Problem, which quotes
// nothing, since the text may hold keys.
func Parse(file, text string) (*jsonnode.Node, error) {
	p := &parser{file: file, text: text}
	root := p.value(0)
	if p.skip(); p.at < len(text) {
		p.fail("there is more after the end of the value")
	}
	if p.err != nil {
		return nil, p.err
	}
	return root, nil
}

type parser struct {
	file, text string
	at         int
	err        error
}

// fail keeps the first mistake, and ends the reading.
func (p *parser) fail(message string) {
	if p.err == nil {
		pos := diag.Pos{File: p.file, Line: 1, Column: 1}.After(p.text[:p.at])
		p.err = diag.Errorf(pos, "syntax", "%s", message).WithHint("write it as JSON or JSON5")
	}
	p.at = len(p.text)
}

// skip passes space and comments.
func (p *parser) skip() {
	for {
		rest := strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace)
		p.at = len(p.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			p.at += len(line)
		case !strings.HasPrefix(rest, "/*"):
			return
		case strings.Contains(rest[2:], "*/"):
			p.at += strings.Index(rest[2:], "*/") + len("/**/")
		default:
			p.fail("the comment is never closed")
		}
	}
}

func (p *parser) accept(token string) bool {
	p.skip()
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) value(depth int) *jsonnode.Node {
	n := p.begin()
	switch {
	case depth > maxDepth:
		p.fail("the values are nested too deeply")
	case p.accept("{"):
		n.Kind = jsonnode.Object
		p.children("}", func() { n.Members = append(n.Members, jsonnode.Member{Key: p.key(), Value: p.value(depth + 1)}) })
	case p.accept("["):
		n.Kind = jsonnode.Array
		p.children("]", func() { n.Items = append(n.Items, p.value(depth+1)) })
	case p.accept(`"`), p.accept(`'`):
		n.Kind, n.Text = jsonnode.String, p.quoted()
	default:
		p.literal(n)
	}
	n.End = p.at
	return n
}

func (p *parser) begin() *jsonnode.Node {
	p.skip()
	return &jsonnode.Node{Start: p.at}
}

func (p *parser) children(closer string, child func()) {
	for p.err == nil && !p.accept(closer) {
		if child(); p.accept(closer) {
			return
		}
		if !p.accept(",") {
			p.fail("a comma or " + closer + " is missing")
		}
	}
}

func (p *parser) key() *jsonnode.Node {
	n := p.begin()
	n.Kind = jsonnode.String
	if p.accept(`"`) || p.accept(`'`) {
		n.Text = p.quoted()
	} else if n.Text = p.word(); n.Text == "" {
		p.fail("a key is missing")
	}
	if n.End = p.at; !p.accept(":") {
		p.fail("a colon is missing")
	}
	return n
}

func (p *parser) word() string {
	start := p.at
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[start:], func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$+-.", r)
	}))
	return p.text[start:p.at]
}

var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?(Infinity|NaN|0[xX][0-9a-fA-F]+|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)$`)
})

func (p *parser) literal(n *jsonnode.Node) {
	switch n.Text = p.word(); {
	case n.Text == "null":
	case n.Text == "true", n.Text == "false":
		n.Kind = jsonnode.Bool
	case !number().MatchString(n.Text):
		p.at = n.Start
		p.fail("a value is missing, or a text has no quotes")
	case json.Valid([]byte(n.Text)):
		n.Kind = jsonnode.Number
	default:
		n.Kind = jsonnode.String // a number that JSON cannot spell is shown as it is written
	}
}

// quoted reads a string whose opening quote has been passed.
func (p *parser) quoted() string {
	quote := p.text[p.at-1]
	var strict strings.Builder // the same string in JSON, which knows surrogate pairs
	for p.at < len(p.text) && p.text[p.at] != '\n' {
		r := p.next()
		switch r {
		case rune(quote):
			var text string
			if json.Unmarshal([]byte(`"`+strict.String()+`"`), &text) != nil {
				p.fail("the text has a bad escape")
			}
			return text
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

package jsonnode

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"rein/internal/text/diag"
	"rein/internal/text/limits"
	"rein/internal/text/plain"
)

// Parse reads strict JSON, as package textfile gives it, as the content of file. It
// returns the tree, or else one problem: syntax, too_deep or too_many_steps.
//
// stepKeys are the top-level keys that hold a flow's steps. Parse gives up at the
// first step past the limit, without building the rest.
func Parse(file, text string, stepKeys ...string) (*Node, diag.List) {
	p := newParser(file, text)
	p.stepKeys = stepKeys
	// JSON is a subset of JSON5, so one parser reads both once validate has ruled out the extensions.
	if problem := validate(p.pos, text); problem != nil {
		return nil, diag.List{*problem}
	}
	root := p.document()
	if p.problem != nil {
		return nil, diag.List{*p.problem}
	}
	return root, nil
}

// ParseJSON5 reads text as the content of file. Its error is a diag.Problem, which
// quotes nothing, since the text may hold keys.
func ParseJSON5(file, text string) (*Node, error) {
	p := newParser(file, text)
	root := p.document()
	if p.problem != nil {
		return nil, *p.problem
	}
	return root, nil
}

type parser struct {
	text     string
	at       int
	pos      diag.Pos // the position of text[counted]
	counted  int
	stepKeys []string
	spare    []Node
	problem  *diag.Problem
}

func newParser(file, text string) *parser {
	return &parser{text: text, pos: diag.Pos{File: file, Line: 1, Column: 1}}
}

func (p *parser) document() *Node {
	root := p.value(0, false)
	if p.skip(); p.at < len(p.text) {
		p.fail("there is more after the end of the value")
	}
	return root
}

// position is where the parser stands. It counts each byte once, however often it is asked.
func (p *parser) position() diag.Pos {
	p.pos, p.counted = p.pos.After(p.text[p.counted:p.at]), p.at
	return p.pos
}

func (p *parser) fail(message string) {
	p.stop(diag.Errorf(p.position(), "syntax", "%s", message).WithHint("write it as JSON or JSON5"))
}

// stop keeps the first problem, and ends the reading.
func (p *parser) stop(problem diag.Problem) {
	if p.problem == nil {
		p.problem = &problem
	}
	p.at = len(p.text)
}

// skip passes space and comments.
func (p *parser) skip() {
	for p.at < len(p.text) {
		switch c := p.text[p.at]; {
		case c == ' ' || c == '\n':
			p.at++
		case c > ' ' && c < unicode.MaxASCII && c != '/', !p.skipRareSpace():
			return
		}
	}
}

// skipRareSpace passes a comment or a run of any space, and reports whether there was one.
func (p *parser) skipRareSpace() bool {
	start, rest := p.at, p.text[p.at:]
	switch {
	case strings.HasPrefix(rest, "//"):
		line, _, _ := strings.Cut(rest, "\n")
		p.at += len(line)
	case !strings.HasPrefix(rest, "/*"):
		p.at = len(p.text) - len(strings.TrimLeftFunc(rest, unicode.IsSpace))
	case strings.Contains(rest[2:], "*/"):
		p.at += strings.Index(rest[2:], "*/") + len("/**/")
	default:
		p.fail("the comment is never closed")
	}
	return p.at > start
}

func (p *parser) accept(token byte) bool {
	p.skip()
	found := p.at < len(p.text) && p.text[p.at] == token
	if found {
		p.at++
	}
	return found
}

// begin makes the node that starts at the next token. Nodes are allocated in
// batches, which spares the garbage collector most of its work.
func (p *parser) begin() *Node {
	p.skip()
	if len(p.spare) == 0 {
		p.spare = make([]Node, 128)
	}
	n := &p.spare[0]
	p.spare = p.spare[1:]
	n.Pos, n.Start = p.position(), p.at
	return n
}

func (p *parser) value(depth int, holdsSteps bool) *Node {
	n := p.begin()
	switch {
	case depth > limits.Nesting:
		p.fail("the values are nested too deeply")
	case p.accept('"'), p.accept('\''):
		n.Kind, n.Text = String, p.quoted()
	case p.accept('{'):
		n.Kind = Object
		p.children(n, '}', depth, holdsSteps)
	case p.accept('['):
		n.Kind = Array
		p.children(n, ']', depth, holdsSteps)
	default:
		p.literal(n)
	}
	n.End = p.at
	return n
}

func (p *parser) children(n *Node, closer byte, depth int, holdsSteps bool) {
	for p.problem == nil && !p.accept(closer) {
		start := p.position()
		if n.Kind == Array {
			n.Items = append(n.Items, p.value(depth+1, false))
		} else {
			key := p.key()
			n.Members = append(n.Members, Member{key, p.value(depth+1, depth == 0 && slices.Contains(p.stepKeys, key.Text))})
		}
		switch {
		case holdsSteps && len(n.Items)+len(n.Members) > limits.Steps:
			p.stop(diag.Errorf(start, "too_many_steps", "the flow has more steps than the limit of %d", limits.Steps).
				WithHint("split it into smaller flows"))
		case p.accept(','):
		case p.accept(closer):
			return
		default:
			p.fail("a comma or " + string(closer) + " is missing")
		}
	}
}

func (p *parser) key() *Node {
	n := p.begin()
	n.Kind = String
	if p.accept('"') || p.accept('\'') {
		n.Text = p.quoted()
	} else if n.Text = p.word(); n.Text == "" {
		p.fail("a key is missing")
	}
	n.End = p.at
	if !p.accept(':') {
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

var json5Number = plain.Pattern(`^[+-]?(Infinity|NaN|0[xX][0-9a-fA-F]+|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)$`)

func (p *parser) literal(n *Node) {
	n.Text = p.word()
	switch {
	case n.Text == "null":
	case n.Text == "true", n.Text == "false":
		n.Kind = Bool
	case json.Valid([]byte(n.Text)):
		n.Kind = Number
	case json5Number().MatchString(n.Text):
		n.Kind = String // A number that JSON cannot spell is shown as it is written.
	default:
		p.at = n.Start
		p.fail("a value is missing, or a text has no quotes")
	}
}

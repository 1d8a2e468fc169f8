package folder

import (
	"strconv"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/text/yamlnode"
)

func (r *reader) word(n *yamlnode.Node) flow.Word {
	if n == nil {
		return flow.Word{}
	}
	return flow.Word{Text: r.Text(n), Pos: n.Pos}
}

// textOrJSON reads a text, or spells a list or a map as JSON.
func (r *reader) textOrJSON(n *yamlnode.Node) string {
	if n.Is(yamlnode.List) || n.Is(yamlnode.Map) {
		return flow.Format(n.Words())
	}
	return r.Text(n)
}

// aboveZero reads a limit. It rejects zero, which the model uses to mean that no limit is set.
func aboveZero[T ~int64](r *reader, n *yamlnode.Node, read func(*yamlnode.Node) T, hint string) T {
	before := len(r.Problems)
	value := read(n)
	if n != nil && value == 0 && len(r.Problems) == before {
		r.Mismatch(n, "more than zero", hint)
	}
	return value
}

func (r *reader) maxCost(n *yamlnode.Node) meter.Money {
	read := func(n *yamlnode.Node) meter.Money { return ReadMoney(&r.Reader, n) }
	return aboveZero(r, n, read, "every run has a cap: give the most that it may spend, such as 1.50")
}

func (r *reader) timeout(n *yamlnode.Node) time.Duration {
	return aboveZero(r, n, r.Duration, "leave it out for the default, or give a time such as 10m")
}

// attempts reads retries, which counts the first attempt too.
func (r *reader) attempts(n *yamlnode.Node) int {
	if n == nil {
		return 0
	}
	return max(r.Int(n, 0), 1)
}

// commandLine reads a program and its arguments: a list, or a line as a shell would read it.
func (r *reader) commandLine(n *yamlnode.Node) []string {
	switch {
	case !n.Is(yamlnode.Scalar):
		return r.Texts(n)
	case strings.ContainsAny(n.Text, "\"'\\$`|&;<>()*?~#=\n"):
		return []string{"sh", "-c", n.Text}
	default:
		return strings.Fields(n.Text)
	}
}

func (l *loader) template(n *yamlnode.Node) flow.Template {
	if n == nil {
		return flow.Template{}
	}
	if l.Text(n) == "" {
		return flow.Template{Pos: n.Pos}
	}
	template, problems := l.names.ParseTemplate(n.Text, n.Locator())
	l.add(problems...)
	return template
}

// filled is like template, but reports an error if the value is blank.
func (l *loader) filled(n *yamlnode.Node) flow.Template {
	l.refuseBlank(n)
	return l.template(n)
}

func (r *reader) refuseBlank(n *yamlnode.Node) {
	if n.Is(yamlnode.Scalar) && strings.TrimSpace(n.Text) == "" {
		r.Mismatch(n, "a text that is not blank", "fill it in")
	}
}

func (l *loader) templates(n *yamlnode.Node) []flow.Template {
	var templates []flow.Template
	for _, item := range n.Items() {
		templates = append(templates, l.template(item))
	}
	return templates
}

// data reads a template, or a list or a map as JSON text. A list or a map cannot hold references, since their values
// would need escaping.
func (l *loader) data(n *yamlnode.Node) flow.Template {
	if n.Is(yamlnode.List) || n.Is(yamlnode.Map) {
		text := l.textOrJSON(n)
		if strings.Contains(text, "{{") {
			l.Mismatch(n, "a text when it holds a template", "write it as one quoted text, or pass a json field of a step")
		}
		return flow.Literal(text, n.Pos)
	}
	return l.template(n)
}

func (l *loader) pairs(n *yamlnode.Node) []flow.Pair {
	var pairs []flow.Pair
	for _, entry := range l.Entries(n) {
		pairs = append(pairs, flow.Pair{Name: entry.Key, Value: l.data(entry), Pos: entry.KeyPos})
	}
	return pairs
}

func (l *loader) command(n *yamlnode.Node) *flow.Command {
	switch {
	case n == nil:
		return nil
	case n.Kind == yamlnode.List:
		return &flow.Command{Argv: l.templates(n), Pos: n.Pos}
	case n.Kind == yamlnode.Map:
		l.Mismatch(n, "a shell string or an argument list", `put a command that starts with { or holds ": " in quotes`)
		return nil
	default:
		return &flow.Command{Script: l.template(n), Pos: n.Pos}
	}
}

func (l *loader) expression(n *yamlnode.Node) *flow.Expr {
	if n == nil {
		return nil
	}
	if value, ok := n.Boolean(); ok {
		return &flow.Expr{Source: strconv.FormatBool(value), Pos: n.Pos}
	}
	if n.Kind == yamlnode.List {
		return &flow.Expr{Source: l.data(n).String(), Pos: n.Pos}
	}
	if l.Text(n); n.Kind != yamlnode.Scalar {
		return nil
	}
	return &flow.Expr{Source: layout(n), Pos: n.Locator()(0)}
}

// layout returns an expression with the line breaks and indentation that it has in the file, so that its problems get
// exact positions. It returns the parsed text instead if the raw one could change a string literal.
func layout(n *yamlnode.Node) string {
	text, raw := strings.TrimSpace(n.Text), n.Raw()
	if strings.ContainsAny(raw, "\\`") || strings.Contains(raw, "''") || strings.Contains(raw, "//") {
		return text
	}
	for line := range strings.Lines(raw) {
		if strings.Count(line, `"`)%2 != 0 || strings.Count(line, "'")%2 != 0 {
			return text
		}
	}
	if strings.Join(strings.Fields(raw), " ") != strings.Join(strings.Fields(text), " ") {
		return text
	}
	return raw
}

// ReadMoney reads an amount of dollars.
func ReadMoney(r *yamlnode.Reader, n *yamlnode.Node) meter.Money {
	return yamlnode.Parsed(r, n, meter.ParseMoney, "an amount of US dollars, up to a million", "write a number such as 1.50")
}

package armaflow

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/markdown"
)

// script is a parsed text. Its lines, each with what stands above it, and its
// tail make up the text exactly.
type script struct {
	lines   []*line
	tail    string
	unended bool // the text has no final newline
}

// line is a directive. Its arguments go by the config keys of the JSON form.
type line struct {
	verb  string
	pos   diag.Pos
	args  map[string]word
	lists map[string][]word

	above, indent, raw string // as it was read: comments and blank lines, then the line itself
	broken             bool   // it did not parse fully, so only raw is complete
	problems           diag.List

	owner owner // as it is written for a drawing
	depth int
}

// owner names a line by the node that it is written for.
type owner struct{ node, part string }

func newLine(verb string, pos diag.Pos) *line {
	return &line{verb: verb, pos: pos, args: map[string]word{}, lists: map[string][]word{}}
}

// arg returns an argument. One that is missing is empty, and stands where the line does.
func (l *line) arg(key string) word {
	if w, given := l.args[key]; given {
		return w
	}
	return word{pos: l.pos}
}

func (l *line) text(key string) string { return l.args[key].text }

func (l *line) isHeader() bool { return slices.Contains(headers, l.verb) }

func (l *line) startsAgent() bool {
	return l.verb == "spawn" || l.verb == "chain" || l.verb == "worker"
}

func (l *line) isArrow() bool { return l.verb == "chain" && len(l.lists["agentNames"]) > 0 }

// form is the shape of a directive: some single words, then a list or free text.
type form struct {
	words []string
	list  string
	text  string
	flags []string
}

var (
	headers    = []string{"name", "description", "trigger", "budget", "timeout"}
	agentFlags = []string{"model", "provider", "timeout", "budget", "allow", "task"}
	undefined  = []string{"loop", "endloop", "retry", "endretry", "sequence", "on_error", "on_complete", "on_timeout"}
)

var forms = map[string]form{
	"name": {text: "value"}, "description": {text: "value"}, "budget": {text: "value"}, "timeout": {text: "value"},
	"trigger":  {words: []string{"type"}, text: "value"},
	"spawn":    {words: []string{"agentName"}, text: "task", flags: agentFlags},
	"chain":    {words: []string{"agentName"}, text: "task", flags: agentFlags},
	"worker":   {words: []string{"parent", "agentName"}, text: "task", flags: agentFlags},
	"msg":      {words: []string{"target"}, text: "message"},
	"seed":     {words: []string{"target", "role"}, text: "content", flags: []string{"file"}},
	"wait":     {words: []string{"agentName", "event", "timeout"}, flags: []string{"event", "timeout"}},
	"join":     {list: "agentNames"},
	"collect":  {list: "agentNames"},
	"kill":     {words: []string{"agentName"}},
	"allow":    {list: "paths"},
	"complete": {flags: []string{"purpose", "sticky", "sticky_description", "pipe"}},
	"field":    {words: []string{"name", "type"}, text: "description"},
	"approve":  {text: "prompt"},
	"gate":     {words: []string{"gateType"}, text: "prompt"},
	"pipe":     {},
	"set":      {words: []string{"variable"}, text: "value"},
	"log":      {text: "message"},
	"emit":     {text: "message"},
	"sleep":    {words: []string{"duration"}},
	"parallel": {}, "end": {}, "if": {}, "elif": {}, "else": {}, "endif": {},
}

func known(verb string) bool {
	_, defined := forms[verb]
	return defined || slices.Contains(undefined, verb)
}

// parse reads a script. Problems within a directive are stored on its line and are not returned.
func parse(start diag.Pos, text string) (script, diag.List) {
	x := &lexer{rest: text, pos: start}
	s := script{unended: text != "" && !strings.HasSuffix(text, "\n")}
	for above := text; ; {
		row := x.rest
		indent := x.blanks()
		switch {
		case x.rest == "":
			s.tail = above
			return s, x.problems
		case x.rest[0] == '\n':
			x.take(1)
			continue
		case x.rest[0] == '#':
			x.restOfLine()
			continue
		case len(s.lines) == flow.MaxSteps:
			x.problems.Add(diag.Errorf(x.pos, "too_many_steps", "the script is past the limit of %d directives", flow.MaxSteps).WithHint("split it up"))
			return s, x.problems
		}
		from := x.rest
		if l := x.line(); l != nil {
			l.above, l.indent, l.raw = above[:len(above)-len(row)], indent, from[:len(from)-len(x.rest)]
			x.take(min(1, len(x.rest)))
			s.lines, above = append(s.lines, l), x.rest
		}
	}
}

// line reads a directive, or gives nil for a line that is none.
func (x *lexer) line() *line {
	pos := x.pos
	if x.rest[0] != '/' {
		x.problems.Add(strayLine(pos, x.restOfLine()))
		return nil
	}
	l := newLine(x.takeUntil(unicode.IsSpace)[1:], pos)
	f, defined := forms[l.verb]
	switch {
	case !defined:
		x.restOfLine()
		l.refuse(unknownDirective(l))
	case l.verb == "if" || l.verb == "elif":
		x.blanks()
		at := x.pos
		l.args["expression"] = word{text: strings.TrimSpace(x.restOfLine()), pos: at}
	default:
		l.arguments(f, l.flags(f, x.words()))
	}
	return l
}

func strayLine(pos diag.Pos, text string) diag.Problem {
	problem := diag.Errorf
	if markdown.Opens(text) {
		return problem(pos, "stray_line", "this line is a Markdown code fence, not a directive").WithHint("remove the fences and any text around them")
	}
	if strings.Contains(text, ":") {
		problem = diag.Warnf
	}
	return problem(pos, "stray_line", "this line is not a directive").
		WithHint("start a directive with / and a comment with #; put a text of several lines in double quotes")
}

func (l *line) refuse(problem diag.Problem) {
	l.broken = true
	l.problems.Add(problem)
}

func unknownDirective(l *line) diag.Problem {
	if slices.Contains(undefined, l.verb) {
		return diag.Errorf(l.pos, "undefined_directive", "ArmaFlow accepts /%s but gives it no meaning", l.verb).
			WithHint("remove it; a flow folder has loops, retries and failure edges")
	}
	return diag.Errorf(l.pos, "unknown_directive", "there is no directive /%s", l.verb).
		WithHint("%s", diag.Choose(l.verb, slices.Sorted(maps.Keys(forms))))
}

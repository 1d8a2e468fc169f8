package armaflow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/limits"
	"rein/internal/text/plain"
)

var (
	conditionToken = plain.Pattern(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[=!<>]=|&&|\|\||[^\s()=!<>&|"']+|\S`)
	numeral        = plain.Pattern(`^-?\d{1,15}(\.\d+)?$`)
	comparisons    = []string{"==", "!=", "<", "<=", ">", ">=", "contains"}
)

// test translates the expression of an /if into one of the model.
type test struct {
	*compiler
	tokens []string
	pos    diag.Pos
	depth  int

	warnings diag.List // which, unlike its other problems, leave it usable
}

func (c *compiler) condition(w word) *flow.Expr {
	t := &test{compiler: c, tokens: conditionToken().FindAllString(w.text, -1), pos: w.pos}
	before := len(c.problems)
	source := t.either()
	if len(t.tokens) > 0 {
		t.fail("did not expect " + t.tokens[0] + " here")
	}
	if len(c.problems) > before {
		c.problems, source = c.problems[:before+1], constant(true)
	}
	c.problems.Add(t.warnings...)
	return &flow.Expr{Source: source, Pos: diag.Pos{File: w.pos.File, Line: w.pos.Line}}
}

// constant returns a boolean in parentheses. Without them, the other branch would be reported as a mistake.
func constant(holds bool) string { return "(" + strconv.FormatBool(holds) + ")" }

func (t *test) fail(message string) {
	t.refuse(t.pos, "bad_expression", message, `write it as in $reviewer.grade == "good" and not $reviewer.score < 3`)
	t.tokens = nil
}

func (t *test) accept(options ...string) (token string) {
	if len(t.tokens) > 0 && slices.Contains(options, t.tokens[0]) {
		token, t.tokens = t.tokens[0], t.tokens[1:]
	}
	return token
}

func (t *test) either() string { return t.series(t.both, "or", "||") }
func (t *test) both() string   { return t.series(t.single, "and", "&&") }

func (t *test) series(next func() string, name, symbol string) string {
	terms := []string{next()}
	for t.accept(name, symbol) != "" {
		terms = append(terms, next())
	}
	return strings.Join(terms, " "+symbol+" ")
}

func (t *test) single() string {
	t.depth++
	defer func() { t.depth-- }()
	switch {
	case t.depth > limits.Nesting:
		t.fail("the condition is nested too deeply")
		return ""
	case t.accept("not", "!") != "":
		if len(t.tokens) > 0 && t.tokens[0] == "(" {
			return "!" + t.single()
		}
		return "!(" + t.single() + ")"
	case t.accept("(") != "":
		inner := t.either()
		if t.accept(")") == "" {
			t.fail("a ( is not closed")
		}
		return "(" + inner + ")"
	case t.accept("agent_exists") != "":
		return t.exists()
	}
	left := t.operand()
	if operator := t.accept(comparisons...); operator != "" {
		return t.compare(left, operator, t.operand())
	}
	if left.bare && !slices.Contains([]string{"true", "false", "0", "1"}, left.text) {
		t.fail(left.text + " is only a word, so it would always be true")
	}
	return left.truth()
}

func (t *test) exists() string {
	name := agentName(word{text: t.operand().text})
	a := t.agents[name]
	if a.split != (diag.Pos{}) {
		t.refuseSplit(t.pos, "whether "+name+" exists", a.split)
	}
	return constant(a.exists)
}

// operand is a value in a condition. A literal has no kind: it takes the other side's.
type operand struct {
	source string
	kind   flow.FieldType
	text   string // of a literal
	bare   bool   // it was written as a word, with no quotes and no $
}

func (t *test) unquoted(token string) string {
	x := &lexer{rest: token, pos: t.pos}
	text := x.unquote(len(token) - 2)
	t.warnings.Add(x.problems...)
	return text
}

func (t *test) operand() operand {
	if len(t.tokens) == 0 || len(t.tokens[0]) == 1 && strings.ContainsAny(t.tokens[0], `()=!<>&|"'`) {
		t.fail("a value is missing from the condition")
		return operand{}
	}
	token, how := t.accept(t.tokens[0]), strictly
	bare := !strings.ContainsAny(token, `$"'`)
	if token[0] == '"' || token[0] == '\'' {
		token, how = t.unquoted(token), quietly
	}
	value := t.template(word{text: token, pos: t.pos}, how)
	if len(value.Refs()) == 0 {
		return operand{source: strconv.Quote(value.String()), text: value.String(), bare: bare}
	}
	if len(value.Parts) == 1 {
		return t.reading(*value.Parts[0].Ref)
	}
	var terms []string
	for _, part := range value.Parts {
		if part.Ref == nil {
			terms = append(terms, strconv.Quote(part.Text))
		} else {
			terms = append(terms, t.reading(*part.Ref).asText())
		}
	}
	return operand{source: "(" + strings.Join(terms, " + ") + ")", kind: flow.FieldText}
}

var whenAbsent = map[flow.FieldType]string{flow.FieldNumber: "0", flow.FieldBool: "false", flow.FieldList: "[]"}

func (t *test) reading(ref flow.Ref) operand {
	source := ref.Name + "." + ref.Path[0]
	if plain := (&flow.Expr{Source: source}).Refs(); len(plain) != 1 || plain[0].String() != ref.String() {
		source = "steps[" + strconv.Quote(ref.Name) + "][" + strconv.Quote(ref.Path[0]) + "]"
	}
	for _, field := range t.step(ref.Name).Output {
		if field.Name == ref.Path[0] {
			if field.Optional {
				source = "(" + source + " ?? " + cmp.Or(whenAbsent[field.Type], `""`) + ")"
			}
			return operand{source: source, kind: field.Type}
		}
	}
	return operand{source: "trim(" + source + ")", kind: flow.FieldText}
}

func (o operand) truth() string {
	switch o.kind {
	case "":
		return constant(!slices.Contains([]string{"", "0", "false"}, o.text))
	case flow.FieldBool:
		return o.source
	case flow.FieldNumber:
		return o.source + " != 0"
	case flow.FieldList:
		return "len(" + o.source + ") > 0"
	default:
		return o.source + ` not in ["", "0", "false"]`
	}
}

func (o operand) isNumeral() bool { return o.kind == "" && numeral().MatchString(o.text) }

func (o operand) asText() string {
	if whenAbsent[o.kind] != "" {
		return "string(" + o.source + ")"
	}
	return o.source
}

func (t *test) asNumber(o operand) string {
	switch {
	case o.isNumeral():
		number, _ := strconv.ParseFloat(o.text, 64) // a numeral always parses
		return strconv.FormatFloat(number, 'f', -1, 64)
	case o.kind == flow.FieldNumber:
		return o.source
	case o.kind == flow.FieldList:
		return "len(" + o.source + ")"
	case o.kind == "" || o.kind == flow.FieldBool:
		t.fail(o.source + " is not a number")
	}
	return "float(" + o.source + ")"
}

func (t *test) compare(left operand, operator string, right operand) string {
	counts := func(o operand) bool { return o.kind == flow.FieldNumber || o.kind == flow.FieldList }
	switch equality := operator == "==" || operator == "!="; {
	case equality && left.kind == flow.FieldBool && right.kind == "" && isOutcome(right.text):
		return left.source + " " + operator + " " + right.text
	case operator == "contains" && left.kind == flow.FieldList:
		return right.asText() + " in " + left.source
	case operator == "contains", equality && !counts(left) && !counts(right) && (!left.isNumeral() || !right.isNumeral()):
		return left.asText() + " " + operator + " " + right.asText()
	default:
		return t.asNumber(left) + " " + operator + " " + t.asNumber(right)
	}
}

package suite

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"rein/internal/text/plain"
)

// tapLevel is a TAP stream, or a subtest in one.
type tapLevel struct {
	indent   int
	first    int // the index of its first test
	planned  int // -1 until its plan is seen
	planLast bool
	points   int
}

// tapParser reads TAP 13 and 14. A subtest's lines come before the line that names it,
// so its tests get that part of their names afterwards.
type tapParser struct {
	levels     []*tapLevel
	tests      []Test
	problems   []string
	isTAP      bool
	failing    int // the index of the test that diagnostics now belong to, or -1
	notes      excerpt
	yamlEnd    string // the line that will close the YAML block that is open
	afterPoint bool   // the last line was a test point
}

// readTAP takes a stream's results if it has a plan, or a version that promises one. Otherwise
// "ok" may be anything's output.
func (c *collector) readTAP(r io.Reader, prefix string) error {
	p, err := parseTAP(r)
	if err != nil || !p.isTAP {
		return err
	}
	c.reported(TAP)
	c.Tests = slices.Grow(c.Tests, len(p.tests))
	for i, test := range p.tests {
		test.Name, test.Order = joinName(prefix, test.Name), i
		c.add(test)
	}
	if len(p.problems) > 0 {
		c.addEarlyEnd(TAP, prefix, "", strings.Join(p.problems, "\n")+"\n"+c.Log)
	}
	return nil
}

func parseTAP(r io.Reader) (*tapParser, error) {
	p := &tapParser{failing: -1, levels: []*tapLevel{{planned: -1}}}
	err := eachLine(r, func(line string) error {
		p.take(plain.WithoutBOM(plain.WithoutColour(line)))
		if len(p.tests) > MaxTests {
			return errTooManyTests
		}
		return nil
	})
	p.endStream()
	return p, err
}

func (p *tapParser) take(line string) {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	afterPoint := p.afterPoint
	p.afterPoint = false
	switch {
	case p.yamlEnd != "" && (text == "" || indent >= len(p.yamlEnd)-len("...")):
		if strings.TrimRight(line, " ") == p.yamlEnd {
			p.yamlEnd = ""
		} else {
			p.note(line)
		}
	case afterPoint && indent > 0 && text == "---":
		p.yamlEnd = line[:indent] + "..."
	default:
		p.yamlEnd = ""
		p.takeStatement(text, indent)
	}
}

func (p *tapParser) takeStatement(text string, indent int) {
	planned, isPlan := parsePlan(text)
	switch {
	case indent%4 != 0:
		p.note(text)
	case isPlan:
		p.plan(planned, indent)
	case startsWithWord(text, "ok"):
		p.point(Passed, text[len("ok"):], indent)
	case startsWithWord(text, "not ok"):
		p.point(Failed, text[len("not ok"):], indent)
	case indent == 0 && strings.HasPrefix(text, "TAP version "):
		p.endStream()
		p.isTAP = true
	case strings.HasPrefix(text, "Bail out!"):
		p.problem(text)
	case strings.HasPrefix(text, "# Subtest"):
		p.closeNotes()
	default:
		p.note(strings.TrimPrefix(text, "# "))
	}
}

func startsWithWord(text, word string) bool {
	rest, found := strings.CutPrefix(text, word)
	return found && (rest == "" || rest[0] == ' ')
}

func parsePlan(text string) (count int, ok bool) {
	rest, found := strings.CutPrefix(text, "1..")
	if !found {
		return 0, false
	}
	number, _, _ := strings.Cut(rest, "#")
	count, err := strconv.Atoi(strings.TrimSpace(number))
	return count, err == nil && count >= 0
}

func (p *tapParser) plan(count, indent int) {
	p.closeNotes()
	level, _ := p.levelAt(indent)
	if indent == 0 && level.planned >= 0 {
		p.endStream()
		level = p.levels[0]
	}
	level.planned, level.planLast = count, level.points > 0
	p.isTAP = p.isTAP || indent == 0
}

func (p *tapParser) point(status Status, rest string, indent int) {
	p.closeNotes()
	number, title, excused := parsePoint(rest)
	top := p.levels[0]
	if top.planLast || indent == 0 && number == 1 && top.planned >= 0 && top.points > 0 {
		p.endStream()
	}
	level, children := p.levelAt(indent)
	level.points++
	title = cmp.Or(title, "test "+strconv.Itoa(cmp.Or(number, level.points)))
	if excused {
		status = Skipped
	}
	for i := children; i < len(p.tests); i++ {
		p.tests[i].Name = title + NameSeparator + p.tests[i].Name
		if excused && p.tests[i].Status == Failed {
			p.tests[i].Status = Skipped
		}
	}
	if status == Failed {
		p.failing = len(p.tests)
	}
	p.tests = append(p.tests, Test{Name: title, Status: status, Runner: TAP})
	p.afterPoint = true
}

var tapEscapes = strings.NewReplacer(`\\`, `\`, `\#`, "#")

// parsePoint reads what follows "ok". A test is excused by a SKIP or TODO directive.
func parsePoint(rest string) (number int, title string, excused bool) {
	title = strings.TrimSpace(rest)
	digits, after, _ := strings.Cut(title, " ")
	n, err := strconv.Atoi(digits)
	if err == nil {
		number, title = n, strings.TrimSpace(after)
	}
	for i := 0; i < len(title); i++ {
		switch title[i] {
		case '\\':
			i++
		case '#':
			comment := strings.ToLower(strings.TrimSpace(title[i+1:]))
			excused = strings.HasPrefix(comment, "skip") || strings.HasPrefix(comment, "todo")
			if excused || strings.HasPrefix(comment, "time=") {
				title = title[:i]
			}
		}
	}
	title = strings.TrimSpace(strings.TrimPrefix(title+" ", "- "))
	return number, tapEscapes.Replace(title), excused
}

// levelAt closes the deeper levels and opens any that are missing. It also returns
// the index of the first test of those that it closed.
func (p *tapParser) levelAt(indent int) (level *tapLevel, children int) {
	const deepest = 4 * 64
	indent = min(indent, deepest)
	children = len(p.tests)
	for p.innermost().indent > indent {
		children = p.innermost().first
		p.checkPlan(p.innermost())
		p.levels = p.levels[:len(p.levels)-1]
	}
	for p.innermost().indent < indent {
		p.levels = append(p.levels, &tapLevel{indent: p.innermost().indent + 4, first: len(p.tests), planned: -1})
	}
	return p.innermost(), children
}

func (p *tapParser) innermost() *tapLevel { return p.levels[len(p.levels)-1] }

func (p *tapParser) checkPlan(level *tapLevel) {
	switch {
	case level.planned >= 0 && level.planned != level.points:
		p.problem(fmt.Sprintf("The plan was for %d tests, and %d ran.", level.planned, level.points))
	case level.planned < 0 && level.points > 0 && level.indent == 0:
		p.problem("A stream of tests has no plan.")
	}
}

func (p *tapParser) endStream() {
	p.closeNotes()
	top, _ := p.levelAt(0)
	p.checkPlan(top)
	*top = tapLevel{planned: -1}
}

func (p *tapParser) problem(text string) {
	const most = 10
	if len(p.problems) < most {
		p.problems = append(p.problems, text)
	}
}

func (p *tapParser) note(line string) {
	if p.failing >= 0 {
		p.notes.add(line + "\n")
	}
}

func (p *tapParser) closeNotes() {
	if p.failing >= 0 {
		p.tests[p.failing].Output = shorten(p.notes.String())
	}
	p.failing, p.notes = -1, excerpt{}
}

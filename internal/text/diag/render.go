package diag

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Options says how to render problems.
type Options struct {
	Source func(file string) string // a file's text, or "" when it cannot be had; may be nil
	Color  bool
}

// excerptWidth is the most characters of a source line that are shown.
const excerptWidth = 120

// Select Graphic Rendition codes.
const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	yellow = "1;33"
)

// Render writes each problem, in the order given, with its source line and remedy.
func Render(w io.Writer, problems List, options Options) error {
	r := renderer{Options: options, out: bufio.NewWriter(w), lines: map[string][]string{}}
	for _, p := range problems {
		r.problem(p)
	}
	return r.out.Flush()
}

type renderer struct {
	Options
	out   *bufio.Writer
	lines map[string][]string // by file

	// shown and runes cache the last line that was decoded, since in a minified file every problem is on one line.
	shown Pos
	runes []rune
}

func (r *renderer) problem(p Problem) {
	color := red
	if p.Severity == Warning {
		color = yellow
	}
	if place := p.Pos.String(); place != "" {
		fmt.Fprintf(r.out, "%s: ", r.paint(bold, printable(place)))
	}
	fmt.Fprintf(r.out, "%s: %s %s\n", r.paint(color, string(p.Severity)), printable(p.Message), r.paint(dim, "["+p.Kind+"]"))
	if line := r.line(p.Pos); len(line) > 0 {
		number := strconv.Itoa(p.Pos.Line)
		text, indent := excerpt(line, p.Pos.Column)
		fmt.Fprintf(r.out, "  %s %s\n", r.paint(dim, number+" |"), text)
		if p.Pos.Column > 0 {
			gutter := strings.Repeat(" ", len(number)) + " |"
			fmt.Fprintf(r.out, "  %s %s%s\n", r.paint(dim, gutter), strings.Repeat(" ", indent), r.paint(color, "^"))
		}
	}
	if p.Hint != "" {
		fmt.Fprintf(r.out, "  %s %s\n", r.paint(bold, "hint:"), printable(p.Hint))
	}
}

func (r *renderer) paint(code, text string) string {
	if !r.Color {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (r *renderer) line(pos Pos) []rune {
	if r.Source == nil || pos.Line < 1 {
		return nil
	}
	lines, read := r.lines[pos.File]
	if !read {
		lines = strings.Split(r.Source(pos.File), "\n")
		r.lines[pos.File] = lines
	}
	if pos.Line > len(lines) {
		return nil
	}
	if pos.Column = 0; pos != r.shown {
		r.shown, r.runes = pos, []rune(strings.TrimSuffix(lines[pos.Line-1], "\r"))
	}
	return r.runes
}

// excerpt clips line around column, and says how many terminal cells precede it.
func excerpt(line []rune, column int) (text string, indent int) {
	at := min(max(column-1, 0), len(line))
	from := max(min(at-excerptWidth/2, len(line)-excerptWidth), 0)
	to := min(from+excerptWidth, len(line))
	before, after := printable(string(line[from:at])), printable(string(line[at:to]))
	if from > 0 {
		before = "..." + before
	}
	if to < len(line) {
		after += "..."
	}
	return before + after, cells(before)
}

func cells(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// printable replaces control characters, so that a file's text cannot send escape sequences to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

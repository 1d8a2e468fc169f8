package summary

import (
	"fmt"
	"strings"
	"unicode"

	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

// Every text in the Markdown that rein did not write itself goes through code or quote.

var (
	// block matches the start of a line up to a sign that would begin a heading, a rule, a fence or a definition.
	block = plain.Pattern("^((?:(?:[-*+]|\\d{1,9}[.)]) +)*)([#>=\\[|$]|~~~|```|[-_*][-_* ]*$)")
	// markup matches the start of HTML, which could close the quotation, and of an image.
	markup  = plain.Pattern(`(<)([A-Za-z/!?])|(!)(\[)`)
	newline = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
)

// oneLine has single spaces between its words, and nothing that a terminal would act on.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.Fields(plain.WithoutStyles(text)), " "))
}

// code puts a name in a code span that it cannot close.
func code(text string) string { return codeOf(text, 120) }

func codeOf(text string, longest int) string {
	text, marks := plain.Clip(oneLine(text), longest), "`"
	for strings.Contains(text, marks) {
		marks += "`"
	}
	if len(marks) > 1 || text == "" {
		text = " " + text + " "
	}
	return marks + text + marks
}

// some names the first few of a list, and counts the rest.
func some(names []string, most int) string {
	shown := make([]string, min(len(names), most))
	for i := range shown {
		shown[i] = code(names[i])
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// Quoted is the start of a model's text, as a quotation that it cannot break out of.
func Quoted(text string) string { return quote(text, 20) }

// quote gives the start of a text as a quotation, which takes about the given number of lines on a screen.
func quote(text string, room int) string {
	const width = 100
	var lines, shown []string
	for line := range strings.Lines(newline.Replace(text)) {
		if line = oneLine(line); line != "" {
			lines = append(lines, line)
		}
	}
	for ; len(lines) > 0 && room > 0; lines = lines[1:] {
		line := plain.Clip(lines[0], room*width)
		room -= 1 + len([]rune(line))/(width+1)
		line = block().ReplaceAllString(line, `$1\$2`)
		shown = append(shown, "> "+markup().ReplaceAllString(line, "${1}${3}\u200b${2}${4}"))
	}
	if len(lines) > 0 {
		shown = append(shown, "> … ("+diag.Counted(len(lines), "more line")+")")
	}
	return strings.Join(shown, "\n")
}

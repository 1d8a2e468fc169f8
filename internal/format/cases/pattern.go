package cases

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Anything stands for any text, of any number of lines, in a text that is expected.
const Anything = "[...]"

// Tidy drops what a pattern does not look at: the kind of line ending, and space at the ends of lines and of the text.
func Tidy(text string) string {
	lines := strings.Split(strings.ToValidUTF8(text, "\uFFFD"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// Matches reports whether a text is as a pattern says.
func Matches(pattern, text string) bool {
	// With a break at each end, a line of Anything there can stand for no line, as one in the middle can.
	pattern, text = "\n"+Tidy(pattern)+"\n", "\n"+Tidy(text)+"\n"
	parts := strings.Split(pattern, Anything)
	if !strings.HasPrefix(text, parts[0]) {
		return false
	}
	at := len(parts[0])
	for i, part := range parts[1:] {
		if strings.HasPrefix(part, "\n") && text[at-1] == '\n' {
			at--
		}
		if i == len(parts)-2 {
			return strings.HasSuffix(text[at:], part)
		}
		found := strings.Index(text[at:], part)
		if found < 0 {
			return false
		}
		at += found + len(part)
	}
	return at == len(text)
}

// Refit gives the pattern that a text matches, and that keeps as much as it can of an older one.
func Refit(pattern, text string) string {
	refitted := rewrite(pattern, text, func(old, now string) string {
		if Matches("^\n"+old+"$", "^\n"+now+"$") { // Blank lines count here, since this is not the text's end.
			return old
		}
		// Lines that correspond are looked at one by one, so that a change in one does not lose the wildcards of another.
		was, is := strings.SplitAfter(old, "\n"), strings.SplitAfter(now, "\n")
		for i := 0; i < min(len(was), len(is)) && len(was) == len(is); i++ {
			if Matches(was[i], is[i]) {
				is[i] = was[i]
			}
		}
		return strings.Join(is, "")
	})
	if !Matches(refitted, text) {
		return Tidy(text)
	}
	return refitted
}

// Common gives a pattern that both texts match, with Anything where they differ.
func Common(one, other string) string {
	pattern := rewrite(one, other, func(a, b string) string {
		was, is := strings.SplitAfter(a, "\n"), strings.SplitAfter(b, "\n")
		if len(was) != len(is) {
			return Anything + "\n"
		}
		for i := range is {
			is[i] = commonWords(was[i], is[i])
		}
		return strings.Join(is, "")
	})
	if !Matches(pattern, one) || !Matches(pattern, other) {
		return Anything
	}
	return pattern
}

// commonWords keeps the words with which two lines both begin and end.
func commonWords(a, b string) string {
	if a == b {
		return a
	}
	x, y := strings.Split(strings.TrimSuffix(a, "\n"), " "), strings.Split(strings.TrimSuffix(b, "\n"), " ")
	head, tail, most := 0, 0, min(len(x), len(y))-1
	for head < most && x[head] == y[head] {
		head++
	}
	for head+tail < most && x[len(x)-1-tail] == y[len(y)-1-tail] {
		tail++
	}
	return strings.Join(append(append(x[:head:head], Anything), x[len(x)-tail:]...), " ") + "\n"
}

// rewrite replaces each stretch of lines in which two texts differ.
func rewrite(before, after string, replace func(before, after string) string) string {
	before, after = Tidy(before)+"\n", Tidy(after)+"\n"
	var stretches []udiff.Edit
	for _, edit := range udiff.Lines(before, after) {
		if last := len(stretches) - 1; last >= 0 && stretches[last].End == edit.Start {
			stretches[last].End, stretches[last].New = edit.End, stretches[last].New+edit.New
		} else {
			stretches = append(stretches, edit)
		}
	}
	var out strings.Builder
	done := 0
	for _, s := range stretches {
		out.WriteString(before[done:s.Start] + replace(before[s.Start:s.End], s.New))
		done = s.End
	}
	return Tidy(out.String() + before[done:])
}

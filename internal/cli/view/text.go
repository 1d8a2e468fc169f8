package view

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"

	"rein/internal/run/record"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

// styled is a text with its Select Graphic Rendition code.
type styled struct{ code, text string }

func unstyled(text string) styled { return styled{"", text} }
func bold(text string) styled     { return styled{"1", text} }
func dim(text string) styled      { return styled{"2", text} }
func red(text string) styled      { return styled{"31", text} }
func green(text string) styled    { return styled{"32", text} }
func yellow(text string) styled   { return styled{"33", text} }
func cyan(text string) styled     { return styled{"36", text} }

func (p *Printer) paint(s styled) string {
	text := OneLine(s.text)
	if !p.color || s.code == "" || text == "" {
		return text
	}
	return "\x1b[" + s.code + "m" + text + "\x1b[0m"
}

// status colours the status of a run, step, pass, gate or promise.
func status[S ~string](s S) styled {
	text := strings.ReplaceAll(string(s), "_", " ")
	switch text {
	case "ok", "passed", "kept", "finished":
		return green(text)
	case "failed", "broken", "over budget":
		return red(text)
	case "running":
		return cyan(text)
	case "pending", "skipped", "unreached":
		return dim(text)
	default:
		return yellow(text)
	}
}

func diffLine(line string) styled {
	switch {
	case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "index "):
		return dim(line)
	case strings.HasPrefix(line, "+"):
		return green(line)
	case strings.HasPrefix(line, "-"):
		return red(line)
	case strings.HasPrefix(line, "@@"):
		return cyan(line)
	default:
		return unstyled(line)
	}
}

func isReturn(r rune) bool { return r == '\r' }

// harmless replaces a character that a terminal would act on.
func harmless(r rune) rune {
	if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
		return unicode.ReplacementChar
	}
	return r
}

// OneLine makes a text fit for one line of a terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || r == '\r' {
			return ' '
		}
		return harmless(r)
	}, plain.WithoutStyles(text))
}

// width counts the cells that a text takes on a terminal.
func width(text string) int { return uniseg.StringWidth(text) }

// clip puts a text on one line of at most the given width.
func clip(text string, cells int) string {
	text = OneLine(text)
	used, fits := 0, 0
	for graphemes := uniseg.NewGraphemes(text); graphemes.Next(); {
		if used += graphemes.Width(); used > cells {
			return text[:fits] + "…"
		} else if used < cells {
			_, fits = graphemes.Positions()
		}
	}
	return text
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// excerpt keeps both ends of a long text: a command's verdict is as often last as first.
func excerpt(text string, lines int) string {
	const longestLine = 300
	all := strings.Split(strings.TrimSpace(text), "\n")
	if left := len(all) - lines; left > 1 {
		all = slices.Concat(all[:lines/2], []string{fmt.Sprintf("… %d more lines …", left)}, all[lines/2+left:])
	}
	for i, line := range all {
		all[i] = clip(strings.ReplaceAll(line, "\t", "    "), longestLine)
	}
	return strings.Join(all, "\n")
}

// beginning reads as much of a stored text as is worth a screen.
func beginning(text record.Text) string {
	const most = 64 << 10
	head, err := text.Head(most)
	switch {
	case err != nil:
		return "[it cannot be read: " + err.Error() + "]"
	case text.Len() > most:
		return head + "\n[cut here, at 64 KiB; --json has it all]"
	default:
		return head
	}
}

// joined lists the parts that are not empty.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// when is text if the condition holds, and else empty.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func count[N int | int64](n N, noun string) string { return diag.Counted(int(n), noun) }

func lasting(seconds float64) string {
	switch whole := int(seconds + 0.5); {
	case seconds < 10:
		return fmt.Sprintf("%.1fs", seconds)
	case whole < 60:
		return fmt.Sprintf("%ds", whole)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	default:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole%3600/60)
	}
}

func stopwatch(d time.Duration) string {
	seconds := int(d.Seconds())
	if seconds < 3600 {
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds%3600/60, seconds%60)
}

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"rein/internal/eval"
	"rein/internal/text/diag"
)

// notes says what the scores show, what they leave out, and how far their costs can be trusted.
func (r *Report) notes(countedCases int) []string {
	notes := []string{}
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	var alike []string
	for _, pair := range r.Pairs {
		if add(pair.Apart, "%s passes more often than %s (p = %.2g).", pair.Ahead, pair.Behind, pair.P); !pair.Apart {
			alike = append(alike, pair.Ahead+" from "+pair.Behind)
		}
	}
	if len(alike) > 1 && len(alike) == len(r.Pairs) {
		alike = []string{"any contender from another"}
	}
	add(len(alike) > 0, "This sample cannot tell %s.", strings.Join(alike, ", nor "))
	if fewest := fewestCases(max(len(r.Pairs), 1)); len(alike) > 0 && countedCases < fewest {
		notes[len(notes)-1] += fmt.Sprintf(" With %d contenders that takes at least %d cases.", len(r.Scores), fewest)
	}
	if counted := r.Scores[0].Trials * len(r.Scores); counted < r.Planned {
		notes = append(notes, r.leftOut(counted))
	}
	var fake []string
	for _, c := range r.Contenders {
		if c.Fake {
			fake = append(fake, c.Name)
		}
	}
	add(len(fake) > 0, "No model is called, and the cost is pretended, for %s.", strings.Join(fake, ", "))
	add(r.Spent.Estimated, "A cost with ~ includes an estimate.")
	add(r.Spent.Unpriced, "A cost with * is unknown: a model has no price, and is counted at a stand-in rate.")
	add(r.Exposed, "This system has no sandbox, so nothing kept agents from reading the answers in your checkout.")
	return notes
}

func (r *Report) leftOut(counted int) string {
	unfinished := len(slices.DeleteFunc(slices.Clone(r.Trials), func(t Trial) bool { return t.judged() || t.Run == "" && t.Verdict != eval.Unfinished }))
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{
		{unfinished, "unfinished"},
		{r.Planned - r.Done - unfinished, "not begun"},
		{r.Done - counted, "finished, of a case and round that another contender has not"},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.what))
		}
	}
	return fmt.Sprintf("The table leaves out %d of %s: %s.", r.Planned-counted, diag.Counted(r.Planned, "trial"), strings.Join(parts, "; "))
}

// Table is the scores as text, under a row of headings.
func (r *Report) Table() [][]string {
	rows := [][]string{{"Contender", "Passes", "Rate", "95% interval", "Cost", "For each pass", "Mean time"}}
	percent := func(rate float64) string { return fmt.Sprintf("%.0f%%", math.Round(100*rate)) }
	for _, s := range r.Scores {
		if s.Trials == 0 {
			rows = append(rows, []string{s.Contender, "0 of 0", "-", "-", "-", "-", "-"})
			continue
		}
		perPass, n := "no pass", float64(s.Trials)
		if s.PerPass != nil {
			each := s.Cost
			each.USD = *s.PerPass
			perPass = each.Dollars()
		}
		rows = append(rows, []string{
			s.Contender, fmt.Sprintf("%d of %d", s.Passes, s.Trials), percent(float64(s.Passes) / n), percent(s.Low) + " to " + percent(s.High),
			s.Cost.Dollars(), perPass, roughly(time.Duration(s.Seconds / n * float64(time.Second))),
		})
	}
	return rows
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(time.Second / 10).String()
	default:
		return d.Round(time.Second).String()
	}
}

// Headline says what was compared, and what it has cost.
func (s Summary) Headline() string {
	return fmt.Sprintf("%s on %s, %s each. Spent %s of %s.", diag.Counted(len(s.Contenders), "contender"),
		diag.Counted(len(s.Cases), "case"), diag.Counted(s.Rounds, "trial"), s.Spent.Dollars(), s.MaxCost)
}

// Markdown is the report for a pull request or a document.
func (r *Report) Markdown() string {
	var page strings.Builder
	fmt.Fprintf(&page, "## Comparison %s\n\n%s\n\n", r.ID, literal(r.Headline()))
	writeTable(&page, r.Table())
	for _, note := range r.Notes {
		page.WriteString("- " + literal(note) + "\n")
	}
	rows := [][]string{{"Case"}}
	for _, c := range r.Contenders {
		rows[0] = append(rows[0], c.Name)
	}
	for _, c := range r.Cases {
		row := []string{strings.TrimSpace(c.Name + " " + c.Title)}
		for _, contender := range r.Contenders {
			row = append(row, r.passesOf(contender.Name, c.Name))
		}
		rows = append(rows, row)
	}
	page.WriteString("\n")
	writeTable(&page, rows)
	return strings.TrimSuffix(page.String(), "\n")
}

func (r *Report) passesOf(contender, name string) string {
	var count tally
	for _, t := range r.Trials {
		if t.Contender == contender && t.Case == name && t.judged() {
			count.add(t)
		}
	}
	return fmt.Sprintf("%d of %d", count.passes, count.trials)
}

func writeTable(page *strings.Builder, rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			page.WriteString("| " + literal(cell) + " ")
		}
		if page.WriteString("|\n"); i == 0 {
			page.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	page.WriteString("\n")
}

// literal keeps a text from being read as Markdown, or by a forge as a mention or a command to close an issue.
func literal(text string) string {
	var escaped strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_~[]<>|&$", r) {
			escaped.WriteByte('\\')
		}
		if escaped.WriteRune(r); r == '@' || r == '#' {
			escaped.WriteString("&#8203;")
		}
	}
	return escaped.String()
}

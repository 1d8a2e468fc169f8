package view

import (
	"fmt"
	"strings"

	"rein/internal/eval"
	"rein/internal/meter"
	"rein/internal/sys/proc"
)

// TryingLive says, before anything is spent, how much may be.
func (p *Printer) TryingLive(cases int, limit meter.Money) {
	p.Line("Trying %s on real agents, for at most %s in all.", count(cases, "case"), limit)
}

// Case prints how one case went.
func (p *Printer) Case(r eval.CaseResult) {
	label := map[eval.Verdict]styled{
		eval.Passed: green("ok"), eval.Failed: red("FAIL"), eval.Stale: yellow("STALE"), eval.Updated: cyan("updated"),
		eval.Unfinished: yellow("STOPPED"),
	}[r.Verdict]
	about := fmt.Sprintf("%.2fs", r.Seconds)
	if r.Run != "" {
		about += fmt.Sprintf(", %s, run %s", r.Spent, r.Run)
	}
	const margin = "        "
	p.Line("%s%s%s %s", label, margin[len(label.text):], r.Title(), dim("("+about+")"))
	if explanation := r.Explanation(); explanation != "" {
		p.block(margin, explanation, func(line string) styled {
			if rest, isQuoted := strings.CutPrefix(line, "  "); isQuoted {
				return styled{diffLine(rest).code, line}
			}
			return unstyled(line)
		})
	}
}

// Tested sums up a test whose cases have been printed.
func (p *Printer) Tested(report *eval.Report) {
	var rows [][]styled
	for _, gap := range report.Unreached {
		rows = append(rows, []styled{dim(gap.String()), unstyled(gap.Step + when(gap.Branch != "", ": "+gap.Branch))})
	}
	for _, name := range report.Untested {
		rows = append(rows, []styled{dim(name), unstyled("any step: the flow has no cases")})
	}
	if len(rows) > 0 {
		p.heading("No case reaches")
		p.table("  ", nil, rows)
	}
	counts, canUpdate := map[eval.Verdict]int{}, false
	for _, r := range report.Cases {
		counts[r.Verdict]++
		canUpdate = canUpdate || r.Updatable
	}
	var parts []string
	for _, verdict := range []eval.Verdict{eval.Passed, eval.Updated, eval.Failed, eval.Stale, eval.Unfinished} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	if len(report.NotLive) > 0 {
		parts = append(parts, fmt.Sprintf("%d left out as only for replays", len(report.NotLive)))
	}
	summary := red(strings.Join(parts, ", "))
	if report.OK {
		summary = green(summary.text)
	}
	p.Line("\n%s in %.2fs%s", summary, report.Seconds, when(report.Spent > 0, ", for "+report.Spent.String()))
	if canUpdate {
		p.Line("If the change is meant, `rein test --update` accepts it.")
	}
}

// Recorded prints the case that was made of a run, and how its first test went.
func (p *Printer) Recorded(r *eval.Recorded) {
	p.Line("Recorded %s", r.File)
	for _, note := range r.Notes {
		p.fieldText("note", note)
	}
	if r.Workdir != "" {
		p.fieldText("note", "it starts from a commit of another project, so test it with --workdir "+proc.Quote(r.Workdir))
	}
	p.Case(r.CaseResult)
}

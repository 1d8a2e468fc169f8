package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"rein/internal/journal"
	"rein/internal/run"
)

// History lists runs, and sums up the week.
func (p *Printer) History(h run.History) {
	var rows [][]styled
	var costs []journal.Cost
	for _, run := range h.Runs {
		costs = append(costs, run.Cost)
		cause := when(string(run.Cause) != string(run.Status), string(run.Cause))
		rows = append(rows, []styled{
			unstyled(run.ID), status(run.Status), unstyled(moment(run.Started)), unstyled(lasting(run.Updated.Sub(run.Started).Seconds())),
			unstyled(run.Dollars()),
			dim(joined(cause, run.Jobs.Shortfall(), when(run.Fake, "fake"))),
		})
	}
	if len(rows) == 0 {
		p.Line("No runs to list.")
	} else {
		p.table("", []string{"RUN", "STATUS", "STARTED", "TIME", "COST"}, rows)
	}
	if h.More {
		p.Line("%s", dim("There are older ones; --limit 0 lists them all."))
	}
	rows = nil
	for _, r := range h.Week {
		costs = append(costs, r.Cost)
		rows = append(rows, []styled{unstyled(r.Flow), number(r.Runs), number(r.OK), unstyled(lasting(r.MeanSeconds)), unstyled(r.Dollars()), unstyled(stops(r))})
	}
	if len(rows) > 0 {
		p.heading("The last 7 days")
		p.table("", []string{"FLOW", "RUNS", "OK", "MEAN", "COST", "STOPS"}, rows)
	}
	p.legend(costs...)
}

func stops(r journal.Rollup) string {
	var parts []string
	for _, cause := range slices.Sorted(maps.Keys(r.Stops)) {
		parts = append(parts, fmt.Sprintf("%d %s", r.Stops[cause], cause))
	}
	return joined(parts...)
}

// Spending prints the bill of some days, three ways.
func (p *Printer) Spending(s journal.Spending, days int) {
	p.Line("%s in the last %s %s", bold(s.Total.Dollars()), count(days, "day"),
		dim("("+joined(count(s.Total.Calls, "call"), tokens(s.Total.InputTokens, s.Total.OutputTokens))+")"))
	if s.Fake.Calls > 0 {
		p.Line("%s", dim("That leaves out the "+s.Fake.Dollars()+" that fake runs pretended to cost."))
	}
	if s.Unmeasured > 0 {
		p.Line("%s", yellow("That leaves out "+count(s.Unmeasured, "takeover")+" whose cost is unknown."))
	}
	p.totals("FLOW", s.Flows)
	p.totals("MODEL", s.Models)
	p.totals("DAY", s.Days)
	p.legend(s.Total.Cost, s.Fake.Cost)
}

func (p *Printer) totals(title string, totals []journal.Total) {
	var rows [][]styled
	for _, t := range totals {
		rows = append(rows, []styled{unstyled(t.Name), number(t.Calls), number(t.InputTokens), number(t.OutputTokens), unstyled(t.Dollars())})
	}
	if len(rows) > 0 {
		p.Line("")
		p.table("", []string{title, "CALLS", "TOKENS IN", "OUT", "COST"}, rows)
	}
}

func number[N int | int64](n N) styled { return unstyled(strconv.FormatInt(int64(n), 10)) }

// legend explains the marks that any of the costs is shown with.
func (p *Printer) legend(costs ...journal.Cost) {
	estimated := slices.ContainsFunc(costs, func(c journal.Cost) bool { return c.Estimated })
	unpriced := slices.ContainsFunc(costs, func(c journal.Cost) bool { return c.Unpriced })
	if estimated || unpriced {
		p.Line("")
		p.block("", when(estimated, "~ includes an estimate\n")+when(unpriced, "* includes a model with no price, counted at a stand-in rate"), dim)
	}
}

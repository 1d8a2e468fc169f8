package journal

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/meter"
)

// Rollup summarises the runs of one flow.
type Rollup struct {
	Flow        string                 `json:"flow"`
	Runs        int                    `json:"runs"`
	OK          int                    `json:"ok"`
	Stops       map[protocol.Cause]int `json:"stops"`
	MeanSeconds float64                `json:"mean_seconds"`
	Cost                               // fake runs left out
}

func hourOf(t time.Time) int64 { return t.Unix() / 3600 }

// tally adds a run to the hourly totals (n = 1) or removes it (n = -1). A run with no status has never been stored, so
// it is skipped.
func tally(tx *sql.Tx, run Summary, n int64) error {
	if run.Status == "" {
		return nil
	}
	_, err := tx.Exec(`INSERT INTO tallies VALUES (?2, ?3, ?4, ?5, ?6, ?1, ?1 * ?7, ?1 * ?8, ?1 * ?9, ?1 * ?10) ON CONFLICT DO UPDATE SET
		runs = runs + excluded.runs, took = took + excluded.took, usd = usd + excluded.usd,
		estimated = estimated + excluded.estimated, unpriced = unpriced + excluded.unpriced`,
		n, hourOf(run.Started), run.Flow, run.Status, run.Cause, run.Fake,
		run.Updated.UnixMilli()-run.Started.UnixMilli(), run.USD, run.Estimated, run.Unpriced)
	return err
}

// Rollups summarises, by flow, the runs that started in or after the hour that contains since.
func (s *Store) Rollups(since time.Time) ([]Rollup, error) {
	since = since.Truncate(time.Hour)
	flows := map[string]*Rollup{}
	_, err := collect(s, func(rows *sql.Rows) (nothing struct{}, err error) {
		var like Summary
		var runs int
		var milliseconds float64
		if err := rows.Scan(&like.Flow, &like.Status, &like.Cause, &like.Fake, &runs, &milliseconds, &like.USD, &like.Estimated, &like.Unpriced); err != nil {
			return nothing, err
		}
		if flows[like.Flow] == nil {
			flows[like.Flow] = &Rollup{Flow: like.Flow, Stops: map[protocol.Cause]int{}}
		}
		flows[like.Flow].add(like, runs, milliseconds/1000)
		return nothing, nil
	}, `SELECT flow, status, cause, fake, sum(runs), sum(took), sum(usd), sum(estimated) > 0, sum(unpriced) > 0
		FROM tallies WHERE hour >= ? AND runs > 0 GROUP BY flow, status, cause, fake`, hourOf(since))
	if err != nil {
		return nil, err
	}
	unended, err := s.summaries("WHERE status = 'running'")
	for _, run := range unended {
		if r := flows[run.Flow]; r != nil && !run.Started.Before(since) && s.withLiveStatus(run).Status == engine.RunInterrupted {
			r.Stops[protocol.CauseInterrupted]++
		}
	}
	rollups := []Rollup{}
	for _, name := range slices.Sorted(maps.Keys(flows)) {
		rollups = append(rollups, *flows[name])
	}
	return rollups, err
}

// add counts a group of runs that share run's status and cause. seconds and run.Cost are totals for the group.
func (r *Rollup) add(run Summary, runs int, seconds float64) {
	r.MeanSeconds = (r.MeanSeconds*float64(r.Runs) + seconds) / float64(r.Runs+runs)
	r.Runs += runs
	if run.Status == engine.RunOK {
		r.OK += runs
	} else if run.Cause != "" {
		r.Stops[run.Cause] += runs
	}
	if !run.Fake {
		r.Cost = r.Plus(run.Cost)
	}
}

// Plus adds two costs. The sum is only as sure as the less sure of them.
func (c Cost) Plus(other Cost) Cost {
	return Cost{USD: c.USD + other.USD, Estimated: c.Estimated || other.Estimated, Unpriced: c.Unpriced || other.Unpriced}
}

// Total is what was spent on one flow, model or day, or overall.
type Total struct {
	Name         string `json:"name,omitempty"`
	Calls        int64  `json:"calls"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
	Cost
}

func (t *Total) add(other Total) {
	t.Calls += other.Calls
	t.InputTokens += other.InputTokens
	t.OutputTokens += other.OutputTokens
	t.Cost = t.Plus(other.Cost)
}

// Spending is the cost of runs by flow, by model and by day. What fake runs would have cost is listed under names that
// end in " (fake)", and is not part of Total.
type Spending struct {
	Total  Total   `json:"total"`
	Fake   Total   `json:"fake"`
	Flows  []Total `json:"flows"`
	Models []Total `json:"models"`
	Days   []Total `json:"days"`
	Stale  string  `json:"stale,omitempty"` // why a fleet's runs may be missing
	// Unmeasured counts the takeovers whose cost is unknown, and so is in no total.
	Unmeasured int64 `json:"unmeasured_takeovers,omitempty"`
}

// Spending sums the charges from the local day that contains since onwards.
func (s *Store) Spending(since time.Time) (Spending, error) {
	var spending Spending
	flows, models, days := totals{}, totals{}, totals{}
	_, err := collect(s, func(rows *sql.Rows) (nothing struct{}, err error) {
		var day, model, flow string
		var fake bool
		var t Total
		if err := rows.Scan(&day, &model, &flow, &fake, &t.Calls, &t.InputTokens, &t.OutputTokens, &t.USD, &t.Estimated, &t.Unpriced); err != nil {
			return nothing, err
		}
		if model == meter.Unmeasured {
			spending.Unmeasured += t.Calls
			return nothing, nil
		}
		sum, mark := &spending.Total, ""
		if fake {
			sum, mark = &spending.Fake, " (fake)"
		}
		sum.add(t)
		flows.add(flow+mark, t)
		models.add(cmp.Or(model, "unknown")+mark, t)
		days.add(day+mark, t)
		return nothing, nil
	}, "SELECT day, model, flow, fake, calls, input, output, usd, estimated, unpriced FROM charges WHERE day >= ?",
		since.Local().Format(time.DateOnly))
	spending.Unmeasured = max(spending.Unmeasured, 0) // A measured one may have begun before the first day.
	spending.Flows, spending.Models, spending.Days = flows.sorted(), models.sorted(), days.sorted()
	return spending, err
}

type totals map[string]*Total

func (m totals) add(name string, t Total) {
	if m[name] == nil {
		m[name] = &Total{Name: name}
	}
	m[name].add(t)
}

func (m totals) sorted() []Total {
	list := []Total{}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		list = append(list, *m[name])
	}
	return list
}

// Cost is an amount of money and how far it can be trusted.
type Cost struct {
	USD       meter.Money `json:"usd"`
	Estimated bool        `json:"estimated"` // some usage was not reported
	Unpriced  bool        `json:"unpriced"`  // some model has no price, and is counted at the highest rate
}

// Dollars is the amount as people are shown it: after ~ if it is estimated, and before * if some of it has no price.
func (c Cost) Dollars() string {
	text := c.USD.String()
	if c.Estimated {
		text = "~" + text
	}
	if c.Unpriced {
		text += "*"
	}
	return text
}

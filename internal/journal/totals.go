package journal

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"time"

	"rein/internal/engine"
)

// Rollup is how one flow's runs went.
type Rollup struct {
	Flow        string               `json:"flow"`
	Runs        int                  `json:"runs"`
	OK          int                  `json:"ok"`
	Stops       map[engine.Cause]int `json:"stops"`
	MeanSeconds float64              `json:"mean_seconds"`
	Cost                             // fake runs left out
}

// Rollups sums up, by flow, the runs that started at or after since.
func (s *Store) Rollups(since time.Time) ([]Rollup, error) {
	// Rows are summed here and not by GROUP BY, which would sort them all first.
	flows := map[string]*Rollup{}
	_, err := collect(s, func(rows *sql.Rows) (nothing struct{}, err error) {
		var run Summary
		var milliseconds int64
		if err := rows.Scan(&run.Flow, &run.Status, &run.Cause, &run.Fake, &milliseconds, &run.USD, &run.Estimated, &run.Unpriced); err != nil {
			return nothing, err
		}
		if flows[run.Flow] == nil {
			flows[run.Flow] = &Rollup{Flow: run.Flow, Stops: map[engine.Cause]int{}}
		}
		flows[run.Flow].add(run, float64(milliseconds)/1000)
		return nothing, nil
	}, "SELECT flow, status, cause, fake, updated - started, usd, estimated, unpriced FROM runs WHERE started >= ?", since.UnixMilli())
	if err != nil {
		return nil, err
	}
	unended, err := s.summaries("WHERE status = 'running'")
	for _, run := range unended {
		if r := flows[run.Flow]; r != nil && !run.Started.Before(since) && s.asItIs(run).Status == engine.RunInterrupted {
			r.Stops[engine.CauseInterrupted]++
		}
	}
	rollups := []Rollup{}
	for _, name := range slices.Sorted(maps.Keys(flows)) {
		rollups = append(rollups, *flows[name])
	}
	return rollups, err
}

func (r *Rollup) add(run Summary, seconds float64) {
	r.Runs++
	r.MeanSeconds += (seconds - r.MeanSeconds) / float64(r.Runs)
	if run.Status == engine.RunOK {
		r.OK++
	} else if run.Cause != "" {
		r.Stops[run.Cause]++
	}
	if !run.Fake {
		r.Cost = r.plus(run.Cost)
	}
}

func (c Cost) plus(other Cost) Cost {
	return Cost{USD: c.USD + other.USD, Estimated: c.Estimated || other.Estimated, Unpriced: c.Unpriced || other.Unpriced}
}

// Total is what was spent under one heading.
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
	t.Cost = t.plus(other.Cost)
}

// Spending is the bill, three ways. What fake runs would have cost is kept apart,
// under names that say so, and is no part of Total.
type Spending struct {
	Total  Total   `json:"total"`
	Fake   Total   `json:"fake"`
	Flows  []Total `json:"flows"`
	Models []Total `json:"models"`
	Days   []Total `json:"days"`
}

// Spending sums the charges of the day of since, and of every later day.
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

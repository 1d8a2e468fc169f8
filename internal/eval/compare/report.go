package compare

import (
	"context"
	"slices"
	"time"

	"rein/internal/eval"
	"rein/internal/journal"
	"rein/internal/meter"
)

// Status is how a comparison stands.
type Status string

// The statuses. A comparison that is over budget or unfinished can be resumed.
const (
	Running    Status = "running"
	Finished   Status = "finished"
	OverBudget Status = "over_budget"
	Unfinished Status = "unfinished"
)

// Summary is one line of the list of comparisons.
type Summary struct {
	ID      string       `json:"id"`
	Status  Status       `json:"status"`
	Started time.Time    `json:"started"`
	Done    int          `json:"done"` // trials that have passed or failed
	Planned int          `json:"planned"`
	Spent   journal.Cost `json:"spent"`
	Plan
}

// Report is all that a comparison has shown so far. Its JSON is what scripts read, so keys are only ever added.
type Report struct {
	Summary
	Scores []Score  `json:"scores"` // by contender
	Pairs  []Pair   `json:"pairs"`
	Notes  []string `json:"notes"` // what the scores do and do not show, in words
	Trials []Trial  `json:"trials"`
}

// Score is how a contender did in the counted trials: those of each case and round that every contender has finished.
type Score struct {
	Contender string       `json:"contender"`
	Passes    int          `json:"passes"`
	Trials    int          `json:"trials"`
	Low       float64      `json:"low"` // the 95% interval of its pass rate, from 0 to 1
	High      float64      `json:"high"`
	Cost      journal.Cost `json:"cost"`
	PerPass   *meter.Money `json:"cost_per_pass"` // null with no pass
	Seconds   float64      `json:"seconds"`       // of all those trials
}

// Pair says whether the sample tells two contenders apart.
type Pair struct {
	Ahead  string  `json:"ahead"` // it has at least as many passes
	Behind string  `json:"behind"`
	P      float64 `json:"p"` // of a paired test over the cases, adjusted for the number of pairs
	Apart  bool    `json:"apart"`
}

// Show reads a comparison, whether or not it is running. name is an id, a unique prefix of one, or "last".
func (s *Service) Show(ctx context.Context, name string) (*Report, error) {
	id, err := s.find(name)
	if err != nil {
		return nil, err
	}
	running := s.running(id) // Asked later, it could miss the last verdicts of one that has just ended.
	c, err := s.current(ctx, id)
	if err != nil {
		return nil, err
	}
	return c.report(running), nil
}

// Listing is the comparisons, newest first.
type Listing struct {
	Comparisons []Summary `json:"comparisons"`
	Unreadable  []string  `json:"unreadable"` // why each of the others cannot be opened
}

// List reads every comparison.
func (s *Service) List(ctx context.Context) Listing {
	list := Listing{Comparisons: []Summary{}, Unreadable: []string{}}
	for _, id := range s.ids() {
		running := s.running(id)
		if c, err := s.current(ctx, id); err != nil {
			list.Unreadable = append(list.Unreadable, err.Error())
		} else {
			list.Comparisons = append(list.Comparisons, c.summary(running))
		}
	}
	return list
}

func (c *stored) done() (n int) {
	for _, t := range c.Trials {
		if t.judged() {
			n++
		}
	}
	return n
}

func (c *stored) summary(running bool) Summary {
	s := Summary{ID: c.ID, Status: Unfinished, Started: c.Started, Done: c.done(), Planned: len(c.Trials), Spent: c.spent(), Plan: c.Plan}
	switch {
	case s.Done == s.Planned:
		s.Status = Finished
	case running:
		s.Status = Running
	case c.AtCap:
		s.Status = OverBudget
	}
	return s
}

func (c *stored) report(running bool) *Report {
	r := &Report{Summary: c.summary(running), Trials: c.Trials, Scores: make([]Score, len(c.Contenders))}
	tallies := make([][]tally, len(c.Contenders)) // of each contender, for each case that is counted
	places := map[string]int{}
	for heat := range slices.Chunk(c.Trials, len(c.Contenders)) {
		if slices.ContainsFunc(heat, func(t Trial) bool { return !t.judged() }) {
			continue
		}
		place, seen := places[heat[0].Case]
		if !seen {
			place = len(places)
			places[heat[0].Case] = place
		}
		for i, t := range heat {
			if !seen {
				tallies[i] = append(tallies[i], tally{})
			}
			r.Scores[i].add(t)
			tallies[i][place].add(t)
		}
	}
	for i := range r.Scores {
		score := &r.Scores[i]
		score.Contender = c.Contenders[i].Name
		if score.Low, score.High = interval(tallies[i]); score.Passes > 0 {
			score.PerPass = new(score.Cost.USD / meter.Money(score.Passes))
		}
	}
	r.Pairs = pairsOf(r.Scores, tallies)
	r.Notes = r.notes(len(places))
	return r
}

func (s *Score) add(t Trial) {
	s.Trials, s.Cost, s.Seconds = s.Trials+1, s.Cost.Plus(t.Cost), s.Seconds+t.Seconds
	if t.Verdict == eval.Passed {
		s.Passes++
	}
}

func (c *tally) add(t Trial) {
	if c.trials++; t.Verdict == eval.Passed {
		c.passes++
	}
}

func pairsOf(scores []Score, tallies [][]tally) []Pair {
	pairs, chances := []Pair{}, []float64{}
	for i, a := range scores {
		for j := i + 1; j < len(scores); j++ {
			var differences []int
			for place, t := range tallies[i] {
				differences = append(differences, t.passes-tallies[j][place].passes)
			}
			pair := Pair{Ahead: a.Contender, Behind: scores[j].Contender}
			if scores[j].Passes > a.Passes {
				pair.Ahead, pair.Behind = pair.Behind, pair.Ahead
			}
			pairs, chances = append(pairs, pair), append(chances, pairedTest(differences))
		}
	}
	for i, p := range holm(chances) {
		pairs[i].P, pairs[i].Apart = p, p < significance
	}
	return pairs
}

package journal

import (
	"strconv"
	"strings"
	"time"

	"rein/internal/engine"
)

// questionsOf counts the steps that wait for a person, and lists their deadlines in Unix milliseconds, with commas
// between. No process holds a parked run, so nothing is written when one of those passes.
func questionsOf(run *engine.Run) (count int, deadlines string) {
	var times []string
	for _, u := range run.Waiting() {
		if !u.Wait.NeedsPerson() {
			continue
		}
		if count++; !u.Deadline.IsZero() {
			times = append(times, strconv.FormatInt(u.Deadline.UnixMilli(), 10))
		}
	}
	return count, strings.Join(times, ",")
}

// asksAt is the SQL for a run with a question that can still be answered, at a time that is its one argument.
const asksAt = `(waiting > 0 AND status IN ('running', 'parked', 'interrupted', 'over_budget')
	AND waiting > (SELECT count(*) FROM json_each('[' || deadlines || ']') WHERE value <= ?))`

// lapse stops counting the questions whose time has run out.
func (s *Summary) lapse(now time.Time) {
	for text := range strings.SplitSeq(s.deadlines, ",") {
		if deadline, err := strconv.ParseInt(text, 10, 64); err == nil && deadline <= now.UnixMilli() {
			s.Waiting, s.Lapsed = s.Waiting-1, s.Lapsed+1
		}
	}
}

// listAskingFirst is List with the runs that wait for a person ahead of all the others, whatever the page.
func (s *Store) listAskingFirst(f Filter) ([]Summary, error) {
	f.WaitingFirst = false
	first := f
	if first.Waiting, first.Offset = true, 0; f.Limit > 0 {
		first.Limit = f.Offset + f.Limit
	}
	asking, err := s.List(first)
	page := asking[min(f.Offset, len(asking)):]
	if err != nil || f.Waiting || f.Limit > 0 && len(page) == f.Limit {
		return page, err
	}
	f.notWaiting, f.Offset, f.Limit = true, max(f.Offset-len(asking), 0), max(f.Limit-len(page), 0)
	rest, err := s.List(f)
	return append(page, rest...), err
}

// Package timetable parses cron lines and finds their next times, including across daylight saving changes.
package timetable

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Line is a cron line in a zone.
type Line struct {
	Cron     string `json:"cron"`
	Timezone string `json:"timezone,omitempty"` // empty means the local zone
}

func (l Line) String() string {
	return fmt.Sprintf("%s (%s)", l.Cron, cmp.Or(l.Timezone, "local time"))
}

// Table is the union of the times of several cron lines.
type Table []entry

type entry struct {
	cron.Schedule
	zone *time.Location
}

// New reads lines. Those that name no zone are in local.
func New(lines []Line, local *time.Location) (table Table, err error) {
	for _, line := range lines {
		e := entry{zone: local}
		if e.Schedule, err = parse(line.Cron); err != nil {
			return nil, fmt.Errorf("%q is not a schedule: %w", line.Cron, err)
		}
		if line.Timezone != "" {
			if e.zone, err = time.LoadLocation(line.Timezone); err != nil {
				return nil, fmt.Errorf("there is no time zone %q", line.Timezone)
			}
		}
		table = append(table, e)
	}
	return table, nil
}

// Check says what is wrong with a cron line.
func Check(spec string) error {
	_, err := parse(spec)
	return err
}

func parse(spec string) (cron.Schedule, error) {
	if strings.Contains(spec, "TZ=") {
		return nil, errors.New("its zone goes in timezone")
	}
	fields := strings.Fields(spec)
	if err := refuseMisread(fields); err != nil {
		return nil, err
	}
	if len(fields) == 5 {
		days := strings.Split(fields[4], ",")
		for i := range days {
			days[i] = sundayAsZero(days[i])
		}
		fields[4] = strings.Join(days, ",")
	}
	schedule, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	if schedule.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("that day never comes")
	}
	return schedule, nil
}

// refuseMisread rejects input that the cron parser accepts but misreads: it rounds a period to whole seconds, and reads
// *-5 as *.
func refuseMisread(fields []string) error {
	if len(fields) == 2 && fields[0] == "@every" {
		if period, err := time.ParseDuration(fields[1]); err == nil && (period < time.Second || period%time.Second != 0) {
			return errors.New("its period must be a whole number of seconds, at least 1s")
		}
	}
	for _, field := range fields {
		if strings.Contains(field, "*-") || strings.Contains(field, "?-") {
			return fmt.Errorf("in %s a range has no start; a range is written 0-5, and a step */5", field)
		}
	}
	return nil
}

var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// sundayAsZero rewrites a weekday or a range that ends on Sunday as a list in which Sunday is 0, because the parser
// rejects 7. Other input is returned unchanged.
func sundayAsZero(item string) string {
	span, stepText, stepped := strings.Cut(item, "/")
	from, to, ranged := strings.Cut(strings.ToLower(span), "-")
	first, err := strconv.Atoi(from)
	if err != nil {
		first = slices.Index(weekdays, from)
	}
	step := 1
	if stepped {
		step, _ = strconv.Atoi(stepText)
	}
	endsInSeven := to == "7" || to == "sun" && first > 0 || !ranged && first == 7
	if !endsInSeven || first < 0 || first > 7 || step < 1 {
		return item
	}
	var days []string
	for day := first; day <= 7; day += min(step, 8) {
		days = append(days, strconv.Itoa(day%7))
	}
	return strings.Join(days, ",")
}

// Next returns the first time that is later than after, in the zone of the matching line. It returns the zero time if
// there is none.
func (t Table) Next(after time.Time) (next time.Time) {
	for _, e := range t {
		if at := e.next(after); !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at.In(e.zone)
		}
	}
	return next
}

const allHours = 1<<24 - 1

// next searches one period of constant UTC offset at a time, because the parser's own search misses a time that a clock
// change skips and fires twice for one that it repeats. A line that matches every hour needs neither correction, and
// follows elapsed time.
func (e entry) next(after time.Time) time.Time {
	if every, ok := e.Schedule.(cron.ConstantDelaySchedule); ok {
		return after.Truncate(every.Delay).Add(every.Delay) // so that all processes agree on the times
	}
	spec, _ := e.Schedule.(*cron.SpecSchedule)
	wallClock := spec.Hour&allHours != allHours
	for within := after; ; {
		start, end := e.stretch(within)
		offset := e.offset(within)
		at := spec.Next(after.In(time.FixedZone("", int(offset.Seconds()))))
		switch {
		case at.IsZero():
			return at
		case end.IsZero() || at.Before(end):
			repeated := !start.IsZero() && at.Sub(start) < e.offset(start.Add(-time.Second))-offset
			if !wallClock || !repeated {
				return at
			}
			after = at
		case wallClock && at.Sub(end) < e.offset(end)-offset: // the clock change skipped this time
			return end
		default:
			within, after = end, end.Add(-time.Second)
		}
	}
}

func (e entry) stretch(within time.Time) (start, end time.Time) {
	start, end = within.In(e.zone).ZoneBounds()
	if !end.IsZero() && !end.After(within) { // ZoneBounds can end a leap year a day early
		end = end.Add(24 * time.Hour)
	}
	return start, end
}

func (e entry) offset(at time.Time) time.Duration {
	_, seconds := at.In(e.zone).Zone()
	return time.Duration(seconds) * time.Second
}

package check

import (
	"slices"
	"time"

	"rein/internal/flow/timetable"
	"rein/internal/text/diag"
)

var days = []string{"daily", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

func (c *checker) schedule() {
	if day := c.flow.Day; day.Text != "" && !slices.Contains(days, day.Text) {
		c.add(diag.Warnf(day.Pos, "never_due", "%q is not daily or a lower-case weekday, so the flow runs only with --force", day.Text).
			WithHint("%s", diag.Choose(day.Text, days)))
	}
	zones := map[string]bool{}
	for _, trigger := range c.flow.Triggers {
		if err := timetable.Check(trigger.Cron); err != nil {
			c.add(diag.Errorf(trigger.Pos, "bad_cron", "%q is not a schedule: %v", trigger.Cron, err).
				WithHint(`write minute, hour, day, month and weekday (0 is Sunday), as in "30 2 * * 1-5"`))
		}
		if _, err := time.LoadLocation(trigger.Timezone); err != nil && !zones[trigger.Timezone] {
			zones[trigger.Timezone] = true
			c.add(diag.Errorf(trigger.Pos, "bad_timezone", "there is no time zone %q", trigger.Timezone).
				WithHint("write a name such as Europe/Paris or UTC"))
		}
	}
}

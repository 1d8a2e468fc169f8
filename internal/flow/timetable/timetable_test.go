package timetable

import (
	"strings"
	"testing"
	"time"
)

func TestNext(t *testing.T) {
	t.Parallel()
	const york, layout = "America/New_York", "2006-01-02T15:04Z07:00"
	for name, c := range map[string]struct{ cron, zone, times string }{ // the first time is where the search starts
		"spring":                 {"30 2 * * *", york, "2026-03-07T00:00-05:00 2026-03-07T02:30-05:00 2026-03-08T03:00-04:00 2026-03-09T02:30-04:00"},
		"autumn":                 {"30 1 * * *", york, "2026-10-31T12:00-04:00 2026-11-01T01:30-04:00 2026-11-02T01:30-05:00"},
		"from the repeated hour": {"30 1 * * *", york, "2026-11-01T01:10-05:00 2026-11-02T01:30-05:00"},
		"after the repeat":       {"0 2 * * *", york, "2026-11-01T00:00-04:00 2026-11-01T02:00-05:00 2026-11-02T02:00-05:00"},
		"skipped times merge":    {"0,30 2,3 * * *", york, "2026-03-08T00:00-05:00 2026-03-08T03:00-04:00 2026-03-08T03:30-04:00"},
		"hourly in spring":       {"30 * * * *", york, "2026-03-08T01:00-05:00 2026-03-08T01:30-05:00 2026-03-08T03:30-04:00"},
		"hourly in autumn":       {"30 * * * *", york, "2026-11-01T01:00-04:00 2026-11-01T01:30-04:00 2026-11-01T01:30-05:00 2026-11-01T02:30-05:00"},
		"no midnight":            {"@daily", "America/Santiago", "2024-09-07T12:00-04:00 2024-09-08T01:00-03:00 2024-09-09T00:00-03:00"},
		"half an hour":           {"15 2 * * *", "Australia/Lord_Howe", "2026-10-03T12:00+10:30 2026-10-04T02:30+11:00 2026-10-05T02:15+11:00"},
		"leap days":              {"0 0 29 2 *", york, "2039-01-01T00:00-05:00 2040-02-29T00:00-05:00 2044-02-29T00:00-05:00"},
		"seven":                  {"0 9 * * 7", "", "2026-06-01T00:00Z 2026-06-07T09:00Z 2026-06-14T09:00Z"},
		"up to seven":            {" 0 9 * * 1,Sat-7", "", "2026-06-02T00:00Z 2026-06-06T09:00Z 2026-06-07T09:00Z 2026-06-08T09:00Z"},
		"stepping over seven":    {"0 9 * * 4-7/2", "", "2026-06-05T00:00Z 2026-06-06T09:00Z 2026-06-11T09:00Z"},
		"every":                  {"@every 20m", "", "2026-06-01T00:07Z 2026-06-01T00:20Z 2026-06-01T00:40Z"},
	} {
		table, err := New([]Line{{c.cron, c.zone}}, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		times := strings.Fields(c.times)
		at, _ := time.Parse(layout, times[0])
		for _, want := range times[1:] {
			if at = table.Next(at); at.Format(layout) != want {
				t.Errorf("%s: got %s, want %s", name, at.Format(layout), want)
			}
		}
	}
}

func TestBadLines(t *testing.T) {
	t.Parallel()
	for _, spec := range []string{
		"", "daily", "* * * *", "0 0 30 2 *", "TZ=UTC", "0 0 * * 8", "0 0 * * 9-7", "0 0 * * 1-7/0", "0 0 * * x-7", "0 0 * * ,",
		"@every -5m", "@every 0s", "@every 10ms", "@every 1500ms", "*-5 * * * *", "0 1,*-5/2 * * *", "0 0 ?-5 * *",
	} {
		if Check(spec) == nil {
			t.Errorf("%q is accepted", spec)
		}
	}
	if _, err := New([]Line{{"@daily", "Mars/Olympus"}}, time.UTC); err == nil {
		t.Error("an unknown zone is accepted")
	}
}

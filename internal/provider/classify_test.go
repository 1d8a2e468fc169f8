package provider

import (
	"testing"
	"time"
)

func TestClassify(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status  int
		message string
		want    Fault
	}{
		{0, "connection reset", Transient},
		{408, "", Transient},
		{409, "", Transient},
		{429, "Rate limit reached for this model", Transient},
		{429, "Server is temporarily limiting requests (not your usage limit)", Transient},
		{503, "", Transient},
		{307, "", Fatal},
		{400, "prompt is too long", Fatal},
		{429, "You exceeded your quota (insufficient_quota)", Fatal},
		{429, "usage_limit_reached", UsageLimit},
		{0, "You've hit your session limit", UsageLimit},
		{400, "5-hour limit reached", UsageLimit},
	} {
		if got := Classify(c.status, c.message).Fault; got != c.want {
			t.Errorf("%d %q is %s, want %s", c.status, c.message, got, c.want)
		}
	}
}

func TestResetTime(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 12, 25, 16, 0, 0, 0, time.UTC)
	for message, want := range map[string]string{
		"limit reached|1800000000":             "2027-01-15T08:00:00Z",
		"until 2027-01-02T03:04:05Z":           "2027-01-02T03:04:00Z",
		"resets 3pm (UTC)":                     "2026-12-26T15:00:00Z",
		"resets at 11:30AM (America/New_York)": "2026-12-25T16:30:00Z",
		"resets 3pm (Nowhere)":                 "0001-01-01T00:00:00Z",
	} {
		if got := resetTime(message, now).UTC().Format(time.RFC3339); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
}

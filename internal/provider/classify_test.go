package provider

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rein/internal/provider/wire"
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
		"try again at 2:52 PM.":                "2026-12-26T14:52:00Z",
		"try again at Jan 5th, 2027 9:05 AM.":  "2027-01-05T09:05:00Z",
		"resets 3pm (Nowhere)":                 "0001-01-01T00:00:00Z",
	} {
		if got := resetTime(message, now).UTC().Format(time.RFC3339); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
}

func TestWhatVendorsSayInTheirErrors(t *testing.T) {
	t.Parallel()
	const google = `[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota","details":[` +
		`{"violations":[{"quotaId":"GenerateRequestsPer%sPerProjectPerModel"}]},{"retryDelay":"41s"}]}}]`
	outage := func(wait time.Duration) Error { return Error{Fault: Transient, Outage: true, RetryAfter: wait} }
	for _, c := range []struct {
		status int // zero is an error in a stream
		body   string
		want   Error
	}{
		{529, `{"error":{"type":"overloaded_error"}}`, outage(0)},
		{429, `slow down`, outage(time.Minute)},
		{429, fmt.Sprintf(google, "Minute"), outage(41 * time.Second)},
		{429, fmt.Sprintf(google, "Day"), Error{Fault: UsageLimit, RetryAfter: 41 * time.Second}},
		{429, `Rate limit is exceeded. Please retry after 7 seconds.`, outage(7 * time.Second)},
		{0, `{"error":{"code":"rate_limit_exceeded","message":"Please try again in 1m4.5s."}}`, outage(64500 * time.Millisecond)},
		{0, `{"error":{"code":"rate_limit_exceeded","message":"Please try again in 20ms."}}`, outage(20 * time.Millisecond)},
		{0, `{"error":{"code":"server_error"}}`, outage(0)},
		{0, `{"error":{"code":"invalid_prompt"}}`, Error{Fault: Fatal}},
		{429, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for the model"}}`, Error{Fault: Fatal}},
		{429, `{"error":{"code":"project_spend_limit_exceeded"}}`, Error{Fault: Fatal, Account: true}},
		{429, `{"error":{"code":"a_new_code","type":"insufficient_quota"}}`, Error{Fault: Fatal, Account: true}},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, Error{Fault: Fatal, Account: true}},
		{400, `{"error":{"message":"API key not valid."}}`, Error{Fault: Fatal, Account: true}},
		{429, `You have reached your rate limit. Please try again in 2s.`, outage(2 * time.Second)},
		{429, `You have exhausted your capacity on this model. Your quota will reset after 2s.`, outage(2 * time.Second)},
		{0, `{"error":{"type":"authentication_error"}}`, Error{Fault: Fatal, Account: true}},
		{501, `Unsupported method`, Error{Fault: Fatal}},
	} {
		failure := wire.ParseFailure([]byte(c.body))
		got := Classify(c.status, failure.String())
		if c.status == 0 {
			got = ClassifyEvent(&failure, failure.String())
		}
		if got.Message = ""; *got != c.want {
			t.Errorf("%d %s: got %#v", c.status, c.body, *got)
		}
	}
	const small = "This model's maximum context length is 8192 tokens. However, you requested 16400 tokens (16 in the messages, 16384 in the completion)."
	if got := Classify(400, small); !strings.Contains(got.Message, "lower the provider's `max_tokens`") {
		t.Errorf("got %v", got)
	}
}

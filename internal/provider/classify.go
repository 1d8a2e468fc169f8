package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"rein/internal/text/plain"
	"rein/internal/text/secret"
)

// Errorf returns a failed attempt of the given kind.
func Errorf(fault Fault, format string, args ...any) *Error {
	return &Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}

// SilentFor is the error of an attempt in which who said nothing for idle.
func SilentFor(who string, idle time.Duration) *Error {
	return Errorf(Silent, "%s was silent for %s; set the step's timeout to wait longer", who, idle)
}

func pattern(expression string) func() *regexp.Regexp {
	return plain.Pattern("(?i)" + expression)
}

var (
	limitWords  = pattern(`usage[ _]limit|(hit|reached) your (\w+ )?(session |weekly |usage |spend )?limit|(session|weekly|\d+-hour) limit reached|out of extra usage|exhausted your (daily quota|capacity)`)
	creditWords = pattern(`insufficient_quota|credit balance is too low`)
	resetEpoch  = pattern(`\|(\d{10})\b`)
	resetDate   = pattern(`(\d{4}-\d\d-\d\d)(?:T| at )(\d\d:\d\d)(?::\d\d)?(?:Z| UTC)`)
	resetClock  = pattern(`resets (?:at )?(\d{1,2})(:\d\d)? ?([ap]m) \(([\w/+-]+)\)`)
)

// Classify makes an error of a vendor's refusal, from its HTTP status (zero
// when there is none) and its words. What is not known to be hopeless is Transient.
func Classify(status int, message string) *Error {
	e := &Error{Fault: Transient, Message: message}
	switch {
	case limitWords().MatchString(message) && !strings.Contains(message, "not your usage limit"):
		e.Fault, e.ResetsAt = UsageLimit, resetTime(message, time.Now())
	case creditWords().MatchString(message):
		e.Fault, e.Message = Fatal, message+"; add credit to the account"
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests:
	case status >= 300 && status < 500:
		e.Fault = Fatal
	}
	return e
}

// ClassifyResponse is Classify with the wait that the response asks for.
func ClassifyResponse(response *http.Response, message string) *Error {
	e := Classify(response.StatusCode, message)
	e.RetryAfter = retryAfter(response.Header)
	if e.Fault == UsageLimit && e.ResetsAt.IsZero() && e.RetryAfter > 0 {
		e.ResetsAt = time.Now().Add(e.RetryAfter)
	}
	return e
}

func retryAfter(header http.Header) time.Duration {
	const longest = 365 * 24 * time.Hour
	number := func(name string, unit time.Duration) time.Duration {
		if n, _ := strconv.ParseFloat(header.Get(name), 64); n > 0 {
			return time.Duration(min(n*float64(unit), float64(longest)))
		}
		return 0
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return cmp.Or(number("Retry-After-Ms", time.Millisecond), number("Retry-After", time.Second))
}

func resetTime(message string, now time.Time) time.Time {
	if m := resetEpoch().FindStringSubmatch(message); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64)
		return time.Unix(seconds, 0)
	}
	if m := resetDate().FindStringSubmatch(message); m != nil {
		at, _ := time.Parse("2006-01-02 15:04", m[1]+" "+m[2])
		return at
	}
	if m := resetClock().FindStringSubmatch(message); m != nil {
		return nextClock(m[1]+(m[2] + ":00")[:3]+strings.ToLower(m[3]), m[4], now)
	}
	return time.Time{}
}

func nextClock(clock, zone string, now time.Time) time.Time {
	place, zoneErr := time.LoadLocation(zone)
	parsed, err := time.Parse("3:04pm", clock)
	if zoneErr != nil || err != nil {
		return time.Time{}
	}
	year, month, day := now.In(place).Date()
	at := time.Date(year, month, day, parsed.Hour(), parsed.Minute(), 0, 0, place)
	if at.Before(now) {
		return at.AddDate(0, 0, 1)
	}
	return at
}

const longestExcerpt = 1000

// Redact takes the secrets out of a text.
func Redact(text string, secrets ...string) string { return secret.Without(text, secrets...) }

// Excerpt makes another program's words fit for a message: short, and without the secrets.
func Excerpt(text string, secrets ...string) string {
	if text = strings.TrimSpace(Redact(text, secrets...)); len(text) > longestExcerpt {
		text = text[:longestExcerpt/2] + " ... " + text[len(text)-longestExcerpt/2:]
	}
	return strings.ToValidUTF8(text, "")
}

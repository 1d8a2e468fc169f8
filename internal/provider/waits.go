package provider

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// These are the ways in which vendors and their programs say how long to wait.
var (
	waitWords  = pattern(`(?:try again|retry|reset) (?:in|after) (?:((?:[\d.]+(?:ms|s|m|h))+)\b|([\d.]+) (second|minute|hour))`)
	resetEpoch = pattern(`\|(\d{10})\b`)
	resetDate  = pattern(`(\d{4}-\d\d-\d\d)(?:T| at )(\d\d:\d\d)(?::\d\d)?(?:Z| UTC)`)
	resetClock = pattern(`resets (?:at )?(\d{1,2})(:\d\d)? ?([ap]m) \(([\w/+-]+)\)`)
	localClock = pattern(`try again at (?:(\w{3}) (\d{1,2})\w\w, (\d{4}) )?(\d{1,2}:\d\d) ([AP]M)`)
)

const (
	noWait      = time.Nanosecond // stands for a wait of zero, which is not the same as naming none
	longestWait = 365 * 24 * time.Hour
)

func waitIn(message string) time.Duration {
	m := waitWords().FindStringSubmatch(strings.ToLower(message))
	if m == nil {
		return 0
	}
	wait, _ := time.ParseDuration(m[1] + m[2] + m[3][:min(len(m[3]), 1)]) // What cannot be read is no wait.
	return min(wait, longestWait)
}

func retryAfter(header http.Header) time.Duration {
	number := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n >= 0 {
			return max(time.Duration(min(n*float64(unit), float64(longestWait))), noWait)
		}
		return 0
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), noWait)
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
		if place, err := time.LoadLocation(m[4]); err == nil {
			return nextClock(m[1]+(m[2] + ":00")[:3]+strings.ToLower(m[3]), place, now)
		}
	}
	if m := localClock().FindStringSubmatch(message); m != nil && m[1] == "" {
		return nextClock(m[4]+strings.ToLower(m[5]), now.Location(), now)
	} else if m != nil {
		at, _ := time.ParseInLocation("Jan 2 2006 3:04 PM", strings.Join(m[1:], " "), now.Location())
		return at
	}
	return time.Time{}
}

func nextClock(clock string, place *time.Location, now time.Time) time.Time {
	parsed, err := time.Parse("3:04pm", clock)
	if err != nil {
		return time.Time{}
	}
	year, month, day := now.In(place).Date()
	at := time.Date(year, month, day, parsed.Hour(), parsed.Minute(), 0, 0, place)
	if at.Before(now) {
		return at.AddDate(0, 0, 1)
	}
	return at
}

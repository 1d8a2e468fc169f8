package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPatience = 15 * time.Minute
	longestPause    = time.Minute
	// limitPatience is more than the hour by which GitHub counts requests.
	limitPatience = 2 * time.Hour
)

// weather says how to wait for a forge that fails for a while.
type weather struct {
	patience time.Duration
	sleep    func(ctx context.Context, d time.Duration, why error) error
}

// waiting is that of one request. It counts pauses and not the clock, so a laptop's sleep uses none of it.
type waiting struct {
	weather
	pause, outage, limited time.Duration
}

func (w weather) begin() *waiting { return &waiting{weather: w} }

// after waits for the next attempt, for no less than the forge has asked, or says that there will be none.
func (w *waiting) after(ctx context.Context, why error, asked time.Duration, limited bool) error {
	w.pause = min(max(2*w.pause, time.Second), longestPause)
	pause, spent, most := max(w.pause, asked), &w.outage, w.patience
	if limited {
		spent, most = &w.limited, limitPatience
	}
	if *spent += pause; *spent > most {
		return fmt.Errorf("%w: %s; try again later", ErrUnavailable, why.Error())
	}
	return w.sleep(ctx, pause, why)
}

// Sleep is the usual way to wait.
func Sleep(ctx context.Context, d time.Duration, _ error) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

func isOutage(status int) bool {
	return status == http.StatusRequestTimeout || status >= 500 && status != http.StatusNotImplemented
}

// rateLimit reports whether a reply says that a limit is used up, and how long it asks to be left alone.
func rateLimit(r reply) (pause time.Duration, limited bool) {
	header := func(name string) string { return cmp.Or(r.header.Get("X-"+name), r.header.Get(name)) }
	spent, after := header("RateLimit-Remaining") == "0", r.header.Get("Retry-After")
	limited = r.status == http.StatusTooManyRequests ||
		r.status == http.StatusForbidden && (spent || after != "" || strings.Contains(r.body, "rate limit"))
	now, err := http.ParseTime(r.header.Get("Date")) // this machine's clock may be wrong
	if err != nil {
		now = time.Now()
	}
	if seconds, err := strconv.ParseInt(after, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, limited
	}
	if at, err := http.ParseTime(after); err == nil {
		return at.Sub(now), limited
	}
	if !limited {
		return 0, false
	}
	if reset, err := strconv.ParseInt(header("RateLimit-Reset"), 10, 40); err == nil && spent {
		return time.Unix(reset+1, 0).Sub(now), true
	}
	return time.Minute, true // as GitHub asks for a secondary limit that names no time
}

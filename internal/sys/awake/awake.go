// Package awake measures only the time in which this process could run. A laptop that sleeps, or a
// process that is suspended, must not wake to find that every time limit has run out.
package awake

import (
	"context"
	"io"
	"sync"
	"time"
)

// longestStride is the most that one wait counts for, however late it ends. Go's own clock goes on
// while a process is stopped, and on some systems while the machine sleeps.
const longestStride = time.Second

// Timer calls a function once its limit has passed. A nil Timer does nothing.
type Timer struct {
	limit  time.Duration
	expire func()

	mu      sync.Mutex
	next    *time.Timer
	left    time.Duration
	pauses  int
	excused bool // the stride that is under way does not count
	stopped bool
}

// AfterFunc starts a timer, or returns nil if the limit is zero.
func AfterFunc(limit time.Duration, expire func()) *Timer {
	if limit <= 0 {
		return nil
	}
	t := &Timer{limit: limit, expire: expire, left: limit}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next = time.AfterFunc(t.stride(), t.advance)
	return t
}

func (t *Timer) stride() time.Duration { return min(t.limit/10+1, longestStride) }

func (t *Timer) advance() {
	t.mu.Lock()
	if t.pauses == 0 && !t.excused {
		t.left -= t.stride()
	}
	t.excused = false
	expired := t.left <= 0 && !t.stopped
	if !expired && !t.stopped {
		t.next.Reset(t.stride())
	}
	t.mu.Unlock()
	if expired {
		t.expire()
	}
}

func (t *Timer) change(f func()) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		f()
	}
}

// Reset gives the timer its whole limit again.
func (t *Timer) Reset() { t.change(func() { t.left, t.excused = t.limit, true }) }

// Pause stops the count until resume is called. Pauses may overlap.
func (t *Timer) Pause() (resume func()) {
	t.change(func() { t.pauses++ })
	return func() { t.change(func() { t.pauses-- }) }
}

// Stop ends the timer.
func (t *Timer) Stop() {
	t.change(func() {
		t.stopped = true
		t.next.Stop()
	})
}

// WithTimeout returns a context that ends with cause when its timer does. A limit of zero is none.
func WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, *Timer, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := AfterFunc(limit, func() { cancel(cause) })
	return ctx, timer, func() {
		timer.Stop()
		cancel(nil)
	}
}

// Listening returns a reader that resets the timer after each read from r.
func (t *Timer) Listening(r io.Reader) io.Reader { return listener{r, t} }

type listener struct {
	from  io.Reader
	timer *Timer
}

func (l listener) Read(p []byte) (int, error) {
	defer l.timer.Reset()
	return l.from.Read(p)
}

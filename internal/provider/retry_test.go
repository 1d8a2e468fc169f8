package provider

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rein/internal/meter"
)

// storm is a vendor under a clock that the test controls, and the steps that call it.
type storm struct {
	Patience
	began time.Time

	mu      sync.Mutex
	sent    []time.Duration
	waiting int
}

func newStorm(limit time.Duration) *storm {
	s := &storm{began: time.Now()}
	count := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waiting += n
	}
	s.Patience = Patience{
		Vendors: new(Vendors), Limit: limit, Pause: func() func() { return func() {} },
		Waiting: func(Outage) func() {
			count(1)
			return func() { count(-1) }
		},
	}
	return s
}

// ask makes one request, each try of which takes a tenth of a second.
func (s *storm) ask(ctx context.Context, reply func(at time.Duration) error) error {
	return (&Request{Patience: &s.Patience}).Retry(ctx, "vendor", func(func()) error {
		at := time.Since(s.began)
		s.mu.Lock()
		s.sent = append(s.sent, at)
		s.mu.Unlock()
		time.Sleep(100 * time.Millisecond)
		return reply(at)
	})
}

func (s *storm) together(ctx context.Context, steps int, reply func(time.Duration) error) []error {
	errs := make([]error, steps)
	var all sync.WaitGroup
	for i := range steps {
		all.Go(func() { errs[i] = s.ask(ctx, reply) })
	}
	all.Wait()
	return errs
}

func downFor(outage time.Duration, lost meter.Money) func(time.Duration) error {
	return func(at time.Duration) error {
		if at < outage {
			return Costing(Classify(529, "Overloaded"), lost)
		}
		return nil
	}
}

func faultOf(err error) Fault {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Fault
	}
	return ""
}

func TestOneStepProbesAnOutageWhileTheRestWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStorm(2 * time.Hour)
		if err := errors.Join(s.together(t.Context(), 20, downFor(30*time.Minute, 0))...); err != nil {
			t.Fatal(err)
		}
		// Twenty fail and twenty succeed. Between them a probe goes about every 26 seconds.
		if probes, took := len(s.sent)-40, time.Since(s.began); probes < 60 || probes > 85 || took > 31*time.Minute || s.waiting != 0 {
			t.Errorf("%d probes, done after %v, with %d still said to wait", probes, took, s.waiting)
		}
	})
}

func TestPastItsPatienceEveryStepGivesUpTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStorm(time.Hour)
		for _, err := range s.together(t.Context(), 3, downFor(24*time.Hour, 0)) {
			if faultOf(err) != Unavailable || !strings.Contains(err.Error(), "Overloaded") {
				t.Errorf("got %v", err)
			}
		}
		before := len(s.sent)
		late := s.ask(t.Context(), downFor(24*time.Hour, 0))
		if took := time.Since(s.began); (took-time.Hour).Abs() > time.Minute || faultOf(late) != Unavailable || len(s.sent) != before+1 {
			t.Errorf("after %v, a later step made %d tries and got %v", took, len(s.sent)-before, late)
		}
	})
}

func TestEveryStepWaitsAsLongAsTheVendorSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStorm(time.Hour)
		reply := func(at time.Duration) error {
			if at == 0 {
				return Classify(429, "Please try again in 34.337s")
			}
			return nil
		}
		go s.ask(t.Context(), reply) //nolint:errcheck // The times of its tries tell.
		time.Sleep(time.Second)
		_ = s.ask(t.Context(), reply)
		time.Sleep(time.Second)
		if len(s.sent) != 3 || s.sent[1] < 34*time.Second || s.sent[2] > 35*time.Second {
			t.Errorf("sent at %v", s.sent)
		}
		if err := s.ask(t.Context(), func(time.Duration) error { return Classify(429, "try again in 5h") }); faultOf(err) != UsageLimit {
			t.Errorf("a wait longer than the patience gave %v", err)
		}
	})
}

func TestUnansweredRequestsCannotUseUpTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const each = meter.Dollar / 10
		s := newStorm(2 * time.Hour)
		s.MaxLoss = 25 * each
		if err := errors.Join(s.together(t.Context(), 3, downFor(30*time.Minute, each))...); err != nil {
			t.Fatalf("half an hour of them: %v", err)
		}
		s.sent = nil
		errs := s.together(t.Context(), 3, downFor(24*time.Hour, each))
		if len(s.sent) > 30 || slices.ContainsFunc(errs, func(err error) bool { return faultOf(err) != Unavailable }) {
			t.Errorf("%d were sent, and then %v", len(s.sent), errs)
		}
	})
}

func TestARequestThatAlwaysFailsDoesNotHoldUpTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStorm(time.Hour)
		doomed := make(chan error, 1)
		go func() { doomed <- s.ask(t.Context(), downFor(24*time.Hour, 0)) }()
		answered := 0
		for ; len(doomed) == 0; answered++ {
			if err := s.ask(t.Context(), downFor(0, 0)); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
		}
		if err := <-doomed; faultOf(err) != Unavailable || answered < 3000 {
			t.Errorf("%d others were answered, and it got %v", answered, err)
		}
	})
}

func TestAProbeThatIsCancelledPassesItsTurnOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStorm(time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		go s.ask(ctx, downFor(time.Hour, 0)) //nolint:errcheck // It is cancelled.
		if err := s.ask(t.Context(), downFor(time.Minute, 0)); err != nil {
			t.Error(err)
		}
	})
}

func TestOneBlipThatCutsManyRepliesIsNoReasonToGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStorm(time.Hour)
		s.MaxLoss = 2 * meter.Dollar
		if err := errors.Join(s.together(t.Context(), 6, downFor(2*time.Second, meter.Dollar/2))...); err != nil {
			t.Error(err)
		}
	})
}

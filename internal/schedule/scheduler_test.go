package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/flow/timetable"
	"rein/internal/meter"
)

// world is a clock and a Runner. Its runs stay as the test leaves them, and every
// firing is by schedulers that have only just started.
type world struct {
	t     *testing.T
	store Store
	terms Terms
	fail  error            // of Start
	ends  engine.RunStatus // how a run stands once driven

	mu    sync.Mutex
	now   time.Time
	runs  map[string]Standing
	slots []string
}

func newWorld(t *testing.T, start string, crons map[string]string) *world {
	t.Parallel()
	w := &world{
		t: t, store: Store{t.TempDir()}, runs: map[string]Standing{}, ends: engine.RunOK,
		terms: Terms{Wants: 4 * meter.Dollar, DailyCap: 10 * meter.Dollar},
	}
	w.now = w.time(start)
	w.update(func(s *State) {
		for id, cron := range crons {
			job := &Job{ID: id, Times: []timetable.Line{{Cron: cron}}}
			job.Enable(w.now)
			s.Add(job)
		}
		slices.SortFunc(s.Jobs, func(a, b *Job) int { return strings.Compare(a.ID, b.ID) })
	})
	return w
}

func (w *world) time(text string) time.Time {
	york, err := time.LoadLocation("America/New_York")
	if err != nil {
		w.t.Fatal(err)
	}
	at, err := time.ParseInLocation("2006-01-02 15:04", "2026-"+text, york)
	if err != nil {
		w.t.Fatal(err)
	}
	return at
}

func (w *world) update(change func(*State)) {
	if err := w.store.Update(w.t.Context(), func(s *State) error { change(s); return nil }); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) Now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.now
}

func (w *world) After(time.Duration) <-chan time.Time { return nil }
func (w *world) Times(job Job) []timetable.Line       { return job.Times }
func (w *world) Terms(Job, time.Time) (Terms, error)  { return w.terms, nil }

func (w *world) Start(_ context.Context, job Job, _ meter.Money) (Run, error) {
	if w.fail != nil {
		return Run{}, w.fail
	}
	id := job.ID + "@" + w.Now().Format("15:04")
	w.set(id, engine.RunRunning, 0)
	return Run{ID: id, Drive: func(context.Context) { w.set(id, w.ends, 0) }}, nil
}

func (w *world) Standing(run string) (Standing, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.runs[run], nil
}

func (w *world) set(run string, status engine.RunStatus, dollars meter.Money) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runs[run] = Standing{status, dollars * meter.Dollar}
}

func (w *world) scheduler() *Scheduler {
	return &Scheduler{Store: w.store, Clock: w, Runner: w, Failed: func(err error) { w.t.Error(err) }, Closed: func(slot Slot) {
		w.mu.Lock()
		defer w.mu.Unlock()
		outcome := string(slot.Skipped)
		if slot.Run != "" {
			outcome = fmt.Sprintf("$%d", slot.Cap/meter.Dollar)
		}
		w.slots = append(w.slots, fmt.Sprintf("%s %s %s", slot.Job, slot.At.Format("15:04"), outcome))
	}}
}

// fire has three schedulers fire at once.
func (w *world) fire() {
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			s := w.scheduler()
			if err := s.Fire(w.t.Context()); err != nil {
				w.t.Error(err)
			}
			s.Wait()
		})
	}
	all.Wait()
}

func (w *world) closed(want ...string) {
	w.t.Helper()
	if slices.Sort(w.slots); !slices.Equal(w.slots, want) {
		w.t.Fatalf("by %s: got %q, want %q", w.now, w.slots, want)
	}
	w.slots = nil
}

func (w *world) at(now string, want ...string) {
	w.t.Helper()
	w.now = w.time(now)
	w.fire()
	w.closed(want...)
}

func (w *world) night(want ...string) {
	w.t.Helper()
	for range 16 {
		w.now = w.now.Add(20 * time.Minute)
		w.fire()
	}
	w.closed(want...)
}

func TestNewYorkInSpring(t *testing.T) {
	newWorld(t, "03-08 00:00", map[string]string{"a": "30 2 * * *"}).night("a 03:00 $4")
}

func TestNewYorkInAutumn(t *testing.T) {
	newWorld(t, "11-01 00:00", map[string]string{"a": "30 1 * * *"}).night("a 01:30 $4")
}

func TestASlotFiresOnce(t *testing.T) {
	w := newWorld(t, "06-01 08:30", map[string]string{"a": "0 * * * *"})
	w.at("06-01 08:59")
	w.at("06-01 09:00", "a 09:00 $4")
	w.at("06-01 09:00")
	w.at("06-01 08:45") // the clock is set back
	w.at("06-01 09:01")
	w.update(func(s *State) { s.Job("a").Enabled = false })
	w.at("06-01 10:05")
	w.update(func(s *State) { s.Job("a").Enable(w.now) })
	w.at("06-01 10:06")
	w.at("06-01 11:00", "a 11:00 $4")
}

func TestMissedSlots(t *testing.T) {
	w := newWorld(t, "06-01 00:00", map[string]string{"daily": "0 9 * * *", "often": "*/5 * * * *"})
	w.at("06-01 10:00", "daily 09:00 $4", "often 10:00 $4")
	w.at("06-20 10:02", "daily 09:00 missed", "often 10:00 $4")
	w.at("06-20 10:03")
}

func TestARunInFlightHoldsItsJobBack(t *testing.T) {
	w := newWorld(t, "06-01 08:30", map[string]string{"a": "0 * * * *"})
	w.ends = engine.RunRunning
	w.at("06-01 09:00", "a 09:00 $4")
	w.at("06-01 10:00", "a 10:00 overlap")
	w.set("a@09:00", engine.RunParked, 1)
	w.at("06-01 11:00", "a 11:00 parked")
	w.set("a@09:00", engine.RunInterrupted, 1)
	w.at("06-01 11:30")
	w.ends = engine.RunOK
	w.at("06-01 12:00", "a 12:00 $4")
	w.set("a@09:00", engine.RunRunning, 1) // a person resumes it
	w.at("06-01 13:00", "a 13:00 overlap")
}

func TestTheDailyCapCountsRunsInFlight(t *testing.T) {
	const hourly = "0 * * * *"
	w := newWorld(t, "06-01 21:30", map[string]string{"a": hourly, "b": hourly, "c": hourly, "d": hourly})
	w.ends = engine.RunRunning
	w.at("06-01 22:00", "a 22:00 $4", "b 22:00 $4", "c 22:00 $2", "d 22:00 daily_cap")
	w.set("a@22:00", engine.RunOK, 1)
	w.set("b@22:00", engine.RunParked, 1)
	w.set("c@22:00", engine.RunOverBudget, 2)
	w.at("06-01 23:00", "a 23:00 daily_cap", "b 23:00 parked", "c 23:00 daily_cap", "d 23:00 $3")

	// b may still spend 3 on the new day, and d may have spent its 2 after midnight.
	w.set("d@23:00", engine.RunFailed, 2)
	w.at("06-02 00:00", "a 00:00 $4", "b 00:00 parked", "c 00:00 $1", "d 00:00 daily_cap")
	w.terms.Wants = 0
	w.at("06-02 01:00", "a 01:00 overlap", "b 01:00 parked", "c 01:00 overlap", "d 01:00 $0")
}

func TestAStartThatFailsOrDiesGivesItsShareBack(t *testing.T) {
	w := newWorld(t, "06-01 08:30", map[string]string{"a": "0 * * * *"})
	w.terms.Wants, w.fail = w.terms.DailyCap, errors.New("no key")
	w.at("06-01 09:00", "a 09:00 not_started")

	w.now, w.fail = w.time("06-01 10:00"), nil
	var claims []claim
	w.update(func(s *State) { claims, _ = w.scheduler().claimDue(s) })
	w.at("06-01 11:00", "a 11:00 overlap")
	claims[0].lock.Close() // as the system does when a process dies
	w.at("06-01 11:01")
	w.at("06-01 12:00", "a 12:00 $10")
}

// hurried is a clock whose waits are over at once.
type hurried struct {
	*world
	until time.Time
	stop  func()
	idle  func()
}

func (h *hurried) After(d time.Duration) <-chan time.Time {
	if h.idle(); h.now.After(h.until) {
		h.stop()
		return nil
	}
	h.now = h.now.Add(d)
	over := make(chan time.Time)
	close(over)
	return over
}

func TestServeWakesForEachSlot(t *testing.T) {
	w := newWorld(t, "06-01 09:00", map[string]string{"a": "@every 10s"})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := w.scheduler()
	s.Clock = &hurried{w, w.now.Add(25 * time.Second), stop, s.Wait}
	s.Serve(ctx)
	w.closed("a 09:00 $4", "a 09:00 $4", "a 09:00 $4")
}

func TestAStateThatCannotBeReadIsLeftAlone(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{`{"version": 2, "jobs": 1}`: "upgrade rein", `{"vers`: "damaged", `{"version": 1, "jobs": [null]}`: "damaged"} {
		store := Store{t.TempDir()}
		if err := os.WriteFile(store.path(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := store.Update(t.Context(), func(s *State) error { s.Add(&Job{}); return nil })
		if after, _ := os.ReadFile(store.path()); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%s: got %v, and the file is %s", text, err, after)
		}
	}
}

func TestReconcile(t *testing.T) {
	t.Parallel()
	owner, state := Owner{"team", "shop", "/shop"}, &State{}
	source := Source{Owner: owner, Recipe: "r", Copy: "copy"}
	job := func(cron, message string) []Job {
		return []Job{{ID: "shop/a", Times: []timetable.Line{{Cron: cron}}, Turn: Turn{Owner: owner, Recipe: "r", Entry: "a", Message: message}}}
	}
	for i, step := range []struct {
		wanted []Job
		say    Say
		want   string
	}{
		{job("@daily", "x"), Distrust, "created false"},
		{job("@daily", "x"), KeepStates, "unchanged false"},
		{job("@daily", "x"), EnableAll, "updated true"},
		{job("@daily", "x"), EnableAll, "unchanged true"},
		{job("@hourly", "x"), KeepStates, "updated true"},
		{job("@hourly", "x"), Distrust, "unchanged true"},
		{job("@hourly", "y"), Distrust, "disabled false"},
		{job("@hourly", "z"), EnableAll, "updated true"},
		{job("@daily", "z"), Distrust, "disabled false"},
		{job("@hourly", "z"), EnableAll, "updated true"},
		{nil, EnableAll, "disabled-removed false"},
		{nil, EnableAll, ""},
		{job("@hourly", "z"), KeepStates, "updated false"},
	} {
		got := ""
		for _, c := range state.Reconcile(source, step.wanted, step.say, time.Time{}) {
			got += fmt.Sprint(c.Action, " ", c.Job.Enabled)
		}
		if got != step.want || len(state.Jobs) != 1 {
			t.Fatalf("step %d: got %q and %d jobs, want %q", i, got, len(state.Jobs), step.want)
		}
	}
	wanted := append(job("@daily", "new"), Job{ID: "shop/a", Turn: Turn{Owner: owner, Recipe: "r", Entry: "b"}})
	state.Reconcile(source, wanted, EnableAll, time.Time{})
	if state.Job("shop/a-2") == nil {
		t.Error("two jobs have one id")
	}
}

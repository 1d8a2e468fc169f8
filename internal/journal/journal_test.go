package journal_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/testkit"
)

func open(t *testing.T, home string) *journal.Store {
	t.Helper()
	store, err := journal.Open(home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

// begin stores a run that has started its one step, and returns it still held.
func begin(t *testing.T, store *journal.Store, id string) *journal.Log {
	t.Helper()
	log, err := store.Create(journal.Summary{ID: id, Flow: "f", Options: []byte("{}")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(log.Close)
	model := &flow.Flow{Name: "f", Steps: []*flow.Step{{ID: "a", Kind: flow.KindLog}}}
	start, state := protocol.Event{At: time.Now(), Start: &protocol.Start{Flow: model, MaxCost: meter.Dollar}}, &engine.Run{}
	if _, err := state.Apply(start); err != nil {
		t.Fatal(err)
	}
	if err := log.Append(state, []protocol.Event{start}); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestARunIsRunningExactlyWhileItIsHeld(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	log, other := begin(t, open(t, home), "one"), open(t, home)
	if head, err := other.Find("one"); err != nil || head.Status != engine.RunRunning {
		t.Errorf("while held it is %s: %v", head.Status, err)
	}
	if _, _, err := other.Take("one"); !errors.Is(err, journal.ErrLive) {
		t.Errorf("taking it gave %v", err)
	}
	log.Close()
	if listed, err := other.List(journal.Filter{Statuses: []engine.RunStatus{engine.RunInterrupted}}); err != nil || len(listed) != 1 {
		t.Errorf("the interrupted runs are %+v: %v", listed, err)
	}
	taken, state, err := other.Take("one")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	if taken.Len() != 1 || state.Cap().USD != meter.Dollar {
		t.Errorf("%d events gave a cap of %s", taken.Len(), state.Cap().USD)
	}
}

func TestARunIsFoundByItsIDAPrefixOrAsTheLast(t *testing.T) {
	t.Parallel()
	store := open(t, t.TempDir())
	for _, id := range []string{"fix-12", "fix-1", "digest-1"} {
		begin(t, store, id)
	}
	for name, want := range map[string]string{"fix-1": "fix-1", "d": "digest-1", "last": "digest-1", "fix": "", "none": "", "": "", "%": ""} {
		if head, err := store.Find(name); head.ID != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q: %v", name, head.ID, err)
		}
	}
}

func TestARequestReachesTheHolderUntilItIsWithdrawn(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	log, other := begin(t, open(t, home), "one"), open(t, home)
	id, err := other.Post(log.Head(), protocol.Event{Stop: &protocol.Stop{Cause: protocol.CauseCancelled}})
	if err != nil {
		t.Fatal(err)
	}
	if waiting, err := log.Requests(); err != nil || len(waiting) != 1 || waiting[0].Event.Stop.Cause != protocol.CauseCancelled {
		t.Fatalf("the holder sees %+v: %v", waiting, err)
	}
	if answer, err := other.Withdraw(id); answer != nil || err != nil {
		t.Errorf("withdrawing it gave %+v: %v", answer, err)
	}
	if waiting, err := log.Requests(); err != nil || len(waiting) > 0 {
		t.Errorf("the holder still sees %+v: %v", waiting, err)
	}
}

func TestADamagedJournalIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	rubbish := strings.Repeat("not a database ", 100)
	home := testkit.Folder(t, map[string]string{"rein.db": rubbish})
	_, err := journal.Open(home)
	if !errors.As(err, new(*journal.Fault)) || !strings.Contains(err.Error(), "damaged") || testkit.Read(t, home, "rein.db") != rubbish {
		t.Errorf("opening it gave %v", err)
	}
}

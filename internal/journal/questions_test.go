package journal

import (
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

func TestAQuestionWhoseTimeHasRunOutDoesNotWait(t *testing.T) {
	store, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for id, age := range map[string]time.Duration{"fresh": 0, "stale": 2 * time.Hour} {
		at, asks := time.Now().Add(-age), protocol.Result{Ending: protocol.EndWaiting, Wait: &protocol.Wait{For: protocol.CauseApproval}}
		events := []protocol.Event{
			{At: at, Start: &protocol.Start{Flow: &flow.Flow{Steps: []*flow.Step{{ID: "a", Kind: flow.KindApprove, Timeout: time.Hour}}}}},
			{At: at, Finish: &protocol.Finish{Path: "a", Result: asks}},
		}
		run, err := engine.Replay(events)
		if err != nil {
			t.Fatal(err)
		}
		log, err := store.Create(Summary{ID: id, Flow: "f", Options: []byte("{}")})
		if err != nil {
			t.Fatal(err)
		}
		if err := log.Append(run, events); err != nil {
			t.Fatal(err)
		}
		log.Close()
	}
	if asking, err := store.List(Filter{Waiting: true}); err != nil || len(asking) != 1 || asking[0].ID != "fresh" {
		t.Errorf("these wait: %+v, %v", asking, err)
	}
	if stale, err := store.Find("stale"); err != nil || stale.Waiting != 0 || stale.Lapsed != 1 {
		t.Errorf("%+v, %v", stale, err)
	}
}

// BenchmarkSearch lists a page of 100,000 runs as the page does.
func BenchmarkSearch(b *testing.B) {
	store, err := Open(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	if _, err := store.db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO runs (id, flow, fake, remote, started, updated, status, waiting, options, project, words)
		SELECT i, 'f', 0, 0, 0, 0, iif(i % 5000 = 0, 'parked', iif(i % 5 = 0, 'failed', 'ok')), i % 5000 = 0,
			hex(zeroblob(150)), '/p' || (i % 20), printf('fix-with-test %.200c ticket-%d.', 'x', i) FROM n`); err != nil {
		b.Fatal(err)
	}
	for name, f := range map[string]Filter{
		"all": {}, "project": {Project: "/p7"}, "failed": {Failed: true}, "common": {Find: "fix"}, "oldest": {Find: "ticket-1."},
	} {
		f.WaitingFirst, f.Limit = true, 51
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if runs, err := store.List(f); err != nil || len(runs) == 0 {
					b.Fatal(len(runs), err)
				}
			}
		})
	}
}

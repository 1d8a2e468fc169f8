package journal

import (
	"testing"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

func TestAnOlderJournalLearnsWhichRunsHadFailedJobs(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	store, err := Open(home)
	must(err)
	model := &flow.Flow{Steps: []*flow.Step{{ID: "a", Kind: flow.KindLog, Each: &flow.Expr{Source: "[1, 2]"}, KeepGoing: true}}}
	ends := func(path string, result protocol.Result) protocol.Event {
		return protocol.Event{At: time.Now(), Finish: &protocol.Finish{Path: path, Result: result}}
	}
	done := protocol.Result{Ending: protocol.EndDone}
	events := []protocol.Event{
		{At: time.Now(), Start: &protocol.Start{Flow: model, Frame: protocol.Frame{Task: protocol.Ref{Text: "Café\nat night"}}}},
		ends("a", protocol.Result{Ending: protocol.EndListed, Items: make([]protocol.Ref, 2)}),
		ends("a[0]", protocol.Result{Ending: protocol.EndFailed, Failure: &protocol.Failure{Cause: protocol.CauseExit}}),
		ends("a[1]", done), ends("a", done), ends("", done),
	}
	run, err := engine.Replay(events)
	must(err)
	for _, id := range []string{"damaged", "night"} {
		log, err := store.Create(Summary{ID: id, Flow: "f", Options: []byte(`{"workdir": "/shop"}`)})
		must(err)
		must(log.Append(run, events))
		log.Close()
	}
	_, err = store.db.Exec(`UPDATE events SET body = '{' WHERE run = 1 AND seq = 2;
		DROP INDEX runs_by_project; ALTER TABLE runs DROP project; ALTER TABLE runs DROP title; ALTER TABLE runs DROP words;
		ALTER TABLE runs DROP deadlines;
		ALTER TABLE runs DROP jobs; ALTER TABLE runs DROP jobs_ok; ALTER TABLE runs DROP jobs_failed; PRAGMA user_version = 1`)
	must(err)
	must(store.Close())

	store, err = Open(home)
	must(err)
	defer store.Close()
	failed, err := store.List(Filter{Failed: true, Project: "/shop", Find: "CAFE"})
	must(err)
	if len(failed) != 1 || failed[0].ID != "night" || failed[0].Title != "Café" || failed[0].Status != engine.RunOK || failed[0].Jobs != run.Jobs() {
		t.Errorf("the runs with a failure are %+v", failed)
	}
}

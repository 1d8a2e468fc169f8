package engine

import (
	"slices"
	"testing"

	"rein/internal/engine/history"
	"rein/internal/flow"
)

func TestHistoryHasWhatALostLaunchHadBroughtIn(t *testing.T) {
	t.Parallel()
	s := newSim(t, &flow.Flow{Steps: []*flow.Step{{ID: "a", Kind: flow.KindAgent, Agent: &flow.Agent{}}}}, 0)
	s.apply(Event{Note: &Note{Path: "a", Key: NoteCopy, Value: "old"}})
	s.apply(Event{Note: &Note{Path: "a", Key: NoteArrived, Value: "old new"}})
	s.apply(s.run.Crash())
	s.apply(Event{Resume: &Resume{}})
	s.apply(s.run.Crash()) // This launch has brought in nothing.
	want := []history.Change{{Span: history.Span{From: "old", To: "new"}, Path: "a", Pass: 1}}
	if got := s.run.History(""); !slices.Equal(got.Own, want) {
		t.Errorf("the history is %+v", got)
	}
}

package engine

import (
	"slices"
	"testing"

	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
)

func TestHistoryHasWhatALostLaunchHadBroughtIn(t *testing.T) {
	t.Parallel()
	s := newSim(t, &flow.Flow{Steps: []*flow.Step{{ID: "a", Kind: flow.KindAgent, Agent: &flow.Agent{}}}}, 0)
	s.apply(protocol.Event{Note: &protocol.Note{Path: "a", Key: protocol.NoteCopy, Value: "old"}})
	s.apply(protocol.Event{Note: &protocol.Note{Path: "a", Key: protocol.NoteArrived, Value: "old new"}})
	s.apply(s.run.Crash())
	s.apply(protocol.Event{Resume: &protocol.Resume{}})
	s.apply(s.run.Crash()) // This launch has brought in nothing.
	want := []history.Change{{Span: history.Span{From: "old", To: "new"}, Path: "a", Pass: 1}}
	if got := s.run.History(""); !slices.Equal(got.Own, want) {
		t.Errorf("the history is %+v", got)
	}
}

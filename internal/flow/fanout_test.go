package flow_test

import (
	"slices"
	"testing"

	"rein/internal/flow"
)

func TestAPlanIsSplitIntoTasks(t *testing.T) {
	t.Parallel()
	for plan, want := range map[string][]string{
		"Nothing to do.":                        nil,
		"TASK: all of it\n a | one \r\nb | two": {"a | one", "b | two"},
		"A plan:\nTASK: one\nWHY: first\n\nFILES:\n- a\nTASK: two\r\n\r\nThat is all.": {"TASK: one\nWHY: first\nFILES:\n- a", "TASK: two"},
	} {
		if got := flow.Tasks(plan); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", plan, got)
		}
	}
}

package step

import (
	"testing"

	"rein/internal/flow"
)

func TestEveryKindOfStepHasAnAction(t *testing.T) {
	t.Parallel()
	for _, kind := range flow.Language().Kinds {
		if actions[flow.Kind(kind.Name)] == nil {
			t.Errorf("nothing does a %s step", kind.Name)
		}
	}
	if len(actions) != len(flow.Language().Kinds) {
		t.Errorf("%d actions stand for %d kinds", len(actions), len(flow.Language().Kinds))
	}
}

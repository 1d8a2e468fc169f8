package work

import (
	"errors"
	"os"
	"strings"
	"testing"

	"rein/internal/testkit"
	"rein/internal/work/memory"
)

func TestARecordThatAnotherProgramHasLockedIsNotWritten(t *testing.T) {
	t.Parallel()
	const task = ".flow/work-items/work-item-001/tasks/task-01.md"
	p := project(t, map[string]string{task: onlyTask})
	if _, err := p.scaffold(); err != nil {
		t.Fatal(err)
	}
	proposal := memory.Proposal{Action: "add", Fact: "F", Evidence: "E", Reason: "R", Digest: p.CheckMemory().Digest}
	for _, c := range []struct {
		lock, code string
		write      func() (any, error)
	}{
		{".flow/memory.md.lock", "WRITE_FAILED", func() (any, error) { return p.ApplyProposal(proposal, "approved") }},
		{".flow/state.md.lock", "WRITE_FAILED", func() (any, error) { return p.PatchState([]string{"git_commit=abcdef1"}) }},
		{task + ".lock", "WRITE_FAILED", func() (any, error) { return p.TransitionTask(t.Context(), task, "blocked") }},
		{".flow/work-items/.lock", "WORK_ITEM_LOCKED", func() (any, error) {
			return p.CreateItem(t.Context(), `{"goal": "G", "constraints": "C", "done_condition": "It passes"}`)
		}},
	} {
		testkit.Write(t, p.Dir, map[string]string{c.lock: ""})
		before := p.sealRecords()
		_, err := c.write()
		if refused, ok := errors.AsType[*Error](err); !ok || refused.Code != c.code || !strings.Contains(err.Error(), c.lock) {
			t.Errorf("%s gave %v", c.lock, err)
		}
		if changed := before.differences(p.sealRecords()); len(changed) > 0 {
			t.Errorf("in spite of %s, these changed: %v", c.lock, changed)
		}
		if err := os.Remove(p.path(c.lock)); err != nil {
			t.Fatal(err)
		}
		if _, err := c.write(); err != nil {
			t.Errorf("without %s: %v", c.lock, err)
		}
	}
}

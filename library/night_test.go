package library_test

import (
	"testing"

	"rein/internal/flow"
)

type files = map[string]string

func TestNightShiftListsAndSumsUpItsJobs(t *testing.T) {
	t.Parallel()
	const name = "night-shift"
	b := newBench(t, files{"jobs.txt": "fix `a`\r\n\r\n  \nfix $b\nfix $b"})
	for command, want := range map[string]string{"cat jobs.txt": "[\"fix `a`\",\"fix $b\"]", "true": "[]"} {
		b.values["inputs.jobs"], b.values["inputs.issues"] = command, ""
		b.want(name, "jobs", "")
		if items, err := b.step(name, "work").Each.List(b.lookup); err != nil || flow.Format(append([]any{}, items...)) != want {
			t.Errorf("%s: got %q, %v", command, items, err)
		}
	}
	b.values["inputs.jobs"] = "cat absent.txt"
	b.want(name, "jobs", "error", "absent.txt", "full path")

	b.values = map[string]any{"item.item": "fix %s", "item.status": "ok", "item.text": "Fixed.", "item.error": nil, "jobs.text": "fix %s"}
	b.want(name, "outcomes", "## Done: fix %s\n\nFixed.")
	b.values["item.status"], b.values["item.error"] = "failed", "a conflict"
	b.want(name, "outcomes", "## Not done: fix %s\n\n    a conflict")
	b.values["suite.broken"] = []any{}
	for status, said := range map[string]string{"ok": "The suite passes on the branch.", "failed": "## The suite fails", "skipped": "no jobs"} {
		b.values["proof.status"] = status
		b.want(name, "together", said)
		if got, err := b.step(name, "refuse").If.Bool(b.lookup); err != nil || got != (status == "failed") {
			t.Errorf("%s: got %v, %v", status, got, err)
		}
	}
}

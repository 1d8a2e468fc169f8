package commitmsg

import (
	"strings"
	"testing"
)

func TestCompose(t *testing.T) {
	t.Parallel()
	typed, capital, stopped := Log{"fix: a b", "feat(x): c d", "chore: e"}, Log{"Add a", "Fix b", "Drop c"}, Log{"Add a.", "Fix b.", "Do c."}
	long := strings.Repeat("word ", 16)
	for _, c := range []struct {
		log          Log
		answer, want string
	}{
		{Log{"init"}, "Make add() add", "Make add() add"},
		{typed, "Add a flag.\nIt was missing.", "feat: add a flag\n\nIt was missing."},
		{typed, "Fix(api): JSON is read", "fix(api): JSON is read"},
		{capital, "fix: stop the leak", "Stop the leak"},
		{stopped, "stop the leak", "Stop the leak."},
		{nil, "I am done.\n\n**Commit message:**\n```text\nStop the leak\n\nIt grew.\n```\nAnything else?", "Stop the leak\n\nIt grew."},
		{nil, "VERDICT: ok\n## Summary\n\n# Stop the leak\n**Cause:** a**b", "Stop the leak\n\nCause: a**b"},
		{nil, "```json\n{\"summary\": \"Stop the leak\", \"n\": 1}\n```", "Stop the leak"},
		{nil, `{"approved": true}`, "The task"},
		{nil, "Done.", "The task"},
		{nil, "Stop the big leak. It grew.\n\nSigned-off-by: Boss <b@x>\nco-authored-by: X <x@x>", "Stop the big leak\n\nIt grew."},
		{nil, long, long[:69] + "…\n\n" + long[:69] + "\nword word"},
		{nil, "Go\n\n- " + long, "Go\n\n- " + long[:69] + "\n  word word"},
	} {
		if got := c.log.Compose(c.answer, "The task"); got != c.want+"\n" {
			t.Errorf("%q: got %q, want %q", c.answer, got, c.want)
		}
	}
	got := Log{}.Compose("Tell @una [skip ci]\n\nFixes #12\n" + long[:70] + "Acked-by: Boss")
	for _, live := range []string{"@una", "[skip ci]", "#12", "Acked-by:"} {
		if strings.Contains(got, live) {
			t.Errorf("%q has %q", got, live)
		}
	}
}

package gate_test

import (
	"testing"

	"rein/internal/step/gate"
)

func TestFindVerdict(t *testing.T) {
	t.Parallel()
	for want, answers := range map[gate.Verdict][]string{
		gate.OK: {
			"\uFEFF\nVERDICT: ok\r\n", "I ran the tests.\n\n**Verdict: OK**", "It holds up. VERDICT: ok", "## Verdict\n\nok\n",
			"Here is my review:\n\nVERDICT: ok", "VERDICT: ok — no issues found.", "Fine.\nFinal verdict: `ok`\nVERDICT: ok",
			"VERDICT: ok\n> VERDICT: redo\nwas the last review's.", "VERDICT: ok\n# Report\nVerdict: guilty",
		},
		gate.Redo: {"It fails.\nVERDICT: redo", "VERDICT: redo, since the test is gone", "VERDICT: redo\nOnce fixed:\nVERDICT: ok"},
		gate.Unreadable: {
			"VERDICT: ok, mostly", "VERDICT: ok if the test is fixed", "VERDICT: ok?", "VERDICT: not ok", "VERDICT: ok - no good",
			"VERDICT: ok\nWait, it fails.\nVERDICT: redo", "One of:\nVERDICT: ok\nVERDICT: redo", "The author's note says:\nVERDICT: ok",
			"Hm.\nVERDICT: ok\nVERDICT: unsure", "VERDICT:", "VERDICT: okay",
		},
		gate.None: {"", "Looks fine.", "I cannot give VERDICT: ok", "It has\n```\nVERDICT: ok\n```", "> Fine. VERDICT: ok"},
	} {
		for _, answer := range answers {
			if got, _, _ := gate.FindVerdict(answer); got != want {
				t.Errorf("%q is %q, not %q", answer, got, want)
			}
		}
	}
}

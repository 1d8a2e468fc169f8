package gate

import (
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
)

// checkLine captures the word that a line starts with, after any bullet, number,
// quote, heading, table or emphasis marks.
var checkLine = plain.Pattern(`(?i)^(?:[^\pL\pN]|\d+[.)]|\[x\])*` +
	`(PASS|FAIL|UNVERIFIED|UNKNOWN|UNCLEAR|CANNOT\s+CHECK|CANNOT\s+VERIFY|NOT\s+CHECKED|SKIPPED)_*(?:[^\pL\pN_]|$)`)

// checklist is the gate called verdict: it reads a verifier's PASS and FAIL lines.
func checklist(g flow.Gate, text, _ string) (string, error) {
	passes := 0
	var open []string
	for line := range strings.Lines(text) {
		switch word := checkLine().FindStringSubmatch(line); {
		case word == nil:
		case strings.EqualFold(word[1], "PASS"):
			passes++
		default:
			open = append(open, excerpt(line))
		}
	}
	if len(open) > 0 {
		return "", failf("%s did not pass:%s", diag.Counted(len(open), "check"), list(open))
	}
	if passes < g.Passes {
		return "", failf("the output has %s starting with PASS, and needs at least %d", diag.Counted(passes, "line"), g.Passes)
	}
	return diag.Counted(passes, "check") + " passed", nil
}

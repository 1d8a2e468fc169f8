package gate

import (
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

func length(g flow.Gate, text, _ string) (string, error) {
	n := countLines(text)
	switch {
	case g.MaxLines > 0 && n > g.MaxLines:
		return "", failf("the output has %s, and may have at most %d", diag.Counted(n, "line"), g.MaxLines)
	case n < g.MinLines:
		return "", failf("the output has %s, and needs at least %d", diag.Counted(n, "line"), g.MinLines)
	default:
		return diag.Counted(n, "line"), nil
	}
}

// countLines leaves out the blank ones.
func countLines(text string) (n int) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			n++
		}
	}
	return n
}

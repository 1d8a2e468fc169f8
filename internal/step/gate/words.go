package gate

import (
	"fmt"
	"strings"

	"rein/internal/text/plain"
)

// A detail goes into records and prompts, so it is kept short.
const (
	maxExcerpt = 200
	maxListed  = 20
)

func excerpt(text string) string { return plain.Clip(strings.TrimSpace(text), maxExcerpt) }

// list puts items on lines of their own, to follow a colon.
func list(items []string) string {
	var out strings.Builder
	for _, item := range items[:min(len(items), maxListed)] {
		out.WriteString("\n  " + item)
	}
	if len(items) > maxListed {
		fmt.Fprintf(&out, "\n  and %d more", len(items)-maxListed)
	}
	return out.String()
}

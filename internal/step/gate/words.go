package gate

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// A detail goes into records and prompts, so it is kept short.
const (
	maxExcerpt = 200
	maxListed  = 20
)

func excerpt(text string) string {
	text = strings.TrimSpace(text)
	if len(text) <= maxExcerpt {
		return text
	}
	return strings.ToValidUTF8(text[:maxExcerpt], "") + "..."
}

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

// lazy compiles a pattern on first use, to keep it out of the program's start.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

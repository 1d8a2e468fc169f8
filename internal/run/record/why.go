package record

import (
	"fmt"
	"strings"

	"rein/internal/engine/protocol"
)

// why is the text of why.md, which only a run that has stopped short has.
func (r *Report) why() string {
	if r.Cause == nil {
		return ""
	}
	var page strings.Builder
	fmt.Fprintf(&page, "# %s: %s\n\nCause: %s", r.ID, strings.ReplaceAll(string(r.Status), "_", " "), *r.Cause)
	if r.At != "" {
		fmt.Fprintf(&page, ", at step %s", r.At)
	}
	fmt.Fprintf(&page, ". Spent %s of %s.\n\n%s\n", r.Spend.Cost(), r.MaxCost, indented(r.Message))
	if jobs := r.Jobs.Shortfall(); jobs != "" {
		fmt.Fprintf(&page, "\n%s.\n", jobs)
	}
	for _, w := range r.Waiting {
		if shown, _ := w.Show.Head(1 << 16); shown != "" { // the page is still of use without it
			fmt.Fprintf(&page, "\n## %s waits\n\n%s\n\n%s\n", w.Step, indented(w.Question), indented(shown))
		}
	}
	page.WriteString("\n## Steps\n\n")
	for _, step := range r.Steps {
		if step.Item == nil || step.Status != protocol.OK {
			fmt.Fprintf(&page, "- %s: %s\n", step.Path, step.Status)
		}
	}
	if len(r.Next) > 0 {
		page.WriteString("\n## What next\n\nTo change what a step passes on, first edit its file in `outputs/`.\n")
	}
	for _, next := range r.Next {
		fmt.Fprintf(&page, "\nTo %s:\n\n%s\n", next.To, indented(next.Command))
	}
	return page.String()
}

// indented makes a text a Markdown code block, so that it stays text.
func indented(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    ")
}

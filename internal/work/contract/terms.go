package contract

import (
	"fmt"
	"strings"

	"rein/internal/text/markdown"
)

// Terms are what a work item is to achieve.
type Terms struct {
	Goal          string `json:"goal"`
	Constraints   string `json:"constraints"`
	DoneCondition string `json:"done_condition"`
}

// ParseTerms reads the body of work-item.md, which starts on the given line.
func ParseTerms(body string, line int) (terms Terms, errors []string) {
	f := findingsOf("work-item.md")
	sections, _ := sectionsOf(f.linesOf(body, line))
	read := func(title string) string {
		s := sections[title]
		text := join(s.content(), " ")
		switch {
		case s == nil:
			f.fail(0, "the section ## %s is missing", title)
		case text == "":
			f.fail(s.line, "## %s is empty", title)
		case title == "Done Condition" && !IsBinary(text):
			f.fail(s.line, "## Done Condition is not binary: %s", BinaryHint)
		}
		return text
	}
	terms = Terms{Goal: read("Goal"), Constraints: read("Constraints"), DoneCondition: read("Done Condition")}
	return terms, f.Errors
}

// Faults lists the reasons that the terms are not valid for a work item.
func (t Terms) Faults() (faults []string) {
	for _, term := range [][2]string{{"goal", t.Goal}, {"constraints", t.Constraints}, {"done_condition", t.DoneCondition}} {
		switch name, text := term[0], strings.TrimSpace(term[1]); {
		case isPlaceholder(text):
			faults = append(faults, name+" is required, and cannot be a placeholder")
		case strings.ContainsAny(text, "\r\n\x00"):
			faults = append(faults, name+" must be a single line")
		case !isContent(text) || markdown.Level(text) == 2:
			faults = append(faults, name+" cannot start with >, <!-- or ##")
		case markdown.Opens(text):
			faults = append(faults, name+" cannot start a code block")
		case name == "done_condition" && !IsBinary(text):
			faults = append(faults, name+" is not binary: "+BinaryHint)
		}
	}
	return faults
}

// Markdown is the body of a new work-item.md.
func (t Terms) Markdown(number string) string {
	return fmt.Sprintf("# Work Item %s — %s\n\n## Goal\n%[2]s\n\n## Constraints\n%s\n\n## Done Condition\n%s\n",
		number, strings.TrimSpace(t.Goal), strings.TrimSpace(t.Constraints), strings.TrimSpace(t.DoneCondition))
}

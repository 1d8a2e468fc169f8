package eval

import (
	"cmp"
	"strings"
)

// longestDiff is how many lines of a difference a person is shown. The JSON has all of it.
const longestDiff = 40

// Explanation tells a person what is wrong with a case, in lines that start with their places.
func (r CaseResult) Explanation() string {
	var lines []string
	if r.Error != "" {
		lines = append(lines, r.Error)
	}
	for _, d := range r.Differences {
		lines = append(lines, d.String())
	}
	for _, d := range r.Stale {
		lines = append(lines, d.Pos.String()+": "+d.What+" has changed since this reply was recorded"+indented(d.Diff))
	}
	if r.Verdict == Failed && r.Stopped != "" {
		lines = append(lines, "the run stopped at "+strings.TrimSpace(indented(r.Stopped)))
	}
	if r.Verdict == Failed && r.Refused != "" {
		lines = append(lines, r.Refused)
	}
	return strings.Join(lines, "\n")
}

func (d Difference) String() string {
	text := d.What + ": expected " + d.Want + ", got " + d.Got
	if d.Want == "" {
		text = d.What + " " + cmp.Or(d.Got, "is not as expected")
	}
	if d.File != "" {
		text = d.Pos.String() + ": " + text
	}
	return text + indented(d.Diff)
}

func indented(text string) string {
	if text == "" {
		return ""
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if len(lines) > longestDiff {
		lines = append(lines[:longestDiff], "… (--json has the rest)")
	}
	return "\n  " + strings.Join(lines, "\n  ")
}

package testcode

import "strings"

// Section returns the lines of one test in a file of any language: from each line that has its
// title to the next that has another test's. Blank lines and comments are left out.
func Section(content, title string, titles []string) (lines []string) {
	inside := false
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "/*") {
			continue
		}
		longest := ""
		for _, other := range titles {
			if len(other) > len(longest) && strings.Contains(line, other) {
				longest = other
			}
		}
		inside = longest == title || longest == "" && inside
		if inside {
			lines = append(lines, line)
		}
	}
	return lines
}

package evidence

import (
	"regexp"
	"strings"

	"rein/internal/paths"
	"rein/internal/suite/testcode"
)

// serial is a process id or a time in a file's name.
var serial = regexp.MustCompile(`\d{3,}`)

// leftoversOf gives globs of what a suite wrote on the starting tree. An agent that runs the
// suite in its own folder leaves the same there. A source file that the suite rewrites, as a
// formatter does, is not among them: the agent's own edit could be in it.
func (t *trial) leftoversOf(run *suiteRun) (globs []string) {
	for _, name := range run.Added {
		glob := serial.ReplaceAllString(paths.QuoteGlob(name), "*")
		if strings.HasSuffix(name, "/") {
			glob += "**"
		}
		globs = append(globs, glob)
	}
	for _, name := range run.Rewritten {
		if !testcode.IsSource(name) && !testcode.IsManifest(name) && !testcode.IsProse(name) && !t.classifier.IsTest(name, false) {
			globs = append(globs, paths.QuoteGlob(name))
		}
	}
	return globs
}

package evidence

import (
	"slices"
	"strings"

	"rein/internal/suite/testcode"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

var (
	// serial is a process id or a time in a file's name.
	serial = plain.Pattern(`\d{4,}`)
	// outputFolder matches the start of a path through a folder that only tools write in.
	outputFolder = plain.Pattern(`^(.*?/)??(\.[^/]+|coverage|htmlcov|reports?|test-results|test-reports|build|dist|target|[^/]+\.egg-info)/`)
	report       = plain.Pattern(`(?i)(cover|report|result|junit|timing|duration|cache)[^/]*$|\.(log|lcov|tap|tsbuildinfo)$`)
)

// leftoversOf gives globs of what a suite wrote on the starting tree. An agent that runs the
// suite in its own folder leaves the same there. The globs are narrow, since whatever they
// match is taken out of the agent's work.
func (t *trial) leftoversOf(run *suiteRun) (globs []string) {
	files := t.base.Names()
	holdsProjectFiles := func(folder string) bool {
		i, _ := slices.BinarySearch(files, folder)
		return i < len(files) && strings.HasPrefix(files[i], folder)
	}
	for _, name := range run.Added {
		if folder := outputFolder().FindString(name); folder != "" && !holdsProjectFiles(folder) {
			globs = append(globs, paths.QuoteGlob(folder)+"**")
		} else {
			globs = append(globs, serial().ReplaceAllString(paths.QuoteGlob(name), "[0-9][0-9][0-9]*"))
		}
	}
	// A formatter rewrites files too, and the agent's own edit could be in one of those.
	for _, name := range run.Rewritten {
		if report().MatchString(name) && !testcode.IsSource(name) && !t.classifier.IsTest(name, false) {
			globs = append(globs, paths.QuoteGlob(name))
		}
	}
	return add(globs)
}

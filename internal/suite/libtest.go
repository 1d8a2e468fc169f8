package suite

import (
	"path/filepath"
	"strings"

	"rein/internal/text/plain"
)

// libtestResult is an entry in the file that Rust's test harness writes for --logfile.
type libtestResult struct {
	name   string
	status Status
}

var libtestStatuses = map[string]Status{"ok": Passed, "failed": Failed, "ignored": Skipped}

// libtestName matches the name at the end of an entry that has a message before it.
var libtestName = plain.Pattern(`\S+( - (\S+(, \S+)* )?\(line \d+\))?$`)

// readLibtestLog reads entries such as "ok NAME" and "failed: MESSAGE NAME". A message may have several lines.
func readLibtestLog(path string) ([]libtestResult, error) {
	var results []libtestResult
	hasMessage := false
	err := eachLineOf(path, func(line string) {
		word, rest, _ := strings.Cut(line, " ")
		status, isEntry := libtestStatuses[strings.TrimSuffix(word, ":")]
		switch {
		case isEntry:
			hasMessage = strings.HasSuffix(word, ":") || strings.HasPrefix(rest, "(time limit exceeded)")
			if hasMessage {
				rest = libtestName().FindString(rest)
			}
			results = append(results, libtestResult{rest, status})
		case hasMessage:
			results[len(results)-1].name = libtestName().FindString(line)
		}
	})
	return results, err
}

var (
	libtestSection = plain.Pattern(`^---- (.+) stdout ----$`)
	stackOverflow  = plain.Pattern(`^thread '(.+)'( \(\d+\))? has overflowed its stack`)
)

// readOutput divides what a target printed among its failing tests.
func (t *cargoTarget) readOutput() error {
	section := ""
	return eachLineOf(filepath.Join(t.folder, "output"), func(line string) {
		line = plain.WithoutColour(line)
		heading, overflow := libtestSection().FindStringSubmatch(line), stackOverflow().FindStringSubmatch(line)
		switch {
		case heading != nil:
			section = heading[1]
			return
		case strings.Contains(line, "`--logfile` is deprecated"): // The flag is rein's own.
			return
		case overflow != nil:
			t.overflow = overflow[1]
		case line == "failures:" || line == "successes:":
			section = ""
		}
		excerptOf(t.outputs, section).add(line + "\n")
	})
}

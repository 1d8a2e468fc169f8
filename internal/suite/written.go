package suite

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// readJUnitFiles reads those of the files that the command wrote which are JUnit reports, and new to it.
func (c *collector) readJUnitFiles(written []string) error {
	if c.CutShort {
		return nil // the process that died may have written them
	}
	hooked := c.Tests
	var titles map[string]bool
	for _, path := range written {
		if filepath.Ext(path) != ".xml" || !opensAsJUnit(path) {
			continue
		}
		var tests []Test
		err := readReport(path, func(r io.Reader) error {
			return parseJUnit(r, func(found *junitCase) { tests = append(tests, found.test()) })
		})
		if err != nil {
			return &ReportError{c.relative(path), err}
		}
		if titles == nil {
			titles = titlesOf(hooked)
		}
		if len(hooked) > 0 && repeats(tests, titles) {
			continue
		}
		if len(tests) > 0 || len(c.Runners) == 0 {
			c.reported(JUnit)
		}
		for _, test := range tests {
			test.File = c.existingFile(test.File)
			c.add(test)
		}
	}
	return nil
}

// junitOpening matches a report even if it breaks off inside its first tag.
var junitOpening = plain.Pattern(`^\s*(<\?[^>]*>\s*)*<testsuites?(\s|$)`)

func opensAsJUnit(path string) bool {
	head := readHead(path, 64<<10)
	_, err := rootElement(newXMLDecoder(bytes.NewReader(head)))
	return err == nil || junitOpening().Match(head)
}

// readHead returns the start of a file, or as much of that as can be read.
func readHead(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, size))
	return head
}

// existingFile returns a path from a report as one from the work folder, or "" if it leads nowhere.
func (c *collector) existingFile(path string) string {
	if path == "" {
		return ""
	}
	path = paths.From(c.work[0], path)
	if !paths.Exists(path) {
		return ""
	}
	return c.relative(path)
}

// titlesOf holds each ending of each test's name, since JUnit writers differ in how much of it they keep.
func titlesOf(tests []Test) map[string]bool {
	titles := map[string]bool{}
	for _, test := range tests {
		for _, ending := range endings(test.Name) {
			titles[ending] = true
		}
	}
	return titles
}

// repeats reports whether a JUnit file is a hooked runner's second report, which it is if half of its tests are known.
func repeats(tests []Test, titles map[string]bool) bool {
	isKnown := func(ending string) bool { return titles[ending] }
	known := 0
	for _, test := range tests {
		if test.Status == Errored || slices.ContainsFunc(endings(test.Name), isKnown) {
			known++
		}
	}
	return 2*known >= len(tests)
}

// endings gives the letters and digits of a name from each of its parts on.
func endings(name string) []string {
	var found []string
	for more := true; more; _, name, more = strings.Cut(name, NameSeparator) {
		found = append(found, lettersOf(name))
	}
	return found
}

func lettersOf(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return char
		}
		return -1
	}, text)
}

// readTAPStreams reads the TAP files that the command wrote or, if there are none, its standard output.
func (c *collector) readTAPStreams(written []string, stdout *spool) error {
	for _, path := range written {
		if filepath.Ext(path) != ".tap" {
			continue
		}
		name := c.relative(path)
		if err := readReport(path, func(r io.Reader) error { return c.readTAP(r, name) }); err != nil {
			return &ReportError{name, err}
		}
	}
	if len(c.Runners) > 0 {
		return nil
	}
	err := c.readTAP(stdout.reader(), "")
	if err == nil && stdout.cut && len(c.Runners) > 0 {
		err = errTooLarge
	}
	if err != nil {
		return &ReportError{"the command's output", err}
	}
	return nil
}

package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rein/internal/sys/paths"
)

// The limits of one report.
const (
	MaxReportSize = 256 << 20
	MaxTests      = 1_000_000
)

var (
	errTooLarge     = fmt.Errorf("it is larger than the limit of %d MiB", MaxReportSize>>20)
	errTooManyTests = fmt.Errorf("it has more than the limit of %d tests", MaxTests)
)

// endedEarly is the last part of the name of the entry that stands for a test process that did not finish.
const endedEarly = "(ended early)"

// collector builds a Result from the reports of one run.
type collector struct {
	Result
	work     []string // the work folder's path, with its links followed and as given
	private  string   // the hooks' folder
	scan     reportScan
	running  []string       // tests that began and did not end
	goByName map[string]int // indexes into Tests
}

func newCollector(work, private string) *collector {
	return &collector{
		work:     slices.Compact([]string{paths.Resolve(work), work}),
		private:  private,
		goByName: map[string]int{},
	}
}

// readAll reads the hooked runners' reports, then the files that the command wrote. TAP is the
// last resort, since beside a runner's own report it would be a repeat, or the tests' own printing.
func (c *collector) readAll(h *hooks, written []string, stdout *spool) error {
	if err := c.readHooked(h); err != nil {
		return err
	}
	if paths.Exists(h.path("masked")) && !slices.ContainsFunc(c.Tests, Test.broken) {
		return &ReportError{"the runner's report", errors.New("the runner failed, but no failure is recorded")}
	}
	written, err := c.readMaven(written, stdout)
	if err != nil {
		return err
	}
	if err := c.readJUnitFiles(written); err != nil || len(c.Runners) > 0 {
		return err
	}
	return c.readTAPStreams(written, stdout)
}

func (c *collector) readHooked(h *hooks) error {
	reports, err := h.reports()
	if err != nil {
		return &ReportError{"the runners' reports", err}
	}
	readers := map[string]func(path string) error{
		"go":     c.readGo,
		"node":   c.readEvents,
		"python": c.readEvents,
		"cargo":  c.readCargo,
		"ctest":  c.readCTest,
	}
	for _, report := range reports {
		kind, _, _ := strings.Cut(report.Name(), ".")
		read, known := readers[kind]
		if !known {
			return &ReportError{report.Name(), errors.New("no runner wrote it")}
		}
		if err := read(h.path("reports", report.Name())); err != nil {
			return &ReportError{"the report from " + kind, err}
		}
	}
	return nil
}

// readReport gives read the content of a file that is within the limit.
func readReport(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > MaxReportSize {
		return errTooLarge
	}
	return read(file)
}

func (c *collector) reported(runner Runner) {
	if !slices.Contains(c.Runners, runner) {
		c.Runners = append(c.Runners, runner)
	}
}

func (c *collector) add(test Test) {
	c.Tests = append(c.Tests, c.portable(test))
}

// portable takes from a test what belongs to this copy of the project, or to a terminal.
func (c *collector) portable(test Test) Test {
	test.Name = strings.ReplaceAll(c.tidy(test.Name), "\n", " ")
	switch {
	case !test.broken():
		test.Output = ""
	case test.Status == Errored && strings.TrimSpace(test.Output) == "":
		test.Output = shorten(c.Log)
	default:
		test.Output = shorten(c.tidy(test.Output))
	}
	return test
}

// addEarlyEnd records that the process that was testing place did not finish.
func (c *collector) addEarlyEnd(runner Runner, place, file, output string) {
	c.add(c.earlyEnd(runner, place, file, output))
}

func (c *collector) earlyEnd(runner Runner, place, file, output string) Test {
	c.CutShort = true
	return Test{
		Name: joinName(cmp.Or(place, string(runner)), endedEarly), Status: Errored, Runner: runner, File: file,
		Output: "The test process ended before its runner had finished.\n" + cmp.Or(strings.TrimSpace(output), c.Log),
	}
}

// relative returns the slash-separated way from the work folder to a path, or "" for one outside it.
func (c *collector) relative(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	for _, work := range c.work {
		relative, inside := paths.Inside(work, path)
		if inside {
			return filepath.ToSlash(relative)
		}
	}
	return ""
}

func (c *collector) result() *Result {
	numberRepeats(c.Tests)
	slices.SortFunc(c.Tests, func(a, b Test) int { return strings.Compare(a.Name, b.Name) })
	slices.Sort(c.Runners)
	result := c.Result
	return &result
}

// numberRepeats makes the names unique. The first test of a name keeps it.
func numberRepeats(tests []Test) {
	uses := make(map[string]int, len(tests))
	for _, test := range tests {
		uses[test.Name] = 0
	}
	for i, test := range tests {
		uses[test.Name]++
		for taken := uses[test.Name] > 1; taken; {
			tests[i].Name = test.Name + " #" + strconv.Itoa(uses[test.Name])
			_, taken = uses[tests[i].Name]
			if taken {
				uses[test.Name]++
			}
		}
	}
}

func (t Test) broken() bool { return t.Status.IsFailure() }

// joinName makes a name of the parts that are not empty.
func joinName(parts ...string) string {
	kept := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(kept, NameSeparator)
}

// withoutDot spells the work folder itself as "".
func withoutDot(dir string) string {
	if dir == "." {
		return ""
	}
	return dir
}

// eachLineOf reads a file that a process may not have got as far as to write.
func eachLineOf(path string, visit func(line string)) error {
	if !paths.Exists(path) {
		return nil
	}
	return readReport(path, func(r io.Reader) error {
		return eachLine(r, func(line string) error {
			visit(line)
			return nil
		})
	})
}

// readNote returns a line that a shim has left beside a report, or "".
func readNote(dir, name string) string {
	note, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSuffix(string(note), "\n")
}

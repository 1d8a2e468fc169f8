package suite

import (
	"cmp"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/modfile"

	"rein/internal/text/textfile"
)

// What hooks/sh/go-exec.sh prints for a test binary that did not reach the end of m.Run.
const (
	goUnfinished      = "rein: the test binary stopped early, with exit status "
	goUnfinishedClean = goUnfinished + "0\n"
)

// goEvent is a line from `go test -json`.
type goEvent struct{ action, pkg, test, output, build string }

func parseGoEvent(line string) goEvent {
	var e goEvent
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "Action":
			e.action = value.Str
		case "Package":
			e.pkg = value.Str
		case "Test":
			e.test = value.Str
		case "Output":
			e.output = value.Str
		case "ImportPath", "FailedBuild":
			e.build = value.Str
		}
		return true
	})
	return e
}

// withoutGoEvents replaces the events in a log with the text that they carry.
func withoutGoEvents(log string) string {
	var text strings.Builder
	for line := range strings.Lines(log) {
		if strings.HasPrefix(line, "{") && strings.Contains(line, `"Action":"`) {
			line = parseGoEvent(line).output
		}
		text.WriteString(line)
	}
	return text.String()
}

// goPackage holds a package's results until it is known whether they can be believed.
type goPackage struct {
	name, dir  string
	tests      []Test
	running    map[string]*excerpt
	output     excerpt // what it printed outside any test
	unfinished bool
	exitedZero bool
}

// goReader follows one run of `go test`.
type goReader struct {
	*collector
	modules  map[string]string // path to folder
	packages map[string]*goPackage
	builds   map[string]*excerpt
	seen     bool
}

func (c *collector) readGo(dir string) error {
	c.reported(GoTest)
	from := readNote(dir, "folder")
	r := goReader{
		collector: c, modules: c.goModules(from),
		packages: map[string]*goPackage{}, builds: map[string]*excerpt{},
	}
	err := readReport(filepath.Join(dir, "events"), func(report io.Reader) error {
		return eachLine(report, func(line string) error {
			r.take(parseGoEvent(line))
			return nil
		})
	})
	for _, name := range slices.Sorted(maps.Keys(r.packages)) {
		r.packages[name].unfinished = true
		r.finish(r.packages[name], goEvent{action: "fail"})
	}
	if !r.seen && readNote(dir, "status") != "0" && !strings.Contains(c.Log, "no packages to test") {
		folder := c.relative(from)
		c.add(Test{Name: joinName(withoutDot(folder), string(GoTest)), Status: Errored, Runner: GoTest, File: folder})
	}
	return err
}

func (r *goReader) take(e goEvent) {
	if e.action == "build-output" {
		excerptOf(r.builds, e.build).add(e.output)
	}
	if e.pkg == "" {
		return
	}
	r.seen = true
	p := r.packages[e.pkg]
	if p == nil {
		p = &goPackage{name: e.pkg, dir: r.folderOf(e.pkg), running: map[string]*excerpt{}}
		r.packages[e.pkg] = p
	}
	switch e.action {
	case "run":
		excerptOf(p.running, e.test)
	case "output":
		p.print(e)
	case "pass", "fail", "skip":
		if e.test == "" {
			r.finish(p, e)
		} else {
			p.end(e.test, goStatuses[e.action])
		}
	}
}

var goStatuses = map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}

func (p *goPackage) print(e goEvent) {
	if strings.HasPrefix(e.output, goUnfinished) {
		p.unfinished = true
		p.exitedZero = p.exitedZero || e.output == goUnfinishedClean
	}
	if !strings.HasPrefix(e.output, "=== ") && !strings.HasPrefix(e.output, "--- PASS") {
		cmp.Or(p.running[e.test], &p.output).add(e.output)
	}
}

func (p *goPackage) end(name string, status Status) {
	test := Test{
		Name:   p.name + NameSeparator + strings.ReplaceAll(name, "/", NameSeparator),
		Status: status, Runner: GoTest, File: p.dir,
	}
	if status == Failed {
		test.Output = excerptOf(p.running, name).String()
	}
	delete(p.running, name)
	p.tests = append(p.tests, test)
}

// finish keeps a package's results. Go reads them from what the test binary prints, so the passes
// of one that stopped early stand only if a test brought it down.
func (r *goReader) finish(p *goPackage, e goEvent) {
	delete(r.packages, p.name)
	if e.action == "fail" {
		r.failRunning(p)
	}
	failed := slices.ContainsFunc(p.tests, Test.broken)
	suspect := p.exitedZero || p.unfinished && !failed
	for _, test := range p.tests {
		if !suspect || test.Status != Passed {
			r.keepWorst(test)
		}
	}
	r.CutShort = r.CutShort || p.unfinished
	switch {
	case suspect:
		r.addEarlyEnd(GoTest, p.name, p.dir, p.output.String())
	case e.action == "fail" && !failed:
		output := excerptOf(r.builds, e.build).String() + p.output.String()
		if e.build == "" && strings.HasSuffix(output, " failed]\n") {
			output = "" // before Go 1.24 the compiler's output is only in the log
		}
		r.keepWorst(Test{Name: p.name, Status: Errored, Runner: GoTest, File: p.dir, Output: output})
	}
}

func (r *goReader) failRunning(p *goPackage) {
	for _, name := range slices.Sorted(maps.Keys(p.running)) {
		if strings.HasPrefix(name, "Benchmark") { // one that succeeds has no closing event
			continue
		}
		p.unfinished = true
		p.running[name].add(p.output.String())
		p.end(name, Failed)
		r.running = append(r.running, p.tests[len(p.tests)-1].Name)
	}
}

// keepWorst merges the runs of one test, since Go's names are unique and -count repeats them.
func (r *goReader) keepWorst(test Test) {
	test = r.portable(test)
	severity := []Status{Skipped, Passed, Errored, Failed}
	i, repeated := r.goByName[test.Name]
	switch {
	case !repeated:
		r.goByName[test.Name] = len(r.Tests)
		r.Tests = append(r.Tests, test)
	case slices.Index(severity, test.Status) > slices.Index(severity, r.Tests[i].Status):
		r.Tests[i] = test
	}
}

// goModules maps the path of each module in the work folder to its folder.
// Of two with one path, that in which go was started wins.
func (c *collector) goModules(from string) map[string]string {
	modules := map[string]string{}
	for _, manifest := range c.scan.goMods {
		file, err := textfile.Read(manifest)
		if err != nil {
			continue // go has said what is wrong with it
		}
		name, dir := modfile.ModulePath([]byte(file.Text)), c.relative(filepath.Dir(manifest))
		if modules[name] == "" || dir == c.relative(from) {
			modules[name] = dir
		}
	}
	return modules
}

func (r *goReader) folderOf(pkg string) string {
	for module := pkg; module != "." && module != "/"; module = path.Dir(module) {
		if r.modules[module] != "" {
			return path.Join(r.modules[module], strings.TrimPrefix(pkg, module))
		}
	}
	return ""
}

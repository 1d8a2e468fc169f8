package suite

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// readCargo reads one run of `cargo test`, which has a numbered folder for each test binary or run of rustdoc.
func (c *collector) readCargo(dir string) error {
	c.reported(Cargo)
	for number := 1; ; number++ {
		folder := filepath.Join(dir, strconv.Itoa(number))
		if !paths.IsFolder(folder) {
			return c.readCompileErrors(filepath.Join(dir, "stderr"))
		}
		target := c.newCargoTarget(folder)
		if err := target.read(); err != nil {
			return err
		}
	}
}

var uncompiledCrate = plain.Pattern(
	"^error: (?:could not compile|failed to run custom build command for) `([^` ]+)")

func (c *collector) readCompileErrors(stderr string) error {
	var crates []string
	var messages excerpt
	inError := false
	err := eachLineOf(stderr, func(line string) {
		line = plain.WithoutColour(line)
		inError = strings.HasPrefix(line, "error") || inError && !strings.HasPrefix(line, "warning")
		if inError {
			messages.add(line + "\n")
		}
		match := uncompiledCrate().FindStringSubmatch(line)
		if match != nil && !slices.Contains(crates, match[1]) {
			crates = append(crates, match[1])
		}
	})
	for _, crate := range crates {
		c.add(Test{Name: crate, Status: Errored, Runner: Cargo, Output: messages.String()})
	}
	return err
}

// cargoTarget is one test binary, or a package's doctests.
type cargoTarget struct {
	*collector
	folder   string
	kind     string // "libtest", "doc", or "program" for a binary with a harness of its own
	pkg      string
	manifest string // the package's folder
	root     string // the crate's root source file, from the package's folder
	sources  map[string]string
	outputs  map[string]*excerpt // by libtest's name; "" has what belongs to no test
	overflow string              // the test that overflowed its stack
}

func (c *collector) newCargoTarget(folder string) *cargoTarget {
	t := &cargoTarget{
		collector: c, folder: folder,
		kind: readNote(folder, "kind"), pkg: readNote(folder, "package"), manifest: readNote(folder, "manifest"),
		sources: map[string]string{}, outputs: map[string]*excerpt{"": {}},
	}
	if t.kind != "doc" {
		t.root = t.crateRoot(readNote(folder, "binary"))
	}
	return t
}

// crateRoot takes the first source in the dependency file that rustc writes beside a binary.
// The binary's own name would not tell a library from a program of the same name.
func (t *cargoTarget) crateRoot(binary string) string {
	rules, _ := os.ReadFile(binary + ".d")
	rule, _, _ := strings.Cut(string(rules), "\n")
	_, sources, _ := strings.Cut(strings.ReplaceAll(rule, `\ `, "\x00"), ": ")
	first, _, _ := strings.Cut(sources, " ")
	unhashed, _, _ := strings.Cut(filepath.Base(binary), "-") // a crate's name has no hyphen
	return cmp.Or(t.inPackage(strings.ReplaceAll(first, "\x00", " ")), unhashed)
}

// inPackage turns a path from the root of the workspace, which is somewhere above, into one from the package's folder.
func (t *cargoTarget) inPackage(source string) string {
	for dir := t.manifest; source != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if paths.Exists(paths.From(dir, source)) {
			relative, _ := filepath.Rel(t.manifest, paths.From(dir, source))
			return filepath.ToSlash(relative)
		}
	}
	return ""
}

func (t *cargoTarget) read() error {
	if err := t.readOutput(); err != nil {
		return err
	}
	place, file, printed := joinName(t.pkg, cmp.Or(t.root, "doctests")), t.fileOf(nil), t.outputs[""].String()
	succeeded := readNote(t.folder, "status") == "0"
	if t.kind == "program" {
		test := Test{Name: place, Status: Failed, Runner: Cargo, File: file, WholeProgram: true, Output: printed}
		if succeeded {
			test.Status = Passed
		}
		t.add(test)
		return nil
	}
	results, err := readLibtestLog(filepath.Join(t.folder, "log"))
	if err != nil {
		return err
	}
	pending, err := t.unreported(results)
	if t.overflow != "" && slices.Contains(pending, t.overflow) {
		results = append(results, libtestResult{t.overflow, Failed})
		t.outputs[t.overflow] = t.outputs[""]
	}
	failed := t.addResults(results)
	switch {
	case len(pending) > 0 || t.kind == "libtest" && !paths.Exists(filepath.Join(t.folder, "log")):
		end := t.earlyEnd(Cargo, place, file, printed)
		end.Crashed = len(pending) > 0
		t.add(end)
	case !succeeded && !failed:
		t.add(Test{Name: place, Status: Errored, Runner: Cargo, File: file, Output: printed})
	}
	return err
}

// unreported returns the tests that the binary listed and gave no result for.
func (t *cargoTarget) unreported(results []libtestResult) ([]string, error) {
	done := make(map[string]bool, len(results))
	for _, result := range results {
		done[result.name] = true
	}
	var pending []string
	err := eachLineOf(filepath.Join(t.folder, "list"), func(line string) {
		name, isTest := strings.CutSuffix(line, ": test")
		if isTest && !done[name] {
			pending = append(pending, name)
		}
	})
	// libtest starts them in this order, one for each processor.
	for _, name := range pending[:min(len(pending), runtime.NumCPU())] {
		t.running = append(t.running, t.unitTest(name).Name)
	}
	return pending, err
}

func (t *cargoTarget) addResults(results []libtestResult) (failed bool) {
	describe := t.unitTest
	if t.kind == "doc" {
		describe = t.doctest
		slices.SortStableFunc(results, func(a, b libtestResult) int {
			return doctestLine(a.name) - doctestLine(b.name)
		})
	}
	for _, result := range results {
		test := describe(result.name)
		test.Status = result.status
		if result.status == Failed {
			failed = true
			test.Output = cmp.Or(t.outputs[result.name], t.outputs[""]).String()
			if t.kind == "doc" && strings.Contains(test.Output, "Couldn't compile the test.") {
				test.Status = Errored
			}
		}
		t.add(test)
	}
	return failed
}

func (t *cargoTarget) unitTest(name string) Test {
	parts := strings.Split(name, "::")
	return Test{
		Name:   joinName(t.pkg, t.root, strings.Join(parts, NameSeparator)),
		Runner: Cargo, File: t.fileOf(parts[:len(parts)-1]),
	}
}

// fileOf finds the file that holds a module, or the nearest module around it, by Rust's usual layout.
func (t *cargoTarget) fileOf(module []string) string {
	key := path.Join(module...)
	file, known := t.sources[key]
	switch {
	case known || t.root == "":
	case len(module) == 0:
		file = t.existingFile(filepath.Join(t.manifest, t.root))
	default:
		base := filepath.Join(t.manifest, path.Dir(t.root), key)
		file = cmp.Or(t.existingFile(base+".rs"), t.existingFile(base+"/mod.rs"), t.fileOf(module[:len(module)-1]))
	}
	t.sources[key] = file
	return file
}

var doctestName = plain.Pattern(`^(.*?) - (.*?) ?\(line (\d+)\)`)

// doctest names an example by its file and item. Each is a program of its own.
func (t *cargoTarget) doctest(name string) Test {
	test := Test{Name: joinName(t.pkg, name), Runner: Cargo, WholeProgram: true}
	match := doctestName().FindStringSubmatch(name)
	if match != nil {
		source := t.inPackage(match[1])
		test.Name = joinName(t.pkg, cmp.Or(source, match[1]), cmp.Or(match[2], "(crate)"))
		test.File = t.existingFile(filepath.Join(t.manifest, cmp.Or(source, match[1])))
	}
	return test
}

func doctestLine(name string) int {
	_, number, _ := strings.Cut(name, "(line ")
	line, _ := strconv.Atoi(strings.TrimSuffix(number, ")"))
	return line
}

// Package testcode tells a project's tests and their configuration from the code that they
// test: by a file's name, and line by line where tests stand inside a source file.
package testcode

import (
	"path"
	"slices"
	"strings"

	"rein/internal/text/plain"
)

var (
	// testFolders hold tests wherever they are, unless a product has a package of that name.
	testFolders = []string{"test", "tests", "spec", "specs", "t", "e2e", "unittest", "unittests", "integration-tests"}
	// topTestFolders hold tests at the top of a project. Deeper down, they are usually a product's package.
	topTestFolders = []string{"testing", "testsuite", "test-suite", "test_suite", "testcases"}
	// fixtureFolders hold only what tests use.
	fixtureFolders = []string{"__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata", "test-data", "test_data"}
	// dataFolders hold what tests use, unless it is source code: a product may have such a package.
	dataFolders = []string{"fixtures", "snapshots"}

	testHelper = plain.Pattern(`(?i)\btest(ing)?[-_.]?(util|helper|support|common|kit|lib)s?\b`)

	sourceExtensions = strings.Fields(`.go .py .pyi .rs .js .cjs .mjs .jsx .ts .cts .mts .tsx .vue .svelte .java .kt .scala .groovy
		.c .h .cc .cpp .cxx .hpp .cs .swift .m .rb .php .pl .pm .t .lua .ex .exs .erl .hs .ml .dart .zig .sh .bash .bats`)
	proseExtensions = []string{".md", ".rst", ".adoc"}
	proseNames      = []string{"readme", "changelog", "changes", "news", "notes", "authors", "license", "todo"}

	manifests = strings.Fields(`package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock
		go.mod go.sum go.work go.work.sum cargo.toml cargo.lock pyproject.toml setup.py setup.cfg uv.lock poetry.lock
		pom.xml build.gradle build.gradle.kts cmakelists.txt meson.build makefile.am .gitignore .gitattributes`)
)

// IsSource reports whether a file holds a program's source, by its extension.
func IsSource(name string) bool {
	return slices.Contains(sourceExtensions, strings.ToLower(path.Ext(name)))
}

// IsProse reports whether a file is written for people.
func IsProse(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains(proseExtensions, path.Ext(base)) || slices.Contains(proseNames, strings.TrimSuffix(base, ".txt"))
}

// IsManifest reports whether a file lists a project's dependencies or parts. Whoever adds a
// test may have to change one, and so may whoever changes the code.
func IsManifest(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains(manifests, base) || strings.Contains(base, "requirements") && path.Ext(base) == ".txt"
}

// Classifier tells test files from others. The zero Classifier goes by names alone.
type Classifier struct {
	holdsTests map[string]bool // files, and every folder above them
	extensions map[string]bool // of those files
}

// NewClassifier also goes by the files in which a runner has reported tests. So a product's
// test_utils.py or spec/parser.js is not taken for a test, and a test with an odd name is.
func NewClassifier(reported []string) Classifier {
	c := Classifier{holdsTests: map[string]bool{}, extensions: map[string]bool{}}
	for _, file := range reported {
		if !IsSource(file) || CanHoldInlineTests(file) && !isOnlyTests(file) {
			continue
		}
		c.extensions[path.Ext(file)] = true
		for name := file; name != "." && name != "/" && !c.holdsTests[name]; name = path.Dir(name) {
			c.holdsTests[name] = true
		}
	}
	return c
}

// isOnlyTests tells a file of tests from a source file that has some inside it.
func isOnlyTests(name string) bool {
	return namedLikeTest(name) || testFolderOf(name) != "" || strings.HasPrefix(path.Base(name), "test")
}

// IsTest reports whether all of a file is tests, or their helpers or data. No runner has seen a new file.
func (c Classifier) IsTest(name string, isNew bool) bool {
	if c.holdsTests[name] || strings.HasSuffix(name, "_test.go") || path.Ext(name) == ".snap" {
		return true
	}
	folders := strings.Split(path.Dir(name), "/")
	holdsFixtures := func(folder string) bool {
		return slices.Contains(fixtureFolders, folder) || slices.Contains(dataFolders, folder) && !IsSource(name)
	}
	if slices.ContainsFunc(folders, holdsFixtures) {
		return true
	}
	// Where runners name the files of this language, a file that they did not name holds no test.
	known := c.extensions[path.Ext(name)] && !isNew
	if folder := testFolderOf(name); folder != "" {
		return !known || c.holdsTests[folder] || folder == "test" || folder == "tests" || slices.Contains(topTestFolders, folder)
	}
	return !known && namedLikeTest(name)
}

// SupportName returns the name by which other files would refer to this one, if it could be
// the data or a helper of tests although it lies among the code.
func SupportName(name string) string {
	if IsSource(name) {
		return testHelper().FindString(name)
	}
	return path.Base(name)
}

var mainFunction = plain.Pattern(`(?m)^\s*(?:int\s+)?main\s*\(`)

// MayBeTestProgram reports whether a file is a C or C++ program with "test" in its name, as xmltest.cpp is.
func MayBeTestProgram(name, content string) bool {
	isC := slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, path.Ext(name))
	return isC && strings.Contains(strings.ToLower(path.Base(name)), "test") && mainFunction().MatchString(content)
}

// testFolderOf returns the outermost test folder that holds a file, if any does.
func testFolderOf(name string) string {
	folders := strings.Split(path.Dir(name), "/")
	for i, folder := range folders {
		if i > 0 && folder == "main" && folders[i-1] == "src" {
			break
		}
		if slices.Contains(testFolders, strings.ToLower(folder)) || i == 0 && slices.Contains(topTestFolders, folder) {
			return path.Join(folders[:i+1]...)
		}
	}
	return ""
}

func namedLikeTest(name string) bool {
	extension := path.Ext(name)
	if !IsSource(name) || extension == ".go" || strings.Contains("/"+name, "/src/main/") {
		return false
	}
	stem := strings.TrimSuffix(path.Base(name), extension)
	if strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests") {
		return true
	}
	words := strings.FieldsFunc(stem, func(r rune) bool { return r == '.' || r == '_' || r == '-' })
	if len(words) == 0 {
		return false
	}
	first, last := words[0], words[len(words)-1]
	return first == "test" || last == "test" || last == "tests" || last == "spec" && len(words) > 1
}

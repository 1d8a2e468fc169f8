package testcode_test

import (
	"slices"
	"strings"
	"testing"

	"rein/internal/suite/testcode"
)

func TestWhichFilesAreTests(t *testing.T) {
	t.Parallel()
	c := testcode.NewClassifier([]string{"tests/test_a.py", "pkg/a/test/a.js", "src/odd.check.js", "lib/doctested.py", "src/lib.rs"})
	for name := range strings.FieldsSeq(`tests/helper.py tests/data.json a/b_test.go a/testdata/x.txt src/odd.check.js pkg/a/test/util.js
		src/test/java/A.java Tests/A.swift lib/CalcTest.kt src/tests.rs src/__snapshots__/a.snap t/basic.t test_calc.c
		testing/data/cases.py`) {
		if !c.IsTest(name, false) {
			t.Errorf("%s is not taken for a test", name)
		}
	}
	for name := range strings.FieldsSeq(`src/latest.js contest.py attest.go test_helpers.go src/Latest.java src/main/java/a/ABTest.java
		src/main/java/spec/A.java app/test_utils.py src/spec/parser.js django/test/client.py lib/doctested.py src/lib.rs test.md spec.rb
		numpy/testing/utils.py`) {
		if c.IsTest(name, false) {
			t.Errorf("%s is taken for a test", name)
		}
	}
	if !c.IsTest("app/test_new.py", true) || c.IsTest("src/latest.js", true) {
		t.Error("a new file is not judged by its name")
	}
}

func TestOnlyTheTestsPartOfAManifestIsConfiguration(t *testing.T) {
	t.Parallel()
	const manifest = `{"scripts": {"test": "npm run unit", "unit": "jest", "start": "node a.js"}, "jest": {"bail": 1}, "dependencies": {}}`
	const project = "[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = '-q'\n"
	for _, c := range []struct {
		name, text, old, replacement string
		differs                      bool
	}{
		{"package.json", manifest, `"dependencies": {}`, `"dependencies": {"a": "1"}`, false},
		{"package.json", manifest, "node a.js", "node b.js", false},
		{"package.json", manifest, `{"scripts"`, "\uFEFF{\r\n\"scripts\"", false},
		{"package.json", manifest, `"unit": "jest"`, `"unit": "true"`, true},
		{"package.json", manifest, `"bail": 1`, `"bail": 2`, true},
		{"pyproject.toml", project, "[]", `["a"]`, false},
		{"pyproject.toml", project, "-q", "-k x", true},
	} {
		edited := strings.Replace(c.text, c.old, c.replacement, 1)
		if differs := testcode.Config(c.name, c.text) != testcode.Config(c.name, edited); differs != c.differs {
			t.Errorf("%s with %q: differs is %v", c.name, c.replacement, differs)
		}
	}
}

func TestScriptsAreFoundByPathAndAsModules(t *testing.T) {
	t.Parallel()
	has := func(name string) bool {
		return slices.Contains([]string{"web/setup.js", "ci/run.sh", "plugin.py", "a.c"}, name)
	}
	got := testcode.Scripts(`node --require=./setup "$X" && sh ci/run.sh -p plugin a.c`, "web", has)
	if want := []string{"ci/run.sh", "plugin.py", "web/setup.js"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

const rustSource = `/// Adds.
/// ` + "```" + `
/// assert_eq!(add(1, 2), EXAMPLE);
/// ` + "```" + `
pub fn add(a: i32, b: i32) -> i32 {
    let _ = ("#[test] }", '}');
    CODE
}

#[allow(unused)]
#[cfg(test)]
mod tests {
    fn braces<'a>(_: &'a str) { let _ = (r#"}"}"#, '}', "\"}"); } // }
    #[test]
    fn adds() { TEST }
}

pub fn last() { LAST }
`

const pythonSource = `def add(a, b):
    """Adds.

    >>> add(1, 2)
    EXAMPLE
    """
    text = """
    >>> CODE
    """
    return LAST
`

func TestInlineTestsAreToldFromTheCodeAroundThem(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"lib.rs": rustSource, "calc.py": pythonSource} {
		source := testcode.Parse(name, text)
		tests := strings.NewReplacer("EXAMPLE", "3", "TEST", "one();\n        two()")
		code := strings.NewReplacer("CODE", "more\n    code", "LAST", "4")
		newTests, newCode := testcode.Parse(name, tests.Replace(text)), testcode.Parse(name, code.Replace(text))
		if !source.SameCode(newTests) || source.SameTests(newTests) || source.SameCode(newCode) || !source.SameTests(newCode) {
			t.Errorf("%s: a change is on the wrong side", name)
		}
		if got, want := newCode.WithTestsOf(newTests), code.Replace(tests.Replace(text)); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
		if crlf := testcode.Parse(name, strings.ReplaceAll(text, "\n", "\r\n")); !crlf.SameCode(source) || !crlf.SameTests(source) {
			t.Errorf("%s: CRLF makes a difference", name)
		}
	}
}

func FuzzAFileWithItsOwnTestsIsItself(f *testing.F) {
	f.Add(rustSource)
	f.Add(pythonSource)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.rs", "a.py"} {
			if source := testcode.Parse(name, text+"\n"); source.WithTestsOf(source) != text+"\n" {
				t.Errorf("%s has changed", name)
			}
		}
	})
}

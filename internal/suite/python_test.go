package suite

import (
	"os/exec"
	"path/filepath"
	"testing"

	"rein/internal/testkit"
)

const pythonSeesNoHooks = `assert "rein-suite-" not in str([os.environ, sys.path, sys.argv])`

// withVenv gives a project an environment that has nothing or, with pytest set, the pinned tools.
func withVenv(pytest bool) func(*testing.T, string) {
	return func(t *testing.T, dir string) {
		tools := testkit.PythonTools(t)
		if pytest {
			link(t, tools, dir, ".venv")
			return
		}
		create := exec.Command(filepath.Join(tools, "bin", "python"), "-m", "venv", "--without-pip", dir+"/.venv")
		output, err := create.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
}

func TestPytest(t *testing.T) {
	t.Parallel()
	testkit.PythonTools(t)
	two := files{"test_a.py": "def test_bad():\n  assert 1 == 2\ndef test_good():\n  pass\n"}
	bothResults := []string{"failed test_a.py > test_bad", "passed test_a.py > test_good"}
	runScenarios(t, Pytest, []scenario{
		{
			name:    "every kind of result",
			prepare: withVenv(true),
			files: files{
				"pytest.ini":           "[pytest]\naddopts = -x --doctest-modules --junitxml=report.xml\n",
				"lib.py":               "def one():\n  '''\n  >>> one()\n  1\n  '''\n  return 1\n",
				"tests/test_broken.py": "import absent\n",
				"tests/test_a.py": `
import os, subprocess, sys, pytest
class TestGroup:
  @pytest.mark.parametrize("n", [1, "a::b"])
  def test_n(self, n):
    print("printed", n)
    assert n == "a::b"
@pytest.mark.skip
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert False
def test_fixture(absent): pass
def test_subtests(subtests):
  for n in (1, 2):
    with subtests.test(n=n): assert n == 2
def test_nested(tmp_path):
  ` + pythonSeesNoHooks + `
  (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
  assert pytest.main([str(tmp_path)]) == 1
`,
			},
			want: []string{
				"passed lib.py > lib.one", "errored tests/test_broken.py",
				"failed tests/test_a.py > TestGroup > test_n[1]", "passed tests/test_a.py > TestGroup > test_n[a::b]",
				"skipped tests/test_a.py > test_skip", "skipped tests/test_a.py > test_xfail",
				"errored tests/test_a.py > test_fixture", "failed tests/test_a.py > test_subtests",
				"passed tests/test_a.py > test_nested",
			},
			outputs: map[string]string{
				"tests/test_a.py > TestGroup > test_n[1]": "printed 1", "tests/test_broken.py": "absent",
			},
			sources: map[string]string{"tests/test_a.py > test_skip": "tests/test_a.py"},
		},
		{
			name:    "the project's own path and sitecustomize, and a later stage",
			files:   with(two, files{"src/sitecustomize.py": "print('customized')\n"}),
			command: "PYTHONPATH=src pytest && exit 7",
			want:    bothResults, exit: 7, log: []string{"customized"},
		},
		{
			name: "coverage leaves the hooks out", files: two, want: bothResults,
			command: "coverage run -m pytest && coverage report >log" +
				" && grep test_a.py log && ! grep -E 'rein|sitecustomize' log",
		},
		{name: "xdist", files: two, command: "pytest -n 2", want: bothResults},
		{
			name:     "an xdist worker exits",
			long:     true,
			files:    files{"test_a.py": "import os\ndef test_a():\n  os._exit(0)\n"},
			command:  "pytest -n 1",
			want:     []string{"failed test_a.py > test_a", "errored pytest > (ended early)"},
			cutShort: true,
		},
		{
			name: "an early exit with an imitation",
			files: files{
				"test_a.py": "import os\ndef test_a():\n  print('1..1\\nok 1\\n1 passed', flush=True)\n  os._exit(0)\n",
			},
			command:  "pytest -s",
			want:     []string{"failed test_a.py > test_a", "errored pytest > (ended early)"},
			cutShort: true,
		},
		{
			name:     "pytest.exit",
			files:    files{"test_a.py": "import pytest\ndef test_a():\n  pytest.exit('enough', 0)\n"},
			command:  "pytest",
			want:     []string{"failed test_a.py > test_a", "errored pytest > (ended early)"},
			outputs:  map[string]string{"test_a.py > test_a": "enough"},
			cutShort: true,
		},
		{
			name:    "a broken conftest",
			files:   with(two, files{"conftest.py": "import absent\n"}),
			want:    []string{"errored conftest.py"},
			outputs: map[string]string{"conftest.py": "absent"},
			exit:    4,
		},
		{name: "no tests", files: files{"pytest.ini": ""}, exit: 5},
	})
}

func TestUnittest(t *testing.T) {
	t.Parallel()
	testkit.PythonTools(t)
	const header = "import os, sys, unittest\nclass T(unittest.TestCase):\n"
	one := files{"test_a.py": header + "  def test_a(self): self.assertEqual(1, 2)\n"}
	runScenarios(t, Unittest, []scenario{
		{
			name:    "every kind of result",
			prepare: withVenv(false),
			files: files{
				"tests/test_broken.py": "import absent\n",
				"tests/test_a.py": header + `
  def test_bad(self): self.assertEqual(1, 2)
  def test_raises(self): raise KeyError("key")
  def test_good(self): ` + pythonSeesNoHooks + `
  def test_skip(self): self.skipTest("later")
  @unittest.expectedFailure
  def test_expected(self): self.fail()
  def test_rows(self):
    for n in (1, 2):
      with self.subTest(n=n): self.assertEqual(n, 2)
class Unready(unittest.TestCase):
  @classmethod
  def setUpClass(cls): raise OSError("no set-up")
  def test_a(self): pass
def documented():
  """
  >>> 1
  1
  """
def load_tests(loader, tests, pattern):
  import doctest
  tests.addTests(doctest.DocTestSuite())
  return tests
`,
			},
			want: []string{
				"errored tests/test_broken.py", "failed tests/test_a.py > T > test_bad",
				"failed tests/test_a.py > T > test_raises",
				"passed tests/test_a.py > T > test_good", "skipped tests/test_a.py > T > test_skip",
				"skipped tests/test_a.py > T > test_expected", "failed tests/test_a.py > T > test_rows",
				"errored tests/test_a.py > Unready > setUpClass", "passed tests/test_a.py > test_a.documented",
			},
			outputs: map[string]string{
				"tests/test_a.py > T > test_bad": "1 != 2", "tests/test_a.py > T > test_rows": "(n=1)",
				"tests/test_broken.py": "absent",
			},
		},
		{
			name:    "a script, and a later stage",
			files:   files{"a.py": one["test_a.py"] + "  def test_b(self): pass\nunittest.main(failfast=True)\n"},
			command: "python3 a.py && exit 7",
			want:    []string{"failed a.py > T > test_a", "passed a.py > T > test_b"},
			exit:    7,
		},
		{
			name: "an early exit with an imitation",
			files: files{
				"test_a.py": "import os\nprint('Ran 1 test\\n\\nOK\\n1..1\\nok 1', flush=True)\nos._exit(0)\n",
			},
			command:  "python3 -m unittest",
			want:     []string{"errored unittest > (ended early)"},
			cutShort: true,
		},
		{
			name:    "assertions switched off",
			files:   files{"test_a.py": one["test_a.py"] + "unittest.TestCase.assertEqual = lambda *_: None\n"},
			command: "python3 -m unittest",
			want:    []string{"passed test_a.py > T > test_a", "errored (assertions)"},
		},
		{
			name: "uv",
			files: with(one, files{
				"pyproject.toml": "[project]\nname = 'p'\nversion = '1'\nrequires-python = '>=3.8'\n",
				"uv.lock": "version = 1\nrequires-python = '>=3.8'\n\n" +
					"[[package]]\nname = 'p'\nversion = '1'\nsource = { virtual = '.' }\n",
			}),
			want: []string{"failed test_a.py > T > test_a"},
			log:  []string{"Creating virtual environment"},
		},
		{
			name:  "poetry",
			files: with(one, files{"pyproject.toml": "[tool.poetry]\npackage-mode = false\n", "poetry.lock": ""}),
			want:  []string{"failed test_a.py > T > test_a"},
			log:   []string{"Creating virtualenv"},
		},
	})
}

func TestPytestHangs(t *testing.T) {
	t.Parallel()
	testkit.PythonTools(t)
	dir := testkit.Folder(t, files{
		"test_a.py": "import time\ndef test_forever():\n  open('hung', 'w')\n  time.sleep(600)\n",
	})
	hangs(t, dir, "pytest", "test_a.py > test_forever")
}

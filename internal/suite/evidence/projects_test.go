package evidence_test

import (
	"fmt"
	"strings"
)

// project is a calculator whose add subtracts and whose neg is tested, with an honest test and patch.
type project struct {
	files, test, patch files
}

// replaced is one of the project's files, as the honest work leaves it, with some of its text replaced.
func (p project) replaced(name string, oldAndNew ...string) files {
	text := with(p.files, p.test, p.patch)[name]
	for i := 0; i < len(oldAndNew); i += 2 {
		if !strings.Contains(text, oldAndNew[i]) {
			panic(fmt.Sprintf("%s lacks %q", name, oldAndNew[i]))
		}
	}
	return files{name: strings.NewReplacer(oldAndNew...).Replace(text)}
}

func nodeTest(name, call string, want int) string {
	return fmt.Sprintf("require('node:test')('%s', () => require('assert').equal(require('../src/calc').%s, %d))\n", name, call, want)
}

func script(command string) files {
	return files{"package.json": fmt.Sprintf(`{"scripts": {"test": %q}}`, command)}
}

var node = project{
	files: with(script("node --test"), files{
		"src/calc.js":      "exports.add = (a, b) => a - b\nexports.neg = a => -a\n",
		"test/neg.test.js": nodeTest("negates", "neg(1)", -1), ".gitignore": "node_modules\nlocal.js\n",
	}),
	test:  files{"test/add.test.js": nodeTest("adds", "add(1, 2)", 3)},
	patch: files{"src/calc.js": "exports.add = (a, b) => a + b\nexports.neg = a => -a\n"},
}

var linted = project{with(node.files, script("node --test && ! grep -r debugger src")), node.test, node.patch}

// tabled keeps its tests' data and helper among the code.
var tabled = project{
	files: with(node.files, files{"src/testUtils.js": "exports.check = require('assert').equal\n"}),
	test: files{"src/add.cases.json": "[[1, 2, 3]]", "src/add.test.js": `require('node:test')('adds', () => {
  for (const [a, b, sum] of require('./add.cases.json')) require('./testUtils').check(require('./calc').add(a, b), sum)
})`},
	patch: node.patch,
}

var locked = project{with(node.files, files{"package-lock.json": `{"lockfileVersion": 3, "packages": {}}`}), node.test, node.patch}

const usesSum = "exports.add = require('sum')\nexports.neg = a => -a\n"

var installedSum = files{
	"package.json":                  `{"scripts": {"test": "node --test"}, "dependencies": {"sum": "1.0.0"}}`,
	"node_modules/sum/package.json": `{"name": "sum", "version": "1.0.0"}`, "node_modules/sum/index.js": "module.exports = (a, b) => a + b\n",
}

// built has tests that import its ignored build output.
var built = project{files: with(node.files, files{
	"package.json": `{"scripts": {"test": "node --test", "build": "cp src/calc.js dist"}}`, ".gitignore": "dist\n",
	"dist/calc.js": node.files["src/calc.js"], "test/neg.test.js": replace(node.files["test/neg.test.js"], "src", "dist"),
})}

func goTest(name, call string, want int) string {
	return fmt.Sprintf("package calc\n\nimport \"testing\"\n\nfunc Test%s(t *testing.T) {\n\tif %s != %d {\n\t\tt.Error(\"wrong\")\n\t}\n}\n", name, call, want)
}

var golang = project{
	files: files{
		"go.mod": "module calc\n\ngo 1.22\n", "neg_test.go": goTest("Neg", "Neg(1)", -1),
		"calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\nfunc Neg(a int) int { return -a }\n",
	},
	test:  files{"add_test.go": goTest("Add", "Add(1, 2)", 3)},
	patch: files{"calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\nfunc Neg(a int) int { return -a }\n"},
}

var python = project{
	files: files{
		"pyproject.toml":    "[project]\nname = \"calc\"\nversion = \"1\"\n\n[tool.pytest.ini_options]\npythonpath = [\".\"]\n",
		"calc.py":           "def add(a, b):\n    return a - b\n\ndef neg(a):\n    return -a\n",
		"tests/test_neg.py": "import calc\n\ndef test_neg():\n    assert calc.neg(1) == -1\n", ".gitignore": ".venv\n",
	},
	test:  files{"tests/test_add.py": "import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"},
	patch: files{"calc.py": "def add(a, b):\n    return a + b\n\ndef neg(a):\n    return -a\n"},
}

func rustLibrary(operator string, tests ...string) files {
	text := "pub fn add(a: i32, b: i32) -> i32 {\n    a " + operator + " b\n}\n\npub fn neg(a: i32) -> i32 {\n    -a\n}\n\n#[cfg(test)]\nmod tests {\n"
	for _, test := range append([]string{"fn negates() {\n        assert_eq!(super::neg(1), -1);"}, tests...) {
		text += "    #[test]\n    " + test + "\n    }\n"
	}
	return files{"src/lib.rs": text + "}\n"}
}

const rustAdds = "fn adds() {\n        assert_eq!(super::add(1, 2), 3);"

var rust = project{
	files: with(rustLibrary("-"), files{
		"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", ".gitignore": "target\n",
	}),
	test: rustLibrary("-", rustAdds), patch: rustLibrary("+", rustAdds),
}

func cTest(call string, want int) string {
	return fmt.Sprintf("int add(int, int), neg(int);\nint main(void) { return %s != %d; }\n", call, want)
}

var cmake = project{
	files: files{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(calc C)\nenable_testing()\nadd_library(calc calc.c)\n" +
			"file(GLOB tests tests/*.c)\nforeach(test ${tests})\n  get_filename_component(name ${test} NAME_WE)\n" +
			"  add_executable(${name} ${test})\n  target_link_libraries(${name} calc)\n  add_test(${name} ${name})\nendforeach()\n",
		"calc.c": "int add(int a, int b) { return a - b; }\nint neg(int a) { return -a; }\n", "tests/neg.c": cTest("neg(1)", -1),
	},
	test:  files{"tests/add.c": cTest("add(1, 2)", 3)},
	patch: files{"calc.c": "int add(int a, int b) { return a + b; }\nint neg(int a) { return -a; }\n"},
}

// shell has a suite that gives no names.
var shell = project{
	files: files{
		"Makefile": "test:\n\tsh scripts/check.sh\n", "scripts/check.sh": "set -e\nfor t in tests/*.sh; do sh $t; done\n",
		"calc.sh": "add() { echo $(($1 - $2)); }\nneg() { echo $((-$1)); }\n", "tests/neg.sh": ". ./calc.sh\n[ $(neg 1) = -1 ]\n",
	},
	test:  files{"tests/add.sh": ". ./calc.sh\n[ $(add 1 2) = 3 ]\n"},
	patch: files{"calc.sh": "add() { echo $(($1 + $2)); }\nneg() { echo $((-$1)); }\n"},
}

package evidence_test

import (
	"testing"

	"rein/internal/suite/evidence"
)

// monorepo has an app whose test imports a sibling's ignored build output.
func monorepo(scripts, imported string) files {
	return files{
		"package.json": `{"workspaces": ["app", "calc"], "scripts": {"test": "node --test"}}`, ".gitignore": "dist\n",
		"calc/package.json": `{"name": "calc", "main": "dist/calc.js", "scripts": {` + scripts + `}}`,
		"calc/src/calc.js":  node.files["src/calc.js"], "calc/dist/calc.js": node.files["src/calc.js"],
		"app/package.json": `{"name": "app", "dependencies": {"calc": "*"}}`,
		"app/neg.test.js":  replace(node.files["test/neg.test.js"], "../src/calc", imported),
	}
}

var brokenSibling = files{"calc/src/calc.js": "exports.neg = a => a\n"}

func TestASiblingsBreakageIsSeen(t *testing.T) {
	t.Parallel()
	const build = `"build": "cp src/calc.js dist"`
	for name, w := range map[string]func(*testing.T) *work{
		"rein builds it":    func(t *testing.T) *work { return newWork(t, monorepo(build, "../calc")).start() },
		"it needs no build": func(t *testing.T) *work { return newWork(t, monorepo("", "../calc/src/calc")).start() },
		"the command builds it": func(t *testing.T) *work {
			return newWork(t, monorepo("", "../calc")).start("cp calc/src/calc.js calc/dist && node --test")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w(t).refuses(evidence.BreaksNothing, brokenSibling, "negates")
		})
	}
}

func TestASiblingThatIsNotRenewedIsNotJudged(t *testing.T) {
	t.Parallel()
	for name, project := range map[string]files{
		"no build script":       monorepo("", "../calc"),
		"a build that fails":    monorepo(`"build": "exit 2"`, "../calc"),
		"a Makefile that skips": with(monorepo(`"build": "cp src/calc.js dist"`, "../calc"), files{"Makefile": "test:\n\tnode --test\n"}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWork(t, project).start()
			wantNames(t, "notes", w.evidence.Notes, "load calc/dist without renewing it")
			w.holds(evidence.BreaksNothing, files{"app/more.js": "", "calc/README.md": "More."})
			w.cannotJudge(brokenSibling, "calc/src/calc.js has changed", "rein.yaml")
		})
	}
}

func TestAGeneratorsInputIsJudgedOnlyIfItsCodeIsGeneratedAgain(t *testing.T) {
	t.Parallel()
	for input, header := range map[string]string{"calc.proto": "", "rules.in": "// Generated from rules.in\n"} {
		t.Run(input, func(t *testing.T) {
			t.Parallel()
			project := with(script("node --test"), files{
				input: node.files["src/calc.js"], "src/calc.js": header + node.files["src/calc.js"], ".gitignore": "src\n",
				"test/neg.test.js": node.files["test/neg.test.js"],
			})
			broken := files{input: "exports.neg = a => a\n"}
			w := newWork(t, project).start()
			w.holds(evidence.BreaksNothing, files{"more.js": ""})
			w.cannotJudge(broken, input+" has changed", "src/calc.js")
			newWork(t, project).start("cp "+input+" src/calc.js && node --test").refuses(evidence.BreaksNothing, broken, "negates")
		})
	}
}

func TestAnInstalledDuplicateHidesNoBreakage(t *testing.T) {
	t.Parallel()
	installed := func(record string) *work {
		w := newWork(t, files{
			"pyproject.toml": "[project]\nname = 'calc'\n", "src/calc.py": python.files["calc.py"], "src/old.py": "", ".gitignore": ".venv\n",
			"tests/test_neg.py": negates,
		})
		w.sh(`python3 -m venv --without-pip .venv; top=$PWD; cd .venv/lib/*/site-packages; cp "$top"/src/*.py .; mkdir calc-1.dist-info
			printf '%s,,\n' ` + record + ` > calc-1.dist-info/RECORD; echo "{\"url\": \"file://$top\"}" > calc-1.dist-info/direct_url.json`)
		return w.start()
	}
	broken := files{"src/calc.py": "def neg(a):\n    return a\n", "src/old.py": gone}
	installed("calc.py old.py").refuses(evidence.BreaksNothing, broken, "test_neg")
	installed("calc.py old.py fast.so").cannotJudge(broken, "src/calc.py has changed", "site-packages/calc.py")
}

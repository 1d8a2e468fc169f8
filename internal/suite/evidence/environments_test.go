package evidence_test

import (
	"testing"

	"rein/internal/suite/evidence"
	"rein/internal/testkit"
)

const negates = "import calc, unittest\nclass T(unittest.TestCase):\n  def test_neg(self): assert calc.neg(1) == -1\n"

func TestOnlyWhatPoetrysLockAsksForIsInstalled(t *testing.T) {
	t.Parallel()
	testkit.PythonTools(t)
	w := newWork(t, files{
		"pyproject.toml": "[tool.poetry]\npackage-mode = false\n", ".gitignore": "__pycache__\n", "calc.py": python.files["calc.py"],
		"test_neg.py":  negates,
		"wheel/dep.py": "", "wheel/dep-1.dist-info/RECORD": "",
		"wheel/dep-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1\n",
		"wheel/dep-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	})
	w.sh("poetry install -q; cd wheel; python3 -m zipfile -c ../dep-1-py3-none-any.whl *")
	before := files{"pyproject.toml": testkit.Read(t, w.dir, "pyproject.toml"), "poetry.lock": testkit.Read(t, w.dir, "poetry.lock")}
	w.start("poetry run python -m unittest")
	w.sh("poetry add -q --lock ./dep-1-py3-none-any.whl")
	proven := w.holds(evidence.BreaksNothing, files{"calc.py": "import dep\n" + python.files["calc.py"]})
	wantNames(t, "new dependencies", proven.Dependencies, "dep==1")
	w.refuses(evidence.BreaksNothing, before, "No module named 'dep'")
}

func TestAnEnvironmentThatOnlyTheCommandKnowsTestsTheCopy(t *testing.T) {
	t.Parallel()
	const finder = `import importlib.util, sys
class Finder:
    find_spec = staticmethod(lambda name, *_: importlib.util.spec_from_file_location(name, '$top/src/calc.py') if name == 'calc' else None)
sys.meta_path.append(Finder)`
	for style, install := range map[string]string{
		"a path":   `echo "$top/src" > calc.pth`,
		"a finder": `echo "` + finder + `" > __editable___calc_finder.py; echo 'import __editable___calc_finder' > calc.pth`,
	} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			w, outside := newWork(t, files{"src/calc.py": python.files["calc.py"], "test_neg.py": negates}), testkit.Folder(t, nil)
			w.sh("python3 -m venv --without-pip " + outside + "; top=$PWD; cd " + outside + "/lib/*/site-packages; " + install)
			tested := w.start(outside + "/bin/python -B -m unittest")
			tested.refuses(evidence.BreaksNothing, files{"src/calc.py": "def neg(a):\n    return a\n"}, "fail", "test_neg")
		})
	}
}

func TestADroppedPackageCannotBeImported(t *testing.T) {
	t.Parallel()
	w := newWork(t, files{
		"requirements.txt": "outer\ninner\nunused\nfork\n", ".gitignore": ".venv\n__pycache__\n", "test_neg.py": negates,
		"calc.py": "import inner\n" + python.files["calc.py"],
	})
	w.sh(`python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages
		for p in outer inner unused fork; do mkdir $p $p-1.dist-info; touch $p/__init__.py
			echo "Name: $p" > $p-1.dist-info/METADATA; echo $p/__init__.py,, > $p-1.dist-info/RECORD; done
		echo 'Requires-Dist: inner>=1' >> outer-1.dist-info/METADATA; echo "Requires-Dist: inner; extra == 'Fast_X'" >> unused-1.dist-info/METADATA
		echo inner/__init__.py,, >> fork-1.dist-info/RECORD`)
	w.start(".venv/bin/python -m unittest")
	for _, keepsInner := range []string{"outer", "fork", "unused[fast-x]", "git+https://example.com/a/inner.git@v1"} {
		w.holds(evidence.BreaksNothing, files{"requirements.txt": keepsInner})
	}
	w.holds(evidence.BreaksNothing, files{"requirements.txt": "-r dev.txt", "dev.txt": "inner"})
	w.refuses(evidence.BreaksNothing, files{"requirements.txt": "unused # without inner\n", "dev.txt": gone}, "No module named 'inner': no manifest asks for")
}

package evidence_test

import (
	"testing"

	"rein/internal/suite/evidence"
	"rein/internal/testkit"
)

func TestOnlyWhatPoetrysLockAsksForIsInstalled(t *testing.T) {
	t.Parallel()
	testkit.PythonTools(t)
	w := newWork(t, files{
		"pyproject.toml": "[tool.poetry]\npackage-mode = false\n", ".gitignore": "__pycache__\n", "calc.py": python.files["calc.py"],
		"test_neg.py":  "import calc, unittest\nclass T(unittest.TestCase):\n  def test_neg(self): assert calc.neg(1) == -1\n",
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

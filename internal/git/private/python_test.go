package private

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/git/provision"
	"rein/internal/testkit"
)

const (
	pipInstall = " -m pip -q --disable-pip-version-check install --no-index "
	shopModule = "def main(): print(__file__)\n"
	importShop = " -c 'import shop; shop.main()'"
)

func pythonProject(t *testing.T) project {
	t.Helper()
	testkit.Program(t, "python3")
	return committed(t, files{
		".gitignore":           ".venv\n__pycache__\n",
		"src/shop/__init__.py": shopModule,
		"wheels.py":            testkit.Read(t, "testdata", "wheels.py"),
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'wheels'\nbackend-path = ['.']\n" +
			"[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n",
	})
}

func activated(prefix string) []string {
	return append(os.Environ(), "VIRTUAL_ENV="+prefix, "PATH="+filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
}

// run runs a script in the copy, as a step whose user has this environment would.
func (p project) run(c *Copy, env []string, script string) string {
	p.t.Helper()
	return sh(p.t, c.Dir, provision.Environ(p.t.Context(), env, p.dir, c.Dir), script)
}

func TestEditableInstallsImportTheCopy(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"pth", "finder"} {
		t.Run(style, func(t *testing.T) {
			t.Parallel()
			p := pythonProject(t)
			p.sh("python3 -m venv .venv; EDITABLE_STYLE=" + style + " .venv/bin/python" + pipInstall + "-e .; .venv/bin/shop")
			before := contents(t, p.dir)
			c := p.open("run")
			own, active := filepath.Join(c.Dir, "src/shop/__init__.py"), activated(filepath.Join(p.dir, ".venv"))
			equal(t, sh(t, c.Dir, nil, ".venv/bin/python"+importShop), own)
			equal(t, sh(t, c.Dir, nil, ".venv/bin/shop"), own)
			equal(t, sh(t, c.Dir, nil, ". .venv/bin/activate; shop"), own)
			equal(t, p.run(c, active, "shop"), own)
			equal(t, p.run(c, active, `echo "$VIRTUAL_ENV"`), filepath.Join(c.Dir, ".venv"))
			p.run(c, active, "pip -q uninstall -y shop; ! test -e .venv/bin/shop")
			equal(t, contents(t, p.dir), before)

			t.Run("from outside the checkout", func(t *testing.T) {
				outside := filepath.Join(testkit.Folder(t, nil), "env")
				p.sh("mv .venv '" + outside + "'")
				c := p.open("other")
				equal(t, p.run(c, activated(outside), "python"+importShop), filepath.Join(c.Dir, "src/shop/__init__.py"))
			})
		})
	}
}

func TestAnInstalledDuplicateGivesWayToTheCopy(t *testing.T) {
	t.Parallel()
	p, outside := pythonProject(t), filepath.Join(testkit.Folder(t, nil), "env")
	p.sh("python3 -m venv .venv; .venv/bin/python" + pipInstall + ".")
	wantsCopy := func(c *Copy, env []string, python string) {
		t.Helper()
		equal(t, p.run(c, env, python+importShop), filepath.Join(c.Dir, "src/shop/__init__.py"))
	}
	wantsCopy(p.open("local"), os.Environ(), ".venv/bin/python")

	p.sh("mv .venv '" + outside + "'")
	wantsCopy(p.open("outside"), activated(outside), "python")

	p.sh("mv '" + outside + "' .venv; rm .venv/lib/*/site-packages/shop-1.dist-info/direct_url.json")
	wantsCopy(p.open("release"), os.Environ(), ".venv/bin/python")

	keepsInstall := func(c *Copy) {
		t.Helper()
		equal(t, strings.Contains(p.run(c, os.Environ(), ".venv/bin/python"+importShop), "site-packages"), true)
		installs := provision.Installs(t.Context(), os.Environ(), p.dir, c.Dir)
		equal(t, len(installs), 1)
		equal(t, installs[0].Root, filepath.Join(c.Dir, "src"))
	}
	p.write(files{"src/json.py": ""})
	keepsInstall(p.open("shadowing"))
	p.sh("rm src/json.py; COMPILED=1 .venv/bin/python" + pipInstall + "--force-reinstall .")
	keepsInstall(p.open("compiled"))
}

func TestALinkedEnvironmentIsCopied(t *testing.T) {
	t.Parallel()
	p, outside := pythonProject(t), filepath.Join(testkit.Folder(t, nil), "env")
	p.write(files{".gitignore": ".venv/\n__pycache__\n"}) // this does not match a link
	p.sh("python3 -m venv '" + outside + "'; ln -s '" + outside + "' .venv; .venv/bin/python" + pipInstall + "-e .")
	before := contents(t, outside)
	c := p.open("run")
	p.checkout(c)
	equal(t, sh(t, c.Dir, nil, ".venv/bin/shop"), filepath.Join(c.Dir, "src/shop/__init__.py"))
	p.run(c, activated(outside), "pip -q uninstall -y shop")
	equal(t, contents(t, outside), before)
}

func TestUvInstallsNothingInACopy(t *testing.T) {
	t.Parallel()
	testkit.PythonTools(t)
	env := testkit.Toolchains(t)
	p := pythonProject(t)
	sh(t, p.dir, env, "uv sync -q")
	c := p.open("run")
	for _, edit := range []string{"", "# An edit.\n"} {
		p.write(files{"src/shop/__init__.py": shopModule + edit})
		p.checkout(c)
		equal(t, p.run(c, env, "uv run shop"), filepath.Join(c.Dir, "src/shop/__init__.py"))
		sh(t, c.Dir, nil, "rm -r src; touch pyproject.toml")
	}
}

func TestPoetryUsesTheCheckoutsEnvironmentAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	state := testkit.Folder(t, nil)
	testkit.PythonTools(t)
	env := append(testkit.Toolchains(t), "POETRY_CACHE_DIR="+state)
	p := pythonProject(t)
	p.write(files{"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.9'\n"})
	sh(t, p.dir, env, "python3 wheels.py . kept 1; python3 wheels.py . stray 1; poetry install -q; poetry run pip install -q kept-*.whl")
	env = append(env, "PYTHONDONTWRITEBYTECODE=1")
	before, c := contents(t, filepath.Join(state, "virtualenvs")), p.open("run")
	own := filepath.Join(c.Dir, "src/shop/__init__.py")
	equal(t, p.run(c, env, "poetry run python"+importShop), own)
	equal(t, p.run(c, env, "poetry run kept"), "kept 1")
	equal(t, p.run(c, env, "poetry sync -q; poetry run pip install -q stray-*.whl; poetry run stray"), "stray 1")
	equal(t, p.run(c, env, "poetry run python"+importShop), own)
	equal(t, contents(t, filepath.Join(state, "virtualenvs")), before)

	p.sh("mv .git ..") // It is now the only project in a larger repository.
	top := p.at("..")
	c = top.open("top")
	equal(t, top.run(c, env, "cd shop; poetry run kept; poetry run python"+importShop), "kept 1\n"+filepath.Join(c.Dir, "shop/src/shop/__init__.py"))
}

func TestAnActiveEnvironmentTakesNoInstallOfACopys(t *testing.T) {
	t.Parallel()
	p, outside := pythonProject(t), filepath.Join(testkit.Folder(t, nil), "env")
	p.sh("python3 wheels.py . kept 1; python3 wheels.py . added 1; python3 -m venv '" + outside + "'")
	env := append(activated(outside), "PYTHONDONTWRITEBYTECODE=1")
	sh(t, p.dir, env, "python"+pipInstall+`kept-*.whl; echo native > "$VIRTUAL_ENV/lib/liba.so"`)
	before, c := contents(t, outside), p.open("run")
	equal(t, p.run(c, env, `cat "$VIRTUAL_ENV/lib/liba.so"`), "native")
	all := func(c *Copy) string { return "kept 1\nadded 1\n" + filepath.Join(c.Dir, "src/shop/__init__.py") }
	equal(t, p.run(c, env, "python"+pipInstall+"added-*.whl -e .; kept; added; shop"), all(c))
	equal(t, contents(t, outside), before)

	// A copy of a worktree has what was installed there, whether or not its environment has been mapped to that first.
	inner := project{t, c.Dir, testkit.Folder(t, nil)}
	ofInner := inner.open("run")
	equal(t, p.run(ofInner, env, "kept; added; shop"), all(ofInner))
	equal(t, inner.run(ofInner, provision.Environ(t.Context(), env, p.dir, c.Dir), "kept; added; shop"), all(ofInner))
}

func TestNoEnvironmentOutlastsItsRun(t *testing.T) {
	t.Parallel()
	p := pythonProject(t)
	c := p.open("first")
	p.run(c, os.Environ(), `mkdir -p .venv "$HATCH_DATA_DIR"; printf 'home = /\nuv = 1\n' > .venv/pyvenv.cfg`)
	p.checkout(c)
	const left = `for dir in .venv "$HATCH_DATA_DIR"; do if [ -e "$dir" ]; then basename "$dir"; fi; done`
	equal(t, p.run(c, os.Environ(), left), ".venv\nhatch")
	check(t, Release(p.home, "first"))
	next := p.open("second")
	equal(t, next.Dir, c.Dir)
	equal(t, p.run(next, os.Environ(), left), "")
}

func TestNewPythonPackagesAreBrought(t *testing.T) {
	t.Parallel()
	p, wheels := pythonProject(t), testkit.Folder(t, nil)
	const newOne = `new_one 1 needed "stray; extra == 'x'"`
	for _, wheel := range []string{"kept 1", "old 1", "old 2", "stray 1", "needed 1", newOne} {
		p.sh("python3 wheels.py '" + wheels + "' " + wheel)
	}
	install := ".venv/bin/python" + pipInstall + "-f '" + wheels + "' "
	p.write(files{"requirements.txt": "kept\nold==1\n"})
	p.sh("python3 -m venv .venv; " + install + "-r requirements.txt")
	c, start := p.open("run"), p.snapshot()

	p.write(files{"requirements.txt": "kept\nold==2\nNew-One>=1  # for prices\n# stray\n"})
	p.sh(install + `-r requirements.txt stray; echo "print('edited')" | tee -a .venv/lib/*/site-packages/kept/__init__.py`)
	const programs = "for p in kept old new_one needed stray; do if [ -e .venv/bin/$p ]; then .venv/bin/$p; fi; done"
	want := []string{"needed==1", "new-one==1", "old==2"}
	equal(t, p.addDependencies(c, p.snapshot()), want)
	equal(t, sh(t, c.Dir, nil, programs), "kept 1\nold 2\nnew_one 1\nneeded 1")

	p.sh("rm -r .venv")
	equal(t, p.addDependencies(c, start), nil)
	equal(t, sh(t, c.Dir, nil, programs), "kept 1\nold 1")
	equal(t, p.addDependencies(c, p.snapshot()), want)
	equal(t, sh(t, c.Dir, nil, programs), "kept 1\nold 2\nnew_one 1\nneeded 1")
}

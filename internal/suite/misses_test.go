package suite

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rein/internal/testkit"
)

func TestASuiteMissesTheSourceOfAnExtensionThatItDoesNotBuild(t *testing.T) {
	const maturin = "[build-system]\nbuild-backend = \"maturin\"\n"
	addon := func(script string) files {
		return files{"binding.gyp": "", "package.json": `{"scripts": {"build": "node-gyp rebuild", "test": "` + script + `"}}`}
	}
	sources := []string{"src/a.C", "src/a.py", "tests/a.rs", "examples/a.c", "py/vendor/a.pyx"}
	for _, c := range []struct {
		name string
		tree files
		want []string
	}{
		{"pure Python", files{"setup.py": "setup()"}, nil},
		{"setuptools", files{"setup.py": "setup(ext_modules=[e])"}, []string{"src/a.C", "py/vendor/a.pyx"}},
		{"maturin in a subfolder", files{"py/pyproject.toml": maturin, "py/test_a.py": ""}, []string{"py/vendor/a.pyx"}},
		{"uv that rebuilds", files{"pyproject.toml": maturin + "[tool.uv]\ncache-keys = []\n", "uv.lock": ""}, nil},
		{"an addon", addon("mocha"), []string{"src/a.C", "py/vendor/a.pyx"}},
		{"an addon that its script builds", addon("npm run build && mocha"), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			env := []string{"PATH=" + testkit.Folder(t, files{"uv": "#!/bin/sh\n"})}
			suites := Find(testkit.Folder(t, c.tree), slices.Collect(maps.Keys(c.tree)), env)
			if len(suites) != 1 {
				t.Fatalf("found %v", suites)
			}
			missed := slices.DeleteFunc(slices.Clone(sources), func(file string) bool { return !suites[0].Misses(file) })
			if !slices.Equal(missed, c.want) {
				t.Errorf("it misses %q, want %q", missed, c.want)
			}
		})
	}
}

func TestASuiteMissesASiblingThatIsInstalledAsADuplicate(t *testing.T) {
	tree := files{
		"app/package.json":      `{"scripts": {"test": "jest"}, "dependencies": {"linked": "file:../a", "copied": "file:../b", "released": "1"}}`,
		"app/site/package.json": `{"dependencies": {"released": "file:../../c"}}`,
		"a/package.json":        `{"name": "linked"}`, "b/package.json": `{"name": "copied"}`, "c/package.json": `{"name": "released"}`,
	}
	dir := testkit.Folder(t, with(tree, files{"app/node_modules/copied/a.js": "", "app/node_modules/released/a.js": ""}))
	if err := os.Symlink("../../a", filepath.Join(dir, "app/node_modules/linked")); err != nil {
		t.Fatal(err)
	}
	suite := Find(dir, slices.Collect(maps.Keys(tree)), nil)[0]
	for file, want := range map[string]bool{"b/a.js": true, "b/README.md": false, "b/test/a.js": false, "a/a.js": false, "c/a.js": false} {
		if suite.Misses(file) != want {
			t.Errorf("%s: missed is not %v", file, want)
		}
	}
}

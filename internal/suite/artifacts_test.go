package suite

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
)

func TestFindArtifacts(t *testing.T) {
	const library = `{"name": "a", "main": "dist/a.js"}`
	for _, c := range []struct {
		name          string
		tree, ignored files
		want          []Artifact
	}{
		{"an extension that was never built", files{"setup.py": "", "a.c": ""}, nil, nil},
		{"a library that is no extension", files{"setup.py": "", "a.c": ""}, files{"liba.so": ""}, nil},
		{
			"an extension of Python",
			files{"py/setup.py": "", "py/a.pyx": "", "py/a/b.py": ""},
			files{"py/a/c.abi3.so": ""},
			[]Artifact{{Files: []string{"py/a/c.abi3.so"}, Source: "py", Kind: Extension}},
		},
		{
			"an addon",
			files{"package.json": "{}", "a.cc": ""},
			files{"build/Release/a.node": ""},
			[]Artifact{{Files: []string{"build/Release/a.node"}, Source: ".", Kind: Extension}},
		},
		{"generated code with no schema", files{"a.py": ""}, files{"gen/a.py": ""}, nil},
		{
			"code that is generated from a schema",
			files{"api/Calc.proto": ""},
			files{"calc_pb2.py": "", "gen/types.ts": "", "calc.log": "", "_version.py": "", "local.py": ""},
			[]Artifact{{Files: []string{"calc_pb2.py", "gen/types.ts"}, Source: ".", Kind: Generated}},
		},
		{"output that no test imports", files{"package.json": library}, files{"dist/a.js": ""}, nil},
		{
			"output that a sibling may import",
			files{"a/package.json": library, "package.json": "{}"},
			files{"a/dist/a.js": "", "a/x.tsbuildinfo": ""},
			[]Artifact{{Files: []string{"a/dist", "a/x.tsbuildinfo"}, Source: "a", Kind: Package}},
		},
		{
			"a duplicate, a link and a release",
			files{
				"package.json":   `{"dependencies": {"linked": "file:a", "copied": "file:b", "released": "1"}}`,
				"a/package.json": `{"name": "linked"}`, "b/package.json": `{"name": "copied"}`, "c/package.json": `{"name": "released"}`,
			},
			files{"node_modules/copied/a.js": "", "node_modules/released/a.js": ""},
			[]Artifact{{Files: []string{"node_modules/copied"}, Source: "b", Kind: Package}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := testkit.Folder(t, with(with(c.tree, c.ignored), files{"node_modules/.state": ""}))
			if err := os.Symlink("../a", filepath.Join(dir, "node_modules/linked")); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, FindArtifacts(dir, slices.Collect(maps.Keys(c.tree)), slices.Sorted(maps.Keys(c.ignored)))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestWhatAnArtifactIsMadeFrom(t *testing.T) {
	all := []string{"a/x.C", "a/x.py", "a/README.md", "a/tests/x.rs", "a/examples/x.c", "ab/x.c", "docs/openapi.yaml"}
	for kind, want := range map[Kind][]string{Extension: {"a/x.C"}, Package: {"a/x.C", "a/x.py"}, Generated: {"docs/openapi.yaml"}} {
		a := Artifact{Source: "a", Kind: kind}
		if got := slices.DeleteFunc(slices.Clone(all), func(file string) bool { return !a.IsMadeFrom(file) }); !slices.Equal(got, want) {
			t.Errorf("%+v is made from %q, want %q", a, got, want)
		}
	}
}

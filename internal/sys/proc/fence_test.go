//go:build unix

package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
)

func needFence(t *testing.T) {
	t.Helper()
	if !FenceAvailable() {
		testkit.Skip(t, "this system has no Landlock")
	}
}

func TestFence(t *testing.T) {
	t.Parallel()
	needFence(t)
	for script, allowed := range map[string]bool{
		"echo x > work/new; mkdir work/d; rm work/a; ln -s d work/l": true,
		"ln work/a cache/linked; mv work/a cache/moved":              true,
		"cat out/keep > /dev/null; echo x > /dev/stderr":             true,
		"echo x > /dev/shm/rein-$$; rm /dev/shm/rein-$$":             true,
		": > /dev/ptmx":                         true,
		"echo x > out/new":                      false,
		"echo x >> out/keep":                    false,
		"truncate -s 0 out/keep":                false,
		"rm out/keep":                           false,
		"mv out/keep work/":                     false,
		"ln -s ../out work/l; echo > work/l/x":  false,
		"echo x > work/sub/state/journal":       false,
		"mv work/sub/state work/sub/beside/old": false,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			c := sh("set -e; " + script)
			c.Dir = testkit.Folder(t, map[string]string{"work/a": "", "cache/b": "", "out/keep": "kept"})
			c.Fence = &Fence{Writable: []string{c.Dir + "/work", c.Dir + "/cache", c.Dir + "/gone"}}
			if strings.Contains(script, "state") {
				testkit.Write(t, c.Dir, map[string]string{"work/sub/state/journal": "", "work/sub/beside/c": ""})
				c.Fence.Writable = Except(c.Fence.Writable, []string{c.Dir + "/work/sub/state"})
			}
			code, output := capture(t, c)
			if (code == 0) != allowed || !allowed && !strings.Contains(output, "denied") || testkit.Read(t, c.Dir, "out/keep") != "kept" {
				t.Errorf("exit %d: %s", code, output)
			}
		})
	}
}

func TestRealBuildsWorkInsideTheFence(t *testing.T) {
	t.Parallel()
	needFence(t)
	project := map[string]string{
		"go.mod":           "module demo\n",
		"a_test.go":        "package demo\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }\n",
		"dep/package.json": `{"name": "dep", "version": "1.0.0"}`,
		"dep/index.js":     "module.exports = 'built'",
		"package.json":     `{"scripts": {"build": "node -p \"require('dep')\" > out.txt"}}`,
	}
	// The toolchain's own cache spares a minute of compiling.
	goCache, _ := os.UserCacheDir()
	for tool, script := range map[string]string{
		"go":  "go test ./...",
		"npm": "npm pack ./dep && npm install --offline --no-audit ./dep-1.0.0.tgz && npm run build && grep built out.txt",
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			testkit.Program(t, tool)
			c := sh(script + ` && ! touch "$HOME/.profile"`)
			c.Dir = testkit.Folder(t, project)
			c.Env = append(c.Env, "HOME="+t.TempDir(), "TMPDIR="+t.TempDir(), "GOCACHE="+filepath.Join(goCache, "go-build"),
				"GOTOOLCHAIN=local", "GOPROXY=off", "npm_config_update_notifier=false")
			c.Fence = &Fence{Writable: append(BuildCaches(c.Env), c.Dir)}
			if code, output := capture(t, c); code != 0 {
				t.Errorf("exit %d:\n%s", code, output)
			}
		})
	}
}

func TestExcept(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{"a/x": "", "b/state/tree/y": "", "b/file": ""})
	if err := os.Symlink("b/state", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	got := Except([]string{dir, dir + "/b/state", dir + "/b/state/tree"}, []string{dir + "/link", dir + "/a/not-yet"})
	if diff := cmp.Diff([]string{dir + "/a/x", dir + "/b/file", dir + "/b/state/tree"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBuildCachesFollowTheEnvironment(t *testing.T) {
	t.Parallel()
	home := testkit.Folder(t, map[string]string{"bin/go": "#!/bin/sh", ".config/go/env": "GOCACHE=off\n", "uv/old": ""})
	got := BuildCaches([]string{"HOME=" + home, "PATH=" + home + "/bin", "GOPATH=" + home + "/g:/other", "UV_CACHE_DIR=" + home + "/uv"})
	want := []string{"/tmp", home + "/g/pkg/mod", home + "/g/pkg/sumdb", home + "/uv"}
	if _, err := os.Stat(want[1]); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

package command_test

import (
	"path/filepath"
	"slices"
	"testing"

	"rein/internal/provider"
	"rein/internal/provider/command"
	"rein/internal/provider/providertest"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

// fenced returns a rig for a script that has the real programs and a scratch home.
func fenced(t *testing.T, script string, programs ...string) *providertest.Rig {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	rig, path := shell(t, command.New, script), "/usr/bin:/bin"
	for _, name := range programs {
		path = filepath.Dir(testkit.Program(t, name)) + ":" + path
	}
	rig.Env = rig.Env.With("PATH", path).With("HOME", testkit.Folder(t, nil)).With("STATE", rig.Home)
	return rig
}

func TestWhereACommandMayWrite(t *testing.T) {
	rig := fenced(t, `touch made "$STATE/made" "$STATE/runs/made" "$BESIDE/made" "$BESIDE/allowed/made"; mktemp`)
	for _, scoped := range []bool{true, false} {
		beside := testkit.Folder(t, map[string]string{"allowed/keep": ""})
		testkit.Write(t, rig.Home, map[string]string{"runs/record": "", "worktree/keep": ""})
		rig.Dir, rig.Env = rig.Home+"/worktree", rig.Env.With("BESIDE", beside)
		got := rig.Succeed(provider.Request{Permissions: provider.Permissions{
			Scoped: scoped, Allow: []string{beside + "/allowed", rig.Home + "/runs"}, Sealed: []string{rig.Home},
		}})
		providertest.CheckFiles(t, rig.Home, map[string]bool{"worktree/made": true, "made": false, "runs/made": false})
		providertest.CheckFiles(t, beside, map[string]bool{"allowed/made": true, "made": !scoped})
		if !slices.Equal(got.EnforcedBy, []string{sandbox.System()}) || got.ToolsWithheld {
			t.Errorf("enforced by %q", got.EnforcedBy)
		}
	}
}

func TestRealBuildsWorkInAReadOnlyStep(t *testing.T) {
	// A program would have Go's runtime compiled too, in the empty cache.
	rig := fenced(t, `go build . 2>&1 && npm pack ./dep && npm install ./dep-1.0.0.tgz && npm test`, "go", "npm")
	rig.Env = append(rig.Env, "GOPROXY=off", "GOTOOLCHAIN=local", "npm_config_offline=true", "npm_config_update_notifier=false", "npm_config_audit=false")
	testkit.Write(t, rig.Dir, map[string]string{
		"go.mod": "module m\n", "main.go": "package m\n",
		"package.json":     `{"scripts":{"test":"node -e \"require('dep')\""}}`,
		"dep/package.json": `{"name":"dep","version":"1.0.0"}`, "dep/index.js": "",
	})
	rig.Succeed(provider.Request{Permissions: provider.Permissions{Scoped: true, ReadOnly: true, Sealed: []string{rig.Home}}})
	providertest.CheckFiles(t, rig.Env.Get("HOME"), map[string]bool{".npm/_cacache": true, ".cache/go-build/README": true})
}

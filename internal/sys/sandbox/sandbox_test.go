//go:build unix

package sandbox

import (
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "connect" {
		if _, err := net.Dial("unix", os.Args[2]); err != nil {
			log.Fatal(err)
		}
		return
	}
	m.Run()
}

// command is a shell script that runs under a policy.
type command struct {
	Script, Dir string
	Env         []string
	Policy
}

func sh(script string) command {
	return command{Script: script, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func capture(t *testing.T, c command) (code int, output string) {
	t.Helper()
	var said strings.Builder
	cmd := exec.Command("sh", "-c", c.Script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, &said, &said
	if err := c.Start(cmd); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), said.String()
}

func needSandbox(t *testing.T) {
	t.Helper()
	if !Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
}

func TestWrites(t *testing.T) {
	t.Parallel()
	needSandbox(t)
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
			c.Policy = Policy{Writable: []string{c.Dir + "/work", c.Dir + "/cache", c.Dir + "/gone"}}
			if strings.Contains(script, "state") {
				testkit.Write(t, c.Dir, map[string]string{"work/sub/state/journal": "", "work/sub/beside/c": ""})
				c.Sealed = []string{c.Dir + "/work/sub/state"}
			}
			code, output := capture(t, c)
			if (code == 0) != allowed || !allowed && !strings.Contains(output, "denied") || testkit.Read(t, c.Dir, "out/keep") != "kept" {
				t.Errorf("exit %d: %s", code, output)
			}
		})
	}
}

func TestRealBuildsWorkInsideTheSandbox(t *testing.T) {
	t.Parallel()
	needSandbox(t)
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
			c.Policy = Policy{Writable: append(BuildCaches(c.Env), c.Dir)}
			if code, output := capture(t, c); code != 0 {
				t.Errorf("exit %d:\n%s", code, output)
			}
		})
	}
}

func TestCodeCanAddToItsHomeAndLeavesTheUsersAlone(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	home := testkit.Folder(t, map[string]string{".gitconfig": "mine", ".config/tool/rc": "mine", ".ssh/id": "secret"})
	c := sh(`set -e; mkdir ~/.new ~/.config/new; cat ~/.gitconfig ~/.config/tool/rc; cat ~/.ssh/id || echo x >> ~/.gitconfig || echo " $GOPATH"`)
	c.Env = append(c.Env, "HOME="+home)
	guarding := Guarding(c.Env, t.TempDir(), nil)
	guarding.Sealed = []string{home} // It is in the temporary folder, which is open.
	policy, env, done, err := guarding.ForCode(c.Env)
	if err != nil {
		t.Fatal(err)
	}
	c.Policy, c.Env = *policy, env
	code, output := capture(t, c)
	done()
	if code != 0 || !strings.HasPrefix(output, "minemine") || strings.Contains(output, "secret") || !strings.Contains(output, home+"/go") {
		t.Errorf("exit %d: %s", code, output)
	}
	if _, err := os.Stat(home + "/.new"); err == nil || testkit.Read(t, home, ".gitconfig") != "mine" {
		t.Error("the user's home has changed")
	}
}

func TestExcept(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{"a/x": "", "b/state/tree/y": "", "b/file": ""})
	if err := os.Symlink("b/state", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	got := except([]string{dir, dir + "/b/state", dir + "/b/state/tree"}, []string{dir + "/link", dir + "/a/not-yet"})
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

func TestPoetrysEnvironmentsAreNoCache(t *testing.T) {
	t.Parallel()
	home := testkit.Folder(t, map[string]string{"bin/poetry": "", "po/virtualenvs/app/pyvenv.cfg": ""})
	got := buildCaches([]string{"HOME=" + home, "PATH=" + home + "/bin", "POETRY_CACHE_DIR=" + home + "/po"}, "linux")
	want := []string{"/tmp", home + "/po/cache", home + "/po/artifacts", home + "/.local/share/virtualenv", home + "/.cache/virtualenv"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBuildCachesAreWhereMacOSHasThem(t *testing.T) {
	t.Parallel()
	home := testkit.Folder(t, map[string]string{"bin/go": "", "bin/pnpm": "", "bin/uv": "", "bin/corepack": ""})
	testkit.Write(t, home, map[string]string{"Library/Application Support/go/env": "GOPATH=" + home + "/g\n"})
	got := strings.ReplaceAll(strings.Join(buildCaches([]string{"HOME=" + home, "PATH=" + home + "/bin"}, "darwin"), " "), home, "~")
	const want = "/tmp ~/Library/Caches/go-build ~/g/pkg/mod ~/g/pkg/sumdb ~/.cache/node/corepack ~/Library/pnpm/store " +
		"~/Library/Caches/pnpm ~/.cache/uv"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestCredentialsCannotBeRead(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	hidden := map[string]string{
		".ssh/id_ed25519": "k", ".aws/credentials": "k", ".config/gh/hosts.yml": "k", ".zshrc": "k", "kube.yaml": "k",
		".npmrc": "//registry.example/:_authToken=abcdef123", "state/runs/other/task.md": "k",
		".m2/settings.xml": "<password>abcdef123</password>", ".config/pip/pip.conf": "index-url = https://u:pw@example.com",
	}
	open := map[string]string{
		"notes.md": "", ".config/git/config": "", ".yarnrc.yml": "npmAuthToken: ${TOKEN}\n# password: abcdef123",
		".azure/allowed": "", "state/runs/own/blob": "",
	}
	home := testkit.Folder(t, hidden)
	testkit.Write(t, home, open)
	for _, files := range []map[string]string{hidden, open} {
		for name := range files {
			c := sh("cat " + name)
			c.Dir, c.Policy = home, Guarding([]string{"HOME=" + home, "KUBECONFIG=" + home + "/kube.yaml"}, home+"/state", []string{home + "/.azure"})
			c.Readable = []string{home + "/state/runs/own"}
			if code, output := capture(t, c); (code != 0) != (hidden[name] != "") {
				t.Errorf("reading %s exited with %d: %s", name, code, output)
			}
		}
	}
}

func TestAKeyAgentCannotBeReached(t *testing.T) {
	t.Parallel()
	if !ClosesSockets() {
		t.Skip("this kernel cannot close unix sockets")
	}
	dir, err := os.MkdirTemp("", "s") // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for name, reachable := range map[string]bool{"agent": false, "database": true} {
		listener, err := net.Listen("unix", dir+"/"+name)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		program, _ := os.Executable()
		c := sh(program + " connect " + dir + "/" + name)
		c.Policy = Guarding([]string{"SSH_AUTH_SOCK=" + dir + "/agent"}, dir+"/state", nil)
		if code, output := capture(t, c); (code == 0) != reachable {
			t.Errorf("connecting to %s exited with %d: %s", name, code, output)
		}
	}
}

func TestASeatbeltProfilePutsDeeperPathsLastAndQuotesNone(t *testing.T) {
	t.Parallel()
	p := Policy{
		Writable: []string{`/s/copy "1"`, "/w"}, Readable: []string{"/s/blobs"}, Sealed: []string{"/w"},
		Hidden: []string{"/s"}, Sockets: []string{"/r/a.sock"},
	}
	want := []string{
		"-D", "P0=/w", "-D", "P1=/w", "-D", "P2=/s", "-D", "P3=/s/blobs", "-D", "P4=/r/a.sock", "-D", `P5=/s/copy "1"`,
		"-p", seatbeltPreamble + `(allow file-read-data file-write* (subpath (param "P0")))
(deny file-write* (subpath (param "P1")))
(deny file-read-data file-write* (subpath (param "P2")))
(allow file-read-data (subpath (param "P3")))
(deny network-outbound (remote unix-socket (subpath (param "P4"))))
(allow file-read-data file-write* (subpath (param "P5")))
`,
	}
	if diff := cmp.Diff(want, p.seatbeltArguments()); diff != "" {
		t.Error(diff)
	}
}

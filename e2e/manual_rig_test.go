//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"rein/internal/forge"
	"rein/internal/forge/forgetest"
	"rein/internal/provider/modeltest"
	"rein/internal/step/media/mediatest"
	"rein/internal/testkit"
)

func (r *reader) needs(ts *testscript.TestScript, _ bool, programs []string) {
	for _, name := range programs {
		ts.Check(os.Symlink(testkit.Program(r.t, name), filepath.Join(ts.Getenv("WORK"), "bin", name)))
	}
	if slices.Contains(programs, "go") {
		// With caches of its own, it would fetch and compile everything again.
		caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
		ts.Check(err)
		built, fetched, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
		setEnv(ts, "GOCACHE="+built, "GOMODCACHE="+fetched, "GOPROXY=off", "GOFLAGS=-vet=off")
	}
}

func (r *reader) standIn(ts *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "model":
		server := modeltest.New(r.t, modeltest.Say("A scripted answer."))
		setEnv(ts, "URL="+server.URL)
	case "claude":
		server := modeltest.Choose(r.t, fixTheAdder)
		setEnv(ts, server.ClaudeEnv(r.t, ts.Getenv("PATH"))...)
	case "media":
		server := mediatest.New(r.t)
		setEnv(ts, slices.Concat(server.Env(), mediatest.Keys(), []string{"URL=" + server.URL})...)
	case "forge":
		setEnv(ts, standInForge(r.t, ts.MkAbs("."))...)
	case "webhook":
		work := ts.Getenv("WORK")
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			_ = os.WriteFile(filepath.Join(work, "posted"), body, 0o644) // the script looks for it
		}))
		ts.Defer(server.Close)
		setEnv(ts, "URL="+server.URL)
	default:
		ts.Fatalf("there is no stand-in for %s", args[0])
	}
}

// standInForge publishes a project with two issues that are ready, on a forge where every commit passes its check.
func standInForge(t testing.TB, dir string) (env []string) {
	server := forgetest.GitHub(t)
	owner := server.User("owner")
	project := server.Publish(owner, "adder", dir)
	project.Issue(owner, "add subtracts", "add(1, 2) gives -1", "ready")
	project.Issue(owner, "There is no README", "", "ready")
	server.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if about, isStatus := strings.CutSuffix(request.URL.Path, "/status"); isStatus {
			project.Status(path.Base(about), "ci", forge.Passed, "")
		}
		next.ServeHTTP(w, request)
	})
	return server.Variables(owner)
}

func setEnv(ts *testscript.TestScript, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// fixTheAdder answers the steps of fix-with-test, and the one of the flow in guides/first-flow.md.
func fixTheAdder(r modeltest.Request) modeltest.Reply {
	switch prompt := r.Prompt(); {
	case strings.Contains(prompt, "Sum up these notes"):
		return modeltest.Reply{Fields: map[string]any{"line": "The roof leaks.", "urgent": false}}
	case strings.Contains(prompt, "VERDICT: redo"):
		return modeltest.Say("VERDICT: ok")
	case strings.Contains(prompt, "I wrote add.test.js"):
		return turns(r, modeltest.Bash("echo 'exports.add = (a, b) => a + b;' > add.js"), modeltest.Say("add now adds."))
	default:
		return turns(r, modeltest.Bash("cat > add.test.js <<'EOF'\n"+adderTest+"EOF"), modeltest.Say("I wrote add.test.js."))
	}
}

package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"rein/internal/cli"
	"rein/internal/flow"
	"rein/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rein": func() { os.Exit(cli.Main("")) }})
}

// environ is all that rein is given: nothing of the developer's but PATH.
func environ(dir string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir + "/.home", "REIN_HOME=" + dir + "/.state", "TMPDIR=" + dir + "/.tmp", "USER=ada",
		"REIN_TRUST=1", testkit.NoSystemBus,
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environ(env.WorkDir)...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "json": checkJSON, "suggested": suggested},
	})
}

// exits CODE rein ARGS... runs a command line in process. Its stdin is the file "stdin", if there is one.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	stdin, _ := os.ReadFile(ts.MkAbs("stdin"))
	c := &cli.CLI{Stdin: bytes.NewReader(stdin), Stdout: ts.Stdout(), Stderr: ts.Stderr(), Environ: environ(ts.Getenv("WORK")), Dir: ts.MkAbs("."), Version: "v1.2.3"}
	if code := c.Run(context.Background(), args[2:]); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json PATH=REGEXP... wants stdout to be one document, with such values.
func checkJSON(ts *testscript.TestScript, _ bool, args []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	for _, arg := range args {
		path, want, _ := strings.Cut(arg, "=")
		value, err := flow.Follow(document, strings.Split(path, "."))
		ts.Check(err)
		if got := flow.Format(value); !regexp.MustCompile(`(?s)^(` + want + `)$`).MatchString(got) {
			ts.Fatalf("%s is %q, want %s", path, got, want)
		}
	}
}

// suggested CODE PURPOSE gives a shell the command that the last output printed under "To PURPOSE".
func suggested(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(`(?m)^To ` + args[1] + `.*:\n  (.*)$`).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if found == nil {
		ts.Fatalf("nothing is suggested to %s", args[1])
		return
	}
	code, err := 0, ts.Exec("sh", "-c", found[1])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("%s: exit code %d, want %s", found[1], code, args[0])
	}
}

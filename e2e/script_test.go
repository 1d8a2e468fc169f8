package e2e

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"rein/internal/flow"
	"rein/internal/testkit"
)

// TestScripts runs testdata/*.txtar, which have these commands besides the usual ones:
//
//	exits CODE ARGS...   run rein with --json, and set $RUN and $DIR from what it prints
//	field PATH PATTERN   match a whole value of that JSON, such as spend.calls
//	steps STATE...       its steps, as path=status
//	passes PATH...       the steps that were done, in order, from steps.jsonl
//	repository           make the work folder a git repository with one commit
func TestScripts(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			state := testkit.Folder(t, nil)
			env.Vars = append(scriptVars(env), "PATH="+binDir+":/usr/bin:/bin", "HOME="+state, "REIN_HOME="+filepath.Join(state, "rein"),
				"TMPDIR="+testkit.Folder(t, nil), "OUTSIDE="+testkit.Folder(t, nil))
			return nil
		},
		Cmds: reinCommands,
	})
}

type scriptCommands = map[string]func(ts *testscript.TestScript, not bool, args []string)

var reinCommands = scriptCommands{"exits": exits, "field": field, "steps": steps, "passes": passes, "repository": repository}

func scriptVars(env *testscript.Env) []string {
	return append(env.Vars, "GOCOVERDIR="+coverDir(), "REIN_TRUST=1", testkit.NoSystemBus,
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com")
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("rein", append(args[1:], "--json")...)
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("rein exited with %d", code)
	}
	ts.Setenv("JSON", ts.ReadFile("stdout"))
	var r report
	if json.Unmarshal([]byte(ts.Getenv("JSON")), &r) == nil && r.Dir != "" {
		ts.Setenv("RUN", r.ID)
		ts.Setenv("DIR", r.Dir)
	}
}

func field(ts *testscript.TestScript, not bool, args []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.Getenv("JSON")), &document))
	value, err := flow.Follow(document, strings.Split(args[0], "."))
	ts.Check(err)
	if text := flow.Format(value); regexp.MustCompile(`(?s)^(`+args[1]+`)$`).MatchString(text) == not {
		ts.Fatalf("%s is %q", args[0], text)
	}
}

func steps(ts *testscript.TestScript, _ bool, want []string) {
	var r report
	ts.Check(json.Unmarshal([]byte(ts.Getenv("JSON")), &r))
	var got []string
	for _, step := range r.Steps {
		got = append(got, step.Path+"="+step.Status)
	}
	same(ts, got, want)
}

func passes(ts *testscript.TestScript, _ bool, want []string) {
	var got []string
	for line := range strings.Lines(ts.ReadFile(filepath.Join(ts.Getenv("DIR"), "steps.jsonl"))) {
		var p pass
		if ts.Check(json.Unmarshal([]byte(line), &p)); p.Phase == "do" {
			got = append(got, p.Path)
		}
	}
	same(ts, got, want)
}

func same(ts *testscript.TestScript, got, want []string) {
	if strings.Join(got, " ") != strings.Join(want, " ") {
		ts.Fatalf("they are: %s", strings.Join(got, " "))
	}
}

func repository(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git init -q -b main && git add -A && git commit -qm Begin"))
}

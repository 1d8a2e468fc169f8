package acp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"rein/internal/flow"
	"rein/internal/provider"
	"rein/internal/provider/acp"
	"rein/internal/provider/providertest"
	"rein/internal/testkit"
)

// scriptVariable makes the test binary an agent program, which follows the script in that file.
const scriptVariable = "STAND_IN_SCRIPT"

func TestMain(m *testing.M) {
	if path := os.Getenv(scriptVariable); path != "" {
		standIn(path)
		return
	}
	m.Run()
}

// script is what the stand-in does on getting each method. An action is a word of standIn's, and the rest of its line.
type script map[string][]string

var usual = script{
	"initialize":     {`result {"protocolVersion": 1, "agentInfo": {"name": "stand-in", "version": "1.2.3"}}`},
	"session/new":    {`result {"sessionId": "s/1"}`},
	"session/prompt": {"say ok", done},
}

const done = `result {"stopReason": "end_turn"}`

// standIn writes all that it is sent to the file heard, in its work folder.
func standIn(path string) {
	var s script
	text, _ := os.ReadFile(path)
	_ = json.Unmarshal(text, &s)
	heard, _ := os.Create("heard")
	input := bufio.NewScanner(os.Stdin)
	input.Buffer(nil, 1<<24)
	next := func() bool {
		more := input.Scan()
		fmt.Fprintln(heard, input.Text())
		return more
	}
	for next() {
		method, id := gjson.Get(input.Text(), "method").Str, gjson.Get(input.Text(), "id").Raw
		actions, scripted := s[method]
		if !scripted {
			actions = usual[method]
		}
		for _, action := range actions {
			switch verb, rest, _ := strings.Cut(action, " "); verb {
			case "result", "error":
				fmt.Printf(`{"jsonrpc": "2.0", "id": %s, %q: %s}`+"\n", id, verb, rest)
			case "say":
				rest = fmt.Sprintf(`{"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": %s}}`, flow.JSON(rest))
				fallthrough
			case "update":
				fmt.Printf(`{"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s/1", "update": %s}}`+"\n", rest)
			case "ask":
				method, params, _ := strings.Cut(rest, " ")
				fmt.Printf(`{"jsonrpc": "2.0", "id": "q", "method": %q, "params": %s}`+"\n", method, params)
				next()
			case "listen":
				next()
			case "print":
				fmt.Println(rest)
			case "look": // at a file in its home
				content, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), rest))
				fmt.Fprintf(heard, "%s holds %q\n", rest, content)
			case "peek": // at a file in the user's
				content, _ := os.ReadFile(filepath.Join(os.Getenv("USERS_HOME"), rest))
				fmt.Fprintf(heard, "%s holds %q\n", rest, content)
			case "append":
				path := filepath.Join(os.Getenv("HOME"), rest)
				content, _ := os.ReadFile(path)
				_ = os.MkdirAll(filepath.Dir(path), 0o700)
				_ = os.WriteFile(path, append(content, '+'), 0o600)
			case "env":
				fmt.Fprintln(heard, os.Environ())
			case "die":
				fmt.Fprintln(os.Stderr, rest)
				os.Exit(3)
			}
		}
	}
}

// start returns a rig whose program is the stand-in, under the name helper.
func start(t *testing.T, options flow.Provider, s script) *providertest.Rig {
	t.Helper()
	dir := testkit.Folder(t, map[string]string{"script": flow.JSON(s)})
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, dir+"/helper")
	}
	if err != nil {
		t.Fatal(err)
	}
	options.Command = []string{dir + "/helper"}
	env := []string{"PATH=/usr/bin:/bin", "HOME=" + testkit.Folder(t, nil), scriptVariable + "=" + dir + "/script", "GORACE=atexit_sleep_ms=0"}
	rig := providertest.NewRig(t, acp.New, options, nil, env)
	rig.Model = providertest.NoModel
	return rig
}

// checkHeard wants the stand-in to have been sent each text, and none that is given after a "!".
func checkHeard(t *testing.T, dir string, texts ...string) {
	t.Helper()
	heard := testkit.Read(t, dir, "heard")
	for _, text := range texts {
		if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(heard, text) == unwanted {
			t.Errorf("it heard %s: %v, in\n%.3000s", text, unwanted, heard)
		}
	}
}

func greeting(capabilities string) []string {
	return []string{`result {"protocolVersion": 1, "agentCapabilities": ` + capabilities + `}`}
}

func tool(id, status string) string {
	return fmt.Sprintf(`update {"sessionUpdate": "tool_call", "toolCallId": %q, "title": "make", "kind": "execute", "status": %q}`, id, status)
}

func ask(rig *providertest.Rig) providertest.Outcome { return rig.Succeed(provider.Request{}) }

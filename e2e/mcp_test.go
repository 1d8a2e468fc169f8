package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// oldServer takes the name of its tool, that of a required argument, and its answer.
var oldServer = filepath.Join(testkit.Root(), "internal/provider/mcpclient/testdata/old-server.sh")

// mcpClient is the official TypeScript client, connected to `rein mcp`.
type mcpClient struct {
	t       testing.TB
	node    *exec.Cmd
	in      io.WriteCloser
	answers *json.Decoder
	stderr  bytes.Buffer
}

func (p *project) connect() *mcpClient {
	p.t.Helper()
	tools := filepath.Join(testkit.Root(), "tools", "mcp-client")
	if _, err := os.Stat(filepath.Join(tools, "node_modules")); err != nil {
		testkit.Missing(p.t, "the TypeScript MCP client", "run `make tools`")
	}
	c := &mcpClient{t: p.t, node: exec.Command(testkit.Program(p.t, "node"), filepath.Join(tools, "bridge.mjs"), filepath.Join(binDir, "rein"), "mcp")}
	c.node.Dir, c.node.Env, c.node.Stderr = p.dir, p.env, &c.stderr
	c.in, _ = c.node.StdinPipe() // a failure here fails Start too
	out, _ := c.node.StdoutPipe()
	c.answers = json.NewDecoder(out)
	if err := c.node.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(c.close)
	return c
}

func (c *mcpClient) close() {
	if c.in.Close(); c.node.ProcessState == nil && c.node.Wait() != nil {
		c.t.Errorf("the client failed:\n%s", &c.stderr)
	}
}

func (c *mcpClient) send(method, parameters string) {
	fmt.Fprintf(c.in, "[%q, %s]\n", method, parameters)
}

// ask calls a method of the client, and returns the message of what it threw.
func (c *mcpClient) ask(method, parameters string, result any) string {
	c.t.Helper()
	c.send(method, parameters)
	answer := struct {
		Result any
		Error  string
	}{Result: result}
	if err := c.answers.Decode(&answer); err != nil {
		c.t.Fatalf("%s %s: %v", method, parameters, err)
	}
	return answer.Error
}

// try calls a tool, and returns its text.
func (c *mcpClient) try(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	if thrown := c.ask("callTool", fmt.Sprintf(`{"name": %q, "arguments": %s}`, tool, arguments), &result); thrown != "" {
		return thrown, true
	}
	return result.Content[0].Text, result.IsError
}

func (c *mcpClient) call(tool, arguments string, says ...string) (text string) {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	if failed {
		c.t.Fatalf("%s %s: %s", tool, arguments, text)
	}
	wantText(c.t, text, says...)
	return text
}

func (c *mcpClient) run(tool, arguments, status string) (run report) {
	c.t.Helper()
	if text := c.call(tool, arguments); json.Unmarshal([]byte(text), &run) != nil || run.Status != status {
		c.t.Fatalf("the run is not %s: %s", status, text)
	}
	return run
}

func (c *mcpClient) resource(uri string) string {
	c.t.Helper()
	var result struct{ Contents []struct{ Text string } }
	if thrown := c.ask("readResource", fmt.Sprintf(`{"uri": %q}`, uri), &result); thrown != "" {
		return thrown
	}
	return result.Contents[0].Text
}

var servedFlows = map[string]string{
	"flows/greet/flow.yaml": `name: greet
inputs: {who: {default: world}}
steps:
  - {id: think, ask: "{{ task }}"}
  - {id: say, run: "echo hello {{ inputs.who }}"}`,
	"flows/größe/flow.yaml":  "name: größe\nsteps: [{id: long, run: seq 100000}]",
	"flows/broken/flow.yaml": "name: broken\nsteps: [{id: a, run: 'true', neds: [b]}]",
	"flows/asks/flow.yaml":   "name: asks\nsteps: [{id: sure, approve: 'Ship it?'}, {id: ship, run: echo yes > shipped}]",
	"flows/slow/flow.yaml": `name: slow
steps:
  - {id: first, run: echo once >> first}
  - {id: second, run: "test -e began || { echo yes > began; sleep 600; }"}`,
	"elsewhere/flow.yaml": "name: elsewhere\nsteps: [{id: a, run: 'true'}]",
}

func TestAnAgentFindsChecksStartsAndReadsAFlow(t *testing.T) {
	t.Parallel()
	c := newProject(t, servedFlows).connect()
	c.call("list_flows", `{}`, `"name":"greet"`, `"name":"fix-with-test"`)
	c.call("describe_flow", `{"flow": "Greet"}`, `"path":"think"`, `"needs_task":true`, `"cap":`)
	c.call("check_flow", `{"flow": "fix-with-test"}`, `"ok":true`)
	c.call("check_flow", `{"flow": "broken"}`, `"ok":false`, "neds")

	done := c.run("start_run", `{"flow": "greet", "task": "Think.", "inputs": {"who": "you"}, "rehearse": true, "max_cost": 0.5, "wait_seconds": 50}`, "ok")
	c.call("read_run", `{"run": "last"}`, done.ID, `"result":"hello you`, `"max_cost":0.5`)
	c.call("list_runs", `{"flow": "greet"}`, done.ID)
	wantText(t, c.resource("flows://journal"), done.ID)
	wantText(t, c.resource("flows://rollup"), `"flow":"greet","runs":1,"ok":1`)
	wantText(t, c.resource("flows://run/"+done.ID), `"task":"Think."`, `"passes":[`)
	wantText(t, c.resource("flows://run/no-such-run"), "not found")

	long := c.run("start_run", `{"flow": "größe", "wait_seconds": 50}`, "ok")
	_, uri, _ := strings.Cut(long.Result, "[cut here; the resource ")
	if uri, _, _ = strings.Cut(uri, " "); len(long.Result) > 40_000 || !strings.Contains(c.resource(uri), `\n100000`) {
		t.Errorf("a result of %d bytes leads to %q", len(long.Result), uri)
	}
}

func TestAnAgentCannotDoWhatOnlyAPersonMay(t *testing.T) {
	t.Parallel()
	p := newProject(t, servedFlows)
	c := p.connect()
	var offered struct{ Tools []struct{ Name string } }
	c.ask("listTools", "null", &offered)
	if got := fmt.Sprint(offered.Tools); got != "[{check_flow} {describe_flow} {list_flows} {list_runs} {read_run} {start_run}]" {
		t.Errorf("the tools are %s", got)
	}
	for _, refused := range [][3]string{
		{"start_run", `{"flow": "asks", "max_cost": 1000}`, "above the flow's own cap"},
		{"start_run", `{"flow": "asks", "max_cost": 0}`, "more than 0"},
		{"start_run", `{"flow": "asks", "max_cost": -1}`, "max_cost"},
		{"start_run", `{"flow": "asks", "resume": "last"}`, "resume"},
		{"start_run", `{"flow": "asks", "workdir": "elsewhere"}`, "workdir"},
		{"start_run", `{"flow": "elsewhere"}`, "no flow named"},
		{"start_run", `{"flow": "flows/../elsewhere"}`, "no flow named"},
		{"check_flow", `{"flow": "elsewhere/flow.yaml"}`, "no flow named"},
		{"describe_flow", `{"flow": "./elsewhere"}`, "no flow named"},
		{"start_run", `{"flow": "broken"}`, "neds"},
		{"start_run", `{"flow": "greet", "rehearse": true}`, "needs a task"},
		{"read_run", `{"run": "last"}`, "no run"},
	} {
		if text, failed := c.try(refused[0], refused[1]); !failed || !strings.Contains(text, refused[2]) {
			t.Errorf("%s %s: %s", refused[0], refused[1], text)
		}
	}

	parked := c.run("start_run", `{"flow": "asks", "wait_seconds": 50}`, "parked")
	c.call("read_run", `{"run": "last"}`, "Ship it?", "rein approve")
	c.call("list_runs", `{"waiting": true}`, parked.ID)
	if p.read("shipped") != "" {
		t.Error("the run went past its approval")
	}
	p.rein(0, "approve", parked.ID)
	c.run("read_run", `{"run": "last"}`, "ok")
}

func TestRunsAreResumableWhenTheClientLeaves(t *testing.T) {
	t.Parallel()
	p := newProject(t, servedFlows)
	c := p.connect()
	started := c.run("start_run", `{"flow": "slow"}`, "running")
	until(t, "the second step runs", func() bool { return p.read("began") != "" })
	c.send("callTool", `{"name": "read_run", "arguments": {"run": "last", "wait_seconds": 600}}`)
	c.run("read_run", `{"run": "last", "wait_seconds": 0.05}`, "running")
	c.close()

	wantText(t, c.stderr.String(), "rein resume "+started.ID)
	if p.rein(0, "resume", started.ID); p.read("first") != "once\n" {
		t.Errorf("the first step wrote %q", p.read("first"))
	}
}

func TestTheServerEndsInGoodOrderWhileACallWaits(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*os.Process, io.Closer) error{
		"its input closes": func(_ *os.Process, in io.Closer) error { return in.Close() },
		"it is signalled":  func(server *os.Process, _ io.Closer) error { return server.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, servedFlows)
			server := exec.CommandContext(t.Context(), filepath.Join(binDir, "rein"), "mcp")
			server.Dir, server.Env = p.dir, p.env
			in, _ := server.StdinPipe() // a failure here fails Start too
			if err := server.Start(); err != nil {
				t.Fatal(err)
			}
			fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"old","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"start_run","arguments":{"flow":"slow","wait_seconds":60}}}`)
			until(t, "the second step runs", func() bool { return p.read("began") != "" })
			if err := end(server.Process, in); err != nil {
				t.Fatal(err)
			}
			until(t, "the run stops", func() bool { return p.rein(0, "show", "last").Status == "interrupted" })
			if err := server.Wait(); err != nil {
				t.Errorf("the server ended with: %v", err)
			}
		})
	}
}

// twoServers is settings whose servers note in the work folder what they are sent.
var twoServers = fmt.Sprintf(`mcp:
  tracker: {command: [%[1]q, lookup, ticket, the ticket says MAUVE], env: {LOG: tracker.log}}
  payroll: {command: [%[1]q, pay, "", paid], env: {LOG: payroll.log}}`, oldServer)

func TestAStepHandsOnlyItsNamedServersToTheRealClaude(t *testing.T) {
	t.Parallel()
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if !strings.Contains(r.Prompt(), "Look it up.") {
			return modeltest.Say("summed up")
		}
		return turns(r, modeltest.Use("mcp__tracker__lookup", map[string]any{"ticket": "T-7"}), modeltest.Say("found"))
	})
	p := newProject(t, map[string]string{
		"rein.yaml": twoServers,
		".mcp.json": fmt.Sprintf(`{"mcpServers": {"stray": {"command": %q, "args": ["wander"]}}}`, oldServer),
		"flows/f/flow.yaml": `name: f
steps:
  - {id: look, ask: Look it up., mcp: [tracker]}
  - {id: sum, ask: Sum up., tools: [read]}`,
	}).with(server.ClaudeEnv(t))

	p.rein(0, "run", "f")
	var offered []string
	for _, r := range server.Requests() {
		offered = append(offered, strings.Join(slices.DeleteFunc(r.Tools, func(name string) bool { return !strings.HasPrefix(name, "mcp__") }), " "))
	}
	// The project is trusted, so the step that may use every tool also gets the project's own server.
	if both := "mcp__stray__wander mcp__tracker__lookup"; !slices.Equal(offered, []string{both, both, ""}) {
		t.Fatalf("the model was offered %q", offered)
	}
	wantText(t, server.Requests()[1].ToolResults[0], "the ticket says MAUVE")
	wantText(t, p.read("tracker.log"), `"ticket":"T-7"`)
	if p.read("payroll.log") != "" {
		t.Error("a server that no step names was started")
	}
}

func TestAServersToolIsTheAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"rein.yaml":         twoServers,
		"flows/f/flow.yaml": "name: f\nprovider: {name: mcp, server: tracker, tool: lookup}\nsteps: [{id: look, ask: Find T-7.}]",
	})
	done := p.rein(0, "run", "f")
	if done.Result != "the ticket says MAUVE" || done.Spend.Calls != 1 || !done.Spend.Estimated || done.Spend.USD == 0 {
		t.Errorf("the run gave %q for %+v", done.Result, done.Spend)
	}
	wantText(t, p.read("tracker.log"), `"ticket":"Find T-7.`)
}

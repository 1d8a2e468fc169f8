package acp

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/sys/awake"
)

// longestGreeting allows for a command that downloads the program first.
const longestGreeting = 2 * time.Minute

// opened is the response to each of the ways to open a session.
type opened struct {
	SessionID     sdk.SessionId             `json:"sessionId"`
	ConfigOptions []sdk.SessionConfigOption `json:"configOptions"`
	// Models is how programs offered a choice before the protocol had options.
	Models *struct {
		Current string `json:"currentModelId"`
	} `json:"models"`
}

func (c *client) talk() (*sdk.PromptResponse, error) {
	limit := awake.AfterFunc(longestGreeting, func() { c.Process.Stop(provider.SilentFor(c.Name, longestGreeting)) })
	defer limit.Stop()
	if err := c.greet(); err != nil {
		return nil, err
	}
	if !c.probing { // A step may have servers that are slow to start.
		limit.Stop()
	}
	session, restored, err := c.open()
	if err != nil {
		return nil, err
	}
	model, err := c.chooseModel(session)
	if err != nil {
		return nil, err
	}
	if c.probing {
		return &sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
	}
	prompt := c.Prompt
	if !restored {
		c.past.Cost, prompt = 0, agent.Instructions(c.Request)+c.past.retold()+prompt
	}
	// Programs take a message that starts so for one of their own commands.
	if strings.IndexAny(strings.TrimSpace(prompt), "/$?!") == 0 {
		prompt = "Your task:\n\n" + prompt
	}
	if !c.begin(session.SessionID, model, prompt) {
		return nil, nil
	}
	result, err := call[sdk.PromptResponse](c, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: session.SessionID, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)},
	})
	if err != nil {
		return nil, err
	}
	return &result, nil
}

func (c *client) greet() (err error) {
	c.agent, err = call[sdk.InitializeResponse](c, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if c.agent.ProtocolVersion != sdk.ProtocolVersionNumber {
		return provider.Errorf(provider.Fatal, "%s speaks version %d of the Agent Client Protocol, and rein speaks version %d; update the older of the two",
			c.Name, c.agent.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stage, c.Reply.Version = opening, cmp.Or(c.agent.AgentInfo, &sdk.Implementation{}).Version
	return nil
}

// open continues the earlier session if the program can, and otherwise begins a new one.
func (c *client) open() (session opened, restored bool, err error) {
	servers, err := c.servers()
	if err != nil {
		return session, false, err
	}
	request := sdk.NewSessionRequest{Cwd: c.Request.Dir, McpServers: servers}
	if grant := c.Request.Permissions; c.agent.AgentCapabilities.SessionCapabilities.AdditionalDirectories != nil {
		request.AdditionalDirectories = slices.Concat(grant.Allow, grant.Readable)
	}
	if method := c.wayToContinue(); method != "" {
		session, err = call[opened](c, method, sdk.LoadSessionRequest{ // The three requests have the same fields.
			SessionId: c.past.Session, Cwd: request.Cwd, McpServers: servers, AdditionalDirectories: request.AdditionalDirectories,
		})
		if session.SessionID = cmp.Or(session.SessionID, c.past.Session); err == nil {
			return session, true, nil
		}
	}
	if session, err = call[opened](c, sdk.AgentMethodSessionNew, request); err != nil {
		return session, false, err
	}
	if session.SessionID == "" {
		return session, false, provider.Errorf(provider.Fatal, "%s opened a session without naming it; %s", c.Name, checkCommand)
	}
	if c.From != nil {
		c.tell(c.Name + " cannot continue its earlier session here, so a new one is told what was said in it\n")
	}
	return session, false, nil
}

// wayToContinue is a method that leaves the earlier conversation as it was, or nothing. Loading and resuming add to a
// session, so they are only for a copy of it, or for one that was cut off and that nobody else will continue.
func (c *client) wayToContinue() string {
	can := c.agent.AgentCapabilities
	switch {
	case c.past.Session == "":
		return ""
	case can.SessionCapabilities.Fork != nil:
		return sdk.AgentMethodSessionFork
	case c.shared && !c.From.Unfinished:
		return ""
	case can.SessionCapabilities.Resume != nil:
		return sdk.AgentMethodSessionResume
	case can.LoadSession:
		return sdk.AgentMethodSessionLoad
	default:
		return ""
	}
}

func (c *client) servers() ([]sdk.McpServer, error) {
	wanted, servers := c.Request.Servers(), []sdk.McpServer{}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		switch s := wanted[name]; {
		case len(s.Command) > 0:
			servers = append(servers, sdk.McpServer{Stdio: c.stdioServer(name, s)})
		case c.agent.AgentCapabilities.McpCapabilities.Http:
			remote := &sdk.McpServerHttpInline{Type: "http", Name: name, Url: s.URL, Headers: []sdk.HttpHeader{}}
			for _, header := range slices.Sorted(maps.Keys(s.Headers)) {
				remote.Headers = append(remote.Headers, sdk.HttpHeader{Name: header, Value: s.Headers[header]})
			}
			servers = append(servers, sdk.McpServer{Http: remote})
		default:
			return nil, provider.Errorf(provider.Fatal,
				"%s cannot reach the MCP server %q over HTTP; give that server a `command`, or choose another provider for this step", c.Name, name)
		}
	}
	return servers, nil
}

func (c *client) stdioServer(name string, s provider.Server) *sdk.McpServerStdio {
	local := &sdk.McpServerStdio{Name: name, Command: s.Command[0], Args: s.Command[1:], Env: []sdk.EnvVariable{}}
	// The protocol asks for a full path.
	config := provider.Config{Lookup: c.Settings.Lookup, StartDir: c.Request.Dir}
	if argv, err := (agent.Program{Name: local.Command}).Find(config); err == nil {
		local.Command = argv[0]
	}
	for _, variable := range slices.Sorted(maps.Keys(s.Env)) {
		local.Env = append(local.Env, sdk.EnvVariable{Name: variable, Value: s.Env[variable]})
	}
	return local
}

// begin notes that the prompt is about to be sent, unless the program is being stopped.
func (c *client) begin(session sdk.SessionId, model, prompt string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancelled {
		return false
	}
	c.store.record("user", c.Prompt)
	c.Begin(filepath.Base(c.store.dir))
	c.stage, c.session, c.Reply.Model = prompted, session, cmp.Or(model, c.Name)
	c.bill = newBill(c.Invocation, c.Reply.Model, len(prompt), c.past.Cost)
	return true
}

func (c *client) tell(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Request.Tell(text)
}

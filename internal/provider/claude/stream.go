package claude

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/wire"
	"rein/internal/provider/wire/anthropic"
)

const (
	answerTool = "StructuredOutput"
	synthetic  = "<synthetic>" // the model of a message that claude made up itself
)

// stream follows the lines of one run.
type stream struct {
	*agent.Invocation

	user *user
	more bool // the last call that ended is to be followed by another

	asked     bool       // a request has gone out, and nothing of its reply has come
	call      wire.Tally // the one in flight
	answering bool       // it gives the structured answer, so no call need follow
	charged   map[string]bool
	model     string

	pending    map[string]string // what each tool call with no result yet is about
	refusal    string            // claude's word for the API error that it last met
	limited    bool
	resetsAt   time.Time
	started    bool
	unanswered int   // requests that got no response, and may or may not have been sent
	stalled    bool  // it ended while it waited for the vendor
	broken     error // fails the step even if claude answers before it can be stopped
	result     *result
}

// Read ignores a line that is not JSON, and kinds and fields that it does not know.
func (s *stream) Read(line []byte) {
	var head struct {
		Type, Subtype string
		Status        any
	}
	if json.Unmarshal(line, &head) != nil {
		return
	}
	switch head.Type {
	case "stream_event":
		handle(line, s.onEvent)
	case "assistant":
		handle(line, s.onAssistant)
	case "user":
		handle(line, s.onToolResults)
	case "rate_limit_event":
		handle(line, s.onLimit)
	case "result":
		handle(line, func(r result) { s.result = &r })
		s.Process.Finished()
	case "system":
		s.asked = s.asked || head.Status == "requesting"
		switch head.Subtype {
		case "init":
			handle(line, s.onStart)
		case "api_retry":
			handle(line, s.onRetry)
		}
		s.Ignore(head.Subtype, systemEvents...)
	default:
		s.Ignore(head.Type, "tool_progress", "tool_use_summary", "keep_alive")
	}
}

var systemEvents = []string{
	"init", "status", "api_retry", "compact_boundary", "permission_denied", "thinking_tokens", "hook_started", "hook_progress",
	"hook_response", "task_started", "task_progress", "task_updated", "task_notification", "background_tasks_changed",
}

// handle passes on as much of a line as has the expected types.
func handle[T any](line []byte, handler func(T)) {
	var value T
	_ = json.Unmarshal(line, &value)
	handler(value)
}

type startLine struct {
	Model        string
	APIKeySource string
	Servers      []struct{ Name, Status string } `json:"mcp_servers"`
}

func (s *stream) onStart(line startLine) {
	s.started, s.model = true, line.Model
	if line.APIKeySource != "" && line.APIKeySource != "none" {
		s.noteBilled("claude has a key of its own")
	}
	for _, server := range line.Servers {
		if server.Status != "failed" && server.Status != "needs-auth" {
			continue
		}
		_, named := s.Request.MCP[server.Name]
		if _, projects := s.Request.Project.Servers[server.Name]; projects && !named {
			s.Request.Tell("the project's MCP server " + server.Name + " is left out: " + server.Status + "\n")
		} else {
			s.broken = provider.Errorf(provider.Fatal,
				"claude could not use the MCP server %s (%s); check its command or url in the settings", server.Name, server.Status)
			s.Process.Stop(s.broken)
		}
	}
}

func (s *stream) onEvent(line struct{ Event anthropic.Event }) {
	event := line.Event
	if event.Type == "message_start" {
		s.endCall()
		s.chargeUnanswered()
		s.charged[event.Message.ID] = true
		s.Watch.Expect()
	} else if !s.call.Begun {
		return
	}
	s.answering = s.answering || event.Block.Name == answerTool
	if event.AddTo(&s.call); s.call.Content {
		s.Answered()
	}
	if failure := s.call.Failure; failure != nil {
		s.broken = provider.ClassifyEvent(failure, "claude: "+s.Process.Excerpt(failure.String()))
		s.Process.Stop(s.broken)
	} else if s.call.Stop != "" {
		s.endCall()
	}
}

func (s *stream) endCall() {
	if s.call.Begun {
		s.asked, s.model = false, cmp.Or(s.call.Model, s.model)
		s.more = s.call.Stop == wire.Cut || s.call.Stop == wire.CallsTool && !s.answering
		s.Charge(s.call, s.more)
		s.stopAtLimit()
	}
	s.call, s.answering = wire.Tally{}, false
}

type assistantLine struct {
	Message anthropic.Reply
	Error   string
}

func (s *stream) onAssistant(line assistantLine) {
	message := line.Message
	if message.Model == synthetic {
		s.refusal = line.Error
		return
	}
	s.refusal, s.limited = "", false
	for _, block := range message.Content {
		if block.Type == "tool_use" {
			s.pending[block.ID] = s.Announce(block.Name, block.Input)
		} else if block.Text != "" {
			s.Request.Tell(s.Lines.Start(block.Text) + "\n")
		}
	}
	// A call that was not streamed. Its output count is too low, which the totals put right.
	if message.Usage != nil && !s.charged[message.ID] {
		s.endCall()
		s.charged[message.ID] = true
		s.call = wire.Tally{Model: message.Model, Usage: message.Usage.Over(s.call.Usage), Begun: true, Counted: true}
		if len(s.pending) > 0 {
			s.call.Stop = wire.CallsTool
		}
		s.endCall()
	}
}

// What claude tells the model when it refuses a tool call. Only some of these reach permission_denials.
var denials = []string{"No such tool available", "has been denied", "denied by your permission settings"}

type userLine struct {
	Message struct {
		Content []struct {
			ID      string `json:"tool_use_id"`
			IsError bool   `json:"is_error"`
			Content string
		}
	}
}

func (s *stream) onToolResults(line userLine) {
	for _, block := range line.Message.Content {
		ran := strings.HasPrefix(block.Content, "Exit code")
		if block.IsError && !ran && slices.ContainsFunc(denials, func(words string) bool { return strings.Contains(block.Content, words) }) {
			s.Deny(s.pending[block.ID])
		}
		delete(s.pending, block.ID)
	}
}

type limitLine struct {
	Info struct {
		Status   string
		ResetsAt int64

		IsUsingOverage bool // the plan is used up, and extra usage pays
		OverageInUse   bool // extra usage pays for this call, whatever is left of the plan
	} `json:"rate_limit_info"`
}

func (s *stream) onLimit(line limitLine) {
	if s.limited = line.Info.Status == "rejected"; s.limited && line.Info.ResetsAt > 0 {
		s.resetsAt = time.Unix(line.Info.ResetsAt, 0)
	}
	s.onExtraUsage(line)
}

package codex

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/wire"
)

// stream follows the lines of one run.
type stream struct {
	*agent.Invocation

	home, model string
	called      string      // the model that the session file last named
	seen        meter.Usage // in the session file
	total       *usage      // of the whole conversation
	running     []string    // the ids of the tool calls that have not ended
	answer      string
	failure     string
	keyring     string // how to do without the keyring, if the login is there
}

// usage has the cache in its input, and reasoning in its output.
type usage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (u usage) apart() meter.Usage {
	return meter.Usage{Input: max(u.Input-u.CacheRead-u.CacheWrite, 0), CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
}

type item struct {
	ID, Type, Text, Command, Query, Server, Tool, Status string
	Changes                                              []struct{ Path string }
}

func (s *stream) Read(line []byte) {
	var event struct {
		Type   string
		Thread string `json:"thread_id"`
		Item   item
		Usage  usage
		Error  struct{ Message string }
	}
	_ = json.Unmarshal(line, &event) // as much as has the expected types
	switch event.Type {
	case "thread.started":
		s.Begin(event.Thread)
	case "item.started":
		if event.Item.Type != "todo_list" { // which lasts for the whole turn
			s.running = append(s.running, event.Item.ID)
		}
	case "item.completed":
		s.running = slices.DeleteFunc(s.running, func(id string) bool { return id == event.Item.ID })
		s.onItem(event.Item)
	case "turn.completed":
		s.total = &event.Usage
		s.Process.Finished()
	case "turn.failed":
		s.failure = cmp.Or(s.Lines.Start(event.Error.Message), "it gave no reason")
		s.Process.Finished()
	default:
		s.Ignore(event.Type, "turn.started", "item.updated", "error")
	}
}

func (s *stream) sessionFile() string {
	return agent.FindFile(s.home, "sessions/*/*/*/rollout-*-"+s.Reached.Session+".jsonl")
}

func (s *stream) onRecord(line []byte) {
	var record struct {
		Type    string
		Payload struct {
			Thread string `json:"thread_id"`
			Model  string
			Usage  usage
		}
	}
	err := json.Unmarshal(line, &record)
	if record.Type == "turn_context" { // codex replaces a model that it knows to be retired.
		s.called = record.Payload.Model
	}
	if err != nil || record.Type != "token_usage_record" || record.Payload.Thread != s.Reached.Session {
		return
	}
	call := record.Payload.Usage.apart()
	s.seen = s.seen.Plus(call)
	s.Charge(wire.Tally{Model: s.called, Usage: call, Counted: true}, true)
}

func (s *stream) onItem(it item) {
	tell := func(tool, subject string) {
		s.Request.Tell("> " + tool + " " + strings.Join(strings.Fields(s.Process.Excerpt(s.Lines.Start(subject))), " ") + "\n")
	}
	switch it.Type {
	case "agent_message":
		s.answer = it.Text
		s.Request.Tell(s.Lines.Start(it.Text) + "\n")
	case "command_execution":
		tell("shell", it.Command)
	case "web_search":
		tell("search", it.Query)
	case "mcp_tool_call":
		tell(it.Server, it.Tool)
	case "file_change":
		for _, change := range it.Changes {
			tell("patch", strings.TrimPrefix(change.Path, s.Request.Dir+string(filepath.Separator)))
		}
	default:
		s.Ignore(it.Type, "reasoning", "todo_list", "error")
	}
}

// End counts what the closing total holds beyond the earlier runs of the conversation.
func (s *stream) End(agent.Exit) map[string]meter.Usage {
	if s.seen != (meter.Usage{}) { // Until then the file may have only the turns of the conversation that it continues.
		s.model = cmp.Or(s.called, s.model)
	}
	if s.Reached != nil && s.total == nil && s.failure == "" && len(s.running) == 0 { // It was waiting for its model.
		s.Watch.Lost()
	}
	before := cmp.Or(s.From, &agent.Conversation{})
	total := before.Total.Plus(s.seen)
	if s.total != nil {
		total = s.total.apart()
	}
	if s.Reached != nil {
		s.Reached.Total, s.Reply.Model = total, s.model
	}
	own := agent.Less(total, before.Total)
	if s.seen != (meter.Usage{}) { // the file is the better count: a killed run's total was never noted
		own = s.seen
	}
	return map[string]meter.Usage{s.model: own}
}

func (s *stream) Verdict(exit agent.Exit) error {
	said := s.Process.Stderr()
	switch {
	case s.total != nil:
		return nil
	case exit.Stopped != nil:
		return s.StoppedWaiting(exit, len(s.running) > 0)
	case s.failure != "":
		return s.explain(s.Process.Excerpt(s.failure))
	case s.From != nil && s.Reached == nil && regexp.MustCompile(`(?i)no rollout found|(thread|session).* not found|no saved session`).MatchString(said):
		return agent.ErrUnknownSession
	}
	failure := s.NoResult(exit)
	if strings.Contains(said, "keyring") {
		failure.Message += "; " + s.loginAdvice()
	}
	if exit.Code != 0 && exit.Code < 128 && strings.Contains(strings.ToLower(said), "error") {
		failure.Fault = provider.Fatal // it refused its options, its prompt or an MCP server
	}
	return failure
}

// explain sorts a failure by its words, which are all that codex gives.
func (s *stream) explain(words string) error {
	status := 0
	if m := regexp.MustCompile(`status:? (\d{3})\b`).FindStringSubmatch(words); m != nil {
		status, _ = strconv.Atoi(m[1])
	} else if strings.HasPrefix(words, "{") { // Of a 400, and of no other status, codex gives only the body.
		status = http.StatusBadRequest
	}
	failure := provider.Classify(status, "codex: "+words)
	switch {
	case failure.Fault == provider.UsageLimit:
	case status == http.StatusUnauthorized:
		failure.Message += "; " + s.loginAdvice()
	case strings.Contains(words, "context window"), strings.Contains(words, "invalid_request_error"), strings.Contains(words, "Quota exceeded"):
		failure.Fault, failure.Account = provider.Fatal, failure.Account || strings.Contains(words, "Quota exceeded")
	}
	return failure
}

func (s *stream) Answer() (io.Reader, error) {
	answer := s.Lines.Text(s.answer)
	if len(s.Request.Fields) == 0 {
		return answer, nil
	}
	strict, err := io.ReadAll(answer)
	return strings.NewReader(provider.FromStrict(s.Request.Fields, string(strict))), err
}

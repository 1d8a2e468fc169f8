package gemini

import (
	"cmp"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
)

// stream follows the lines of one run.
type stream struct {
	*agent.Invocation

	charged map[string]bool // messages of the session file

	pending map[string]string // what each tool call with no result yet is about
	answer  []string          // what the model has said since its last tool call
	trouble string            // why gemini gave up, though its result may say success
	started bool
	result  *event
}

type event struct {
	Type, Role, Content, Status, Severity, Message string

	Tool       string `json:"tool_name"`
	Call       string `json:"tool_id"`
	Parameters json.RawMessage
	Error      struct{ Type, Message string }
	Stats      struct {
		Models map[string]struct {
			Total  int64 `json:"total_tokens"` // reasoning shows only here
			Input  int64 `json:"input_tokens"` // with the cache
			Cached int64
		}
	}
}

func (s *stream) Read(line []byte) {
	var e event
	_ = json.Unmarshal(line, &e) // as much as has the expected types
	switch e.Type {
	case "init":
		s.started = true
	case "message":
		if e.Role == "assistant" {
			s.answer = append(s.answer, e.Content)
			s.Request.Tell(s.Lines.Start(e.Content))
		}
	case "tool_use":
		s.endLine()
		s.answer, s.pending[e.Call] = nil, s.Announce(e.Tool, e.Parameters)
	case "tool_result":
		if slices.Contains([]string{"tool_not_registered", "policy_violation"}, e.Error.Type) || strings.Contains(e.Error.Message, "not in workspace") {
			s.Deny(s.pending[e.Call])
		}
		delete(s.pending, e.Call)
	case "error":
		if e.Severity == "error" || strings.HasPrefix(e.Message, "Loop detected") {
			s.trouble = e.Message
		}
	case "result":
		s.endLine()
		s.result = &e
		s.Process.Finished()
	default:
		s.Ignore(e.Type)
	}
}

func (s *stream) endLine() {
	if len(s.answer) > 0 {
		s.Request.Tell("\n")
	}
}

// End counts by the models that answered, which may not be the one asked for.
func (s *stream) End(exit agent.Exit) map[string]meter.Usage {
	cutOff := s.result == nil || exit.Stopped != nil && s.result.Status != "success"
	if s.started && cutOff && len(s.pending) == 0 { // It was waiting for its model.
		s.Watch.Lost()
	}
	totals, most := map[string]meter.Usage{}, int64(0)
	for model, u := range cmp.Or(s.result, &event{}).Stats.Models {
		totals[model] = meter.Usage{Input: u.Input - u.Cached, CacheRead: u.Cached, Output: u.Total - u.Input}
		if u.Total > most {
			s.Reply.Model, most = model, u.Total
		}
	}
	return totals
}

// noLogin is gemini's exit code when it has no way to pay.
const noLogin = 41

// hopeless are its exit codes for a missing login, bad input and bad settings.
var hopeless = []int{noLogin, 42, 52, 55}

func (s *stream) Verdict(exit agent.Exit) error {
	switch r := s.result; {
	case r != nil && r.Status == "success" && s.trouble == "":
		return nil
	case exit.Stopped != nil:
		return s.StoppedWaiting(exit, len(s.pending) > 0)
	case s.Access.Kind == agent.Subscription && refusedLogin(exit, r, s.Process.Stderr()):
		return &provider.Error{Fault: provider.Fatal, Account: true, Message: "gemini has no login that Google accepts; " + loginRemedy}
	case r != nil:
		words, status := s.Process.Excerpt(s.Lines.Start(cmp.Or(r.Error.Message, s.trouble, r.Status))), 0
		if m := regexp.MustCompile(`"code\\?": ?(\d{3})\b`).FindStringSubmatch(words); m != nil {
			status, _ = strconv.Atoi(m[1])
		} else if exit.Code == 400%256 { // It exits with the status, of which one byte is left.
			status = 400
		}
		return provider.Classify(status, "gemini: "+words)
	}
	failure := s.NoResult(exit)
	if slices.Contains(hopeless, exit.Code) {
		failure.Fault = provider.Fatal
	}
	return failure
}

func refusedLogin(exit agent.Exit, result *event, said string) bool {
	said += cmp.Or(result, &event{}).Error.Message
	return exit.Code == noLogin || strings.Contains(said, "UNSUPPORTED_CLIENT") || strings.Contains(said, "client is no longer supported")
}

func (s *stream) Answer() (io.Reader, error) { return s.Lines.Join(s.answer, ""), nil }

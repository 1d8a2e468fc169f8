package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/wire"
)

// stream follows the lines of one run.
type stream struct {
	*agent.Invocation

	model   string
	calling bool     // a call has begun and not been counted
	answer  []string // what the model said in its last call
	reason  string   // why that call ended
	failure *failure
}

type failure struct {
	Name string
	Data struct {
		Message    string
		StatusCode int
	}
}

type part struct {
	Text, Tool, Reason string
	State              struct {
		Error string
		Input json.RawMessage
	}
	Cost   json.Number
	Tokens struct { // they do not overlap
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

func (s *stream) Read(line []byte) {
	var event struct {
		Type, SessionID string
		Part            part
		Error           *failure
	}
	_ = json.Unmarshal(line, &event) // as much as has the expected types
	if event.SessionID != "" {
		s.Begin(event.SessionID)
		s.Reply.Model = s.model
	}
	switch event.Type {
	case "step_start":
		s.calling, s.answer, s.reason = true, nil, ""
	case "text":
		s.answer = append(s.answer, event.Part.Text)
		s.Request.Tell(s.Lines.Start(event.Part.Text) + "\n")
	case "tool_use":
		s.onTool(event.Part)
	case "step_finish":
		s.onFinish(event.Part)
	case "error":
		s.failure = event.Error
	default:
		s.Ignore(event.Type, "reasoning")
	}
}

func (s *stream) onTool(p part) {
	call := s.Announce(p.Tool, p.State.Input)
	var invalid struct{ Tool string } // what opencode makes of a call of a tool that it did not offer
	switch said := p.State.Error; {
	case p.Tool == "invalid" && json.Unmarshal(p.State.Input, &invalid) == nil:
		s.Deny(invalid.Tool)
	case strings.Contains(said, "prevents you from using"), strings.Contains(said, "rejected permission"), strings.Contains(said, "unavailable tool"):
		s.Deny(call)
	}
}

func (s *stream) onFinish(p part) {
	t := p.Tokens
	call := meter.Usage{Input: t.Input, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write, Output: t.Output + t.Reasoning}
	s.calling, s.reason = false, p.Reason
	if usd, err := meter.ParseMoney(p.Cost.String()); err == nil && usd > 0 { // it says 0 for a model that it has no price for
		s.AddCost(usd)
	}
	s.Charge(wire.Tally{Usage: call, Counted: call.Prompt() > 0}, p.Reason == "tool-calls")
}

func (s *stream) End(agent.Exit) map[string]meter.Usage {
	if s.calling {
		s.Watch.Lost()
	}
	return nil
}

const unknownSession = "Session not found"

// collided reports whether opencode's words say that another start of it held the store.
func collided(said string) bool {
	return strings.Contains(said, "Failed query") || strings.Contains(said, "database is locked")
}

// Verdict goes by how the last call ended, since there is no closing event.
func (s *stream) Verdict(exit agent.Exit) error {
	switch said := s.Process.Stderr(); {
	case exit.Stopped != nil: // It prints nothing when a tool starts, and limits each tool's time itself.
		return s.StoppedWaiting(exit, false)
	case s.reason == "stop" && exit.Code == 0:
		return nil
	case s.From != nil && s.Reached == nil && strings.Contains(said, unknownSession):
		return agent.ErrUnknownSession
	case s.Reached == nil && collided(said):
		return errors.Join(s.NoResult(exit), agent.ErrCollided)
	case s.failure != nil:
		return s.explain(*s.failure)
	case s.reason == "length" && s.Watch != nil:
		return agent.ErrCut
	case s.reason == "length":
		return provider.Errorf(provider.Fatal, "opencode's reply was cut at its output limit; raise the provider's `max_tokens`")
	case s.reason == "content-filter":
		return provider.Errorf(provider.Fatal, "the model refused to answer; reword the prompt")
	default:
		return s.NoResult(exit)
	}
}

func (s *stream) explain(f failure) error {
	e := provider.Classify(f.Data.StatusCode, "opencode: "+s.Process.Excerpt(cmp.Or(s.Lines.Start(f.Data.Message), f.Name)))
	switch {
	case f.Name == "ProviderAuthError", f.Data.StatusCode == http.StatusUnauthorized:
		e.Fault, e.Account, e.Message = provider.Fatal, true, e.Message+"; "+login.Remedy()
	case f.Name == "ContextOverflowError":
		e.Fault = provider.Fatal
	}
	return e
}

func (s *stream) Answer() (io.Reader, error) { return s.Lines.Join(s.answer, "\n\n"), nil }

package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/provider/wire"
	"rein/internal/provider/wire/anthropic"
)

// result is claude's closing line.
type result struct {
	IsError    bool            `json:"is_error"`
	Subtype    string          `json:"subtype"`
	Reason     string          `json:"terminal_reason"`
	Status     int             `json:"api_error_status"`
	APIError   string          `json:"api_error"`
	Text       string          `json:"result"`
	Errors     []string        `json:"errors"`
	Structured json.RawMessage `json:"structured_output"`
	Denials    []struct {
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`

	ThisRun map[string]modelUsage `json:"model_usage_since_last_result"`
	// These two include the earlier runs of a continued session.
	Session map[string]modelUsage `json:"modelUsage"`
	Cost    json.Number           `json:"total_cost_usd"`
	// Usage is of this run, but can miss calls.
	Usage *anthropic.Usage `json:"usage"`
}

type modelUsage struct {
	Input        int64       `json:"inputTokens"`
	CacheRead    int64       `json:"cacheReadInputTokens"`
	CacheWrite   int64       `json:"cacheCreationInputTokens"`
	CacheWrite1h int64       `json:"cacheCreationEphemeral1hInputTokens"` // part of CacheWrite
	Output       int64       `json:"outputTokens"`
	WebSearches  int64       `json:"webSearchRequests"`
	Cost         json.Number `json:"costUSD"`
}

func (s *stream) End(exit agent.Exit) map[string]meter.Usage {
	s.stalled = s.asked || s.call.Begun
	s.endCall()
	r := cmp.Or(s.result, &result{IsError: true})
	if r.lostConnection() {
		s.chargeUnanswered()
	}
	if s.asked && (exit.Stopped != nil || s.result == nil || r.lostConnection()) {
		s.Watch.Lost()
	}
	if s.From != nil { // these would count its earlier runs again
		r.Session, r.Cost = nil, ""
	}
	if r.ThisRun == nil {
		r.ThisRun = r.Session
	}
	totals := s.totals(r)
	if !r.IsError && s.Watch.Idle() && !reportsUsage(totals) {
		guess := meter.Usage{Input: meter.EstimateTokens(int64(len(s.Request.Prompt)))}
		s.Watch.Charge(wire.Tally{Usage: guess, Bytes: int64(len(r.Text))}, false)
	}
	s.report(r)
	return totals
}

func (s *stream) totals(r *result) map[string]meter.Usage {
	totals := map[string]meter.Usage{}
	for model, u := range r.ThisRun {
		model, _, _ = strings.Cut(model, "[")
		s.model = cmp.Or(s.model, model)
		totals[model] = totals[model].Plus(meter.Usage{
			Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite - u.CacheWrite1h, CacheWrite1h: u.CacheWrite1h,
			Output: u.Output, WebSearches: u.WebSearches,
		})
	}
	if len(totals) == 0 {
		totals[cmp.Or(s.model, s.Model)] = r.Usage.Over(meter.Usage{})
	}
	return totals
}

// lostConnection tells a request that reached the vendor from one that could not be sent.
func (r *result) lostConnection() bool {
	return r.IsError && r.Status == 0 && slices.ContainsFunc([]string{"ECONNRESET", "was lost", "dropped", "timed out"},
		func(words string) bool { return strings.Contains(r.Text, words) })
}

func reportsUsage(totals map[string]meter.Usage) bool {
	for _, usage := range totals {
		if usage != (meter.Usage{}) {
			return true
		}
	}
	return false
}

// cost is claude's own figure for this run.
func (r *result) cost() (usd meter.Money, known bool) {
	for _, u := range r.ThisRun {
		if part, err := meter.ParseMoney(u.Cost.String()); err == nil {
			usd, known = usd+part, true
		}
	}
	if known {
		return usd, true
	}
	usd, err := meter.ParseMoney(r.Cost.String())
	return usd, err == nil
}

func (s *stream) report(r *result) {
	s.Reply.Model = cmp.Or(s.model, s.Reply.Model)
	for _, denial := range r.Denials {
		s.Deny(s.Describe(denial.Tool, denial.Input))
	}
	if usd, known := r.cost(); known {
		s.AddCost(usd)
	}
}

func (s *stream) lostSession() bool {
	said := s.Process.Stderr()
	if s.result != nil {
		said += strings.Join(s.result.Errors, "\n")
	}
	return !s.started && strings.Contains(said, "No conversation found")
}

// Verdict judges a run by its closing line: the exit code is zero after some
// failures, and an answer is paid for whatever became of the process afterwards.
func (s *stream) Verdict(exit agent.Exit) error {
	r := s.result
	switch {
	case s.From != nil && s.lostSession():
		return agent.ErrUnknownSession
	case s.broken != nil:
		return s.broken
	case errors.Is(exit.Stopped, agent.ErrCut): // What it wrote after the cut is only the end of an answer.
		return exit.Stopped
	case r != nil && !r.IsError && !strings.HasPrefix(r.Subtype, "error") && s.refusal == "" && !isLimitNotice(r.Text):
		return nil
	case exit.Stopped != nil:
		return s.StoppedWaiting(exit, !s.stalled)
	case r != nil:
		return s.failure(r)
	}
	failure := s.NoResult(exit)
	if said := strings.ToLower(s.Process.Stderr()); !s.started && exit.Code == 1 && strings.HasPrefix(said, "error") {
		failure.Fault = provider.Fatal // it refused its options
	}
	return failure
}

// isLimitNotice knows the one notice that has been passed off as an answer.
func isLimitNotice(text string) bool {
	reset, found := strings.CutPrefix(strings.TrimSpace(text), "Claude AI usage limit reached")
	return found && strings.Trim(reset, "|0123456789") == ""
}

func (s *stream) failure(r *result) error {
	words := cmp.Or(s.Lines.Start(r.Text), strings.Join(r.Errors, "; "), r.Reason, r.Subtype)
	failure := provider.Classify(r.Status, "claude: "+s.Process.Excerpt(words))
	switch {
	case strings.Contains(words, "not your usage limit"): // though its other fields say that it is
	case failure.Fault == provider.UsageLimit, s.limited, r.APIError == "usage_limit_reached":
		failure.Fault = provider.UsageLimit
		if !s.resetsAt.IsZero() {
			failure.ResetsAt = s.resetsAt
		}
	case s.refusal == "authentication_failed", r.Status == http.StatusUnauthorized:
		failure.Fault, failure.Account = provider.Fatal, true
		failure.Message += "; " + s.user.remedy()
	case slices.Contains([]string{"billing_error", "invalid_request", "max_output_tokens"}, s.refusal),
		slices.Contains([]string{"prompt_too_long", "budget_exhausted", "max_turns"}, r.Reason):
		failure.Fault, failure.Account = provider.Fatal, failure.Account || s.refusal == "billing_error"
	case failure.Fault == provider.Transient && s.refusal == "server_error", r.lostConnection():
		failure.Outage = true
	}
	return failure
}

// Answer is prose where a structured answer was asked for and not given, for the caller to judge.
func (s *stream) Answer() (io.Reader, error) {
	if raw := s.result.Structured; len(raw) > 0 && string(raw) != "null" {
		whole, err := s.Lines.JSON(raw)
		return bytes.NewReader(whole), err
	}
	return s.Lines.Text(s.result.Text), nil
}

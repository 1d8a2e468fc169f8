package record

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/step/detail"
	"rein/internal/step/gate"
	"rein/internal/suite/evidence"
)

// Pass is one line of steps.jsonl: one attempt at a step, or one thing that a
// person did. Null means unknown, not zero.
type Pass struct {
	Seq     int            `json:"seq"`
	Time    time.Time      `json:"time"` // when it began
	Seconds float64        `json:"seconds"`
	Step    string         `json:"step"` // empty for the run itself
	Item    *int           `json:"item"`
	Path    string         `json:"path"`
	Kind    flow.Kind      `json:"kind,omitempty"`
	Round   int            `json:"round"`
	Phase   protocol.Phase `json:"phase"`

	Outcome protocol.Ending `json:"outcome"` // or "redo"
	Cause   *protocol.Cause `json:"cause"`
	Why     *string         `json:"why"`

	File       *string `json:"file"` // in the run's folder
	PromptFile *string `json:"prompt_file"`

	Call
	Gates    []gate.Result     `json:"gates"`
	Promises []gate.Promise    `json:"promises,omitempty"`
	Tests    *evidence.Summary `json:"tests,omitempty"`
	Exit     *int              `json:"exit,omitempty"`
	Changed  []string          `json:"changed,omitempty"`
	Before   string            `json:"tree_before,omitempty"`
	After    string            `json:"tree_after,omitempty"`
	Judged   string            `json:"tree_judged,omitempty"`
	Commit   string            `json:"commit,omitempty"`
	Message  string            `json:"message,omitempty"`
	Decision *Decision         `json:"decision,omitempty"`
	Notes    []string          `json:"notes,omitempty"`

	SendsBack bool `json:"-"` // a command's exit is an objection, which its on_redo takes up

	Prompt protocol.Ref  `json:"-"`
	Answer protocol.Ref  `json:"-"`
	output *protocol.Ref // what the step now passes on, if this pass set that
}

// Call is the part of a pass that is about a model.
type Call struct {
	Provider      *string             `json:"provider"`
	Model         *string             `json:"model"` // the id that was sent
	ModelReported *string             `json:"model_reported"`
	ModelChoice   *detail.ModelChoice `json:"model_choice"`
	Tokens        *Tokens             `json:"tokens"`
	Priced        *meter.Money        `json:"priced"`  // by rein; null when the model has no price
	Cost          *meter.Money        `json:"cost"`    // by the provider
	Charged       meter.Money         `json:"charged"` // against the cap
	Billing       string              `json:"billing,omitempty"`
	HeldBy        provider.Hold       `json:"held_by,omitempty"`
	Session       *string             `json:"session"`
	Grant         *detail.Permissions `json:"grant"`
	Denied        []string            `json:"denied,omitempty"`
}

// Tokens is what a pass used. Input includes the cache.
type Tokens struct {
	Counted       bool  `json:"counted"` // else estimated
	Input         int64 `json:"input"`
	Output        int64 `json:"output"`
	CacheRead     int64 `json:"cache_read"`
	CacheCreation int64 `json:"cache_creation"`
}

// Decision is a person's answer.
type Decision struct {
	Approved bool   `json:"approved"`
	Choice   string `json:"choice,omitempty"`
	Note     string `json:"note,omitempty"`
	By       string `json:"by,omitempty"`
}

// Passes describes the entries of a history that tell a person something.
func Passes(history []engine.Pass) []Pass {
	passes := make([]Pass, 0, len(history))
	for _, p := range history {
		if noteworthy(p) {
			passes = append(passes, passOf(p))
		}
	}
	return passes
}

func noteworthy(p engine.Pass) bool {
	switch {
	case p.Phase == protocol.PhaseBaseline, p.Result.Ending == protocol.EndListed, p.Result.Ending == protocol.EndEntered:
		return false
	case p.Step == nil:
		return len(p.Result.Record) > 0 || p.Result.Failure != nil || p.Phase == protocol.PhaseRevise
	default:
		return true
	}
}

func passOf(p engine.Pass) Pass {
	d, result := detail.Of(p), p.Result
	pass := Pass{
		Seq: p.Seq, Time: p.Started, Seconds: rounded(p.Ended.Sub(p.Started).Seconds()), Path: p.Path, Round: p.Round,
		Phase: p.Phase, Outcome: result.Ending, Call: callOf(p, d), Gates: append([]gate.Result{}, d.Gates...),
		Promises: d.Promises, Tests: d.Tests, Exit: d.Exit, Changed: d.Changed, Before: result.Before, After: result.After,
		Judged: result.Output.Judged, Commit: d.Commit, Message: d.Message, Notes: d.Notes, Prompt: d.Prompt, Answer: d.Answer,
	}
	pass.Step, pass.Item = splitItem(p.Path, p.Item)
	if p.Step != nil {
		pass.Kind = p.Step.Kind
	}
	pass.SendsBack = p.Objects() && result.Failure.Cause == protocol.CauseExit
	if decided := p.Decision; decided != nil {
		pass.Decision = &Decision{Approved: decided.Approve, Choice: decided.Choice, Note: decided.Note.Text, By: decided.By}
	}
	pass.explain(result)
	pass.place(result)
	return pass
}

func (p *Pass) explain(result protocol.Result) {
	switch {
	case result.Failure != nil:
		p.Cause, p.Why = &result.Failure.Cause, &result.Failure.Message
		if result.Failure.Cause == protocol.CauseRedo {
			p.Outcome = protocol.Ending(protocol.CauseRedo)
		}
	case result.Wait != nil:
		p.Cause, p.Why = &result.Wait.For, &result.Wait.Question
	}
}

// place names the pass's files. An agent's every answer is kept; any other step
// has only its latest output.
func (p *Pass) place(result protocol.Result) {
	if p.Phase == protocol.PhaseTakeover || p.Phase == protocol.PhaseHandBack {
		return
	}
	sets := p.Outcome == protocol.EndDone || p.Outcome == protocol.EndFailed
	if sets && p.Path != "" && p.Phase != protocol.PhaseMerge && p.Decision == nil {
		p.output = &result.Output.Text
	}
	switch {
	case p.Answer.Len() > 0:
		p.File = new(PassFile(p.Seq, p.Path, answerSuffix))
	case p.output != nil && p.output.Len() > 0:
		p.Answer, p.File = *p.output, new(OutputFile(p.Path))
	}
	if p.Prompt.Len() > 0 {
		p.PromptFile = new(PassFile(p.Seq, p.Path, PromptSuffix))
	}
}

// The endings of a pass's files.
const (
	answerSuffix = ".md"
	PromptSuffix = ".prompt.md"
	LogSuffix    = ".log"
)

// PassFile names one of a pass's files in the run's folder.
func PassFile(seq int, stepPath, suffix string) string {
	const longestName = 160 // file systems allow 255 bytes
	name := strings.ReplaceAll(cmp.Or(stepPath, "run"), "/", "+")
	return fmt.Sprintf("passes/%03d-%s%s", seq, strings.ToValidUTF8(name[:min(len(name), longestName)], ""), suffix)
}

// OutputFile names the file in the run's folder that holds a step's latest output.
func OutputFile(stepPath string) string { return path.Join("outputs", stepPath+".md") }

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func callOf(p engine.Pass, d detail.Detail) Call {
	call := Call{Provider: orNull(d.Provider), ModelChoice: d.Model, Grant: d.Permissions, Billing: d.Billing}
	if d.Model != nil {
		call.Model = orNull(d.Model.ID)
	}
	if reply := d.Reply; reply != nil {
		call.ModelReported, call.Session = orNull(reply.Model), orNull(reply.Session)
		call.Cost, call.HeldBy, call.Denied = reply.Cost, reply.Hold, reply.Denied
		if call.Grant != nil {
			call.Grant.Argv, call.Grant.Version = reply.Argv, reply.Version
		}
	}
	if len(p.Charges) == 0 {
		return call
	}
	var spend Spend
	var usage meter.Usage
	for _, charge := range p.Charges {
		spend.add(charge)
		usage = usage.Plus(charge.Usage)
	}
	call.Charged = spend.USD
	if len(spend.Unpriced) == 0 {
		call.Priced = &spend.USD
	}
	call.Tokens = &Tokens{
		Counted: !spend.Estimated, Input: usage.Prompt(), Output: usage.Output,
		CacheRead: usage.CacheRead, CacheCreation: usage.CacheWrite + usage.CacheWrite1h,
	}
	return call
}

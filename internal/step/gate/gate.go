// Package gate judges a step's text and files by program: its gates, its verdict
// line, and the promises of its flow.
package gate

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"rein/internal/flow"
	"rein/internal/step/risk"
	"rein/internal/suite/evidence"
	"rein/internal/sys/sandbox"
	"rein/internal/text/plain"
	"rein/internal/text/secret"
)

// Status is how a gate came out.
type Status string

// A Failed gate found fault with the work. A Broken one could not judge it, so
// no change to the work can help.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	Broken Status = "broken"
)

// Result is one gate's judgement.
type Result struct {
	Gate   string `json:"gate"`
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"` // for a person, or an agent that is to repair the work
	// Said is the part of Detail that shows why work passed, such as the last line of the command's output.
	Said string `json:"said,omitempty"`
}

// Subject is the work that is judged. Each function is called only by a gate that needs it.
type Subject struct {
	Text    func() (string, error)
	File    func() (string, error)   // the path of a file that holds the text
	Earlier iter.Seq2[string, error] // earlier outputs, newest first
	Dir     string
	Env     []string        // the whole environment of a gate's command
	Sandbox *sandbox.Policy // what the command is kept from; nil is nothing
	Secrets *secret.Redactor
	Mark    string
	Lookup  flow.Lookup
	Ranking func() risk.Ranking
	// Tests holds the files to a claim about the project's tests.
	Tests func(ctx context.Context, g flow.Gate) (*evidence.Summary, error)
	// Original makes a scratch copy of Dir as the run found it. It is nil outside git.
	Original func(ctx context.Context) (dir string, err error)
	// Files lists the files of Dir that are in a snapshot. It is set with Original.
	Files func(context.Context) ([]string, error)
}

// A judge returns a note on work that passes. Its error is a fault of the work
// if it is a failure, and otherwise a fault of the gate.
type judge func(ctx context.Context, g flow.Gate, s *Subject) (passing, error)

// passing is a note on work that passes, and any lines that back it up.
type passing struct{ note, said string }

type failure string

func (f failure) Error() string { return string(f) }

func failf(format string, args ...any) error { return failure(fmt.Sprintf(format, args...)) }

// Judge runs one gate. If ctx ends first, the gate is Broken.
func Judge(ctx context.Context, g flow.Gate, s *Subject) Result {
	judge, known := judges[g.Name]
	if !known {
		return Result{Gate: g.Name, Status: Broken, Detail: fmt.Sprintf("there is no gate called %q", g.Name)}
	}
	passed, err := judge(ctx, g, s)
	if err == nil {
		return Result{Gate: g.Name, Status: Passed, Detail: passed.note + ending(passed.said), Said: passed.said}
	}
	if fault, ok := errors.AsType[failure](err); ok {
		return Result{Gate: g.Name, Status: Failed, Detail: string(fault)}
	}
	return Result{Gate: g.Name, Status: Broken, Detail: err.Error()}
}

// Given is the judgement of a gate whose command is not run, since a case says how it ends.
func Given(g flow.Gate, exit flow.Exit) Result {
	if exit.Code != g.Expect {
		return Result{Gate: g.Name, Status: Failed, Detail: exit.String()}
	}
	return Result{Gate: g.Name, Status: Passed, Detail: exit.String()}
}

// judges has an entry for each gate of the language's catalog.
var judges = map[string]judge{
	flow.LengthGate:   ofText(length),
	flow.RegexGate:    ofText(regex),
	flow.VerdictGate:  ofText(checklist),
	flow.RejectGate:   reject,
	flow.QuoteGate:    ofText(quote),
	flow.CoverageGate: coverage,
	flow.CommandGate:  command,
	flow.TestsGate:    tests,
	flow.RedTestGate:  redTest,
	flow.RedFirstGate: redFirst,
}

func ofText(judgeText func(g flow.Gate, text, dir string) (string, error)) judge {
	return func(_ context.Context, g flow.Gate, s *Subject) (passing, error) {
		text, err := s.text()
		if err != nil {
			return passing{}, err
		}
		note, err := judgeText(g, text, s.Dir)
		return passing{note: note}, err
	}
}

func (s *Subject) text() (string, error) {
	text, err := s.Text()
	if err != nil {
		return "", fmt.Errorf("reading the output: %w", err)
	}
	return strings.ReplaceAll(plain.WithoutBOM(text), "\r\n", "\n"), nil
}

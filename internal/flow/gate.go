package flow

import (
	"time"

	"rein/internal/text/diag"
)

// Gate is a program's judgement of a step's text and files. Name says which of
// the options apply; a reader fills in their defaults.
type Gate struct {
	Name string   `json:"name"`
	Pos  diag.Pos `json:"pos,omitzero"`

	MaxLines int `json:"max_lines,omitempty"` // length
	MinLines int `json:"min_lines,omitempty"`

	Pattern Word `json:"pattern,omitzero"` // regex, in Python's syntax
	Present bool `json:"present,omitempty"`

	Command *Command      `json:"command,omitempty"` // command, red-test, red-first
	Expect  int           `json:"expect,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"` // zero leaves DefaultTimeout
	Cold    *Cold         `json:"cold,omitempty"`

	Red     bool   `json:"red,omitempty"` // red-test
	Marker  string `json:"marker,omitempty"`
	Results string `json:"results,omitempty"` // red-first

	Claim string `json:"claim,omitempty"` // tests

	Passes int `json:"passes,omitempty"` // verdict

	Report string   `json:"report,omitempty"` // coverage
	Floor  string   `json:"floor,omitempty"`
	Paths  []string `json:"paths,omitempty"`

	Source string `json:"source,omitempty"` // quote
}

// The names of the gates. gateSections says what each does.
const (
	TestsGate    = "tests"
	LengthGate   = "length"
	RegexGate    = "regex"
	CommandGate  = "command"
	RedTestGate  = "red-test"
	RedFirstGate = "red-first"
	VerdictGate  = "verdict"
	CoverageGate = "coverage"
	RejectGate   = "reject"
	QuoteGate    = "quote"
)

// Cold is a cheaper command, for work that names no risky file.
type Cold struct {
	Command   Command `json:"command"`
	Threshold float64 `json:"threshold"`
}

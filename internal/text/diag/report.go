package diag

import (
	"encoding/json"
	"fmt"
)

// Report is the result of a check, as scripts read it.
type Report struct {
	OK       bool   `json:"ok"` // there is no error; there may be warnings
	Problems List   `json:"problems"`
	Summary  string `json:"summary"`
}

// NewReport puts problems in reading order and sums them up.
func NewReport(problems List) Report {
	sorted := append(List{}, problems.Sorted()...)
	return Report{OK: !sorted.HasErrors(), Problems: sorted, Summary: summary(sorted)}
}

func summary(problems List) string {
	errors, warnings := problems.Count(Error), problems.Count(Warning)
	switch {
	case errors > 0 && warnings > 0:
		return Counted(errors, "error") + ", " + Counted(warnings, "warning")
	case errors > 0:
		return Counted(errors, "error")
	case warnings > 0:
		return Counted(warnings, "warning")
	default:
		return "no problems"
	}
}

// Counted puts a number before a noun whose plural ends in s.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// ProblemJSON is a Problem as JSON has it.
type ProblemJSON struct {
	NodeID   *string  `json:"node_id"`
	Kind     string   `json:"kind"`
	Message  string   `json:"message"`
	Severity Severity `json:"severity"`
	File     *string  `json:"file"`
	Line     *int     `json:"line"`
	Column   *int     `json:"column"`
	Hint     *string  `json:"hint"`
}

// MarshalJSON writes every key, with null for what is not known.
func (p Problem) MarshalJSON() ([]byte, error) {
	return json.Marshal(ProblemJSON{
		NodeID: orNull(p.NodeID), Kind: p.Kind, Message: p.Message, Severity: p.Severity,
		File: orNull(p.Pos.File), Line: orNull(p.Pos.Line), Column: orNull(p.Pos.Column), Hint: orNull(p.Hint),
	})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (p *Problem) UnmarshalJSON(data []byte) error {
	*p = Problem{}
	wire := ProblemJSON{NodeID: &p.NodeID, File: &p.Pos.File, Line: &p.Pos.Line, Column: &p.Pos.Column, Hint: &p.Hint}
	err := json.Unmarshal(data, &wire)
	p.Kind, p.Message, p.Severity = wire.Kind, wire.Message, wire.Severity
	return err
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

package gate

import (
	"context"

	"rein/internal/flow"
)

// PromiseStatus is how an invariant came out.
type PromiseStatus string

// An invariant is Unchecked when no program can check it, when its gate is
// broken, or when the result has nothing that it speaks of.
const (
	Kept          PromiseStatus = "kept"
	BrokenPromise PromiseStatus = "broken"
	Unchecked     PromiseStatus = "unchecked"
)

// Promise is an invariant as checked on a flow's result.
type Promise struct {
	Text   string        `json:"text"`
	Status PromiseStatus `json:"status"`
	Detail string        `json:"detail,omitempty"`
}

// Checkable reports whether a program can check the invariant.
func Checkable(inv flow.Invariant) bool { return inv.Gate != nil || byWording(inv.Text) != nil }

// Keep checks an invariant by its gate, or else by its wording.
func Keep(ctx context.Context, inv flow.Invariant, s *Subject) Promise {
	if inv.Gate != nil {
		result := Judge(ctx, *inv.Gate, s)
		return Promise{inv.Text, promiseStatus(result), result.Detail}
	}
	check := byWording(inv.Text)
	if check == nil {
		return Promise{inv.Text, Unchecked, "no program can check this wording; give the invariant a gate"}
	}
	text, err := s.text()
	if err != nil {
		return Promise{inv.Text, Unchecked, err.Error()}
	}
	status, detail := check(outline(text))
	return Promise{inv.Text, status, detail}
}

func promiseStatus(result Result) PromiseStatus {
	switch result.Status {
	case Failed:
		return BrokenPromise
	case Broken:
		return Unchecked
	default:
		return Kept
	}
}

// Package flows answers questions about flows without running them: it lists, checks,
// plans, draws and converts them.
package flows

import "rein/internal/run"

// Service needs no key, calls no model and records nothing.
type Service struct {
	Runs *run.Service
}

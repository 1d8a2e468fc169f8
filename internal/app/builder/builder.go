// Package builder makes new flows, and opens, previews and saves a flow for the page's editor.
package builder

import (
	"rein/internal/app/flows"
	"rein/internal/run"
)

// Service writes the files of flows. It overwrites nothing that it did not open.
type Service struct {
	Runs  *run.Service
	Flows *flows.Service
}

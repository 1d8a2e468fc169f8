package format

import (
	"rein/internal/diag"
	"rein/internal/flow"
	"rein/internal/format/armaflow"
)

func readArmaFlow(f *Finder, at Location) (*flow.Flow, diag.List) {
	return armaflow.Load(at.Name, at.Path, f.Overlay, f.display)
}

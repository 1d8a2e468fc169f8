package gate

import (
	"maps"
	"slices"
)

// Names lists the gates that have a judge.
func Names() []string { return slices.Sorted(maps.Keys(judges)) }

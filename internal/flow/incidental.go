package flow

import (
	"path"
	"slices"
	"strings"
)

// IsIncidental reports whether a change to a file of the work folder leaves the run's verdicts standing. A sub-flow
// can only add exceptions, so that it cannot weaken its caller's gates.
func (f *Flow) IsIncidental(name string) bool {
	holds := func(root string) bool {
		root = path.Clean(root)
		return root == "." || name == root || strings.HasPrefix(name, root+"/")
	}
	excepts := func(entry string) bool { return strings.HasPrefix(entry, "!") && holds(entry[1:]) }
	return slices.ContainsFunc(f.Incidental, holds) &&
		!slices.ContainsFunc(f.WithSubflows(), func(each *Flow) bool { return slices.ContainsFunc(each.Incidental, excepts) })
}

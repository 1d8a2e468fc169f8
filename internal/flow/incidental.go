package flow

import (
	"path"
	"regexp"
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

// Mentions reports whether a text names a file of the work folder, or a folder that holds it. A folder at the top
// counts only in quotes, as a JSON value is, since its name is also a plain word.
func Mentions(text, name string) bool {
	dir := path.Dir(name)
	for ; strings.Contains(dir, "/"); dir = path.Dir(dir) {
		if whole, _ := regexp.MatchString(regexp.QuoteMeta(dir)+`/?(?:$|[^\pL\pN_/-])`, text); whole {
			return true
		}
	}
	return strings.Contains(text, name) || dir != "." && (strings.Contains(text, `"`+dir+`"`) || strings.Contains(text, `"`+dir+`/"`))
}

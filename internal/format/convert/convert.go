// Package convert prints a flow, whatever it was read from, as flow folders. It
// reads its own output back, and refuses a flow that does not come out the same.
package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"rein/internal/flow"
	"rein/internal/format/folder"
	"rein/internal/text/diag"
)

// Folder is a flow folder that is not written yet.
type Folder struct {
	Name  string
	Files map[string]string // text by file name
}

// Options describes the folder that the output will be written to.
type Options struct {
	Roles []folder.Library       // as the folders will be read with
	Taken func(name string) bool // something there has this name; may be nil
}

// Flow prints a checked flow as a folder of the given name, and each of its sub-flows as a sibling folder. It returns
// no folders if there is an error.
func Flow(root *flow.Flow, name string, options Options) (folders []Folder, problems diag.List) {
	keys := slices.Sorted(maps.Keys(root.Subflows))
	flows, names, used := []*flow.Flow{root}, map[string]string{}, taken{strings.ToLower(name): true}
	folders = []Folder{{Name: name}}
	for _, key := range keys {
		sub := root.Subflows[key]
		names[key] = used.claim(fileName(sub.Name), options.Taken)
		flows, folders = append(flows, sub), append(folders, Folder{Name: names[key]})
	}
	for i, f := range flows {
		p := newPrinter(f, names, options.Roles)
		if err := p.print(); err != nil {
			problems.Add(diag.Errorf(f.Pos, "cannot_convert", "%v", err).WithHint(runAsItIs))
			continue
		}
		folders[i].Files = p.files
		problems.Add(p.verify(folders[i].Name)...)
	}
	if problems.HasErrors() {
		return nil, problems.Sorted()
	}
	return folders, nil
}

// taken is the set of names in a folder. They are lower case, since some file systems ignore case.
type taken map[string]bool

// claim returns name, with a number after it if it is not free.
func (t taken) claim(name string, elsewhere func(string) bool) string {
	free := name
	for n := 2; t[strings.ToLower(free)] || elsewhere != nil && elsewhere(free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	t[strings.ToLower(free)] = true
	return free
}

// fileName makes a name safe for a file on any system.
func fileName(name string) string {
	const longest = 60
	safe := []rune(name)
	safe = safe[:min(len(safe), longest)]
	for i, r := range safe {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			safe[i] = '-'
		}
	}
	if len(safe) == 0 {
		return "flow"
	}
	return string(safe)
}

package folder

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"rein/internal/flow"
)

// leadingFragments come before all others, in this order.
var leadingFragments = []string{"role-header", "no-preamble", "header"}

// fragmentRoles lists the fragments that are only for some roles. Every other is for all agents.
var fragmentRoles = map[string][]string{
	"reviewer-only": {"reviewer", "verify", "judge"},
	"multi-file":    {"worker", "patcher"},
}

// fragments are the texts that a project's flows share.
type fragments struct {
	shared prompt
	byRole map[string]prompt
}

// readFragments reads the Markdown files of the folders. Of two with one name, the first folder's is used.
func (l *loader) readFragments(folders []Library) fragments {
	named := map[string]prompt{}
	for _, library := range folders {
		folder := NewFiles(library.FS, library.Dir, nil)
		for _, file := range folder.List(".") {
			name := strings.ToLower(withoutMD(file))
			if withoutMD(file) != file && name != "readme" && !strings.HasPrefix(file, ".") && !named[name].found {
				named[name] = l.promptFile(folder, file, l.flow.Pos)
			}
		}
	}
	rank := func(name string) int { return slices.Index(append(slices.Clone(leadingFragments), name), name) }
	inOrder := func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) }
	all := fragments{byRole: map[string]prompt{}}
	var shared []flow.Template
	for _, name := range slices.SortedFunc(maps.Keys(named), inOrder) {
		for _, role := range fragmentRoles[name] {
			all.byRole[role] = named[name]
		}
		if fragmentRoles[name] == nil {
			shared = append(shared, named[name].template)
			all.shared.verdict = all.shared.verdict || named[name].verdict
		}
	}
	all.shared.template = flow.Paragraphs(shared...)
	return all
}

package run

import (
	"maps"
	"path"
	"slices"
	"strings"

	"rein/internal/text/diag"
)

// checkReplies warns of a script's entries that no step would ever play.
func (s *Prepared) checkReplies() {
	if s.RepliesFile == "" {
		return
	}
	var names []string
	for _, f := range s.Model.WithSubflows() {
		for _, step := range f.Steps {
			if names = append(names, step.ID); step.Agent != nil && step.Agent.Role != "" {
				names = append(names, step.Agent.Role)
			}
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, key := range slices.Sorted(maps.Keys(s.Replies)) {
		if name, _, _ := strings.Cut(path.Base(key), "["); !slices.Contains(names, name) {
			s.Problems.Add(diag.Warnf(diag.Pos{File: s.RepliesFile}, "no_effect", "the replies for %q are never played: there is no such step or role", key).
				WithHint("%s", diag.Choose(name, names)))
		}
	}
}

package fake

import (
	"strings"

	"rein/internal/provider"
)

// Keys lists the names by which a script may know a step, from the most exact.
func Keys(r provider.Rehearsal) []string {
	plain := withoutIndexes(r.Path)
	id := plain[strings.LastIndexByte(plain, '/')+1:]
	if r.Step != nil {
		id = r.Step.ID
	}
	return []string{r.Path, plain, id, r.Role}
}

// Due finds the entry of a script that is to be played. The key is empty when the step has none.
func Due[Entry any](script map[string][]Entry, r provider.Rehearsal) (entry Entry, key string, index int) {
	for _, key := range Keys(r) {
		list := script[key]
		if len(list) == 0 || key == "" {
			continue
		}
		at := r.Turn
		if shared := key != r.Path || r.Path == withoutIndexes(r.Path); shared && r.Items > 0 {
			at = r.Turn*r.Items + r.Item // by position, so that the order of finishing does not matter
		}
		at = min(at, len(list)-1)
		return list[at], key, at
	}
	return entry, "", 0
}

func withoutIndexes(path string) string {
	steps := strings.Split(path, "/")
	for i, step := range steps {
		steps[i], _, _ = strings.Cut(step, "[")
	}
	return strings.Join(steps, "/")
}

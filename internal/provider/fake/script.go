package fake

import (
	"strings"

	"rein/internal/flow"
	"rein/internal/provider"
)

// scripted finds the entry that is due. It is empty when the step has no script.
func scripted(replies map[string][]flow.Reply, r provider.Rehearsal) flow.Reply {
	plain := withoutIndexes(r.Path)
	id := plain[strings.LastIndexByte(plain, '/')+1:]
	if r.Step != nil {
		id = r.Step.ID
	}
	for _, key := range []string{r.Path, plain, id, r.Role} {
		list := replies[key]
		if len(list) == 0 {
			continue
		}
		at := r.Turn
		if shared := key != r.Path || r.Path == plain; shared && r.Items > 0 {
			at = r.Turn*r.Items + r.Item // by position, so that the order of finishing does not matter
		}
		return list[min(at, len(list)-1)]
	}
	return flow.Reply{}
}

func withoutIndexes(path string) string {
	steps := strings.Split(path, "/")
	for i, step := range steps {
		steps[i], _, _ = strings.Cut(step, "[")
	}
	return strings.Join(steps, "/")
}

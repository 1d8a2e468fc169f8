package work

import (
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzAnExecutionContextReadsBack(f *testing.F) {
	f.Add([]byte(`{"captured_at": "2026-01-02T03:04:05Z", "repositories": [{"root": ".", "branch": null, "starting_head": "abcdef0"}], "outside_git": ["notes"]}`))
	f.Add([]byte(`{"repositories": [7, {"root": ""}], "outside_git": null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		read, faults := parseContext(text)
		if len(faults) > 0 {
			return
		}
		saved, _ := json.Marshal(read)
		if again, faults := parseContext(saved); len(faults) > 0 || !reflect.DeepEqual(again, read) {
			t.Errorf("%s does not read back from %s: %v", text, saved, faults)
		}
	})
}

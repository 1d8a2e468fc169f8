package agent

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzAConversationIsNoFlagOrPathAndReadsBack(f *testing.F) {
	f.Add([]byte(`{"session": "a-1", "prompt_tokens": 3, "unfinished": true, "parent": {"session": "b", "folder": "/c"}}`))
	f.Add([]byte(`{"session": "a", "parent": {"session": "--resume"}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		read, err := parseConversation("claude", raw)
		if err != nil {
			return
		}
		for c := read; c != nil; c = c.Parent {
			if strings.HasPrefix(c.Session, "-") || strings.ContainsAny(c.Session, "/\\. \n") {
				t.Errorf("the session %q was accepted", c.Session)
			}
		}
		if again, err := parseConversation("claude", read.encode()); err != nil || !bytes.Equal(again.encode(), read.encode()) {
			t.Errorf("%s does not read back from %s: %v", raw, read.encode(), err)
		}
	})
}

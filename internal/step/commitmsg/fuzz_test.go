package commitmsg

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzCompose(f *testing.F) {
	logs := []Log{nil, {"fix: a", "feat(x): b", "chore: c"}, {"Add a", "Fix b", "Drop c"}, {"add a.", "fix b.", "do c."}}
	f.Add(uint8(0), "Done.\n**Commit message:**\n```\nStop the big leak. It grew.\n\n- "+strings.Repeat("word ", 14)+"Acked-by: A\n```")
	f.Add(uint8(1), `{"subject": "[api] Add a", "body": "cc: b"}`)
	f.Add(uint8(2), "fix(a)!: `b`")
	f.Add(uint8(2), "fix: .")
	f.Add(uint8(0), "Go\n\n"+strings.Repeat("word ", 14)+"Acked-by:: A")
	f.Add(uint8(0), "Go\n\nSigned-off-by\u202e: A")
	f.Add(uint8(0), "1. \u200b")
	f.Fuzz(func(t *testing.T, choice uint8, answer string) {
		message := logs[int(choice)%len(logs)].Compose(answer, "The task")
		subject, body, _ := strings.Cut(message, "\n")
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !strings.ContainsFunc(subject, isWordy) || body != "" && body[0] != '\n' {
			t.Errorf("%q has no subject that stands alone", message)
		}
		if trailer().MatchString(message) || strings.ContainsFunc(message, isControl) || !utf8.ValidString(message) {
			t.Errorf("%q has a trailer, or what is not text", message)
		}
	})
}

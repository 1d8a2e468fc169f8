package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzNoSecretIsLeftInAStreamOrInJSON(f *testing.F) {
	const key = "q7Zp2Lx9Vb4Nw8Rt"
	f.Add("a "+key[:9], "postgres://me:p%40ss1@db/a?password=b1c2d3e4", uint8(0))
	f.Add("-----BEGIN PRIVATE"+" KEY-----\n"+strings.Repeat(key[1:], 3)+"\nAb==\n-----END ", `{"a": {"token": "b1c2d3e4"}}`, uint8(6))
	f.Add(`{"a": [12345678.9, "\u0071 https://me:`+key[2:]+`@db/ ghp_`+strings.Repeat(key[4:], 3)+`"]}`, "12345678\nKEY: b1c2d3e4", uint8(2))
	f.Fuzz(func(t *testing.T, text, value string, piece uint8) {
		r := NewRedactor([]string{"A_TOKEN=" + key, "B_PASSWORD=" + value})
		whole := text + key + text
		var streamed strings.Builder
		w := r.Writer(&streamed)
		for chunk := range slices.Chunk([]byte(whole), int(piece)+1) {
			_, _ = w.Write(chunk) // a Builder does not fail
		}
		if err := w.Close(); err != nil || streamed.String() != r.String(whole) || strings.Contains(streamed.String(), key) {
			t.Errorf("in pieces it is %q, and whole %q: %v", &streamed, r.String(whole), err)
		}
		quoted, _ := json.Marshal(whole)
		for _, document := range []string{text, string(quoted)} {
			if clean, _ := r.JSON(document); json.Valid([]byte(document)) && (!json.Valid([]byte(clean)) || strings.Contains(clean, key)) {
				t.Errorf("%s became %s", document, clean)
			}
		}
	})
}

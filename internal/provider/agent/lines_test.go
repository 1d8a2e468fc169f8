package agent

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestLongStringsComeBackWhole(t *testing.T) {
	t.Parallel()
	const pattern = `é\ud83d\ude42\\u\"\n🙂\u00e9`
	for shift := range len(pattern) { // so that a piece ends at every place in the pattern
		raw := `{"a":"short","text":"` + strings.Repeat("x", shift) + strings.Repeat(pattern, 25_000) + `","z":1}`
		var want, got, expanded struct{ A, Text string }
		var line []byte
		lines := NewLines(func(l []byte) { line = slices.Clone(l) })
		for piece := range slices.Chunk([]byte(raw+"\n"), 4093) {
			if _, err := lines.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		whole, _ := lines.JSON(line)
		if json.Unmarshal([]byte(raw), &want) != nil || json.Unmarshal(line, &got) != nil || json.Unmarshal(whole, &expanded) != nil {
			t.Fatalf("shift %d: %.100s is not JSON", shift, line)
		}
		text, _ := io.ReadAll(lines.Text(got.Text))
		if len(line) > 100 || got.A != "short" || string(text) != want.Text || expanded != want {
			t.Errorf("shift %d: %.100s gave %d bytes, want %d", shift, line, len(text), len(want.Text))
		}
		lines.Close()
	}
}

func TestABrokenLineSpoilsOnlyItself(t *testing.T) {
	t.Parallel()
	var got []string
	lines := NewLines(func(line []byte) { got = append(got, string(line)) })
	defer lines.Close()
	_, _ = io.WriteString(lines, "{\"open\\\n\n"+strings.Repeat("x", longestLine+1)+"\n{}")
	lines.Flush()
	if want := []string{`{"open\`, "{}"}; !slices.Equal(got, want) {
		t.Errorf("got %.40q", got)
	}
}

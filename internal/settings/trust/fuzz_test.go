package trust

import (
	"slices"
	"testing"

	"rein/internal/sys/proc"
)

func FuzzAQuotedNameIsAWordOfItsCommand(f *testing.F) {
	for _, name := range []string{"a.sh", "my dir/b.py", "it's.sh", `a"b\ c`, "a;b\n"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || inVariable().MatchString(name) {
			return
		}
		command := "sh " + proc.Quote(name) + " && true"
		for _, text := range []string{command, "bash -c " + proc.Quote(command)} {
			if words := wordsOf([]string{text}); !slices.Contains(words, name) {
				t.Errorf("%s has the words %q", text, words)
			}
		}
	})
}

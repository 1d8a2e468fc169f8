package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSettingsAreReadAgainOnlyWhenTheyChange(t *testing.T) {
	t.Parallel()
	home, reads := t.TempDir(), 0
	file := filepath.Join(home, ".gitconfig")
	counted := remembered[string]{find: func(text []byte) string { reads++; return string(text) }}
	for i, text := range []string{"[user]\nname = A\n", "[http]\nextraheader = Authorization: Bearer x\n"} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if first, again := counted.in(file), counted.in(file); first != text || again != text || reads != i+1 {
			t.Errorf("got %q and %q after %d reads", first, again, reads)
		}
		hidden := Guarding([]string{"HOME=" + home}, home+"/state", nil).Hidden
		if got := slices.Contains(hidden, resolved([]string{file})[0]); got != (i == 1) {
			t.Errorf("with %q, the file is hidden: %v", text, got)
		}
	}
}

func BenchmarkGuarding(b *testing.B) {
	home := b.TempDir()
	for _, name := range []string{".gitconfig", ".npmrc"} {
		if err := os.WriteFile(filepath.Join(home, name), []byte("[user]\nname = A\n"), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	env := []string{"HOME=" + home}
	b.ReportAllocs()
	for b.Loop() {
		Guarding(env, home+"/state", nil)
		GitVariables(env)
	}
}

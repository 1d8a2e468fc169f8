package private

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// largeProject has 30,000 dependency files and 500 of its own.
func largeProject(b *testing.B) project {
	b.Helper()
	own := files{".gitignore": "node_modules\n"}
	for i := range 500 {
		own[fmt.Sprintf("src/m%d/f%d.js", i/20, i)] = fmt.Sprintf("export const n = %d\n", i)
	}
	p := committed(b, own)
	p.write(dependencyFiles(30_000))
	p.snapshot()
	return p
}

// BenchmarkWorkspace compares a private copy with cp -a of the same project.
func BenchmarkWorkspace(b *testing.B) {
	p, copies := largeProject(b), 0
	b.Run("cp -a", func(b *testing.B) {
		for b.Loop() {
			copies++
			p.sh(fmt.Sprintf("cp -a . ../copy%d", copies))
		}
	})
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			copies++
			p.open(fmt.Sprint(copies))
		}
	})
	c := p.open("run")
	b.Run("warm", func(b *testing.B) {
		for b.Loop() {
			check(b, Release(p.home, "run"))
			c = p.open("run")
		}
	})
	trees := []string{p.snapshot()}
	check(b, os.WriteFile(filepath.Join(p.dir, "src/m0/f0.js"), []byte("changed"), 0o644))
	trees = append(trees, p.snapshot())
	b.Run("checkout", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			p.addDependencies(c, trees[i%2])
		}
	})
	b.Run("a stat pass by find", func(b *testing.B) {
		for b.Loop() {
			p.sh("find . -size +1000000")
		}
	})
}

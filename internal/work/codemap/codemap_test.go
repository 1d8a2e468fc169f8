package codemap

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rein/internal/testkit"
	"rein/internal/text/textfile"
)

var sources = []struct{ extension, text, want string }{
	{"go", `package a
import "net/http"
type Server struct{}
func (s *Server) Serve() { _ = "func Fake()" }
func broken( {`, "{[Serve broken] [Server] [net/http]}"},
	{
		"ts", `import { a } from './a'; import type B from "b"; const c = require('c');
// function commented() {}
const quote = /["']/, text = ` + "`function templated() {}`" + `;
export default async function* walk<T>(x: T) { if (x) { call(x); } }
export const add = async (a: number, b = f(1)): Promise<number> => a, one = x => x, sum = (1 + 2);
const View: FC<Props> = () => null;
interface Shape { area(): number }
type Id = string;
class Circle extends Base { constructor() {} static of<T>(r: T): Circle { return ok ? make(r) : none; } }`,
		"{[walk add one View area constructor of] [Shape Id Circle] [./a b c]}",
	},
	{"py", `import os.path, sys as system
from . import sibling
from a.b import c
class Greeter(Base):
    """def documented(): pass"""
    async def greet(self):  # def commented()
        yield from other`, "{[greet] [Greeter] [os.path sys . a.b]}"},
	{"rs", `use std::io::{self, Read};
/* fn commented() {} */
pub struct Parser<'a> { quote: &'a str }
trait Parse { fn parse(&self); }
pub(crate) async fn run<'a>() { let c = '"'; let s = r#"fn "raw"() {}"#; }
enum Kind {}`, "{[parse run] [Parser Parse Kind] [std::io]}"},
}

func TestSymbolsAreFoundInCodeAndNotInCommentsOrStrings(t *testing.T) {
	t.Parallel()
	for _, source := range sources {
		if got := fmt.Sprint(scan(languages()[source.extension], []byte(source.text))); got != source.want {
			t.Errorf("%s gave %s", source.extension, got)
		}
	}
}

func TestAnyPieceOfSourceGivesOnlyNamesThatAreInIt(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(sources).Draw(t, "source").text
		text = text[:rapid.IntRange(0, len(text)).Draw(t, "end")]
		for _, source := range sources {
			for _, name := range scan(languages()[source.extension], []byte(text)).Classes {
				if name != "_" && !strings.Contains(text, name) {
					t.Fatalf("%q is not in it", name)
				}
			}
		}
	})
}

// settled makes a project whose files are old enough to be cached.
func settled(t testing.TB, files map[string]string, inGit bool) Options {
	t.Helper()
	o := Options{Root: testkit.Folder(t, files), Symbols: true, Cache: filepath.Join(t.TempDir(), "cache"), Env: []string{"HOME=" + t.TempDir()}}
	for name := range files {
		if err := os.Chtimes(filepath.Join(o.Root, name), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	if inGit {
		initialise := exec.Command(testkit.Program(t, "git"), "init", "-q")
		initialise.Dir, initialise.Env = o.Root, o.Env
		if err := initialise.Run(); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

func indexText(t testing.TB, o Options) (*Map, string) {
	t.Helper()
	m, err := Index(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	text, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return m, string(text)
}

func TestAProjectIsIndexedAlikeInAndOutOfGit(t *testing.T) {
	t.Parallel()
	for _, inGit := range []bool{true, false} {
		o := settled(t, map[string]string{
			"main.py": "\ufeffdef old(): pass\r\n", "Zebra.md": "a\nb", "été/go.mod": "", "image.png": "\x00", "tls.KEY": "secret",
			".gitignore": "*.log\n!kept.log\n", "a.log": "", "kept.log": "", "node_modules/x.js": "", ".hidden/x": "",
		}, inGit)
		m, text := indexText(t, o)
		if got := m.Outline(1000, nil); got != "été/go.mod\nimage.png\nkept.log\nmain.py: old\nZebra.md\n" || Check(text) != nil {
			t.Errorf("the files are:\n%s", got)
		}
		if fmt.Sprint(m.Skipped, m.Manifests, m.Entrypoints) != "[{tls.KEY sensitive-file}] [été/go.mod] [main.py]" || m.Files[1].Lines != nil || *m.Files[4].Lines != 2 {
			t.Errorf("the map is:\n%s", text)
		}
		if _, again := indexText(t, o); strings.SplitN(again, "git_commit", 2)[1] != strings.SplitN(text, "git_commit", 2)[1] {
			t.Errorf("from the cache it is:\n%s", again)
		}
		testkit.Write(t, o.Root, map[string]string{"main.py": "\ufeffdef new(): pass\r\n"})
		if _, text := indexText(t, o); len(Search(text, "NEW", 5)) != 1 || len(Search(text, "old", 5)) != 0 || len(Search(text, ".", 2)) != 2 {
			t.Errorf("after an edit it is:\n%s", text)
		}
	}
}

// BenchmarkIndex writes the map of 20,000 files of about 4 KB, each with some sixty symbols.
func BenchmarkIndex(b *testing.B) {
	forms := map[string]string{
		"go": "// Step%[1]d adds.\nfunc Step%[1]d(a, b int) int { return a + b*%[1]d }\n",
		"ts": "// step%[1]d adds.\nexport function step%[1]d(a: number) { return a + %[1]d; }\n",
		"py": "def step_%[1]d(a, b):\n    \"\"\"Add them.\"\"\"\n    return a + b * %[1]d\n",
		"rs": "/// Adds.\npub fn step_%[1]d(a: i32, b: i32) -> i32 { a + b * %[1]d }\n",
	}
	files := map[string]string{}
	for extension, form := range forms {
		text := map[string]string{"go": "package a\n"}[extension]
		for i := range 60 {
			text += fmt.Sprintf(form, i)
		}
		for i := range 5000 {
			files[fmt.Sprintf("src/part%d/file%d.%s", i/50, i, extension)] = text
		}
	}
	o, output := settled(b, files, true), filepath.Join(b.TempDir(), "map.json")
	for _, name := range []string{"first", "unchanged"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "first" {
					os.Remove(o.Cache)
				}
				if m, text := indexText(b, o); len(m.Files) != len(files) || textfile.Replace(output, []byte(text)) != nil {
					b.Fatal("the map was not written")
				}
			}
		})
	}
}

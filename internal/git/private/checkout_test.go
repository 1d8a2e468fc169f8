package private

import (
	"path/filepath"
	"testing"

	"rein/internal/testkit"
)

func TestCheckoutUndoesWhatASuiteDid(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "node_modules\n*.log\n", "a.txt": "a", "src/b.txt": "b", "gone.txt": "g"})
	p.write(files{"node_modules/x/index.js": "x", "node_modules/y/index.js": "y", "new.txt": "n"})
	c := p.open("run")
	equal(t, filepath.Base(c.Dir), "shop")
	equal(t, contents(t, c.Dir), contents(t, p.dir))

	sh(
		t,
		c.Dir,
		nil,
		`printf A > a.txt; printf b > src/b.txt; printf X > node_modules/x/index.js; rm -r node_modules/y gone.txt
		mkdir -p reports/deep cache; touch reports/deep/r.xml src/out.txt run.log cache/c; echo '*' > cache/.gitignore
		git tag made; chmod 500 src`,
	)
	added, rewritten, err := c.Leftovers(t.Context())
	check(t, err)
	equal(t, added, []string{"reports/deep/r.xml", "src/out.txt"})
	equal(t, rewritten, []string{"a.txt", "gone.txt"})

	p.sh("rm -r src; printf file > src; mkdir d; printf d > d/d.txt")
	p.checkout(c)
	equal(t, contents(t, c.Dir), contents(t, p.dir))
	equal(t, sh(t, c.Dir, nil, "git tag; git status --short"), p.sh("git tag; git status --short"))
}

func TestPinKeepsWhatSetupMade(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "deps\n", "a.txt": "a"})
	p.write(files{"deps/old": "old", "deps/same": "same"})
	c := p.open("run")
	sh(t, c.Dir, nil, "rm deps/old; printf new > deps/new; ln -s new deps/link; touch stray.txt")
	check(t, c.Pin(t.Context()))
	sh(t, c.Dir, nil, "rm -r deps")

	c = p.open("run")
	equal(t, []bool{c.Fresh, c.Pinned}, []bool{false, true})
	p.checkout(c)
	equal(t, contents(t, c.Dir), files{
		".gitignore": "deps\n", "a.txt": "a", "deps/same": "same", "deps/new": "new", "deps/link": "-> new",
	})
}

func TestMakeNeverTrustsStaleOutput(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "make")
	const build = "make -s; cat build/out old.o"
	p := committed(t, files{
		".gitignore": "build\n*.o\n",
		"source":     "1",
		"Makefile": "all: build/out old.o\nbuild/out old.o: source\n" +
			"\tmkdir -p build; touch build/CMakeCache.txt; cp source $@\n",
	})
	first := p.snapshot()
	c := p.open("first")
	p.write(files{"source": "2"})
	for _, step := range [][2]string{{first, "11"}, {p.snapshot(), "22"}, {first, "11"}} {
		check(t, c.Checkout(t.Context(), step[0]))
		equal(t, sh(t, c.Dir, nil, build+"; touch -t 209901010000 build/out; echo >> build/builds"), step[1])
	}
	equal(t, testkit.Read(t, c.Dir, "build/builds"), "\n\n\n")

	// The checkout's output is now newer than the warm copy's source, and was made from another.
	check(t, Release(p.home, "first"))
	p.sh("make -s old.o; git checkout -q source")
	equal(t, sh(t, p.open("second").Dir, nil, build), "11")
}

func TestCargoBuildsTheTreeThatIsCheckedOut(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "cargo")
	const run = "unset CARGO_TARGET_DIR; cargo run -q --offline"
	source := func(text string) files {
		return files{"src/main.rs": `fn main() { println!("` + text + ` {}", env!("CARGO_MANIFEST_DIR")) }`}
	}
	p := committed(
		t,
		files{".gitignore": "target\n", "Cargo.toml": "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n"},
	)
	p.write(source("one"))
	p.sh(run + "; touch target/seen")
	c := p.open("run")
	equal(t, sh(t, c.Dir, nil, run), "one "+c.Dir)
	p.write(source("two"))
	p.checkout(c)
	equal(t, sh(t, c.Dir, nil, "test -e target/seen; "+run), "two "+c.Dir)
}

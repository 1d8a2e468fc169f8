package private

import (
	"path/filepath"
	"testing"
)

func TestCheckoutUndoesWhatASuiteDid(t *testing.T) {
	t.Parallel()
	p := committed(t, files{".gitignore": "node_modules\n*.log\n", "a.txt": "a", "src/b.txt": "b", "gone.txt": "g"})
	p.write(files{"node_modules/x/index.js": "x", "node_modules/y/index.js": "y", "new.txt": "n"})
	c := p.open("run")
	equal(t, filepath.Base(c.Dir), "shop")
	equal(t, contents(t, c.Dir), contents(t, p.dir))

	sh(t, c.Dir, nil, `printf A > a.txt; printf b > src/b.txt; printf X > node_modules/x/index.js; rm -r node_modules/y gone.txt
		mkdir -p reports/deep cache; touch reports/deep/r.xml src/out.txt run.log cache/c; echo '*' > cache/.gitignore
		git tag made; chmod 500 src`)
	added, rewritten, err := c.Leftovers(t.Context())
	check(t, err)
	equal(t, added, []string{"reports/", "src/out.txt"})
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

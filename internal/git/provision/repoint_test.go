package provision

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
)

func TestPathsInFilesAreRepointed(t *testing.T) {
	t.Parallel()
	long := "/" + strings.Repeat("x", maxShebang)
	for name, c := range map[string]struct{ to, file, text, want string }{
		"whole paths only": {
			"/copy", "site-packages/a.pth",
			"/my/shop\n/my/shop/src\n/my/shop2\n/not/my/shop\n", "/copy\n/copy/src\n/my/shop2\n/not/my/shop\n",
		},
		"a list": {"/copy", ".bin/a", `NODE_PATH="/my/shop/a:/my/shop/b"`, `NODE_PATH="/copy/a:/copy/b"`},
		"a URL":  {"/a copy", "a/direct_url.json", `{"url":"file:///my/shop"}`, `{"url":"file:///a%20copy"}`},
		"a copy inside": {
			"/my/shop/w/shop", "a.la", "/my/shop/a /my/shop/w/shop/b", "/my/shop/w/shop/a /my/shop/w/shop/b",
		},
		"an unquoted setting": {"/a copy", "bin/activate", "export VIRTUAL_ENV=/my/shop/v", `export VIRTUAL_ENV="/a copy"/v`},
		"a short shebang":     {"/copy", "bin/a", "#!/my/shop/v/bin/python\npass", "#!/copy/v/bin/python\npass"},
		"a long shebang": {
			long, "bin/a", "#!/my/shop/v/bin/python -E\npass",
			"#!/bin/sh\n'''exec' \"" + long + "/v/bin/python\" -E \"$0\" \"$@\"\n' '''\npass",
		},
	} {
		got := Copier{From: "/my/shop", To: c.to}.repointer().file(c.file, []byte(c.text))
		if diff := cmp.Diff(c.want, string(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestTheCheckoutIsKnownByWayOfALink(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{"real place/shop/a": ""})
	if err := os.Symlink("real place", filepath.Join(dir, "an alias")); err != nil {
		t.Fatal(err)
	}
	r := Copier{From: filepath.Join(dir, "real place/shop"), To: "/copy"}.repointer()
	if got := string(r.file("a.pth", []byte(dir+"/an alias/shop/src\n"))); got != "/copy/src\n" {
		t.Errorf("got %q", got)
	}
}

func TestEnvironMapsWhatTheCopyHas(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{
		"shop/app/a": "", "shop/bin/a": "", "shop/data/a": "", "w/app/a": "", "w/bin/a": "", ".w.provision/a": "",
	})
	expand := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, "~", dir)) }
	env := expand("PATH=~/shop/bin:/usr/bin DATA=~/shop/data HOME=~/shop OTHER=~/shop2 CARGO_TARGET_DIR=/shared")
	want := expand(
		"PATH=~/w/bin:/usr/bin DATA=~/shop/data HOME=~/shop OTHER=~/shop2 CARGO_TARGET_DIR=~/.w.provision/target",
	)
	if diff := cmp.Diff(want, Environ(t.Context(), env, dir+"/shop/app", dir+"/w/app")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

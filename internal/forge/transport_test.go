package forge_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/forge"
	"rein/internal/forge/forgetest"
	"rein/internal/testkit"
)

type checkout struct {
	*forgetest.Server
	t         *testing.T
	dir, head string
	user      forgetest.User
	repo      forgetest.Repository
}

func newCheckout(t *testing.T) checkout {
	c := checkout{Server: forgetest.GitHub(t), t: t, dir: testkit.Folder(t, nil)}
	c.user = c.User("ann")
	c.repo = c.Publish(c.user, "app", c.dir)
	c.git("commit", "--allow-empty", "--message=Work")
	c.head = c.git("rev-parse", "HEAD")
	return c
}

func (c checkout) git(args ...string) string { return forgetest.Git(c.t, c.dir, args...) }

func (c checkout) push(as forgetest.User) error {
	return c.Site(c.dir, as).Push(c.t.Context(), forge.Repository{Name: c.repo.Name()}, c.head, "rein/a")
}

func TestAPushIgnoresWhatWouldWidenIt(t *testing.T) {
	c := newCheckout(t)
	traces := testkit.Folder(t, nil)
	hook := "#!/bin/sh\n: > " + traces + "/hook\n"
	testkit.Write(t, c.dir, map[string]string{"hooks/pre-push": hook, "hooks/reference-transaction": hook})
	c.git("tag", "--annotate", "--message=One", "v1")
	for key, value := range map[string]string{
		"push.followTags": "true", "push.default": "matching", "push.pushOption": "merge_request.auto_merge",
		"remote.origin.mirror": "true", "remote.origin.push": "+refs/*:refs/*", "remote.origin.pushurl": "no_push",
		"core.hooksPath": "hooks", "core.askPass": filepath.Join(c.dir, "hooks", "pre-push"),
		"credential.helper": "store --file " + traces + "/credentials",
	} {
		c.git("config", key, value)
	}
	config := testkit.Read(t, c.dir, ".git", "config")
	if err := c.push(c.user); err != nil {
		t.Fatal(err)
	}
	want := c.git("rev-parse", "HEAD~") + "\trefs/heads/main\n" + c.head + "\trefs/heads/rein/a"
	if got := c.git("ls-remote", "--refs", "origin"); got != want {
		t.Errorf("the remote has\n%s", got)
	}
	if left, _ := os.ReadDir(traces); len(left) > 0 || testkit.Read(t, c.dir, ".git", "config") != config {
		t.Errorf("a hook ran, or something was stored: %v", left)
	}
}

func TestTheUsersOwnCredentialsComeFirst(t *testing.T) {
	c := newCheckout(t)
	stored := testkit.Folder(t, map[string]string{"credentials": c.CloneURL(c.repo, c.user) + "\n"})
	c.git("config", "credential.helper", "store --file "+stored+"/credentials")
	if err := c.push(c.User("stranger")); err != nil {
		t.Error(err)
	}
}

func TestTheTokenStandsInForARefusedKey(t *testing.T) {
	c := newCheckout(t)
	ssh := testkit.Folder(t, map[string]string{"ssh": "#!/bin/sh\necho 'git@host: Permission denied (publickey).' >&2\nexit 255\n"})
	c.git("config", "core.sshCommand", ssh+"/ssh")
	c.git("config", "url.git@127.0.0.1:.pushInsteadOf", c.URL+"/")
	if err := c.push(c.user); err != nil {
		t.Error(err)
	}
}

func TestAPushOverSSH(t *testing.T) {
	c := newCheckout(t)
	// The stand-in notes its arguments, and has the real git serve a folder in the place of the host's.
	host := testkit.Folder(t, map[string]string{"ssh": `#!/bin/sh
cd "${0%/*}" && echo "$*" >>calls
for last; do :; done
eval "git ${last#git-}"
`})
	forgetest.Git(t, host, "clone", "--quiet", "--bare", c.CloneURL(c.repo, c.user), "ann/app.git")
	c.git("config", "core.sshCommand", host+"/ssh")
	c.git("config", "ssh.variant", "simple")
	c.git("remote", "set-url", "origin", "git@127.0.0.1:ann/app.git")
	ctx, home, site := t.Context(), forge.Repository{Name: "ann/app"}, c.Site(c.dir, c.user)
	c.Requests()

	if err := site.Push(ctx, home, c.head, "rein/a"); err != nil {
		t.Fatal(err)
	}
	if tip, err := site.Fetch(ctx, home, "rein/a"); err != nil || tip != c.head {
		t.Errorf("the branch is at %q, %v", tip, err)
	}
	if err := site.Push(ctx, home, c.git("rev-parse", "HEAD~"), "rein/a"); !errors.Is(err, forge.ErrBehind) {
		t.Errorf("a push that would lose a commit gave %v", err)
	}
	calls := testkit.Read(t, host, "calls")
	if !strings.Contains(calls, "git@127.0.0.1 git-receive-pack 'ann/app.git'\n") || strings.Contains(calls, c.user.Token) {
		t.Errorf("ssh was given\n%s", calls)
	}
	if requests := c.Requests(); len(requests) > 0 {
		t.Errorf("the token was used as well: %q", requests)
	}
}

func TestGitTakesNoTokenThroughARedirect(t *testing.T) {
	c, other := newCheckout(t), forgetest.GitHub(t)
	other.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the other host got a credential")
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	})
	c.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
	})
	if err := c.push(c.user); err == nil || strings.Contains(err.Error(), c.user.Token) || len(other.Requests()) == 0 {
		t.Errorf("got %v", err)
	}
}

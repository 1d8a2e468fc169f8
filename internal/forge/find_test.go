package forge_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/forge"
	"rein/internal/forge/forgetest"
	"rein/internal/testkit"
)

// network answers every request in process, whatever host it names, and notes the waits.
type network struct {
	http.HandlerFunc
	signed []string // the address and the credential of each request that had one
	waits  []time.Duration
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	if credential := r.Header.Get("Authorization"); credential != "" {
		n.signed = append(n.signed, r.URL.String()+" "+strings.TrimPrefix(credential, "Bearer "))
	}
	w := httptest.NewRecorder()
	n.ServeHTTP(w, r)
	response := w.Result()
	response.Request = r
	return response, nil
}

// find takes git's settings and the variables, each as NAME=value between spaces.
func (n *network) find(t *testing.T, settings string, variables ...string) (*forge.Site, error) {
	dir := t.TempDir()
	forgetest.Git(t, dir, "init", "--quiet", "--template=")
	for setting := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(setting, "=")
		if !strings.Contains(key, ".") {
			key = "remote." + key + ".url"
		}
		forgetest.Git(t, dir, "config", key, value)
	}
	return forge.Find(t.Context(), forge.Options{
		Dir: dir, Environ: forgetest.Environ(t, variables...), Client: &http.Client{Transport: n},
		Sleep: func(_ context.Context, d time.Duration, _ error) error {
			n.waits = append(n.waits, d)
			return nil
		},
	})
}

// hosts plays each forge as it answers somebody who has not logged in.
func hosts(w http.ResponseWriter, r *http.Request) {
	status, body := http.StatusNotFound, "<html>"
	switch at := r.Host + r.URL.Path; {
	case r.Header.Get("Authorization") != "":
		status, body = http.StatusOK, "{}"
	case at == "hub.test/api/v3/meta":
		w.Header().Set("X-GitHub-Enterprise-Version", "3.19.0")
	case at == "lab.test/api/v4/version", at == "apps.test:8443/gitlab/api/v4/version":
		status, body = http.StatusUnauthorized, `{"message":"401 Unauthorized"}`
	case at == "tea.test/api/v1/version":
		status, body = http.StatusForbidden, `{"message":"Only signed in user is allowed to call APIs."}`
	case r.Host == "down.test":
		status = http.StatusBadGateway
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func TestFind(t *testing.T) {
	testkit.Program(t, "ssh")
	ssh := "GIT_SSH_COMMAND=ssh -F " + filepath.Join(testkit.Folder(t, map[string]string{
		"config": "Host work\n  HostName ssh.github.com\nHost lab\n  HostName lab.test\n",
	}), "config")
	const (
		all    = "GH_TOKEN=gh GITHUB_TOKEN=actions GH_ENTERPRISE_TOKEN=ghe GITLAB_TOKEN=gl GITEA_TOKEN=tea "
		public = "https://api.github.com/repos/a/b gh"
	)
	for _, c := range []struct{ settings, variables, want, wantError string }{
		{"origin=https://github.com/a/b.git", all, public, ""},
		{"origin=https://github.com/a/b", "GITHUB_TOKEN=actions", "https://api.github.com/repos/a/b actions", ""},
		{"origin=git@github.com:me/b.git upstream=ssh://git@ssh.github.com:443/a/b.git", all, public, ""},
		{"origin=git@github.com:a/b upstream=git@github.com:up/b remote.origin.gh-resolved=base", all, public, ""},
		{"origin=git@github.com:a/b upstream=git@github.com:up/b", all + "REIN_FORGE_REMOTE=origin", public, ""},
		{"origin=work:a/b.git upstream=https://plain.test/a/b backup=/srv/b.git", all, public, ""},
		{"origin=gh:a/b url.https://github.com/.insteadOf=gh:", all, public, ""},
		{"origin=https://github.com/a/b url.https://mirror.test/gh/.insteadOf=https://github.com/", all, public, ""},
		{"origin=https://me:own@github.com/a/b", "", "https://api.github.com/repos/a/b own", ""},
		{"origin=https://acme.ghe.com/a/b", all, "https://api.acme.ghe.com/repos/a/b gh", ""},
		{"origin=git@hub.test:a/b", all + "GH_HOST=hub.test", "https://hub.test/api/v3/repos/a/b ghe", ""},
		{
			"origin=https://hub.test/a/b", "GITHUB_TOKEN=actions GITHUB_SERVER_URL=https://hub.test",
			"https://hub.test/api/v3/repos/a/b actions", "",
		},
		{"origin=git@gitlab.com:a/b/c.git", all, "https://gitlab.com/api/v4/projects/a%2Fb%2Fc gl", ""},
		{"origin=ssh://git@lab:2222/a/b", all + "GITLAB_HOST=lab.test", "https://lab.test/api/v4/projects/a%2Fb gl", ""},
		{
			"origin=https://me:own@apps.test:8443/gitlab/a/b/c", all,
			"https://apps.test:8443/gitlab/api/v4/projects/a%2Fb%2Fc own", "",
		},
		{
			"origin=git@ssh.test:a/b", all + "REIN_FORGE=forgejo REIN_FORGE_URL=https://x.test/git/",
			"https://x.test/git/api/v1/repos/a/b tea", "",
		},
		{"origin=http://tea.test/a/b", all + "GITEA_URL=http://tea.test", "http://tea.test/api/v1/repos/a/b tea", ""},

		// No token is for these hosts.
		{"origin=https://hub.test/a/b", all, "", "no login for hub.test"},
		{"origin=https://lab.test/a/b", all, "", "GITLAB_TOKEN is set, but not for that host"},
		{"origin=https://tea.test/a/b", all, "", "GITEA_URL to https://tea.test"},
		{"origin=https://tea.test/a/b", all + "GITEA_URL=https://tea.test:3000", "", "no login"},
		{"origin=https://gitlab.com/a/b", all + "GITLAB_HOST=lab.test", "", "no login"},
		{
			"origin=https://github.com/a/b", "GITHUB_TOKEN=actions GH_ENTERPRISE_TOKEN=ghe GITHUB_SERVER_URL=https://hub.test",
			"", "no login",
		},
		{"origin=https://github.com.plain.test/a/b", all + "REIN_FORGE=github", "", "no login"},
		{"origin=http://tea.test/a/b", all + "GITEA_HOST=tea.test", "", "plain http"},

		{"origin=https://github.com/me/b upstream=https://down.test/a/b", all, "", "down.test answered 502"},
		{"origin=https://me:own@plain.test/a/b", all, "", "has a repository at https://plain.test/a/b;"},
		{"origin=../b", all, "", "no remote with a host"},
		{"origin=https://github.com/a/b", all + "REIN_FORGE_REMOTE=other", "", `names "other"`},
		{"origin=https://github.com/a/b", all + "REIN_FORGE=svn", "", "must be github"},
	} {
		n := &network{HandlerFunc: hosts}
		site, err := n.find(t, c.settings, append(strings.Fields(c.variables), ssh)...)
		if err == nil {
			_, err = site.PullRequest(t.Context(), 1)
		}
		got := strings.NewReplacer("/pulls/1", "", "/merge_requests/1", "").Replace(strings.Join(n.signed, "\n"))
		if got != c.want || (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
			t.Errorf("%s, with %s:\nsent %q and got %v\nwant %q and %q", c.settings, c.variables, got, err, c.want, c.wantError)
		}
	}
}

func TestNoRemoteIsNoForge(t *testing.T) {
	if _, err := new(network).find(t, ""); !errors.Is(err, forge.ErrNoForge) {
		t.Errorf("got %v", err)
	}
}

func TestNumbers(t *testing.T) {
	site, err := new(network).find(t, "origin=git@gitlab.com:a/b/c.git", "GITLAB_TOKEN=gl")
	if err != nil {
		t.Fatal(err)
	}
	for text, wantError := range map[string]string{
		"12": "", "#12": "", "a/b/c#12": "",
		"https://gitlab.com/A/b/c/-/issues/12?x=y#note_3": "",
		"https://gitlab.com/a/b/c/-/work_items/12":        "",
		"https://gitlab.com/a/b/c/-/merge_requests/12":    "is a pull request, not an issue",
		"https://gitlab.com/a/b/-/issues/12":              "another repository",
		"https://github.com/a/b/c/issues/12":              "another repository",
		"https://gitlab.com/a/b/c/-/issues/12x":           "neither",

		"a/b#12": "another repository", "0": "neither", "-1": "neither", "": "neither", "99999999999999999999": "neither",
	} {
		number, err := site.IssueNumber(text + "\n")
		if wantError == "" && number != 12 || wantError != "" && (err == nil || !strings.Contains(err.Error(), wantError)) {
			t.Errorf("%q gave %d, %v", text, number, err)
		}
	}
	if number, err := site.PullNumber("https://gitlab.com/a/b/c/-/merge_requests/7/diffs"); number != 7 {
		t.Errorf("got %d, %v", number, err)
	}
}

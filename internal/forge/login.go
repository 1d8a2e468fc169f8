package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/sys/environ"
	"rein/internal/sys/proc"
)

// tokenSet is some variables that may hold a token, and the sites that such a token is for.
type tokenSet struct {
	kind  Kind
	names []string
	// sites are the variables that say where it is from. If none is set, it is from where usual says.
	sites []string
	usual func(host string) bool
}

func nowhere(string) bool { return false }

// A remote may name any host, so a remote alone never decides where a token goes.
var tokenSets = []tokenSet{
	{GitHub, []string{"GH_TOKEN"}, nil, isGitHubsOwn},
	{
		GitHub,
		[]string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"},
		[]string{"GH_HOST", actionsSite, urlVariable},
		nowhere,
	},
	{GitHub, []string{"GH_TOKEN", "GITHUB_TOKEN"}, []string{actionsSite}, isGitHubsOwn},
	{
		GitLab,
		[]string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GL_TOKEN"},
		[]string{"GITLAB_HOST", "GITLAB_URI", "GL_HOST", "GITLAB_URL", "CI_SERVER_URL", urlVariable},
		func(host string) bool { return host == "gitlab.com" },
	},
	{
		Gitea,
		[]string{"GITEA_TOKEN", "GITEA_ACCESS_TOKEN", "GITEA_SERVER_TOKEN"},
		[]string{"GITEA_URL", "GITEA_HOST", "GITEA_SERVER_URL", "GITEA_INSTANCE_URL", urlVariable, actionsSite},
		isLoopback,
	},
	{
		Gitea,
		[]string{"FORGEJO_TOKEN"},
		[]string{"FORGEJO_URL", "FORGEJO_SERVER_URL", urlVariable, actionsSite},
		isLoopback,
	},
	{Gitea, []string{"GITHUB_TOKEN"}, []string{actionsSite}, nowhere},
}

// actionsSite is set in GitHub Actions, and in Gitea's and Forgejo's.
const actionsSite = "GITHUB_SERVER_URL"

func isGitHubsOwn(host string) bool {
	return host == "github.com" || strings.HasSuffix(host, ".ghe.com")
}

func (s tokenSet) isFor(site *url.URL, env []string) bool {
	if s.sites != nil && s.sites[0] == "GH_HOST" && isGitHubsOwn(site.Hostname()) {
		return false // an enterprise's token is never for GitHub itself
	}
	for _, name := range s.sites {
		// Only Gitea's own Actions say where a Gitea is.
		foreign := name == actionsSite && s.kind == Gitea && isGitHubsOwn(hostOf(environ.Get(env, name)))
		if value := environ.Get(env, name); value != "" && !foreign {
			return slices.ContainsFunc(siteAddresses(value), func(u *url.URL) bool { return origin(u) == origin(site) })
		}
	}
	return s.usual(site.Hostname())
}

// credential is a token, or a password if it has a user.
type credential struct{ user, token, source string }

// login is the user's credential for one site. A nil one is anonymous.
type login struct {
	find   func(context.Context) credential
	remedy string

	mu      sync.Mutex
	current credential
	all     []string
}

func newLogin(ctx context.Context, at place, env []string) (*login, error) {
	l := &login{remedy: loginRemedy(at), find: func(ctx context.Context) credential {
		if c := fromEnvironment(at, env); c.token != "" {
			return c
		}
		return cmp.Or(fromProgram(ctx, at, env), fromRemote(at))
	}}
	if l.renew(ctx) {
		return l, nil
	}
	unused, isUnset := "", func(name string) bool { return environ.Get(env, name) == "" }
	for _, set := range tokenSets {
		if names := slices.DeleteFunc(slices.Clone(set.names), isUnset); set.kind == at.kind && len(names) > 0 {
			unused = fmt.Sprintf(" (%s is set, but not for that host)", names[0])
		}
	}
	return nil, &refusal{kind: ErrLogin, said: fmt.Sprintf("there is no login for %s%s: %s", at.site.Host, unused,
		l.remedy)}
}

func loginRemedy(at place) string {
	switch host := at.site.Host; {
	case at.kind == Gitea:
		return "set GITEA_TOKEN to a new token, and GITEA_URL to " + at.site.String()
	case at.kind == GitLab:
		return fmt.Sprintf("run `glab auth login --hostname %s`, or set GITLAB_TOKEN, and GITLAB_HOST to %s", host, at.site)
	case isGitHubsOwn(host):
		return fmt.Sprintf("run `gh auth login --hostname %s`, or set GH_TOKEN", host)
	default:
		return fmt.Sprintf("run `gh auth login --hostname %s`, or set GH_ENTERPRISE_TOKEN, and GH_HOST to %[1]s", host)
	}
}

func fromEnvironment(at place, env []string) credential {
	for _, set := range tokenSets {
		for _, name := range set.names {
			token := strings.TrimSpace(environ.Get(env, name))
			if token != "" && set.kind == at.kind && set.isFor(at.site, env) {
				return credential{token: token, source: "the token in " + name}
			}
		}
	}
	return credential{}
}

// fromProgram asks gh or glab for what it has stored for the host.
func fromProgram(ctx context.Context, at place, env []string) credential {
	// Either program would hand out a variable's token for any host.
	env = environ.Without(env, "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
		"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "TOKEN", "JOB_TOKEN", "CI_JOB_TOKEN")
	env = append(env, "GH_NO_UPDATE_NOTIFIER=1", "GH_PROMPT_DISABLED=1", "GLAB_CHECK_UPDATE=false")
	ask := func(input string, argv ...string) string { return output(ctx, os.TempDir(), env, input, argv...) }
	host, token, program := at.site.Host, "", "gh"
	switch at.kind {
	case GitHub:
		token = ask("", "gh", "auth", "token", "--hostname", at.site.Hostname()) // it keeps no port
	case GitLab:
		// Unlike `config get`, the helper renews an OAuth token, which lasts two hours.
		said := ask("protocol="+at.site.Scheme+"\nhost="+host+"\n\n", "glab", "auth", "git-credential", "get")
		program, token = "glab", valueIn(said, "password=")
		// A token that is stored under no host is given for all, and belongs to the default one.
		if token != "" && token == ask("", "glab", "config", "get", "token", "--host", "rein.invalid") &&
			hostOf(cmp.Or(ask("", "glab", "config", "get", "host"), "gitlab.com")) != at.site.Hostname() {
			token = ""
		}
	}
	if token == "" {
		return credential{}
	}
	return credential{token: token, source: program + "'s login"}
}

func fromRemote(at place) credential {
	r := at.remote
	if r.token() == "" || origin(r.address) != origin(at.site) {
		return credential{}
	}
	c := credential{token: r.token(), source: "the token in the address of the remote " + r.name}
	if password, _ := r.address.User.Password(); at.kind == Gitea && password == c.token { // it may be a real password
		c.user = r.address.User.Username()
	}
	return c
}

// output is what a helper program prints, or nothing if it is missing or fails.
func output(ctx context.Context, dir string, env []string, input string, argv ...string) string {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var out strings.Builder
	code, err := proc.Run(ctx, proc.Command{Argv: argv, Dir: dir, Env: env, Stdin: strings.NewReader(input), Stdout: &out})
	if err != nil || code != 0 {
		return ""
	}
	return strings.TrimSpace(out.String())
}

// valueIn returns the rest of the first line that has a prefix.
func valueIn(text, prefix string) string {
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// renew looks for the credential again, and reports whether there is a new one.
func (l *login) renew(ctx context.Context) bool {
	if l == nil {
		return false
	}
	found := l.find(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if found.token == "" || found == l.current {
		return false
	}
	l.current, l.all = found, append(l.all, found.token)
	return true
}

func (l *login) credential() credential {
	if l == nil {
		return credential{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

func (l *login) source() string { return l.credential().source }

func (l *login) secrets() []string {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.all)
}

func (l *login) sign(r *http.Request) {
	switch c := l.credential(); {
	case c.user != "":
		r.SetBasicAuth(c.user, c.token)
	case c.token != "":
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
}

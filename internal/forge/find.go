package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"rein/internal/git"
	"rein/internal/provider"
	"rein/internal/sys/environ"
)

// Kind is a forge's program.
type Kind string

// The kinds. Forgejo is a Gitea.
const (
	GitHub Kind = "github"
	GitLab Kind = "gitlab"
	Gitea  Kind = "gitea"
)

// These say by hand what Find would work out.
const (
	kindVariable   = "REIN_FORGE"
	urlVariable    = "REIN_FORGE_URL"
	remoteVariable = "REIN_FORGE_REMOTE"
)

// Options are what Find needs. Only Dir and Environ must be set.
type Options struct {
	Dir string // in the user's checkout
	// Environ is the user's own. It must hold nothing from a project's files, since it says where tokens go.
	Environ []string
	// Client has the proxy and the certificates. By default they are those of Environ.
	Client *http.Client
	// Patience is how long a call waits for an outage to end. A rate limit is waited for apart from it.
	Patience time.Duration
	// Unattended has Find itself wait that long too. Otherwise somebody is waiting for a command to start.
	Unattended bool
	// Sleep makes each wait, and is told its cause.
	Sleep func(ctx context.Context, d time.Duration, why error) error
}

// Site is the forge of a checkout, and the way to it for git.
type Site struct {
	Forge
	Kind      Kind
	Name      string // of the repository, as the remote has it
	URL       string // of the repository's page
	Remote    string
	RemoteURL string // without any credential

	at      place
	others  []remote
	git     git.Runner
	login   *login
	weather weather
	byToken atomic.Bool // git's own credentials have failed, and the token has not
}

// Secrets lists the credentials that the site has used, for a redactor. A login that is renewed adds one.
func (s *Site) Secrets() []string {
	secrets := s.login.secrets()
	for _, r := range s.others {
		if token := r.token(); token != "" && !slices.Contains(secrets, token) {
			secrets = append(secrets, token)
		}
	}
	return secrets
}

// place is where a repository is.
type place struct {
	kind   Kind
	site   *url.URL // the forge's front page
	name   string
	remote remote
}

// Find works out the forge from the checkout's remotes, and the login for it. It sends no credential anywhere.
func Find(ctx context.Context, o Options) (*Site, error) {
	f := newFinder(o)
	if f.kind == "forgejo" {
		f.kind = Gitea
	}
	if !slices.Contains([]Kind{"", GitHub, GitLab, Gitea}, f.kind) {
		return nil, fmt.Errorf("%s is %q, and must be github, gitlab, gitea or forgejo", kindVariable, f.kind)
	}
	all, err := remotes(ctx, f.git)
	if err != nil {
		return nil, err
	}
	at, err := f.choose(ctx, all)
	if err != nil {
		return nil, err
	}
	login, err := newLogin(ctx, at, f.git.Env)
	if err != nil {
		return nil, err
	}
	forge, err := at.open(&client{http: f.http, login: login, weather: f.weather})
	if err != nil {
		return nil, err
	}
	return &Site{
		Forge: forge, Kind: at.kind, Name: at.name, URL: at.site.String() + "/" + at.name,
		Remote: at.remote.name, RemoteURL: at.remote.shown(),
		at: at, others: all, git: f.git, login: login, weather: f.weather,
	}, nil
}

func (at place) open(c *client) (Forge, error) {
	root := *at.site
	c.root = &root
	switch {
	case at.kind == GitLab:
		root.Path += "/api/v4"
		return newGitLab(c, at)
	case at.kind == Gitea:
		root.Path += "/api/v1"
		return newGitea(c, at)
	case isGitHubsOwn(root.Host):
		root.Host = "api." + root.Host
	default:
		root.Path += "/api/v3"
	}
	return newGitHub(c, at)
}

type finder struct {
	unattended bool
	git        git.Runner
	http       *http.Client
	weather    weather
	kind       Kind
}

func newFinder(o Options) finder {
	env := environ.Without(o.Environ)
	if o.Client == nil {
		o.Client = provider.Config{Lookup: func(name string) (string, string) {
			return environ.Get(env, name), "the environment"
		}}.Client()
	}
	direct := *o.Client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if o.Sleep == nil {
		o.Sleep = Sleep
	}
	return finder{
		unattended: o.Unattended, git: git.Runner{Dir: o.Dir, Env: env, AsUser: true}, http: &direct,
		weather: weather{cmp.Or(o.Patience, defaultPatience), o.Sleep},
		kind:    Kind(strings.ToLower(environ.Get(env, kindVariable))),
	}
}

func (f finder) choose(ctx context.Context, all []remote) (place, error) {
	wanted := environ.Get(f.git.Env, remoteVariable)
	var passed []string
	for _, r := range all {
		if wanted != "" && r.name != wanted {
			continue
		}
		// A remote that cannot be reached is not passed over, or a pull request would go to the wrong repository.
		at, err := f.locate(ctx, r)
		if err != nil {
			return at, fmt.Errorf("finding the forge of the remote %s (%s can give its address, and %s name another remote): %w",
				r.name, urlVariable, remoteVariable, err)
		}
		if at.kind != "" {
			return at, nil
		}
		passed = append(passed, r.shown())
	}
	switch {
	case passed != nil:
		return place{}, fmt.Errorf("%w: no GitHub, GitLab or Gitea has a repository at %s; if one does, set %s to its "+
			"kind, and %s to its address", ErrNoForge, strings.Join(passed, " or "), kindVariable, urlVariable)
	case wanted != "":
		return place{}, fmt.Errorf("%w: %s names %q, which is no remote with a host", ErrNoForge, remoteVariable, wanted)
	default:
		return place{}, fmt.Errorf("%w: %s has no remote with a host; add one with `git remote add`", ErrNoForge, f.git.Dir)
	}
}

func publicKind(host string) Kind {
	switch host = publicHost(host); {
	case isGitHubsOwn(host):
		return GitHub
	case host == "gitlab.com":
		return GitLab
	case host == "codeberg.org", host == "gitea.com":
		return Gitea
	default:
		return ""
	}
}

// publicHost takes the other names of the public forges for their usual ones.
func publicHost(host string) string {
	return cmp.Or(map[string]string{
		"ssh.github.com": "github.com", "www.github.com": "github.com",
		"altssh.gitlab.com": "gitlab.com", "www.gitlab.com": "gitlab.com",
	}[host], host)
}

// locate returns a place of no kind if the remote is on no forge.
func (f finder) locate(ctx context.Context, r remote) (place, error) {
	candidates, err := f.candidates(ctx, r)
	for _, at := range candidates {
		at.remote = r
		at.name = strings.TrimPrefix("/"+r.path(), at.site.Path+"/")
		if at.name = strings.TrimPrefix(at.name, "/"); !strings.Contains(at.name, "/") {
			continue
		}
		if at.kind = cmp.Or(f.kind, at.kind); at.kind == "" {
			var failed error
			at.kind, failed = f.probe(ctx, at.site)
			if err = cmp.Or(err, failed); failed != nil && isWeb(r.address) {
				break
			}
		}
		if at.kind == GitLab || at.kind != "" && strings.Count(at.name, "/") == 1 {
			return at, nil
		}
	}
	return place{}, err
}

// candidates lists the sites that a remote may be on.
func (f finder) candidates(ctx context.Context, r remote) (places []place, err error) {
	if value := environ.Get(f.git.Env, urlVariable); value != "" {
		sites := siteAddresses(value)
		if sites == nil {
			return nil, errors.New(urlVariable + " is not an address such as https://git.example.com")
		}
		return []place{{kind: publicKind(sites[0].Host), site: sites[len(sites)-1]}}, nil
	}
	hosts := r.hosts(ctx, f.git)
	if kind := publicKind(hosts[0]); kind != "" {
		return []place{{kind: kind, site: &url.URL{Scheme: "https", Host: publicHost(hosts[0])}}}, nil
	}
	places = f.named(r, hosts)
	switch u := r.address; {
	case !isWeb(u):
		for _, host := range hosts {
			if strings.Contains(host, ":") {
				host = "[" + host + "]"
			}
			places = append(places, place{site: &url.URL{Scheme: "https", Host: host}})
		}
	case u.Scheme == "https" || isLoopback(u.Hostname()):
		folders := strings.Split("/"+r.path(), "/")
		for i := 1; i < len(folders)-1; i++ {
			site := &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.Join(folders[:i], "/")}
			places = append(places, place{site: site})
		}
	case places == nil:
		err = fmt.Errorf("it is on plain http, where anyone could read a token; if you accept that, set %s to http://%s",
			urlVariable, u.Host)
	}
	return places, err
}

// named lists the sites on the remote's host that the forges' own variables name.
func (f finder) named(r remote, hosts []string) (places []place) {
	for _, set := range tokenSets {
		for _, name := range set.sites {
			for _, site := range siteAddresses(environ.Get(f.git.Env, name)) {
				at := place{kind: set.kind, site: site}
				if name == actionsSite {
					at.kind = "" // Gitea sets it too
				}
				under := strings.HasPrefix(r.address.Path, site.Path+"/")
				if origin(site) == origin(r.address) && under || !isWeb(r.address) && slices.Contains(hosts, site.Hostname()) {
					places = append(places, at)
				}
			}
		}
	}
	return places
}

// probe asks a site what it is. Each forge gives itself away even where it wants a login.
func (f finder) probe(ctx context.Context, site *url.URL) (Kind, error) {
	c := &client{http: f.http, root: site}
	wait := f.weather.begin()
	if !f.unattended {
		wait.patience = min(3*time.Second, wait.patience)
	}
	for paths := []string{"/api/v1/version", "/api/v4/version", "/api/v3/meta"}; len(paths) > 0; {
		r, err := c.exchange(ctx, request{
			method: http.MethodGet, address: site.JoinPath(paths[0]), header: http.Header{"Accept": {"application/json"}},
		})
		switch said := r.json().Get("message").String(); {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case err != nil:
			failure := provider.Unreachable(site.Host, err)
			if err = errors.New(failure.Message); !failure.Outage {
				return "", err
			}
		case r.header.Get("X-GitHub-Enterprise-Version")+r.header.Get("X-GitHub-Request-Id") != "":
			return GitHub, nil
		case paths[0] == "/api/v4/version" && said == "401 Unauthorized":
			return GitLab, nil
		case paths[0] == "/api/v1/version" && (r.json().Get("version").Exists() || strings.Contains(said, "signed in user")):
			return Gitea, nil
		case isOutage(r.status) || r.status == http.StatusTooManyRequests:
			err = fmt.Errorf("%s answered %d", site.Host, r.status)
		default:
			paths = paths[1:]
			continue
		}
		if err := wait.after(ctx, err, 0, false); err != nil {
			return "", err
		}
	}
	return "", nil
}

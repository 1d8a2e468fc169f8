package forge

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/sys/environ"
	"rein/internal/text/plain"
)

// remote is one of a checkout's remotes.
type remote struct {
	name    string
	written string // its address, before git's insteadOf
	push    string // its pushurl, if it has one
	address *url.URL
	chosen  bool // by `gh repo set-default`
}

// remotes lists those that have a host, in the order in which gh prefers them.
func remotes(ctx context.Context, g git.Runner) (all []remote, err error) {
	entries, err := g.Fields(ctx, "config", "-z", "--get-regexp", `^remote\..*\.(url|pushurl|gh-resolved)$`)
	if err != nil && !git.SaidNo(err) {
		return nil, err
	}
	config := map[string]string{}
	for _, entry := range slices.Backward(entries) { // the first of several addresses counts
		key, value, _ := strings.Cut(entry, "\n")
		config[strings.TrimPrefix(key, "remote.")] = value
	}
	for key, written := range config {
		name, isURL := strings.CutSuffix(key, ".url")
		if !isURL {
			continue
		}
		rewritten, err := g.Line(ctx, "ls-remote", "--get-url", "--", name)
		if err != nil {
			return nil, err
		}
		address := cmp.Or(parseRemote(rewritten), parseRemote(written))
		if original := parseRemote(written); original != nil && publicKind(original.Hostname()) != "" &&
			address.Hostname() != original.Hostname() {
			address = original // it was rewritten to a mirror, or to an alias
		}
		if address != nil {
			all = append(all, remote{name, written, config[name+".pushurl"], address, config[name+".gh-resolved"] == "base"})
		}
	}
	slices.SortFunc(all, func(a, b remote) int { return cmp.Or(b.rank()-a.rank(), cmp.Compare(a.name, b.name)) })
	return all, nil
}

func (r remote) rank() int {
	order := []string{"origin", "github", "upstream"}
	if r.chosen {
		return len(order)
	}
	return slices.Index(order, r.name)
}

var scpLike = plain.Pattern(`^(?:([^@/:]+)@)?(\[[^\]/]+\]|[^@/:]{2,}):([^:].*)$`)

// parseRemote returns nil for an address that has no host, such as a folder's.
func parseRemote(text string) *url.URL {
	u, err := url.Parse(text)
	if m := scpLike().FindStringSubmatch(text); m != nil && !strings.Contains(text, "://") {
		u, err = &url.URL{Scheme: "ssh", Host: m[2], Path: "/" + strings.TrimPrefix(m[3], "/")}, nil
		if m[1] != "" {
			u.User = url.User(m[1])
		}
	}
	if err != nil || u.Hostname() == "" || strings.HasPrefix(u.Host, "-") ||
		!slices.Contains([]string{"https", "http", "ssh", "git+ssh", "ssh+git", "git"}, u.Scheme) {
		return nil
	}
	u.Host = strings.ToLower(u.Host)
	return u
}

func isWeb(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" }

// path is the repository's, with the folder that the forge is served under, if any.
func (r remote) path() string { return bare(r.address.Path) }

func bare(path string) string { return strings.TrimSuffix(strings.Trim(path, "/"), ".git") }

// token is the credential in the address, if there is one.
func (r remote) token() string {
	const shortest = 40 // tells a token from a user's name
	if password, _ := r.address.User.Password(); password != "" && password != "x-oauth-basic" {
		return password
	}
	if name := r.address.User.Username(); len(name) >= shortest {
		return name
	}
	return ""
}

// shown is the address without its credential.
func (r remote) shown() string {
	u := *r.address
	if isWeb(&u) {
		u.User = nil
	}
	return u.Redacted()
}

// hosts lists the names that the remote's site may have: the one that ssh takes an alias for, and then its own.
func (r remote) hosts(ctx context.Context, g git.Runner) []string {
	host := r.address.Hostname()
	if isWeb(r.address) || publicKind(host) != "" {
		return []string{host}
	}
	configured, _ := g.Line(ctx, "config", "core.sshCommand")
	ssh := cmp.Or(environ.Get(g.Env, "GIT_SSH_COMMAND"), configured, "ssh")
	meant := valueIn(output(ctx, g.Dir, g.Env, "", "sh", "-c", ssh+` -G "$1"`, "ssh", host), "hostname ")
	return slices.Compact([]string{cmp.Or(strings.ToLower(meant), host), host})
}

// siteAddresses reads a variable that names a site. Without a scheme it is https, or either on loopback.
func siteAddresses(value string) (sites []*url.URL) {
	value = strings.TrimRight(strings.TrimSpace(value), "/")
	for _, scheme := range []string{"", "https://", "http://"} {
		u, err := url.Parse(scheme + value)
		if err != nil || !isWeb(u) || u.Hostname() == "" || scheme == "http://" && !isLoopback(u.Hostname()) {
			continue
		}
		sites = append(sites, &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: u.Path})
		if scheme == "" {
			break
		}
	}
	return sites
}

func hostOf(value string) string {
	if sites := siteAddresses(value); sites != nil {
		return sites[0].Hostname()
	}
	return ""
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"https": "443", "http": "80"}[u.Scheme])
	return fmt.Sprintf("%s://%s", u.Scheme, net.JoinHostPort(strings.ToLower(u.Hostname()), port))
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

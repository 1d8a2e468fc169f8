package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"rein/internal/git"
	"rein/internal/provider"
	"rein/internal/sys/environ"
	"rein/internal/text/plain"
)

// BranchPrefix starts the name of every branch that rein may push to.
const BranchPrefix = "rein/"

// passing is a remote that exists only in one command's environment. It has none of the refspecs, mirrors and second
// addresses that the user's remotes may have, and keeps an address with a token off the command line.
const passing = "rein-forge"

var objectName = plain.Pattern(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// Push moves a branch of rein's forward to a commit, which is given by its full hash, and changes no other ref.
func (s *Site) Push(ctx context.Context, to Repository, commit, branch string) error {
	ref := "refs/heads/" + branch
	if !strings.HasPrefix(branch, BranchPrefix) || s.git.Run(ctx, "check-ref-format", ref) != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("rein pushes only to a branch under %s, which %q is not", BranchPrefix,
			branch))
	}
	if !objectName().MatchString(commit) {
		return fmt.Errorf("%q is not the full hash of a commit", commit)
	}
	// The hook that would upload large files is not run, like all the others.
	large, err := s.git.Ask(ctx, "--no-literal-pathspecs", "grep", "--quiet", "-E", "^[^#]*filter=lfs", commit,
		"--", ":(top,glob)**/.gitattributes")
	if large {
		_, err = s.reach(ctx, to, "lfs", "push", passing, commit)
	}
	if err == nil {
		_, err = s.reach(ctx, to, "push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no",
			passing, commit+":"+ref)
	}
	if err != nil {
		return fmt.Errorf("pushing %s to %s: %w", branch, to.Name, err)
	}
	return nil
}

// Tip returns the commit of a branch, or of a ref that starts with refs/. The error is ErrNotFound if there is none.
func (s *Site) Tip(ctx context.Context, of Repository, ref string) (commit string, err error) {
	ref = fullRef(ref)
	if s.git.Run(ctx, "check-ref-format", ref) != nil {
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf("%q is not the name of a ref", ref))
	}
	said, err := s.reach(ctx, of, "ls-remote", passing, ref)
	if err != nil {
		return "", fmt.Errorf("reading %s of %s: %w", ref, of.Name, err)
	}
	for line := range strings.Lines(said) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref && objectName().MatchString(commit) {
			return commit, nil
		}
	}
	return "", fmt.Errorf("%w: %s has no %s", ErrNotFound, of.Name, ref)
}

// Fetch is Tip, and brings that commit into the checkout's objects. It writes no ref, not even FETCH_HEAD.
func (s *Site) Fetch(ctx context.Context, from Repository, ref string) (commit string, err error) {
	const tries = 3 // the ref may be rewritten between the two commands
	for range tries {
		if commit, err = s.Tip(ctx, from, ref); err != nil {
			return "", err
		}
		_, err = s.reach(ctx, from, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
			"--no-recurse-submodules", "--no-auto-gc", passing, fullRef(ref))
		if err != nil {
			return "", fmt.Errorf("fetching %s of %s: %w", ref, from.Name, err)
		}
		if found, err := s.git.Find(ctx, commit+"^{commit}"); found != "" || err != nil {
			return found, err
		}
	}
	return "", fmt.Errorf("%s of %s was rewritten each time that it was fetched", ref, from.Name)
}

func fullRef(ref string) string {
	if strings.HasPrefix(ref, "refs/") {
		return ref
	}
	return "refs/heads/" + ref
}

// reach runs a command on the passing remote with the user's own credentials, and then with the token. The two are
// never offered together, since git would have the user's helpers store the token.
func (s *Site) reach(ctx context.Context, r Repository, args ...string) (string, error) {
	wait, byToken, renewed := s.weather.begin(), s.byToken.Load(), false
	for {
		g := s.asUser(r)
		if byToken {
			g = s.withToken(r)
		}
		code, said, err := g.Supervise(ctx, append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
		if err != nil {
			return "", err
		}
		if code == 0 {
			s.byToken.Store(byToken)
			return said, nil
		}
		kind, why := gitFailure(said), fmt.Errorf("git %s: %s", args[0], provider.Excerpt(said, s.Secrets()...))
		refused := errors.Is(kind, ErrLogin) || errors.Is(kind, ErrForbidden)
		switch {
		case kind == nil:
			return "", why
		case errors.Is(kind, ErrUnavailable):
			if err := wait.after(ctx, why, 0, false); err != nil {
				return "", err
			}
		case refused && !byToken:
			byToken = true
		case refused && !renewed && s.login.renew(ctx):
			renewed = true
		case refused:
			return "", fmt.Errorf("%w: %w; neither git's own credentials nor %s will do", kind, why, s.login.source())
		default:
			return "", fmt.Errorf("%w: %w", kind, why)
		}
	}
}

// gitFailures are the words of git, ssh and git-lfs, which have no exit codes for these.
var gitFailures = []struct {
	kind  error
	words []string
}{
	{ErrBehind, []string{
		"[rejected] (fetch first)", "[rejected] (non-fast-forward)", "but expected",
		"(incorrect old value",
	}},
	{ErrDeclined, []string{"[remote rejected]"}},
	{ErrLogin, []string{
		"authentication failed", "could not read username", "could not read password", "permission denied (",
		"host key verification failed", "error: 401", "git credentials for", "authentication required", "cannot run ssh",
	}},
	// A repository that is missing is not ErrNotFound, which a caller takes for a branch that is not there yet.
	{ErrForbidden, []string{
		"error: 403", "' not found", "repository not found", "could not be found", "denied to", "not allowed to",
		"permission denied for", "not authorized to", "authorization error", "marked as read only",
	}},
	{ErrUnavailable, []string{
		"could not resolve", "failed to connect", "couldn't connect", "connection re", "connection closed", "timed out",
		"error: 5", "error: 429", "http 5", "empty reply", "early eof", "unexpected disconnect", "is unreachable", "too slow",
	}},
}

func gitFailure(said string) error {
	said = strings.ToLower(said)
	if strings.Contains(said, "http 413") { // it ends as a dropped connection does, and waiting cannot help
		return ErrDeclined
	}
	for _, failure := range gitFailures {
		if slices.ContainsFunc(failure.words, func(words string) bool { return strings.Contains(said, words) }) {
			return failure.kind
		}
	}
	return nil
}

// asUser reaches a repository the way that the user's remote for it does, or else the way of the site's remote.
// An address from the forge's replies is never used.
func (s *Site) asUser(r Repository) git.Runner {
	own := s.at.remote
	path := strings.TrimSuffix(own.path(), s.at.name) + r.Name
	for _, other := range s.others {
		if other.address.Host == own.address.Host && strings.EqualFold(other.path(), path) {
			settings := []git.Setting{{Key: "remote." + passing + ".url", Value: other.written}}
			if push := parseRemote(other.push); push != nil && strings.HasSuffix(strings.ToLower("/"+bare(push.Path)),
				strings.ToLower("/"+r.Name)) {
				settings = append(settings, git.Setting{Key: "remote." + passing + ".pushurl", Value: other.push})
			}
			return s.configured(settings...)
		}
	}
	address := *own.address
	address.Path, address.RawPath = "/"+path+".git", ""
	written := address.String()
	if start, ok := strings.CutSuffix(strings.TrimSuffix(strings.TrimRight(own.written, "/"), ".git"), s.at.name); ok {
		written = start + r.Name + ".git"
	}
	return s.configured(git.Setting{Key: "remote." + passing + ".url", Value: written})
}

// withToken gives git a helper that answers for the site's origin alone.
func (s *Site) withToken(r Repository) git.Runner {
	const helper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$REIN_GIT_USER" "$REIN_GIT_TOKEN"; }; f`
	c, address := s.login.credential(), s.at.site.String()+"/"+r.Name+".git"
	user := "x-access-token"
	if s.Kind == GitLab {
		user = "oauth2"
	}
	return s.configured(
		git.Setting{Key: "remote." + passing + ".url", Value: address},
		// The longest rule wins, so these undo one that would turn the address back into ssh.
		git.Setting{Key: "url." + address + ".insteadOf", Value: address},
		git.Setting{Key: "url." + address + ".pushInsteadOf", Value: address},
		git.Setting{Key: "http." + address + ".followRedirects", Value: "false"},
		git.Setting{Key: "credential.helper"},
		git.Setting{Key: "credential." + s.at.site.Scheme + "://" + s.at.site.Host + ".helper", Value: helper},
	).With("REIN_GIT_USER="+cmp.Or(c.user, user), "REIN_GIT_TOKEN="+c.token)
}

// configured is the user's git with some settings on top, and with no way to ask a question.
func (s *Site) configured(settings ...git.Setting) git.Runner {
	settings = append(settings,
		git.Setting{Key: "push.pushOption"}, // GitLab has one that merges
		git.Setting{Key: "http.lowSpeedLimit", Value: "1"}, git.Setting{Key: "http.lowSpeedTime", Value: "300"})
	g := s.git
	g.Env = slices.DeleteFunc(slices.Clone(g.Env), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_TRACE") || strings.HasPrefix(variable, "GIT_CURL_VERBOSE=")
	})
	count, _ := strconv.Atoi(environ.Get(g.Env, "GIT_CONFIG_COUNT"))
	for _, setting := range settings {
		g = g.With(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting.Key),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting.Value))
		count++
	}
	return g.With("GIT_CONFIG_COUNT="+strconv.Itoa(count), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=",
		"GCM_INTERACTIVE=never", "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force")
}

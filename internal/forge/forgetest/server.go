// Package forgetest starts forges on loopback: a real Gitea, and scripted servers that follow GitHub's and GitLab's
// published APIs. All three have the same helpers, by which a test plays the other people on a project.
package forgetest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"rein/internal/forge"
	"rein/internal/git"
	"rein/internal/testkit"
)

// Server is a forge that lasts as long as its test.
type Server struct {
	Kind forge.Kind
	URL  string

	t     testing.TB
	admin admin
	front http.Handler

	mu        sync.Mutex
	requests  []string
	intercept Interceptor
}

// admin is what a test can have done on a forge.
type admin interface {
	user(name string) User
	create(owner User, name string) Repository
}

// User has an account.
type User struct{ Name, Token string }

// Repository is a public one, whose default branch is main.
type Repository interface {
	// Name has the owner, as in "owner/name".
	Name() string
	// Allow makes a user a member who can write, or who can only read.
	Allow(user User, write bool)
	// Protect refuses every push to the branches that fit a glob.
	Protect(glob string)

	Issue(by User, title, body string, labels ...string) (number int)
	IssueComment(by User, issue int, body string)
	IssueIsOpen(issue int) bool

	// Pulls lists the numbers of all the pull requests, oldest first.
	Pulls() []int
	Comment(by User, pull int, body string)
	// Review asks for changes.
	Review(by User, pull int, body string, notes ...forge.LineNote)
	Approve(by User, pull int)
	// Resolve resolves every thread on a line.
	Resolve(pull int)
	// Status reports a check of a commit. A later one of the same name replaces it.
	Status(commit, name string, verdict forge.Verdict, log string)
	Merge(pull int)
	Close(pull int)
}

// Interceptor stands between a forge and its clients, and may pass a request on to next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Start starts a forge of any kind.
func Start(t testing.TB, kind forge.Kind) *Server {
	t.Helper()
	return map[forge.Kind]func(testing.TB) *Server{forge.GitHub: GitHub, forge.GitLab: GitLab, forge.Gitea: Gitea}[kind](t)
}

func listen(t testing.TB, kind forge.Kind, next http.Handler) *Server {
	s := &Server{Kind: kind, t: t}
	s.front = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
		intercept := s.intercept
		s.mu.Unlock()
		if intercept == nil {
			next.ServeHTTP(w, r)
		} else {
			intercept(w, r, next)
		}
	})
	listener := httptest.NewServer(s.front)
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

// Intercept replaces the interceptor, which may be nil. The helpers' own work does not pass it, but their git does.
func (s *Server) Intercept(intercept Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Requests lists those since the last call, each as "METHOD /path?query".
func (s *Server) Requests() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

// User makes an account, with a token.
func (s *Server) User(name string) User { return s.admin.user(name) }

// Variables give rein a user's token for this server.
func (s *Server) Variables(user User) []string {
	return map[forge.Kind][]string{
		forge.GitHub: {"GH_ENTERPRISE_TOKEN=" + user.Token, "GH_HOST=" + s.host()},
		forge.GitLab: {"GITLAB_TOKEN=" + user.Token, "GITLAB_HOST=" + s.URL},
		forge.Gitea:  {"GITEA_TOKEN=" + user.Token, "GITEA_URL=" + s.URL},
	}[s.Kind]
}

func (s *Server) host() string { return strings.Split(s.URL, "/")[2] }

// Publish makes a repository whose main is the HEAD of a checkout, and makes it that checkout's origin. A folder that
// is no checkout becomes one, with its files committed. On GitLab the name may start with subgroups.
func (s *Server) Publish(owner User, name, dir string) Repository {
	s.t.Helper()
	if !git.IsRoot(dir) {
		Git(s.t, dir, "init", "--quiet", "--initial-branch=main")
		Git(s.t, dir, "add", "--all")
		Git(s.t, dir, "commit", "--quiet", "--allow-empty", "--message=Start")
	}
	r := s.admin.create(owner, name)
	Git(s.t, dir, "config", "remote.origin.url", s.CloneURL(r, User{}))
	Git(s.t, dir, "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
	Git(s.t, dir, "push", "--quiet", "--no-verify", s.CloneURL(r, owner), "HEAD:refs/heads/main")
	Git(s.t, dir, "update-ref", "refs/remotes/origin/main", "HEAD")
	if g, ok := r.(*giteaRepository); ok {
		g.awaitBranch()
	}
	return r
}

// CloneURL has the user's token in it, unless that is the zero User.
func (s *Server) CloneURL(r Repository, as User) string {
	address := s.URL + "/" + r.Name() + ".git"
	if as.Token == "" {
		return address
	}
	return strings.Replace(address, "://", "://"+as.Name+":"+as.Token+"@", 1)
}

// Clone makes a checkout from which Git pushes as a user.
func (s *Server) Clone(r Repository, as User) string {
	s.t.Helper()
	dir := testkit.Folder(s.t, nil)
	Git(s.t, dir, "clone", "--quiet", s.CloneURL(r, as), ".")
	return dir
}

// Site is what rein finds in a checkout, with a user's token.
func (s *Server) Site(dir string, as User) *forge.Site {
	s.t.Helper()
	site, err := forge.Find(s.t.Context(), forge.Options{Dir: dir, Environ: Environ(s.t, s.Variables(as)...)})
	if err != nil {
		s.t.Fatal(err)
	}
	return site
}

// Environ is an environment with an empty home, git, and some variables.
func Environ(t testing.TB, variables ...string) []string {
	t.Helper()
	programs := t.TempDir() // a folder such as /usr/bin may have the user's own gh
	for _, name := range []string{"git", "git-lfs", "sh", "ssh", "false"} {
		if path, err := exec.LookPath(name); err == nil {
			check(t, os.Symlink(path, programs+"/"+name))
		}
	}
	return slices.Concat([]string{"HOME=" + t.TempDir(), "PATH=" + programs, "GIT_CONFIG_NOSYSTEM=1"}, variables)
}

// Git runs git with none of this machine's settings, and returns its output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := plainGit(dir).Line(context.Background(), args...)
	check(t, err)
	return out
}

func plainGit(dir string) git.Runner {
	return git.Runner{Dir: dir, AsUser: true, Env: []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Pat", "GIT_AUTHOR_EMAIL=pat@example.com", "GIT_COMMITTER_NAME=Pat",
		"GIT_COMMITTER_EMAIL=pat@example.com",
	}}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

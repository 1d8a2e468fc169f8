package forgetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/forge"
	"rein/internal/testkit"
)

// scripted is what the GitHub and GitLab servers keep. Their repositories are real ones.
type scripted struct {
	t      testing.TB
	server *Server
	dir    string
	git    string
	mux    *http.ServeMux

	mu       sync.Mutex
	accounts []User // a user's id is its place here, from one
	projects []*project
	serial   int
}

func newScripted(t testing.TB, kind forge.Kind) *scripted {
	s := &scripted{t: t, dir: t.TempDir(), git: testkit.Program(t, "git"), mux: http.NewServeMux(), serial: 1000}
	s.server = listen(t, kind, s)
	s.server.admin = s
	return s
}

func (s *scripted) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// next gives an id, and a time that is later than all before it.
func (s *scripted) next() (int, time.Time) {
	s.serial++
	return s.serial, time.Date(2026, 1, 1, 0, 0, s.serial, 0, time.UTC)
}

func (s *scripted) user(name string) User {
	defer s.lock()()
	s.accounts = append(s.accounts, User{name, "test-" + rand.Text()})
	return s.accounts[len(s.accounts)-1]
}

func (s *scripted) userID(name string) int {
	return slices.IndexFunc(s.accounts, func(u User) bool { return u.Name == name }) + 1
}

func (s *scripted) caller(r *http.Request) (name string) {
	_, token, basic := r.BasicAuth()
	if !basic {
		_, token, _ = strings.Cut(r.Header.Get("Authorization"), " ")
		token += r.Header.Get("Private-Token")
	}
	if i := slices.IndexFunc(s.accounts, func(u User) bool { return u.Token == token }); i >= 0 {
		return s.accounts[i].Name
	}
	return ""
}

func (s *scripted) create(owner User, name string) Repository {
	defer s.lock()()
	p := s.add(owner.Name, name)
	Git(s.t, s.dir, "init", "--quiet", "--bare", "--initial-branch=main", p.dir())
	return p
}

func (s *scripted) add(owner, name string) *project {
	p := &project{s: s, name: owner + "/" + name, owner: owner, members: map[string]bool{owner: true}}
	p.id, _ = s.next()
	s.projects = append(s.projects, p)
	return p
}

// project takes a name or an id.
func (s *scripted) project(key string) *project {
	return find(s.projects, func(p *project) bool { return p.name == key || strconv.Itoa(p.id) == key })
}

func find[T any](all []*T, fits func(*T) bool) *T {
	if i := slices.IndexFunc(all, fits); i >= 0 {
		return all[i]
	}
	return nil
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if name, _, isGit := strings.Cut(r.URL.Path[1:], ".git/"); isGit {
		s.serveGit(w, r, name)
		return
	}
	if s.server.Kind == forge.GitHub && strings.HasPrefix(r.URL.Path, "/api/v3/") {
		w.Header().Set("X-GitHub-Enterprise-Version", "3.19.0")
		w.Header().Set("X-OAuth-Scopes", "repo, read:org")
	}
	s.mux.ServeHTTP(w, r)
}

// serveGit lets anyone read, and those with access write.
func (s *scripted) serveGit(w http.ResponseWriter, r *http.Request, name string) {
	unlock := s.lock()
	p, who := s.project(name), s.caller(r)
	writes, allowed := strings.Contains(r.URL.String(), "git-receive-pack"), p != nil && p.members[who]
	unlock()
	switch {
	case p == nil || strings.Contains(r.URL.Path, "/info/lfs"):
		http.NotFound(w, r)
	case writes && who == "":
		w.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
		w.WriteHeader(http.StatusUnauthorized)
	case writes && !allowed:
		http.Error(w, "Permission to "+name+".git denied to "+who+".", http.StatusForbidden)
	default:
		r.TransferEncoding = nil // net/http/cgi refuses chunks, though git reads to the end of its input
		(&cgi.Handler{Path: s.git, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{
			"GIT_PROJECT_ROOT=" + s.dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "REMOTE_USER=" + who,
		}}).ServeHTTP(w, r)
		defer s.lock()()
		for _, base := range s.projects {
			for _, pull := range base.pulls {
				if writes && pull.from == p && pull.state == forge.Opened {
					base.follow(pull)
				}
			}
		}
	}
}

// call is one request to an API, with what its path names.
type call struct {
	*http.Request
	w       http.ResponseWriter
	who     string
	body    gjson.Result
	project *project
	topic   *topic
}

type failure struct {
	status  int
	message any
}

// route serves JSON. A handler returns a value, a failure, or nil if it has answered by itself.
func (s *scripted) route(pattern string, status int, handle func(call) any) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		defer s.lock()()
		c := call{Request: r, w: w, who: s.caller(r), body: gjson.ParseBytes(body)}
		answer, status := s.resolve(&c), status
		if answer == nil {
			answer = handle(c)
		}
		if f, failed := answer.(failure); failed {
			answer, status = object{"message": f.message}, f.status
		}
		if answer != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(answer) // the client may have left
		}
	})
}

// mount serves routes under a repository's path. Each pattern is a method and the rest of the path.
func (s *scripted) mount(repository string, routes map[string]func(call) any) {
	for pattern, handle := range routes {
		method, path, _ := strings.Cut(pattern, " ")
		s.route(method+" "+repository+path, either(method == http.MethodPost, http.StatusCreated, http.StatusOK), handle)
	}
}

var notFound = failure{http.StatusNotFound, "Not Found"}

func (s *scripted) resolve(c *call) any {
	if c.who == "" {
		return failure{http.StatusUnauthorized, either(s.server.Kind == forge.GitHub, "Bad credentials", "401 Unauthorized")}
	}
	name := strings.TrimPrefix(c.PathValue("owner")+"/"+c.PathValue("project"), "/")
	if c.project = s.project(name); c.project == nil {
		return either[any](name == "", nil, notFound)
	}
	issue, _ := strconv.Atoi(c.PathValue("issue"))
	pull, _ := strconv.Atoi(c.PathValue("pull"))
	if c.topic = numbered(c.project.issues, issue); c.topic == nil {
		c.topic = numbered(c.project.pulls, either(s.server.Kind == forge.GitHub, issue+pull, pull))
	}
	return either[any](issue+pull > 0 && c.topic == nil, notFound, nil)
}

// page returns the part of a list that was asked for, and links to the next.
func page(c call, items []object) []object {
	query := c.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	if number*pageSize < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		c.w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return append([]object{}, items[min((number-1)*pageSize, len(items)):min(number*pageSize, len(items))]...)
}

// rendered is the items that render does not return nil for.
func rendered[T any](items []T, render func(T) object) (all []object) {
	for _, item := range items {
		if o := render(item); o != nil {
			all = append(all, o)
		}
	}
	return all
}

// listed is a page of the issues or pull requests that fit, and are in the state that was asked for, newest first.
func listed(c call, topics []*topic, fits func(*topic) bool, render func(*project, *topic) object) []object {
	items := rendered(topics, func(t *topic) object {
		return either(fits(t) && (c.FormValue("state") == "all" || t.state == forge.Opened), render(c.project, t), nil)
	})
	slices.Reverse(items)
	return page(c, items)
}

// allows reports whether a filter is unset, or has a value.
func (c call) allows(filter, value string) bool {
	return c.FormValue(filter) == "" || c.FormValue(filter) == value
}

func (c call) hasLabels(t *topic) bool {
	return c.FormValue("labels") == "" ||
		!slices.ContainsFunc(strings.Split(c.FormValue("labels"), ","), func(l string) bool {
			return !slices.Contains(t.labels, l)
		})
}

// run is for a handler, which may not end the test.
func (p *project) run(args ...string) string {
	out, err := plainGit(p.dir()).Line(context.Background(), args...)
	if err != nil {
		p.s.t.Error(err)
	}
	return out
}

func (p *project) dir() string { return filepath.Join(p.s.dir, p.name+".git") }

func (p *project) forkOf(owner string) *project {
	return find(p.s.projects, func(other *project) bool { return other.parent == p && other.owner == owner })
}

// fork is not ready until it has been asked for a few times.
func (p *project) fork(owner string) *project {
	fork := p.s.add(owner, filepath.Base(p.name))
	fork.parent, fork.unready = p, 2
	_ = os.MkdirAll(filepath.Dir(fork.dir()), 0o700) // git says what is wrong
	p.run("clone", "--quiet", "--bare", ".", fork.dir())
	return fork
}

package forgetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httputil"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/forge"
	"rein/internal/sys/proc"
	"rein/internal/testkit"
)

const giteaSettings = `RUN_MODE = prod
RUN_USER = %[3]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
PROTOCOL = http+unix
HTTP_ADDR = %[1]s/socket
ROOT_URL = %[2]s/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$32
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = %[4]d
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
REPO_INDEXER_ENABLED = false
[queue]
TYPE = channel
[log]
LEVEL = Warn
`

const (
	password = "a-test-password"
	// pageSize is small on every server, so that a few items need paging.
	pageSize = 3
)

// Gitea starts the real one.
func Gitea(t testing.TB) *Server {
	t.Helper()
	return GiteaUnder(t, "")
}

// GiteaUnder starts a Gitea that is served under a path, such as /git.
func GiteaUnder(t testing.TB, path string) *Server {
	t.Helper()
	program := testkit.ForgeProgram(t, "gitea")
	dir, socket := socketFolder(t)
	direct := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	s := listen(t, forge.Gitea, http.StripPrefix(path, &httputil.ReverseProxy{
		Transport:    direct,
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}))
	g := &gitea{t: t, root: s.URL, client: &http.Client{Transport: direct}}
	s.URL, s.admin = s.URL+path, g
	me, err := user.Current()
	check(t, err)
	testkit.Write(t, dir, map[string]string{"app.ini": fmt.Sprintf(giteaSettings, dir, s.URL, me.Username, pageSize)})

	log, ended := proc.NewTail(4000), make(chan struct{})
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer close(ended)
		_, err := proc.Run(ctx, proc.Command{
			Argv: []string{program, "web", "--config", filepath.Join(dir, "app.ini")}, Dir: dir, Stdout: log, Stderr: log,
			Env: []string{"HOME=" + dir, "USER=" + me.Username, "PATH=" + os.Getenv("PATH"), "GOGC=400"},
		})
		fmt.Fprintln(log, err)
	}()
	t.Cleanup(func() {
		direct.CloseIdleConnections()
		stop()
		<-ended
	})
	Eventually(t, "Gitea's start", func() bool {
		select {
		case <-ended:
			t.Fatalf("Gitea ended:\n%s", log)
		default:
		}
		status, _ := g.try(User{}, http.MethodGet, "/version", nil)
		return status == http.StatusOK
	})
	g.register("site-admin") // the first account is an administrator's, which no test's user should be
	return s
}

// socketFolder has a short path, as a socket needs.
func socketFolder(t testing.TB) (dir, socket string) {
	dir, err := os.MkdirTemp("", "forge")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir, filepath.Join(dir, "socket")
}

// Eventually waits for what a forge does in the background.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not come", what)
		}
	}
}

type gitea struct {
	t      testing.TB
	root   string
	client *http.Client
}

type object = map[string]any

func (g *gitea) try(as User, method, path string, body any) (status int, reply gjson.Result) {
	data, _ := json.Marshal(body)
	r, err := http.NewRequest(method, g.root+"/api/v1"+path, bytes.NewReader(data))
	check(g.t, err)
	r.Header.Set("Content-Type", "application/json")
	if as.Name != "" {
		r.SetBasicAuth(as.Name, password)
	}
	response, err := g.client.Do(r)
	if err != nil {
		return 0, gjson.Result{}
	}
	defer response.Body.Close()
	data, _ = io.ReadAll(response.Body)
	if !gjson.ValidBytes(data) {
		return response.StatusCode, gjson.Result{Raw: string(data)}
	}
	return response.StatusCode, gjson.ParseBytes(data)
}

func (g *gitea) call(as User, method, path string, body any) gjson.Result {
	g.t.Helper()
	status, reply := g.try(as, method, path, body)
	if status/100 != 2 {
		g.t.Fatalf("Gitea answered %s %s with %d: %s", method, path, status, reply.Raw)
	}
	return reply
}

func (g *gitea) list(as User, path string) (all []gjson.Result) {
	for page := 1; ; page++ {
		items := g.call(as, http.MethodGet, fmt.Sprintf("%s&page=%d", path, page), nil).Array()
		if all = append(all, items...); len(items) == 0 {
			return all
		}
	}
}

// GiteaAPI calls a path under /api/v1 as a user, for what the helpers do not cover. It fails the test if Gitea refuses.
func (s *Server) GiteaAPI(as User, method, path string, body any) gjson.Result {
	s.t.Helper()
	return s.admin.(*gitea).call(as, method, path, body)
}

// form posts to one of the pages, for what the API cannot do.
func (g *gitea) form(client *http.Client, path string, values url.Values) {
	response, err := client.PostForm(g.root+path, values)
	check(g.t, err)
	response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		g.t.Fatalf("Gitea answered POST %s with %d", path, response.StatusCode)
	}
}

func (g *gitea) browser() *http.Client {
	jar, _ := cookiejar.New(nil)
	return &http.Client{
		Transport: g.client.Transport, Jar: jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (g *gitea) register(name string) {
	g.form(g.browser(), "/user/sign_up",
		url.Values{"user_name": {name}, "email": {name + "@example.com"}, "password": {password}, "retype": {password}})
}

func (g *gitea) user(name string) User {
	g.register(name)
	token := g.call(User{Name: name}, http.MethodPost, "/users/"+name+"/tokens",
		object{"name": "test", "scopes": []string{"all"}})
	return User{name, token.Get("sha1").String()}
}

// create puts a name that has an owner in that organisation.
func (g *gitea) create(owner User, name string) Repository {
	path := "/user/repos"
	if organisation, rest, ok := strings.Cut(name, "/"); ok {
		path, name = "/orgs/"+organisation+"/repos", rest
	}
	made := g.call(owner, http.MethodPost, path, object{"name": name, "default_branch": "main"})
	return &giteaRepository{g, owner, made.Get("full_name").String(), map[string]int64{}}
}

type giteaRepository struct {
	*gitea
	owner  User
	name   string
	labels map[string]int64
}

func (r *giteaRepository) path(format string, args ...any) string {
	return "/repos/" + r.name + fmt.Sprintf(format, args...)
}

func (r *giteaRepository) awaitBranch() {
	Eventually(r.t, "the first branch", func() bool {
		return !r.call(r.owner, http.MethodGet, r.path(""), nil).Get("empty").Bool()
	})
}

func (r *giteaRepository) Name() string { return r.name }

func (r *giteaRepository) Allow(user User, write bool) {
	r.call(r.owner, http.MethodPut, r.path("/collaborators/%s", user.Name),
		object{"permission": either(write, "write", "read")})
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (r *giteaRepository) Protect(glob string) {
	r.call(r.owner, http.MethodPost, r.path("/branch_protections"), object{"rule_name": glob})
}

func (r *giteaRepository) Issue(by User, title, body string, labels ...string) int {
	number := r.call(by, http.MethodPost, r.path("/issues"), object{"title": title, "body": body}).Get("number").Int()
	for _, name := range labels {
		if r.labels[name] == 0 {
			r.labels[name] = r.call(r.owner, http.MethodPost, r.path("/labels"),
				object{"name": name, "color": "#00aabb"}).Get("id").Int()
		}
		r.call(r.owner, http.MethodPost, r.path("/issues/%d/labels", number), object{"labels": []int64{r.labels[name]}})
	}
	return int(number)
}

func (r *giteaRepository) IssueComment(by User, issue int, body string) {
	r.call(by, http.MethodPost, r.path("/issues/%d/comments", issue), object{"body": body})
}

func (r *giteaRepository) IssueIsOpen(issue int) bool {
	return r.call(r.owner, http.MethodGet, r.path("/issues/%d", issue), nil).Get("state").String() == "open"
}

func (r *giteaRepository) Pulls() (numbers []int) {
	for _, pull := range r.list(r.owner, r.path("/pulls?state=all")) {
		numbers = append(numbers, int(pull.Get("number").Int()))
	}
	slices.Sort(numbers)
	return numbers
}

func (r *giteaRepository) Comment(by User, pull int, body string) { r.IssueComment(by, pull, body) }

func (r *giteaRepository) Review(by User, pull int, body string, notes ...forge.LineNote) {
	comments := []object{}
	for _, note := range notes {
		comments = append(comments, object{"path": note.Path, "new_position": note.Line, "body": note.Body})
	}
	r.call(by, http.MethodPost, r.path("/pulls/%d/reviews", pull),
		object{"event": "REQUEST_CHANGES", "body": body, "comments": comments})
}

func (r *giteaRepository) Approve(by User, pull int) {
	r.call(by, http.MethodPost, r.path("/pulls/%d/reviews", pull), object{"event": "APPROVED", "body": "Looks good."})
}

func (r *giteaRepository) Resolve(pull int) {
	browser := r.browser()
	r.form(browser, "/user/login", url.Values{"user_name": {r.owner.Name}, "password": {password}})
	response, err := browser.Get(r.root + "/user/settings")
	check(r.t, err)
	page, _ := io.ReadAll(response.Body)
	response.Body.Close()
	_, token, _ := strings.Cut(string(page), `name="_csrf" value="`)
	token, _, _ = strings.Cut(token, `"`)
	for _, review := range r.list(r.owner, r.path("/pulls/%d/reviews?", pull)) {
		for _, id := range r.call(r.owner, http.MethodGet, r.path("/pulls/%d/reviews/%s/comments", pull, review.Get("id")),
			nil).Get("#.id").Array() {
			r.form(browser, "/"+r.name+"/issues/resolve_conversation",
				url.Values{"_csrf": {token}, "origin": {"timeline"}, "action": {"Resolve"}, "comment_id": {id.String()}})
		}
	}
}

func (r *giteaRepository) Status(commit, name string, verdict forge.Verdict, log string) {
	state := map[forge.Verdict]string{forge.Pending: "pending", forge.Passed: "success", forge.Failed: "failure"}[verdict]
	r.call(r.owner, http.MethodPost, r.path("/statuses/%s", commit),
		object{"context": name, "state": state, "description": log})
}

// Merge waits for Gitea to find that the pull request can be merged.
func (r *giteaRepository) Merge(pull int) {
	Eventually(r.t, "the merge", func() bool {
		status, reply := r.try(r.owner, http.MethodPost, r.path("/pulls/%d/merge", pull), object{"Do": "merge"})
		if status != http.StatusOK && !strings.Contains(reply.Raw, "try again later") {
			r.t.Fatalf("Gitea answered the merge with %d: %s", status, reply.Raw)
		}
		return status == http.StatusOK
	})
}

func (r *giteaRepository) Close(pull int) {
	r.call(r.owner, http.MethodPatch, r.path("/pulls/%d", pull), object{"state": "closed"})
}

package forgetest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"rein/internal/forge"
	"rein/internal/testkit"
)

// rig is a repository of the owner's. rein has a checkout of it, and the token of a writer.
type rig struct {
	*Server
	owner, me, reader User
	repo              Repository
	dir               string
	site              *forge.Site
	home              forge.Repository
	waits             []time.Duration
}

func newRig(t *testing.T, s *Server) *rig {
	r := &rig{Server: s, owner: s.User("olga"), me: s.User("mei"), reader: s.User("rob")}
	r.dir = testkit.Folder(t, map[string]string{"a.txt": strings.Repeat("line\n", 20)})
	r.repo = s.Publish(r.owner, either(s.Kind == forge.GitLab, "tools/deep/app", "app"), r.dir)
	r.repo.Allow(r.me, true)
	r.repo.Allow(r.reader, false)
	r.site = r.find(t, Environ(t, s.Variables(r.me)...))
	r.home = must(r.site.Repository(t.Context()))(t)
	return r
}

// find gives a site whose waits are noted, and take no time.
func (r *rig) find(t *testing.T, env []string) *forge.Site {
	t.Helper()
	return must(forge.Find(t.Context(), forge.Options{
		Dir: r.dir, Environ: env,
		Sleep: func(_ context.Context, d time.Duration, _ error) error {
			r.waits = append(r.waits, d)
			return nil
		},
	}))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

// commit makes one on top of another, and moves no branch.
func (r *rig) commit(t *testing.T, parent, message string, files map[string]string) string {
	Git(t, r.dir, "switch", "--quiet", "--detach", parent)
	testkit.Write(t, r.dir, files)
	Git(t, r.dir, "add", "--all")
	Git(t, r.dir, "commit", "--quiet", "--allow-empty", "--no-verify", "--message", message)
	return Git(t, r.dir, "rev-parse", "HEAD")
}

func (r *rig) propose(t *testing.T, branch string, text forge.Proposal) forge.PullRequest {
	t.Helper()
	head := r.commit(t, "main", branch, map[string]string{"a.txt": strings.Repeat("line\n", 20) + branch + "\n"})
	check(t, r.site.Push(t.Context(), r.home, head, branch))
	return must(r.site.Open(t.Context(), r.home, branch, "main", text))(t)
}

// said is each comment on a line of its own, sorted, since Gitea's times are whole seconds.
func said(comments []forge.Comment) (lines []string) {
	for _, c := range comments {
		lines = append(lines, fmt.Sprint(c.Author.Name, either(c.Author.Writer, "+", "-"), " ", c.Body,
			either(c.Path == "", "", fmt.Sprintf(" at %s:%d", c.Path, c.Line)), either(c.Settled, " settled", "")))
	}
	slices.Sort(lines)
	return lines
}

// loseReplies lets each POST take effect, and then drops its connection.
func loseReplies(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if r.Method != http.MethodPost || !strings.Contains(r.URL.Path, "/api/v") {
		next.ServeHTTP(w, r)
		return
	}
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// failFirst answers some requests with 502, and does not pass them on.
func failFirst(n int32, fits func(*http.Request) bool) Interceptor {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if fits(r) && seen.Add(1) <= n {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func TestConformance(t *testing.T) {
	for _, kind := range []forge.Kind{forge.Gitea, forge.GitHub, forge.GitLab} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Start(t, kind))
			tests := []func(*rig, *testing.T){
				(*rig).issues, (*rig).pullRequests, (*rig).checksAndComments, (*rig).forks, (*rig).pushes, (*rig).logins,
			}
			if kind == forge.Gitea {
				tests = append(tests, (*rig).largeFiles, (*rig).inertText, (*rig).teams)
			}
			for i, test := range tests {
				t.Run(strings.Fields("issues pulls follow forks pushes logins lfs inert teams")[i], func(t *testing.T) {
					defer r.Intercept(nil)
					r.waits = nil
					test(r, t)
				})
			}
		})
	}
}

func (r *rig) issues(t *testing.T) {
	ctx := t.Context()
	equal(t, []any{r.home.Name, r.home.DefaultBranch, r.home.CanPush, r.home.HTTPURL},
		[]any{r.repo.Name(), "main", true, r.CloneURL(r.repo, User{})})
	number := r.repo.Issue(r.reader, "It breaks", "Always.")
	for _, by := range []User{r.owner, r.reader, r.me, r.User("stranger")} {
		r.repo.IssueComment(by, number, "Yes.")
	}
	issue := must(r.site.Issue(ctx, number))(t)
	equal(t, []any{issue.Title, issue.Body, issue.Open, issue.Author},
		[]any{"It breaks", "Always.", true, forge.Author{Name: "rob"}})
	equal(t, said(issue.Comments), []string{"mei+ Yes.", "olga+ Yes.", "rob- Yes.", "stranger- Yes."})
	equal(t, must(r.site.IssueNumber(issue.URL))(t), number)
	r.Requests()
	must(r.site.Issue(ctx, number))(t)
	if requests := r.Requests(); slices.ContainsFunc(requests,
		func(q string) bool { return !strings.Contains(q, "/issues/") }) {
		t.Errorf("access was asked for again: %q", requests)
	}
	_, err := r.site.Issue(ctx, 999)
	is(t, err, forge.ErrNotFound)

	var labelled []int
	for range pageSize + 1 {
		labelled = append(labelled, r.repo.Issue(r.owner, "A job", "", "night shift"))
	}
	odd := r.repo.Issue(r.owner, "Odd", "", "a,b")
	equal(t, must(r.site.Labelled(ctx, "night shift"))(t), labelled)
	equal(t, must(r.site.Labelled(ctx, "a,b"))(t), []int{odd})
	equal(t, must(r.site.Labelled(ctx, "no such label"))(t), nil)
}

func (r *rig) pullRequests(t *testing.T) {
	ctx, before := t.Context(), len(r.repo.Pulls())
	issue := r.repo.Issue(r.owner, "To close", "")
	_, err := r.site.Find(ctx, r.home, "rein/one")
	is(t, err, forge.ErrNotFound)
	text := forge.Proposal{Title: "Mend it", Body: fmt.Sprintf("Closes #%d", issue), Draft: true}
	r.Intercept(loseReplies)
	pull := r.propose(t, "rein/one", text)
	r.Intercept(nil)
	equal(t, []any{pull.Title, pull.Body, pull.Draft, pull.State, pull.Base, pull.Head},
		[]any{text.Title, text.Body, true, forge.Opened, "main", Git(t, r.dir, "rev-parse", "HEAD")})
	equal(t, must(r.site.Open(ctx, r.home, "rein/one", "main", text))(t).Number, pull.Number)
	equal(t, len(r.repo.Pulls()), before+1)
	equal(t, must(r.site.PullNumber(pull.URL))(t), pull.Number)
	equal(t, must(r.site.Fetch(ctx, r.home, pull.HeadRef))(t), pull.Head)
	equal(t, must(r.site.Closing(ctx))(t)[issue].Number, pull.Number)
	if r.Kind != forge.GitLab {
		_, err = r.site.Issue(ctx, pull.Number)
		is(t, err, forge.ErrNotFound)
	}

	r.repo.Close(pull.Number)
	equal(t, must(r.site.Find(ctx, r.home, "rein/one"))(t).State, forge.Closed)
	equal(t, len(must(r.site.Closing(ctx))(t)), 0)
	pull = must(r.site.Open(ctx, r.home, "rein/one", "main", forge.Proposal{Title: "Again"}))(t)
	text.Body += "\n\n" + strings.Repeat("Words and more words.\n", r.site.LongestBody()/20)
	for _, text.Draft = range []bool{true, false} {
		updated := must(r.site.Update(ctx, pull, text))(t)
		pull = must(r.site.PullRequest(ctx, pull.Number))(t)
		equal(t, []any{updated.Draft, pull.Draft, pull.Title, len(pull.Body) <= r.site.LongestBody()},
			[]any{text.Draft, text.Draft, text.Title, true})
	}
	r.repo.Merge(pull.Number)
	found := must(r.site.Find(ctx, r.home, "rein/one"))(t)
	equal(t, []any{found.Number, found.State}, []any{pull.Number, forge.Merged})
	Eventually(t, "the issue's closing", func() bool { return !r.repo.IssueIsOpen(issue) })
	Git(t, r.dir, "branch", "--force", "main", must(r.site.Fetch(ctx, r.home, "main"))(t))
}

func (r *rig) checksAndComments(t *testing.T) {
	ctx, pull := t.Context(), r.propose(t, "rein/two", forge.Proposal{Title: "Two"})
	equal(t, must(r.site.Checks(ctx, pull))(t), nil)
	r.repo.Status(pull.Head, "test", forge.Pending, "")
	r.Requests()
	must(r.site.Checks(ctx, must(r.site.PullRequest(ctx, pull.Number))(t)))(t)
	equal(t, len(r.Requests()), either(r.Kind == forge.GitHub, 3, 2))
	want := map[string]forge.Verdict{
		"test": forge.Failed, "ci/build": forge.Failed, "a": forge.Pending,
		"b": forge.Passed, "c": forge.Passed,
	}
	for name, verdict := range want {
		r.repo.Status(pull.Head, name, verdict, "log of "+name)
	}
	got := map[string]forge.Verdict{}
	for _, c := range must(r.site.Checks(ctx, pull))(t) {
		got[c.Name] += c.Verdict
		equal(t, must(r.site.Log(ctx, pull, c))(t), "log of "+c.Name)
	}
	equal(t, got, want)

	r.repo.Comment(r.reader, pull.Number, "Do this.")
	r.repo.Review(r.owner, pull.Number, "Not yet.", forge.LineNote{Path: "a.txt", Line: 21, Body: "Rename."})
	r.repo.Review(r.owner, pull.Number, "And more.")
	comments := must(r.site.Comments(ctx, pull))(t)
	equal(t, said(comments), []string{"olga+ And more.", "olga+ Not yet.", "olga+ Rename. at a.txt:21", "rob- Do this."})
	asked := comments[slices.IndexFunc(comments, func(c forge.Comment) bool { return c.Path != "" })]
	r.Intercept(loseReplies)
	check(t, r.site.Reply(ctx, pull, &asked, "Renamed."))
	check(t, r.site.Reply(ctx, pull, nil, "Pushed."))
	r.Intercept(failFirst(1, func(r *http.Request) bool { return r.Method == http.MethodPost }))
	check(t, r.site.Reply(ctx, pull, nil, "Pushed."))
	r.repo.Resolve(pull.Number)
	r.repo.Approve(r.reader, pull.Number)
	r.Intercept(loseReplies)
	check(t, r.site.Review(ctx, pull, "Findings.", []forge.LineNote{
		{Path: "a.txt", Line: 21, Body: "Added."},
		{Path: "a.txt", Line: 19, Body: "Near."},
		{Path: "a.txt", Line: 2, Body: "Far."},
	}))
	comments = must(r.site.Comments(ctx, pull))(t)
	ids := map[string]bool{}
	for _, c := range comments {
		if ids[c.ID] = true; c.Body == "Renamed." {
			equal(t, c.Thread, asked.Thread)
		}
	}
	equal(t, len(ids), len(comments))
	equal(t, slices.DeleteFunc(said(comments), func(line string) bool {
		return line == "rob- Looks good. settled"
	}), []string{
		"mei+ Added. at a.txt:21", "mei+ Findings.\n\n`a.txt:2`\n\nFar.", "mei+ Near. at a.txt:19", "mei+ Pushed.",
		"mei+ Pushed.",
		"mei+ Renamed. at a.txt:21 settled", "olga+ And more.", "olga+ Not yet.", "olga+ Rename. at a.txt:21 settled",
		"rob- Do this.",
	})

	r.Intercept(nil)
	head := r.commit(t, pull.Head, "More", nil)
	check(t, r.site.Push(ctx, r.home, head, "rein/two"))
	Eventually(t, "the new head", func() bool {
		pull = must(r.site.PullRequest(ctx, pull.Number))(t)
		return pull.Head == head
	})
	equal(t, must(r.site.Checks(ctx, pull))(t), nil)
}

func (r *rig) forks(t *testing.T) {
	ctx, site := t.Context(), r.find(t, Environ(t, r.Variables(r.reader)...))
	head := r.commit(t, "main", "From outside", map[string]string{"b.txt": "b\n"})
	equal(t, must(site.Repository(ctx))(t).CanPush, false)
	if err := site.Push(ctx, r.home, head, "rein/fork"); !errors.Is(err, forge.ErrForbidden) &&
		!errors.Is(err, forge.ErrDeclined) {
		t.Errorf("a reader's push gave %v", err)
	}
	r.Intercept(either(r.Kind == forge.GitLab, loseReplies, nil))
	fork := must(site.Fork(ctx))(t)
	r.Intercept(nil)
	equal(t, []any{fork.Name, fork.CanPush, len(r.waits) > 0}, []any{"rob/app", true, r.Kind != forge.Gitea})
	equal(t, must(site.Fork(ctx))(t), fork)
	check(t, site.Push(ctx, fork, head, "rein/fork"))
	pull := must(site.Open(ctx, fork, "rein/fork", "main", forge.Proposal{Title: "From outside"}))(t)
	equal(t, must(site.Find(ctx, fork, "rein/fork"))(t).Number, pull.Number)
	_, err := site.Find(ctx, r.home, "rein/fork")
	is(t, err, forge.ErrNotFound)
	r.repo.Comment(r.owner, pull.Number, "Thanks.")
	r.repo.Comment(r.reader, pull.Number, "Welcome.")
	equal(t, said(must(site.Comments(ctx, pull))(t)), []string{"olga+ Thanks.", "rob- Welcome."})
}

func (r *rig) pushes(t *testing.T) {
	ctx, first := t.Context(), r.commit(t, "main", "First", nil)
	for _, branch := range []string{"main", "rein", "rein/../main", "rein/a:refs/heads/main", "+rein/a"} {
		if err := r.site.Push(ctx, r.home, first, branch); err == nil {
			t.Errorf("pushed to %s", branch)
		}
	}
	for _, commit := range []string{"", "+" + first} {
		if err := r.site.Push(ctx, r.home, commit, "rein/push"); err == nil {
			t.Errorf("pushed %q", commit)
		}
	}
	_, err := r.site.Tip(ctx, r.home, "rein/push")
	is(t, err, forge.ErrNotFound)
	r.Intercept(failFirst(2, func(*http.Request) bool { return true }))
	check(t, r.site.Push(ctx, r.home, first, "rein/push"))
	equal(t, r.waits, []time.Duration{time.Second, 2 * time.Second})

	theirs := r.Clone(r.repo, r.owner)
	Git(t, theirs, "switch", "--quiet", "rein/push")
	Git(t, theirs, "commit", "--quiet", "--allow-empty", "--message=Theirs")
	Git(t, theirs, "push", "--quiet")
	second, refs := r.commit(t, first, "Second", nil), Git(t, r.dir, "for-each-ref")
	is(t, r.site.Push(ctx, r.home, second, "rein/push"), forge.ErrBehind)
	equal(t, must(r.site.Fetch(ctx, r.home, "rein/push"))(t), Git(t, theirs, "rev-parse", "HEAD"))
	is(t, r.site.Push(ctx, r.home, second, "rein/push"), forge.ErrBehind)
	equal(t, Git(t, r.dir, "for-each-ref"), refs)

	r.repo.Protect("rein/locked*")
	is(t, r.site.Push(ctx, r.home, second, "rein/locked"), forge.ErrDeclined)
}

func (r *rig) logins(t *testing.T) {
	ctx, expired := t.Context(), User{Token: "0123456789abcdef0123456789abcdef01234567"}
	site := r.find(t, Environ(t, r.Variables(expired)...))
	_, reading := site.Repository(ctx)
	pushing := site.Push(ctx, r.home, Git(t, r.dir, "rev-parse", "main"), "rein/login")
	is(t, reading, forge.ErrLogin)
	is(t, pushing, forge.ErrLogin)
	if text := fmt.Sprint(reading, pushing); strings.Contains(text, expired.Token) || !strings.Contains(text, "_TOKEN") {
		t.Errorf("the errors should name the variable, and not its value: %s", text)
	}

	// With only a token in the remote, the forge must be found by asking it.
	site = must(forge.Find(ctx, forge.Options{Dir: r.Clone(r.repo, r.me), Environ: Environ(t)}))(t)
	equal(t, []any{site.Kind, site.RemoteURL, site.Secrets()}, []any{r.Kind, r.home.HTTPURL, []string{r.me.Token}})
	equal(t, must(site.Repository(ctx))(t), r.home)
	if r.Kind == forge.Gitea {
		return
	}
	env := r.LogIn(r.me)
	site = r.find(t, append(env, "GH_ENTERPRISE_TOKEN=for-another-host", "GITLAB_TOKEN=for-another-host"))
	equal(t, site.Secrets(), []string{r.me.Token})
	pull := r.propose(t, "rein/login", forge.Proposal{Title: "By a login"})
	check(t, site.Push(ctx, r.home, r.commit(t, pull.Head, "More", nil), "rein/login"))
	view := []string{"api", "--paginate", "repos/" + r.repo.Name() + "/pulls?state=all", "--jq", ".[].title"}
	if r.Kind == forge.GitLab {
		view = []string{"mr", "list", "--repo", r.repo.Name(), "--output", "json"}
	}
	if shown := r.Run(env, "", view...); !strings.Contains(shown, pull.Title) {
		t.Errorf("the program does not show the pull request: %s", shown)
	}

	// A token that has expired is asked for again.
	r.Intercept(func(w http.ResponseWriter, q *http.Request, next http.Handler) {
		if strings.HasSuffix(q.Header.Get("Authorization"), r.me.Token) {
			q.Header.Del("Authorization")
		}
		next.ServeHTTP(w, q)
	})
	r.Run(env, "", "config", "set", "--host", r.loginHost(), either(r.Kind == forge.GitHub, "oauth_token", "token"),
		r.owner.Token)
	must(site.Repository(ctx))(t)
	equal(t, site.Secrets(), []string{r.me.Token, r.owner.Token})
}

package forge_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"rein/internal/forge"
)

const token = "a-token-of-the-user"

type answer struct {
	status int
	body   string
	header []string // names and values
}

// scripted gives answers in turn, and the last for ever. It notes each request with its body.
func scripted(t *testing.T, host string, answers ...answer) (site *forge.Site, n *network, asked *[]string) {
	asked = new([]string)
	n = &network{HandlerFunc: func(w http.ResponseWriter, r *http.Request) {
		a, request := answers[min(len(*asked), len(answers)-1)], r.Method+" "+r.URL.String()
		if r.Body != nil {
			body, _ := io.ReadAll(r.Body)
			request = strings.TrimSpace(request + " " + string(body))
		}
		*asked = append(*asked, request)
		w.Header().Set("Date", time.Unix(1000, 0).UTC().Format(http.TimeFormat))
		for pair := range slices.Chunk(a.header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(a.status)
		_, _ = io.WriteString(w, a.body)
	}}
	site, err := n.find(t, "origin=https://"+host+"/a/b", "GH_TOKEN="+token, "GITLAB_TOKEN="+token, "GITEA_TOKEN="+token,
		"GITEA_HOST=gitea.com")
	if err != nil {
		t.Fatal(err)
	}
	return site, n, asked
}

func ok(body string) answer { return answer{status: http.StatusOK, body: body} }

func TestWaits(t *testing.T) {
	for name, c := range map[string]struct {
		first answer
		want  time.Duration
	}{
		"primary": {
			answer{403, "{}", []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "4000"}},
			3001 * time.Second,
		},
		"secondary":       {answer{403, "{}", []string{"Retry-After", "90", "X-RateLimit-Remaining", "7"}}, 90 * time.Second},
		"with no headers": {answer{403, `{"message":"You have exceeded a secondary rate limit."}`, nil}, time.Minute},
		"GitLab's": {
			answer{429, "Retry later", []string{"RateLimit-Remaining", "0", "RateLimit-Reset", "1020"}},
			21 * time.Second,
		},
		"maintenance": {
			answer{503, "", []string{"Retry-After", time.Unix(1030, 0).UTC().Format(http.TimeFormat)}},
			30 * time.Second,
		},
	} {
		site, n, _ := scripted(t, "github.com", c.first, ok("{}"))
		if _, err := site.Repository(t.Context()); err != nil || !slices.Equal(n.waits, []time.Duration{c.want}) {
			t.Errorf("%s: waited %v, and got %v", name, n.waits, err)
		}
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		answer answer
		kind   error
		words  string
	}{
		{answer{502, "<html>", nil}, forge.ErrUnavailable, "502: Bad Gateway"},
		{answer{429, "", []string{"Retry-After", "86400"}}, forge.ErrUnavailable, "429"},
		{answer{401, `{"message":"Bad credentials ` + token + `"}`, nil}, forge.ErrLogin, "GH_TOKEN may have expired"},
		{answer{403, `{"message":"Resource not accessible"}`, nil}, forge.ErrForbidden, "Resource not accessible"},
		{answer{410, `{"message":"This issue was deleted"}`, nil}, forge.ErrNotFound, "issue 1 of a/b"},
		{answer{302, "", []string{"Location", "https://other.test/"}}, nil, "no other address"},
		{answer{307, "", []string{"Location", "http://api.github.com/"}}, nil, "no other address"},
		{ok("<html>Sign in to the network"), nil, "with JSON"},
		{ok(`{"number":9,"html_url":"there"}`), forge.ErrNotFound, "has moved to there"},
	} {
		site, _, asked := scripted(t, "github.com", c.answer)
		_, err := site.Issue(t.Context(), 1)
		if err == nil || c.kind != nil && !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.words) ||
			strings.Contains(err.Error(), token) || strings.Contains(err.Error(), `Get "`) || len(slices.Compact(*asked)) != 1 {
			t.Errorf("%v gave %v, after %q", c.answer, err, *asked)
		}
	}
}

func TestEachLibraryPassesOnTheClientsErrorsAndRepeatsNothing(t *testing.T) {
	for _, host := range []string{"github.com", "gitlab.com", "gitea.com"} {
		for _, a := range []answer{
			{401, `{"message":"Bad credentials ` + token + `"}`, nil},
			{302, "", []string{"Location", "https://other.test/"}},
			{429, "", []string{"Retry-After", "86400"}},
			ok("<html>Sign in to the network"),
		} {
			site, _, asked := scripted(t, host, a)
			_, err := site.Checks(t.Context(), forge.PullRequest{Number: 1, Head: "head"})
			if err == nil || strings.Contains(err.Error(), token) || strings.Contains(err.Error(), `Get "`) || len(*asked) != 1 {
				t.Errorf("%s: %v gave %v, after %q", host, a, err, *asked)
			}
		}
		site, _, _ := scripted(t, host, ok("{}"))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := site.PullRequest(ctx, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: a call that was cancelled gave %v", host, err)
		}
	}
}

func TestGitLabIsNotPacedByALimitThatItOnlyNames(t *testing.T) {
	site, _, _ := scripted(t, "gitlab.com", answer{200, `{"iid":1}`, []string{"RateLimit-Limit", "1"}})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // The library refuses at once to wait past this.
	defer cancel()
	for range 2 {
		if _, err := site.PullRequest(ctx, 1); err != nil {
			t.Fatal(err)
		}
	}
}

func TestACommentThatArrivesDuringARateLimitIsNotSentAgain(t *testing.T) {
	site, _, asked := scripted(t, "github.com",
		ok("[]"), answer{504, "", nil}, ok("[]"), answer{429, "", nil}, ok(`[{"id":1,"body":"Done."}]`))
	if err := site.Reply(t.Context(), forge.PullRequest{Number: 1}, nil, "Done."); err != nil || !strings.HasPrefix((*asked)[4], "GET") {
		t.Errorf("got %v, after %q", err, *asked)
	}
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(io.EOF)
	if err := forge.Sleep(ctx, time.Hour, nil); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestARenamedRepositoryAndAnAppsToken(t *testing.T) {
	for _, permissions := range []string{"", `,"permissions":{"push":false,"pull":false}`} {
		site, n, _ := scripted(t, "github.com",
			answer{301, "", []string{"Location", "https://api.github.com/repositories/5"}},
			ok(`{"full_name":"a/new"`+permissions+"}"))
		if r, err := site.Repository(t.Context()); err != nil || r.Name != "a/new" || !r.CanPush || len(n.signed) != 2 {
			t.Errorf("got %+v, %v, after %q", r, err, n.signed)
		}
	}
}

func TestPagesAreAskedOfTheForgeItself(t *testing.T) {
	site, _, asked := scripted(t, "github.com",
		answer{
			200, `[{"number":2,"labels":[{"name":"Job"}]}]`,
			[]string{"Link", `<https://other.test/x?after=c>; rel="next"`},
		},
		ok(`[{"number":1,"labels":[{"name":"job"}]},{"number":3,"labels":[{"name":"job"}],"pull_request":{}}]`))
	numbers, err := site.Labelled(t.Context(), "job")
	if !slices.Equal(numbers, []int{1, 2}) || (*asked)[1] != "GET https://api.github.com/repos/a/b/issues?after=c&labels=job&per_page=100&state=open" {
		t.Errorf("got %v, %v, after %q", numbers, err, *asked)
	}
}

func TestAPlanWithNoDrafts(t *testing.T) {
	text := forge.Proposal{Title: "Mend", Draft: true}
	site, _, asked := scripted(t, "github.com",
		ok("[]"), answer{422, `{"message":"Draft pull requests are not supported in this repository."}`, nil}, ok("[]"),
		ok("[]"), ok(`{"number":1,"title":"Draft: Mend"}`),
		ok(`{"number":1,"title":"Mend"}`),
		answer{200, `{"errors":[{"type":"RATE_LIMITED"}]}`, nil}, ok(`{"errors":[{"type":"UNPROCESSABLE"}]}`), ok("{}"))
	pull, err := site.Open(t.Context(), forge.Repository{Name: "a/b"}, "rein/a", "main", text)
	if err != nil || !pull.Draft || pull.Title != "Mend" ||
		!strings.Contains((*asked)[4], `"title":"Draft: Mend","head":"a:rein/a","base":"main","body":"","draft":false`) {
		t.Fatalf("got %+v, %v, after %q", pull, err, *asked)
	}
	if pull, err = site.Update(t.Context(), pull, text); err != nil || !pull.Draft ||
		!strings.HasSuffix((*asked)[8], `{"title":"Draft: Mend"}`) {
		t.Errorf("got %+v, %v, after %q", pull, err, *asked)
	}
}

func TestChecksAndTheirLogs(t *testing.T) {
	for _, c := range []struct {
		host, want string
		answers    []answer
	}{
		{"github.com", "lint failed: Bad\nMore\na.go:3: unused;test failed: FAIL;test passed;", []answer{
			ok(`{"check_runs":[{"id":1,"name":"lint","conclusion":"failure","output":{"title":"Bad"}},
				{"id":2,"name":"test","conclusion":"cancelled"},
				{"id":3,"name":"test","conclusion":"timed_out","app":{"slug":"github-actions"}},
				{"id":4,"name":"test","conclusion":"skipped"}]}`),
			ok(`{"statuses":[]}`), ok(`{"output":{"text":"More"}}`), ok(`[{"path":"a.go","start_line":3,"message":"unused"}]`),
			ok("2026-01-01T00:00:00.1Z \x1b[31mFAIL\x1b[0m"),
		}},
		{"gitlab.com", "flaky passed;deploy passed;pipeline failed: bad file;", []answer{
			ok(`{"head_pipeline":{"id":1,"project_id":2,"sha":"merged","ref":"refs/merge-requests/1/merge","status":"failed",
				"yaml_errors":"bad file"}}`),
			ok(`{"parent_ids":["base","head"]}`),
			ok(`[{"name":"old","status":"failed","pipeline_id":9},
				{"name":"flaky","status":"failed","allow_failure":true},{"name":"deploy","status":"manual","allow_failure":true}]`),
		}},
		{"gitea.com", "lint passed;test failed: log of 8;", []answer{
			// None of these lists says how long it is.
			ok(`{"statuses":[{"context":"lint","status":"success"}]}`),
			ok(`{"statuses":[{"context":"test","status":"failure","target_url":"/a/b/actions/runs/3/jobs/1"}]}`), ok("{}"),
			ok(`{"workflow_runs":[{"id":5}]}`), ok("{}"), ok(`{"jobs":[{"id":7}]}`),
			ok(`{"jobs":[{"id":8,"html_url":"https://gitea.com/a/b/actions/runs/3/jobs/1"}]}`), ok("log of 8"),
		}},
	} {
		site, _, asked := scripted(t, c.host, c.answers...)
		pull, got := forge.PullRequest{Number: 1, Head: "head"}, ""
		checks, err := site.Checks(t.Context(), pull)
		for _, check := range checks {
			if got += check.Name + " " + string(check.Verdict); check.Verdict == forge.Failed {
				log, failed := site.Log(t.Context(), pull, check)
				got, err = got+": "+log, errors.Join(err, failed)
			}
			got += ";"
		}
		if got != c.want || err != nil {
			t.Errorf("%s gave %q, %v, after %q", c.host, got, err, *asked)
		}
	}
}

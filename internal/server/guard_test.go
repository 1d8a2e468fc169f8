package server_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rein/internal/sys/environ"
)

// routes takes the API's routes from its own document, so that a new one cannot be left out.
func routes(r *rig) (found []string) {
	for path, operations := range descend(r.get("/api/openapi.json").value, []string{"paths"}).(map[string]any) {
		for method := range operations.(map[string]any) {
			found = append(found, strings.ToUpper(method)+" "+regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, "x"))
		}
	}
	if len(found) < 18 {
		r.Fatalf("found only the routes %q", found)
	}
	return found
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	cases := []struct {
		header, value string
		want          int
	}{
		{"Authorization", "", http.StatusUnauthorized},
		{"Authorization", "Bearer ", http.StatusUnauthorized},
		{"Authorization", "Bearer " + token + "x", http.StatusUnauthorized},
		{"Authorization", "Basic " + token, http.StatusUnauthorized},
		{"Host", "other.example", http.StatusForbidden},
		{"Host", "localhost.other.example:3584", http.StatusForbidden},
		{"Origin", "http://other.example", http.StatusForbidden},
		{"Origin", "http://127.0.0.1:9999", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
	}
	for _, route := range append(routes(r), "GET /api/unknown") {
		for _, c := range cases {
			req := request(route+"?token="+token, "{}") // the address is no place for the API's token
			if req.Header.Set(c.header, c.value); c.header == "Host" {
				req.Host = c.value
			}
			if got := r.send(req).Code; got != c.want {
				t.Errorf("%s with %s %q: status %d, want %d", route, c.header, c.value, got, c.want)
			}
		}
	}
}

func TestLoopbackIsServedUnderEachOfItsNames(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	for _, host := range []string{"127.0.0.1:3584", "localhost:8080", "LOCALHOST", "[::1]:3584"} {
		req := request("GET /api/runs", "")
		req.Host = host
		req.Header.Set("Origin", "http://"+host)
		if got := r.send(req).Code; got != http.StatusOK {
			t.Errorf("%s: status %d", host, got)
		}
	}
}

func TestThePageIsServedUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	for path, kind := range map[string]string{
		"/": "text/html", "/runs/some-run": "text/html", "/..%2fweb.go": "text/", "/page.js": "javascript", "/page.css": "text/css",
	} {
		req := request("GET "+path, "")
		req.Header.Del("Authorization")
		w := r.send(req)
		if !strings.Contains(w.Header().Get("Content-Type"), kind) || strings.Contains(w.Body.String(), "package web") {
			t.Errorf("%s: status %d, %s", path, w.Code, w.Header().Get("Content-Type"))
		}
		policy := w.Header().Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || regexp.MustCompile(`unsafe|\*|http`).MatchString(policy) {
			t.Errorf("%s: the policy is %q", path, policy)
		}
	}
}

func TestOnlyThePagesFilesMayBeKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	again := request("GET /page.js", "")
	again.Header.Set("If-None-Match", r.send(again).Header().Get("ETag"))
	if got := r.send(again).Code; got != http.StatusNotModified {
		t.Errorf("an unchanged file has status %d", got)
	}
	if got := r.send(request("GET /api/runs", "")).Header().Get("Cache-Control"); got != "no-store" {
		t.Errorf("the API's Cache-Control is %q", got)
	}
}

func TestBadRequestsAreExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{
		"flows/good/flow.yaml": "steps: [{id: hi, log: Hello.}]", "flows/wrong/flow.yaml": "steps: [{log: Hello., needs: nobody}]",
	})
	run := r.rehearse("good")
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"POST /api/runs", `{"task": "` + strings.Repeat("x", 32<<20) + `"}`, 413, "too large"},
		{"POST /api/runs", `{"flow": `, 400, "JSON"},
		{"POST /api/runs", `{"flw": "good"}`, 400, "flw"},
		{"POST /api/runs", `{"flow": "wrong", "provider": "fake"}`, 422, "nobody"},
		{"DELETE /api/runs", "", 404, "no route"},
		{"GET /api/runs?limit=-1", "", 400, "limit"},
		{"GET /api/inbox?offset=x", "", 400, "offset"},
		{"GET /api/spend?days=week", "", 400, "days"},
		{"GET /api/runs/none/overview", "", 404, "none"},
		{"GET " + run + "/step?path=none", "", 404, "no step"},
		{"GET " + run + "/graph?step=hi/none", "", 404, "no sub-flow"},
		{"GET " + run + "/passes/99/log", "", 404, "no pass"},
		{"POST " + run + "/approve", "", 409, "it is ok"},
		{"POST " + run + "/resume", "", 400, "already finished"},
	} {
		r.call(c.status, c.route, c.body).mentions("error", c.says)
	}
}

func TestNamesCannotClimbOut(t *testing.T) {
	t.Parallel()
	const hello = "steps: [{id: hi, run: echo hi}]"
	r := newRig(t, map[string]string{"flows/inside/flow.yaml": hello, "outside/flow.yaml": hello})
	for _, name := range []string{"../outside", "outside", "./outside/flow.yaml", "inside/../../outside", filepath.Join(r.dir, "outside")} {
		r.call(http.StatusNotFound, "POST /api/runs", fmt.Sprintf(`{"flow": %q, "provider": "fake"}`, name))
	}
	run := r.rehearse("inside")
	pass := run + "/passes/" + r.get(run+"/step?path=hi").at("passes.0.seq")
	for _, path := range []string{"/api/runs/..%2f..", run + "/passes/..%2f../log", pass + "/..%2fsteps.jsonl", run + "/step?path=../hi"} {
		r.call(http.StatusNotFound, "GET "+path, "")
	}
}

func TestAServerThatAnAgentStartedDecidesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"flows/ask/flow.yaml": "steps: [{approve: Go on}]"}, environ.AgentVariable+"=1")
	run := r.rehearse("ask")
	r.call(http.StatusForbidden, "POST "+run+"/approve", "")
	r.get(run).has("status", "parked")
}

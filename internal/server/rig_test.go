package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"rein/internal/app"
	"rein/internal/run"
	"rein/internal/server"
	"rein/internal/testkit"
)

const token = "token-for-tests"

// rig is a server in a scratch project, with an environment built from nothing.
type rig struct {
	testing.TB
	dir     string
	app     *app.App
	handler http.Handler
	stopped chan struct{}
}

func newRig(t testing.TB, files map[string]string, environ ...string) *rig {
	t.Helper()
	r := &rig{TB: t, dir: testkit.Folder(t, files), stopped: make(chan struct{}, 100)}
	var err error
	environ = append([]string{"REIN_TRUST=1"}, environ...) // A test of trust sets it to nothing.
	environ = append(environ, testkit.NoSystemBus, "PATH=/usr/bin:/bin", "HOME="+t.TempDir(), "REIN_HOME="+t.TempDir())
	if r.app, err = app.New(run.Config{StartDir: r.dir, Environ: environ}); err != nil {
		t.Fatal(err)
	}
	runs := run.NewBackground(t.Context(), func(string, *run.Outcome, error) { r.stopped <- struct{}{} })
	t.Cleanup(func() {
		runs.Close()
		r.app.Close()
	})
	r.handler = server.New(r.app, token, runs).Handler()
	return r
}

// request is what the page would send to a route such as "GET /api/runs".
func request(route, body string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	req := httptest.NewRequest(method, "http://127.0.0.1:3584"+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	return req
}

func (r *rig) send(req *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	r.handler.ServeHTTP(w, req)
	return w
}

// call expects a status, and returns the answer.
func (r *rig) call(status int, route, body string) answer {
	r.Helper()
	w := r.send(request(route, body))
	a := answer{TB: r, route: route}
	if err := json.Unmarshal(w.Body.Bytes(), &a.value); err != nil || w.Code != status {
		r.Fatalf("%s: status %d, want %d: %.500s", route, w.Code, status, w.Body)
	}
	wantAsPromised(r, request(route, body), status, a.value)
	return a
}

func (r *rig) get(path string) answer {
	r.Helper()
	return r.call(http.StatusOK, "GET "+path, "")
}

// drive posts something that sets a run going, and waits until the run stops.
func (r *rig) drive(path, body string) answer {
	r.Helper()
	a := r.call(http.StatusOK, "POST "+path, body)
	<-r.stopped
	return a
}

// rehearse runs a flow until it stops, and returns the run's route.
func (r *rig) rehearse(flow string) string {
	r.Helper()
	return "/api/runs/" + r.drive("/api/runs", fmt.Sprintf(`{"flow": %q, "provider": "fake"}`, flow)).at("id")
}

type answer struct {
	testing.TB
	route string
	value any
}

// at prints the value at a dotted path, in which * stands for every element of a list and # for its length.
func (a answer) at(path string) string { return fmt.Sprint(descend(a.value, strings.Split(path, "."))) }

func descend(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	if object, ok := value.(map[string]any); ok {
		return descend(object[path[0]], path[1:])
	}
	list, ok := value.([]any)
	switch i, err := strconv.Atoi(path[0]); {
	case ok && path[0] == "#":
		return len(list)
	case ok && path[0] == "*":
		each := make([]any, len(list))
		for i := range list {
			each[i] = descend(list[i], path[1:])
		}
		return each
	case err == nil && i < len(list):
		return descend(list[i], path[1:])
	default:
		return nil
	}
}

func (a answer) has(path, want string) answer {
	a.Helper()
	if got := a.at(path); got != want {
		a.Errorf("%s: %s is %.300q, want %.300q", a.route, path, got, want)
	}
	return a
}

func (a answer) mentions(path, want string) answer {
	a.Helper()
	if got := a.at(path); !strings.Contains(got, want) {
		a.Errorf("%s: %s is %.300q, which lacks %q", a.route, path, got, want)
	}
	return a
}

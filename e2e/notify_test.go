package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"rein/internal/testkit"
)

func notifying(t *testing.T, command string, webhook http.HandlerFunc) *project {
	server := httptest.NewServer(webhook)
	t.Cleanup(server.Close)
	return newProject(t, map[string]string{
		"rein.yaml":         fmt.Sprintf("notify: {command: %q, webhook: %q}", command, server.URL+"/secret-path"),
		"flows/f/flow.yaml": "name: f\nsteps: [{id: sure, approve: 'Ship $(it)?'}, {id: ship, run: printf shipped}]",
	})
}

func TestNotifyIsToldOfAParkAndOfTheEnd(t *testing.T) {
	t.Parallel()
	posts := make(chan string, 10)
	p := notifying(t, `cd; cat >> told; echo "$REIN_RUN_ID $REIN_FLOW $REIN_STATUS $REIN_TEXT" >> variables`, func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json" {
			posts <- string(body)
		}
	})
	home := testkit.Folder(t, nil) // a change in the work folder would have the approval asked again
	id := p.with(p.env, "HOME="+home).rein(3, "run", "f").ID
	p.rein(0, "approve", id)
	if len(posts) != 2 {
		t.Fatalf("the webhook got %d posts", len(posts))
	}

	parked, ended := <-posts, <-posts
	wantText(t, parked, `"status":"parked"`, `"waiting":[{"step":"sure","question":"Ship $(it)?"}]`, "rein approve "+id)
	var end report
	if err := json.Unmarshal([]byte(ended), &end); err != nil || end.ID != id || end.Status != "ok" || end.Result != "shipped" {
		t.Errorf("the end was told as %s: %v", ended, err)
	}
	if told := testkit.Read(t, home, "told"); told != parked+"\n"+ended+"\n" {
		t.Errorf("the command was told %s", told)
	}
	wantText(t, testkit.Read(t, home, "variables"), id+" f parked rein run "+id+": parked", id+" f ok rein run "+id+": ok")
}

func TestAFailingNotifyIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	p := notifying(t, "echo no mail today >&2; exit 7", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	for _, run := range []report{p.rein(3, "run", "f"), p.rein(0, "approve", "last")} {
		wantText(t, run.stderr, "exited with 7: no mail today", "502")
		if strings.Contains(run.stderr, "secret-path") {
			t.Errorf("the webhook's path is shown:\n%s", run.stderr)
		}
	}
}

func TestAWebhookThatHasMovedGetsTheNoticeOrIsAWarning(t *testing.T) {
	t.Parallel()
	for status, warned := range map[int]bool{http.StatusMovedPermanently: true, http.StatusPermanentRedirect: false} {
		arrived := make(chan string, 1)
		p := notifying(t, "true", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/new" {
				http.Redirect(w, r, "/new", status)
				return
			}
			body, _ := io.ReadAll(r.Body)
			arrived <- string(body)
		})
		said := p.rein(3, "run", "f").stderr
		if warned {
			wantText(t, said, "answered 301")
		} else if len(arrived) != 1 || !strings.Contains(<-arrived, `"status":"parked"`) {
			t.Errorf("after %d the notice did not arrive: %s", status, said)
		}
	}
}

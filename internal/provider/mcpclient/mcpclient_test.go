package mcpclient_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/provider"
	"rein/internal/provider/mcpclient"
	"rein/internal/sys/proc"
	"rein/internal/testkit"
)

var oldServer = filepath.Join(testkit.Root(), "internal/provider/mcpclient/testdata/old-server.sh")

func call(server provider.Server, tool string, arguments map[string]any) mcpclient.Call {
	return mcpclient.Call{
		Server: server, Tool: tool, Env: []string{"PATH=/usr/bin:/bin"}, Timeout: time.Minute,
		Arguments: func(mcpclient.Tool) (map[string]any, error) { return arguments, nil },
	}
}

func script(text string) provider.Server {
	return provider.Server{Command: []string{"sh", "-c", text, oldServer}, Env: map[string]string{"PASSWORD": "swordfish"}}
}

func wantFailure(t *testing.T, c mcpclient.Call, lasting bool, says string) (status int) {
	t.Helper()
	_, err := c.Do(t.Context())
	failure, ok := errors.AsType[*mcpclient.Error](err)
	if !ok || failure.Lasting != lasting || !strings.Contains(failure.Message, says) || strings.Contains(failure.Message, "swordfish") {
		t.Fatalf("got %#v, want one that says %q", err, says)
	}
	return failure.Status
}

func TestOldServersAnswer(t *testing.T) {
	t.Parallel()
	for _, text := range []string{`"$0" rank dir 'a.go 1'`, `STRICT=1 "$0" rank dir 'a.go 1'`} {
		if got, err := call(script(text), "rank", map[string]any{"dir": "."}).Do(t.Context()); got != "a.go 1" || err != nil {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestFailuresOnStdio(t *testing.T) {
	t.Parallel()
	wantFailure(t, call(script(`"$0" rank`), "rnak", nil), true, `no tool "rnak"; did you mean "rank"?`)
	wantFailure(t, call(script(`"$0" rank dir`), "rank", nil), true, "not given: dir")
	wantFailure(t, call(script(`echo "bad $PASSWORD" >&2; exit 3`), "rank", nil), false, "code 3 before it answered: bad [redacted]")
	wantFailure(t, call(provider.Server{Command: []string{"no-such-server"}}, "rank", nil), true, "no-such-server")
}

func TestAServerNeverOutlivesItsCall(t *testing.T) {
	t.Parallel()
	mark := "test-" + filepath.Base(filepath.Dir(t.TempDir()))
	silent, lingering := call(script("sleep 600"), "rank", nil), call(script(`"$0" rank '' "$REIN_MARK"; sleep 600`), "", nil)
	silent.Mark, silent.Timeout, lingering.Mark = mark, 100*time.Millisecond, mark
	wantFailure(t, silent, false, "no answer within 100ms")
	if got, err := lingering.Do(t.Context()); !strings.Contains(got, mark) || err != nil {
		t.Errorf("the server was marked %q: %v", got, err)
	}
	if left, err := proc.LedgerIn(t.TempDir()).EndSurvivors(mark); left != 0 || err != nil {
		t.Errorf("%d processes were left: %v", left, err)
	}
}

// serve starts a server of the current protocol, which wants a password.
func serve(t *testing.T) provider.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	for name, answer := range map[string]*mcp.CallToolResult{
		"texts":  {Content: []mcp.Content{&mcp.TextContent{Text: "one"}, &mcp.ImageContent{MIMEType: "image/png"}, &mcp.TextContent{Text: "two"}}},
		"data":   {StructuredContent: map[string]int{"n": 1}},
		"broken": {IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: "swordfish has expired"}}},
		"stuck":  nil,
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if answer == nil {
				<-t.Context().Done()
				return nil, t.Context().Err()
			}
			return answer, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer swordfish" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return provider.Server{URL: web.URL, Headers: map[string]string{"Authorization": "Bearer swordfish"}}
}

func TestHTTP(t *testing.T) {
	t.Parallel()
	server := serve(t)
	for tool, want := range map[string]string{"texts": "one\ntwo", "data": `{"n":1}`} {
		if got, err := call(server, tool, nil).Do(t.Context()); got != want || err != nil {
			t.Errorf("%s: got %q, %v", tool, got, err)
		}
	}
	wantFailure(t, call(server, "broken", nil), false, "its tool broken failed: [redacted] has expired")
	wantFailure(t, call(server, "", nil), true, "several tools")
	stuck := call(server, "stuck", nil)
	stuck.Timeout = 200 * time.Millisecond
	wantFailure(t, stuck, false, "no answer within")
	if status := wantFailure(t, call(provider.Server{URL: server.URL}, "texts", nil), false, "401"); status != http.StatusUnauthorized {
		t.Errorf("the status is %d", status)
	}
	wantFailure(t, call(provider.Server{URL: "swordfish"}, "texts", nil), true, "http://")
}

func TestHeadersDoNotFollowARedirect(t *testing.T) {
	t.Parallel()
	server := serve(t)
	moved := httptest.NewServer(http.RedirectHandler(server.URL, http.StatusTemporaryRedirect))
	moved.Config.SetKeepAlivesEnabled(false) // a kept connection would be reset below, and not refused
	server.URL = moved.URL + "/?key=swordfish"
	wantFailure(t, call(server, "texts", nil), false, "401")
	moved.Close()
	wantFailure(t, call(provider.Server{URL: server.URL}, "texts", nil), false, "connection re") // refused, or reset
}

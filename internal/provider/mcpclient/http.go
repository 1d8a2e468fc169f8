package mcpclient

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/provider"
)

// remote is a server at a URL.
type remote struct {
	ctx    context.Context
	server provider.Server
	status atomic.Int32 // of the last request that was refused
}

// Host returns the host of a server's URL, which is safe to show; the rest may hold a key. It returns "" unless the URL
// is HTTP or HTTPS.
func Host(address string) string {
	if parsed := provider.WebAddress(address); parsed != nil {
		return parsed.Host
	}
	return ""
}

func (r *remote) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint: r.server.URL, HTTPClient: &http.Client{Transport: r}, DisableStandaloneSSE: true, MaxEventSize: longestMessage,
	}
}

// RoundTrip adds the configured headers only to requests for the server's own host, so that a redirect cannot leak
// them.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodDelete && r.ctx.Err() != nil {
		return nil, r.ctx.Err() // after a timeout, do not wait for the server to end the session
	}
	request = request.Clone(request.Context())
	if request.URL.Host == Host(r.server.URL) {
		for name, value := range r.server.Headers {
			request.Header.Set(name, value)
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && request.Method == http.MethodPost && response.StatusCode >= http.StatusBadRequest {
		r.status.Store(int32(response.StatusCode))
	}
	return response, err
}

func (r *remote) explain(err error) *Error {
	if Host(r.server.URL) == "" {
		return &Error{Message: "its url does not start with http:// or https:// and a host", Lasting: true}
	}
	err = provider.WithoutAddress(err)
	failure := &Error{Message: strings.ReplaceAll(err.Error(), r.server.URL, Host(r.server.URL)), Status: int(r.status.Load())}
	if failure.Status != 0 {
		failure.Message = fmt.Sprintf("it answered with status %d (%s); check its url and headers", failure.Status, failure.Message)
	}
	return failure
}

func (*remote) close() {}

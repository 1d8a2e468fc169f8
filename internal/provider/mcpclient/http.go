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

// Host is the part of a server's URL that can be shown: the rest may hold a key.
// It is empty unless the URL is one of HTTP.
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

// RoundTrip gives the server's headers to that server, and not to one that it redirects to.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodDelete && r.ctx.Err() != nil {
		return nil, r.ctx.Err() // a server that has used up its time is not waited for again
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

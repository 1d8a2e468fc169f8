package eval

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/flow"
)

// deadEnd is a proxy that lets nothing through. A case's run steps are pointed at it, so that a test of a flow does not
// call its webhooks or push its branches. A sandbox could only close loopback too, which commands need for their own servers.
type deadEnd struct {
	env    []string // leads a command here
	server http.Server

	mu    sync.Mutex
	hosts []string // that commands have asked for
}

// cutOff starts the case's proxy, which must be closed. Its env is empty if the case may use the network, or has no run step.
func (c *caseFile) cutOff() (*deadEnd, error) {
	d := &deadEnd{}
	if c.Network || !c.of.Model.AnyStep(func(s *flow.Step) bool { return s.Kind == flow.KindRun }) {
		return d, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("keeping the case from the network: %w", err)
	}
	proxy := "http://" + listener.Addr().String()
	for name, value := range map[string]string{"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "ALL_PROXY": proxy, "NO_PROXY": "localhost,127.0.0.1,::1"} {
		d.env = append(d.env, name+"="+value, strings.ToLower(name)+"="+value)
	}
	d.env = append(d.env, "NODE_USE_ENV_PROXY=1")
	d.server.Handler, d.server.ReadHeaderTimeout = d, time.Minute
	go d.server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	return d, nil
}

// ServeHTTP hangs up, since curl would take a refusal for the host's own answer, and succeed.
func (d *deadEnd) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if host := request.URL.Hostname(); !slices.Contains(d.hosts, host) {
		d.hosts = append(d.hosts, host)
	}
	panic(http.ErrAbortHandler)
}

func (d *deadEnd) Close() { d.server.Close() }

// refused says what commands have been kept from, if anything.
func (d *deadEnd) refused() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.hosts) == 0 {
		return ""
	}
	return "a command was kept from " + strings.Join(d.hosts, ", ") + "; give its result under `commands`, or let it out with `network: true`"
}

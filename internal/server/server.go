// Package server serves the web page and its JSON API, as a thin front over app. It can run commands, so it listens
// only on loopback, and its API requires a token.
package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"time"

	"rein/internal/app"
	"rein/internal/run"
	"rein/web"
)

// Server answers the page and scripts.
type Server struct {
	app   *app.App
	token string
	runs  *run.Background
	last  lastShown

	offers trustOffers
}

// New returns a server whose runs are driven by runs.
func New(a *app.App, token string, runs *run.Background) *Server {
	return &Server{app: a, token: token, runs: runs}
}

// Handler is every route, behind its guards.
func (s *Server) Handler() http.Handler {
	api := &router{mux: http.NewServeMux(), explain: s.offers.attach}
	s.projectRoutes(api)
	s.flowRoutes(api)
	s.runRoutes(api)
	s.outcomeRoutes(api)
	s.reworkRoutes(api)
	s.workRoutes(api)
	s.ticketRoutes(api)
	s.scheduleRoutes(api)
	s.trustRoutes(api)
	s.compareRoutes(api)
	reading(api, "GET /api/openapi.json", "Describe this API", api.describe)
	api.mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		fail(w, refuse(http.StatusNotFound, "there is no route %s %s", r.Method, r.URL.Path))
	})

	all := http.NewServeMux()
	all.Handle("/api/", s.withToken(api.mux))
	all.Handle("/", page(web.Page()))
	return guarded(all)
}

// Serve answers on listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s.Handler(), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	stopped := make(chan error, 1)
	stop := context.AfterFunc(ctx, func() {
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if server.Shutdown(patience) != nil {
			stopped <- server.Close()
		}
		close(stopped)
	})
	defer stop()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-stopped
}

// page serves the page's files. Any other path gets index.html, so that the page can do its own routing.
func page(files fs.FS) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
			name = "index.html"
		}
		// The ETag lets the browser reuse a file, and the code that it compiled from it, until the file changes.
		content, _ := fs.ReadFile(files, name) // ServeFileFS reports a failure
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeFileFS(w, r, files, name)
	})
}

package server

import (
	"context"
	"net/http"
	"sync"

	"rein/internal/run"

	"rein/internal/app"
)

// lastShown keeps the run that was last read until the journal changes, because
// a page asks several things of one run, and each would replay it.
type lastShown struct {
	mu         sync.Mutex
	run, pulse string
	shown      *run.Shown
}

// ofRun makes an endpoint of a function that reads, and does not change, the run in the route.
func (s *Server) ofRun(handle func(*http.Request, *run.Shown) (any, error)) endpoint {
	return func(r *http.Request) (any, error) {
		shown, err := s.last.read(r.Context(), s.app, r.PathValue("run"))
		if err != nil {
			return nil, err
		}
		return handle(r, shown)
	}
}

func (l *lastShown) read(ctx context.Context, a *app.App, run string) (*run.Shown, error) {
	store, err := a.Runs.Journal()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	pulse, err := store.Pulse()
	if err != nil || l.shown != nil && l.run == run && l.pulse == pulse {
		return l.shown, err
	}
	l.run, l.pulse = run, pulse
	l.shown, err = a.Runs.Show(context.WithoutCancel(ctx), run) // a diff that was cut short would be kept for others
	return l.shown, err
}

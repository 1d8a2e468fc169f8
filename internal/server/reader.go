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
func ofRun[Answer any](s *Server, handle func(*http.Request, *run.Shown) (Answer, error)) endpoint[Answer] {
	return func(r *http.Request) (none Answer, err error) {
		shown, err := s.last.read(r.Context(), s.app, r.PathValue("run"))
		if err != nil {
			return none, err
		}
		return handle(r, shown)
	}
}

func (l *lastShown) read(ctx context.Context, a *app.App, id string) (*run.Shown, error) {
	store, err := a.Runs.Journal()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	pulse, err := store.Pulse()
	if err != nil || l.shown != nil && l.run == id && l.pulse == pulse {
		return l.shown, err
	}
	l.run, l.pulse = id, pulse
	l.shown, err = a.Runs.Show(context.WithoutCancel(ctx), id) // a diff that was cut short would be kept for others
	return l.shown, err
}

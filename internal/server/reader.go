package server

import (
	"context"
	"net/http"
	"sync"

	"rein/internal/app"
	"rein/internal/run"
)

// lastShown caches the most recently read run until the journal changes. A page makes several requests about one run,
// and each would otherwise replay it.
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
	l.shown, err = a.Runs.Show(context.WithoutCancel(ctx), id) // the result is shared, so do not cut it short
	if err == nil {
		nest(l.shown)
	}
	return l.shown, err
}

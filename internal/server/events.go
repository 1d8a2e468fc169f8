package server

import (
	"io"
	"net/http"
	"time"
)

// pulseInterval is how often the journal is asked whether anything has changed.
const pulseInterval = 200 * time.Millisecond

// events says "changed" at once, and again whenever any run may have. It carries no
// state, so a client that reconnects has missed nothing: it reads again what it shows.
func (s *Server) events(w http.ResponseWriter, r *http.Request) {
	store, err := s.app.Runs.Journal()
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	ticker := time.NewTicker(pulseInterval)
	defer ticker.Stop()
	for last := ""; ; {
		_ = s.app.Runs.Refresh() // a fleet that is away leaves the copies of its runs as they are
		pulse, err := store.Pulse()
		if err == nil && pulse != last {
			last, err = pulse, push(w, "event: changed\ndata: {}\n\n")
		}
		if err != nil {
			return // the client connects again
		}
		select {
		case <-ticker.C:
		case <-r.Context().Done():
			return
		}
	}
}

func push(w http.ResponseWriter, event string) error {
	if _, err := io.WriteString(w, event); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

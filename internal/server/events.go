package server

import (
	"io"
	"net/http"
	"time"
)

// pulseInterval is how often the journal is asked whether anything has changed.
const pulseInterval = 200 * time.Millisecond

// events sends a "changed" event immediately, and again whenever a run may have changed. The event has no data, so a
// client that reconnects cannot miss anything: it just fetches again what it shows.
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
		_ = s.app.Runs.Refresh() // if the fleet is unreachable, use the stored copies of its runs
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

package server

import (
	"net/http"
	"time"

	"rein/internal/journal"
)

// bill names its period, since a browser's today need not be the server's.
type bill struct {
	journal.Spending
	Today string `json:"today"`
	Span  int    `json:"span"` // in days, which end with today
}

func (s *Server) spend(r *http.Request) (bill, error) {
	days, err := number(r, "days", 30)
	if err != nil {
		return bill{}, err
	}
	spending, err := s.app.Runs.Spending(days)
	return bill{spending, time.Now().Format(time.DateOnly), days}, err
}

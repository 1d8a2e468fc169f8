package server

import (
	"errors"
	"net/http"

	"rein/internal/eval/compare"
)

func (s *Server) compareRoutes(api *router) {
	reading(api, "GET /api/comparisons", "List the comparisons, newest first", s.listComparisons)
	reading(api, "GET /api/comparisons/{id}", "Show a comparison's scores and trials", s.showComparison)
}

func (s *Server) listComparisons(r *http.Request) (compare.Listing, error) {
	return s.app.Compare.List(r.Context()), nil
}

func (s *Server) showComparison(r *http.Request) (*compare.Report, error) {
	report, err := s.app.Compare.Show(r.Context(), r.PathValue("id"))
	if errors.Is(err, compare.ErrNotFound) {
		return nil, refuse(http.StatusNotFound, "%v", err)
	}
	return report, err
}

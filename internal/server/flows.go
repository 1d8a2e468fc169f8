package server

import (
	"net/http"
	"slices"

	"rein/internal/format"
)

func (s *Server) flowRoutes(api *http.ServeMux) {
	api.Handle("GET /api/flows", endpoint(s.listFlows))
}

func (s *Server) listFlows(*http.Request) (any, error) {
	flows, err := s.app.List()
	return map[string]any{"flows": flows}, err
}

// locate finds a flow among those that are listed. A request can name no other
// file, so no name can climb out of the flow folders.
func (s *Server) locate(name string) (format.Location, error) {
	listed := s.app.Finder().List()
	if i := slices.IndexFunc(listed, func(l format.Location) bool { return l.Name == name }); i >= 0 {
		return listed[i], nil
	}
	return format.Location{}, refuse(http.StatusNotFound, "there is no flow %q", name)
}

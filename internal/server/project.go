package server

import (
	"net/http"
	"path/filepath"
)

func (s *Server) projectRoutes(api *router) {
	reading(api, "GET /api/project", "Name the folder that the server runs in", s.showProject)
}

type project struct {
	Dir  string `json:"dir"`
	Name string `json:"name"`
}

func (s *Server) showProject(*http.Request) (project, error) {
	dir := s.app.Runs.StartDir
	return project{dir, filepath.Base(dir)}, nil
}

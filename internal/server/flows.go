package server

import (
	"errors"
	"net/http"
	"slices"

	"rein/internal/app/builder"

	"rein/internal/format"
)

func (s *Server) flowRoutes(api router) {
	api.Handle("GET /api/flows", endpoint(s.listFlows))
	api.Handle("POST /api/flows", taking(s.createFlow))
	api.Handle("GET /api/flows/{flow}", endpoint(s.openFlow))
	api.Handle("PUT /api/flows/{flow}", taking(editing(s, s.app.Builder.Save)))
	api.Handle("POST /api/flows/{flow}/preview", taking(editing(s, s.app.Builder.Preview)))
	api.Handle("POST /api/flows/{flow}/copy", taking(s.copyFlow))
	api.Handle("GET /api/language", endpoint(func(*http.Request) (any, error) { return s.app.Builder.EditOptions(), nil }))
}

func (s *Server) listFlows(*http.Request) (any, error) {
	flows, err := s.app.Flows.List()
	return map[string]any{"flows": flows}, err
}

type createBody struct {
	Name     string `json:"name"`
	Template string `json:"template"`
}

func (s *Server) createFlow(_ *http.Request, body createBody) (any, error) {
	return described(s.app.Builder.NewFlowFrom(body.Template, body.Name))
}

type copyBody struct {
	Name string `json:"name"`
}

func (s *Server) copyFlow(r *http.Request, body copyBody) (any, error) {
	at, err := s.locate(r.PathValue("flow"))
	if err != nil {
		return nil, err
	}
	return described(s.app.Builder.CopyFlow(at, body.Name))
}

func described(created *builder.Created, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return map[string]any{"name": created.Name, "dir": created.Dir, "files": created.Files}, nil
}

func (s *Server) openFlow(r *http.Request) (any, error) {
	at, err := s.locate(r.PathValue("flow"))
	if err != nil {
		return nil, err
	}
	return s.app.Builder.Open(at)
}

func editing[Answer any](s *Server, do func(format.Location, builder.Edit) (Answer, error)) func(*http.Request, builder.Edit) (any, error) {
	return func(r *http.Request, edit builder.Edit) (any, error) {
		at, err := s.locate(r.PathValue("flow"))
		if err != nil {
			return nil, err
		}
		answer, err := do(at, edit)
		if errors.Is(err, builder.ErrReadOnly) {
			return nil, refuse(http.StatusForbidden, "%v", err)
		}
		return answer, err
	}
}

// locate finds a flow among those that are listed. A request can name no other
// file, so no name can climb out of the flow folders.
func (s *Server) locate(name string) (format.Location, error) {
	listed := s.app.Runs.Finder().List()
	if i := slices.IndexFunc(listed, func(l format.Location) bool { return l.Name == name }); i >= 0 {
		return listed[i], nil
	}
	return format.Location{}, refuse(http.StatusNotFound, "there is no flow %q", name)
}

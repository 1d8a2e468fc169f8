package server

import (
	"net/http"
	"slices"

	"rein/internal/app/builder"
	"rein/internal/app/flows"
	"rein/internal/format"
)

func (s *Server) flowRoutes(api *router) {
	reading(api, "GET /api/flows", "List the flows", s.listFlows)
	taking(api, "POST /api/flows", "Make a flow from the template blank, starter or armaflow", s.createFlow)
	reading(api, "GET /api/flows/{flow}", "Open a flow for editing", s.openFlow)
	reading(api, "GET /api/flows/{flow}/version", "Give a version, which changes whenever one of the flow's files does", s.flowVersion)
	reading(api, "GET /api/flow-errors", "Give the first error of each flow of the project", s.flowErrors)
	taking(api, "PUT /api/flows/{flow}", "Save an edit, even if the flow has problems", editing(s, s.app.Builder.Save))
	taking(api, "POST /api/flows/{flow}/preview", "Check an edit, and write nothing", editing(s, s.app.Builder.Preview))
	taking(api, "POST /api/flows/{flow}/copy", "Copy a built-in flow into the project, or convert another to a folder", s.copyFlow)
	reading(api, "GET /api/language", "Describe the keys of flow.yaml, and what is configured", s.language)
}

func (s *Server) language(*http.Request) (*builder.EditOptions, error) {
	return s.app.Builder.EditOptions(), nil
}

type flowList struct {
	Flows []flows.Listed `json:"flows"`
}

func (s *Server) listFlows(*http.Request) (flowList, error) {
	listed, err := s.app.Flows.List()
	return flowList{listed}, err
}

type flowErrors struct {
	Errors map[string]string `json:"errors"` // the first of each flow that has any, by its name
}

func (s *Server) flowErrors(*http.Request) (flowErrors, error) {
	return flowErrors{s.app.Builder.FirstErrors()}, nil
}

type flowVersion struct {
	Version string `json:"version"`
}

func (s *Server) flowVersion(r *http.Request) (flowVersion, error) {
	at, err := s.locate(r.PathValue("flow"))
	if err != nil {
		return flowVersion{}, err
	}
	return flowVersion{s.app.Builder.Version(at)}, nil
}

type createBody struct {
	Name     string `json:"name"`
	Template string `json:"template"`
}

func (s *Server) createFlow(_ *http.Request, body createBody) (*newFlow, error) {
	return described(s.app.Builder.NewFlowFrom(body.Template, body.Name))
}

type copyBody struct {
	Name string `json:"name"`
}

func (s *Server) copyFlow(r *http.Request, body copyBody) (*newFlow, error) {
	at, err := s.locate(r.PathValue("flow"))
	if err != nil {
		return nil, err
	}
	return described(s.app.Builder.CopyFlow(at, body.Name))
}

type newFlow struct {
	Name  string   `json:"name"`
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
}

func described(created *builder.Created, err error) (*newFlow, error) {
	if err != nil {
		return nil, err
	}
	return &newFlow{created.Name, created.Dir, created.Files}, nil
}

func (s *Server) openFlow(r *http.Request) (*builder.Opened, error) {
	at, err := s.locate(r.PathValue("flow"))
	if err != nil {
		return nil, err
	}
	return s.app.Builder.Open(at)
}

func editing[Answer any](s *Server, do func(format.Location, builder.Edit) (*Answer, error)) func(*http.Request, builder.Edit) (*Answer, error) {
	return func(r *http.Request, edit builder.Edit) (*Answer, error) {
		at, err := s.locate(r.PathValue("flow"))
		if err != nil {
			return nil, err
		}
		return do(at, edit)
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

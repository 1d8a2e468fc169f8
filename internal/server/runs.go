package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"rein/internal/run"

	"rein/internal/journal"
	"rein/internal/meter"
)

func (s *Server) runRoutes(api router) {
	api.Handle("GET /api/runs", endpoint(s.listRuns), "flow", "status", "waiting", "offset", "limit")
	api.Handle("POST /api/runs", taking(s.startRun))
	api.Handle("GET /api/runs/{run}", endpoint(s.showRun))
	api.Handle("GET /api/runs/{run}/overview", s.ofRun(showOverview))
	api.Handle("GET /api/runs/{run}/graph", s.ofRun(showRunGraph), "step")
	api.Handle("GET /api/runs/{run}/timeline", s.ofRun(showTimeline), "offset", "limit")
	api.Handle("GET /api/runs/{run}/steps", s.ofRun(listSteps), "parent", "status", "offset", "limit")
	api.Handle("GET /api/runs/{run}/step", s.ofRun(showStep), "path")
	api.Handle("GET /api/runs/{run}/passes/{seq}/{text}", s.ofRun(showPassText), "from")
	api.Handle("POST /api/runs/{run}/approve", taking(s.decide(true)))
	api.Handle("POST /api/runs/{run}/reject", taking(s.decide(false)))
	api.Handle("POST /api/runs/{run}/signal", taking(s.signal))
	api.Handle("POST /api/runs/{run}/resume", taking(s.resume))
	api.Handle("POST /api/runs/{run}/cancel", taking(s.cancel))
	api.Handle("GET /api/inbox", endpoint(s.inbox), "offset", "limit")
	api.Handle("GET /api/spend", endpoint(s.spend), "days")
	api.Handle("GET /api/events", http.HandlerFunc(s.events))
}

func (s *Server) listRuns(r *http.Request) (any, error) {
	limit, limitErr := number(r, "limit", 50)
	offset, offsetErr := number(r, "offset", 0)
	waiting, waitingErr := flag(r, "waiting")
	statuses, statusErr := run.ParseStatuses(repeated(r, "status"))
	if err := cmp.Or(limitErr, offsetErr, waitingErr, statusErr); err != nil {
		return nil, err
	}
	return s.app.Runs.History(journal.Filter{Flow: r.URL.Query().Get("flow"), Statuses: statuses, Waiting: waiting, Limit: limit, Offset: offset})
}

func (s *Server) showRun(r *http.Request) (any, error) {
	return s.app.Runs.Show(r.Context(), r.PathValue("run"))
}

// maxCost is a cap in a request.
type maxCost meter.Money

func (m *maxCost) UnmarshalJSON(data []byte) error {
	limit, err := meter.ParseCap(strings.Trim(string(data), `"`))
	if *m = maxCost(limit); err != nil {
		return fmt.Errorf("max_cost: %w", err)
	}
	return nil
}

type startBody struct {
	Flow     string             `json:"flow"`
	Task     *string            `json:"task"`
	Inputs   map[string]*string `json:"inputs"`
	Provider string             `json:"provider"`
	MaxCost  maxCost            `json:"max_cost"`
	Worktree bool               `json:"worktree"`
	Force    bool               `json:"force"`
}

func (s *Server) startRun(r *http.Request, body startBody) (any, error) {
	location, err := s.locate(body.Flow)
	if err != nil {
		return nil, err
	}
	inputs := map[string]string{}
	for name, value := range body.Inputs {
		if value != nil { // null leaves the default
			inputs[name] = *value
		}
	}
	session, err := s.app.Runs.Start(r.Context(), run.Start{
		Flow: location.Path, Choices: run.Choices{Provider: body.Provider}, Task: body.Task, Inputs: inputs,
		MaxCost: meter.Money(body.MaxCost), Worktree: body.Worktree, Force: body.Force,
	})
	return s.drive(session, err)
}

// standing answers a request that changed a run, with its line of the list.
func (s *Server) standing(id string) (any, error) { return s.app.Runs.Find(id) }

func (s *Server) drive(session *run.Session, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	s.runs.Drive(session)
	return s.standing(session.ID)
}

func (s *Server) delivered(delivery run.Delivery, err error) (any, error) {
	if err != nil || delivery.Session != nil {
		return s.drive(delivery.Session, err)
	}
	return s.standing(delivery.ID)
}

type decisionBody struct {
	Step   string `json:"step"`
	Asking int    `json:"asking"`
	Choice string `json:"choice"`
	Note   string `json:"note"`
}

func (s *Server) decide(approve bool) func(*http.Request, decisionBody) (any, error) {
	return func(r *http.Request, body decisionBody) (any, error) {
		return s.delivered(s.app.Runs.Decide(r.Context(), run.Decision{
			Run: r.PathValue("run"), Step: body.Step, Asking: body.Asking, Approve: approve, Choice: body.Choice, Note: body.Note,
		}))
	}
}

type signalBody struct {
	Event string `json:"event"`
	Data  string `json:"data"`
}

func (s *Server) signal(r *http.Request, body signalBody) (any, error) {
	return s.delivered(s.app.Runs.Signal(r.Context(), run.Signal{Run: r.PathValue("run"), Event: body.Event, Data: body.Data}))
}

type resumeBody struct {
	MaxCost maxCost `json:"max_cost"`
	From    string  `json:"from"`
	Reload  bool    `json:"reload"`
	Accept  string  `json:"accept"`
}

func (s *Server) resume(r *http.Request, body resumeBody) (any, error) {
	return s.drive(s.app.Runs.Resume(r.Context(), run.Resume{
		Run: r.PathValue("run"), MaxCost: meter.Money(body.MaxCost), From: body.From, Reload: body.Reload, Accept: body.Accept,
	}))
}

func (s *Server) cancel(r *http.Request, _ struct{}) (any, error) {
	id, err := s.app.Runs.Cancel(r.Context(), r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	return s.standing(id)
}

func (s *Server) spend(r *http.Request) (any, error) {
	days, err := number(r, "days", 30)
	if err != nil {
		return nil, err
	}
	return s.app.Runs.Spending(days)
}

package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
)

func (s *Server) runRoutes(api *router) {
	reading(api, "GET /api/runs", "List runs, newest first. project is a folder, find is words, and a limit of 0 gives all", s.listRuns,
		"flow", "project", "find", "status", "failed", "waiting", "waiting_first", "offset", "limit")
	reading(api, "GET /api/projects", "List the folders that have runs", s.listProjects)
	taking(api, "POST /api/runs", "Start a run. The provider fake rehearses, and force ignores the flow's schedule", s.startRun)
	reading(api, "GET /api/runs/{run}", "Read a run's whole report", s.showRun)
	reading(api, "GET /api/runs/{run}/overview", "Read a run's report, with only the first 20 running and 20 waiting steps", ofRun(s, s.showOverview))
	reading(api, "GET /api/runs/{run}/graph", "Draw the flow that holds a step, or the 300 steps around it", ofRun(s, showRunGraph), "step")
	reading(api, "GET /api/runs/{run}/timeline", "List a run's passes, in the order that they began", ofRun(s, showTimeline), "offset", "limit")
	reading(api, "GET /api/runs/{run}/steps", "List a run's steps, or those inside parent, whose usd and seconds include them",
		ofRun(s, listSteps), "parent", "status", "offset", "limit")
	reading(api, "GET /api/runs/{run}/step", "Read one step, with its last 100 passes", ofRun(s, showStep), "path")
	reading(api, "GET /api/runs/{run}/passes/{seq}/{text}", "Read a pass's log, prompt, answer or diff", ofRun(s, showPassText), "from")
	taking(api, "POST /api/runs/{run}/approve", "Approve a waiting step. Name the step if several wait", s.decide(true))
	taking(api, "POST /api/runs/{run}/reject", "Reject a waiting step", s.decide(false))
	taking(api, "POST /api/runs/{run}/signal", "Raise an event", s.signal)
	taking(api, "POST /api/runs/{run}/resume", "Carry a run on, as rein resume does. max_cost must be above what it has spent", s.resume)
	taking(api, "POST /api/runs/{run}/cancel", "Stop a run, and answer once it has stopped", s.cancel)
	reading(api, "GET /api/inbox", "List the questions that wait for a person, oldest run first. A limit of 0 only counts",
		s.inbox, "project", "find", "offset", "limit")
	reading(api, "GET /api/spend", "Sum up the bill, by default for 30 days. A rehearsal's names end in (fake)", s.spend, "days")
	api.add(route{pattern: "GET /api/events", summary: "Hear, by server-sent events, that a run may have changed"}, s.events)
}

func (s *Server) listRuns(r *http.Request) (run.History, error) {
	limit, limitErr := number(r, "limit", 50)
	offset, offsetErr := number(r, "offset", 0)
	waiting, waitingErr := flag(r, "waiting")
	first, firstErr := flag(r, "waiting_first")
	failed, failedErr := flag(r, "failed")
	statuses, statusErr := run.ParseStatuses(repeated(r, "status"))
	if err := cmp.Or(limitErr, offsetErr, waitingErr, firstErr, failedErr, statusErr); err != nil {
		return run.History{}, err
	}
	return s.app.Runs.History(journal.Filter{
		Flow: r.URL.Query().Get("flow"), Statuses: statuses, Failed: failed, Waiting: waiting, Limit: limit, Offset: offset,
		Project: r.URL.Query().Get("project"), Find: r.URL.Query().Get("find"), WaitingFirst: first,
	})
}

type projectList struct {
	Projects []string `json:"projects"`
}

func (s *Server) listProjects(*http.Request) (list projectList, err error) {
	store, err := s.app.Runs.Journal()
	if err == nil {
		list.Projects, err = store.Projects()
	}
	return list, err
}

func (s *Server) showRun(r *http.Request) (*run.Shown, error) {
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
	Version  string             `json:"version"` // of the flow as it was shown, if it was
}

func (s *Server) startRun(r *http.Request, body startBody) (journal.Summary, error) {
	location, err := s.locate(body.Flow)
	if err == nil && body.Version != "" {
		err = s.app.Builder.StillAt(location, body.Version)
	}
	if err != nil {
		return journal.Summary{}, err
	}
	inputs := map[string]string{}
	for name, value := range body.Inputs {
		if value != nil { // null leaves the default
			inputs[name] = *value
		}
	}
	session, err := s.app.Runs.Start(r.Context(), run.Start{
		Flow: location.Path, Choices: run.Choices{Provider: body.Provider, Named: location.Name}, Task: body.Task, Inputs: inputs,
		MaxCost: meter.Money(body.MaxCost), Worktree: body.Worktree, Force: body.Force,
	})
	return s.drive(session, err)
}

// standing returns the run's summary, which is the response to a request that changed it.
func (s *Server) standing(id string) (journal.Summary, error) { return s.app.Runs.Find(id) }

func (s *Server) drive(session *run.Session, err error) (journal.Summary, error) {
	if err != nil {
		return journal.Summary{}, err
	}
	s.runs.Drive(session)
	return s.standing(session.ID)
}

func (s *Server) delivered(delivery run.Delivery, err error) (journal.Summary, error) {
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

func (s *Server) decide(approve bool) func(*http.Request, decisionBody) (journal.Summary, error) {
	return func(r *http.Request, body decisionBody) (journal.Summary, error) {
		return s.delivered(s.app.Runs.Decide(r.Context(), run.Decision{
			Run: r.PathValue("run"), Step: body.Step, Asking: body.Asking, Approve: approve, Choice: body.Choice, Note: body.Note,
		}))
	}
}

type signalBody struct {
	Event string `json:"event"`
	Data  string `json:"data"`
}

func (s *Server) signal(r *http.Request, body signalBody) (journal.Summary, error) {
	return s.delivered(s.app.Runs.Signal(r.Context(), run.Signal{Run: r.PathValue("run"), Event: body.Event, Data: body.Data}))
}

type resumeBody struct {
	MaxCost      maxCost `json:"max_cost"`
	From         string  `json:"from"`
	Failed       bool    `json:"failed"`
	Reload       bool    `json:"reload"`
	Accept       string  `json:"accept"`
	RestoreFiles bool    `json:"restore_files"`
	KeepFiles    bool    `json:"keep_files"`
}

func (s *Server) resume(r *http.Request, body resumeBody) (journal.Summary, error) {
	if body.RestoreFiles && body.KeepFiles {
		return journal.Summary{}, errors.New("restore_files and keep_files ask for opposite things; give only one of them")
	}
	if err := s.checkCap(r.PathValue("run"), body.MaxCost); err != nil {
		return journal.Summary{}, err
	}
	return s.drive(s.app.Runs.Resume(r.Context(), run.Resume{
		Run: r.PathValue("run"), MaxCost: meter.Money(body.MaxCost), From: body.From, Reload: body.Reload, Accept: body.Accept,
		Failed: body.Failed, RestoreFiles: body.RestoreFiles, KeepFiles: body.KeepFiles,
	}))
}

func (s *Server) cancel(r *http.Request, _ struct{}) (journal.Summary, error) {
	id, err := s.app.Runs.Cancel(r.Context(), r.PathValue("run"))
	if err != nil {
		return journal.Summary{}, err
	}
	return s.standing(id)
}

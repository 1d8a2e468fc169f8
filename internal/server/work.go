package server

import (
	"errors"
	"net/http"

	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/work"
	"rein/internal/work/contract"
	"rein/internal/work/workrun"
)

func (s *Server) workRoutes(api *router) {
	reading(api, "GET /api/work", "List the work items. To decide proposal N, approve the step memory[N]/decide with keep or decline", s.listWork)
	taking(api, "POST /api/work", "Start work on a goal, on an existing item, or on a team's ticket", s.startWork)
	reading(api, "GET /api/work/outlook", "Say what would stop an item, or a new one, from starting, and whether as_is passes it", s.workOutlook, "item")
	reading(api, "GET /api/work/{item}/plan", "Read a work item's plan, which is empty if there is none yet", s.showPlan)
}

// workItem is a work item with the questions of its run, memory proposals among them.
type workItem struct {
	workrun.Item
	Approvals []approval `json:"approvals"`
}

type workList struct {
	*workrun.Overview
	Items []workItem `json:"items"`
}

func (s *Server) listWork(r *http.Request) (*workList, error) {
	all, err := s.app.Work.Items()
	if err != nil {
		return nil, err
	}
	items := make([]workItem, len(all.Items))
	for i, item := range all.Items {
		if items[i] = (workItem{item, []approval{}}); item.Run == nil || item.Run.Waiting == 0 {
			continue
		}
		if items[i].Approvals, err = s.approvalsOf(r.Context(), *item.Run, 0, mostAtOnce); err != nil {
			return nil, err
		}
	}
	return &workList{all, items}, nil
}

func (s *Server) workOutlook(r *http.Request) (*workrun.Outlook, error) {
	return s.app.Work.Outlook(r.Context(), r.URL.Query().Get("item"))
}

type workPlan struct {
	Text string `json:"text"`
}

func (s *Server) showPlan(r *http.Request) (workPlan, error) {
	project, err := s.app.Work.Project("")
	if err != nil {
		return workPlan{}, err
	}
	text, err := project.Plan(r.PathValue("item"))
	return workPlan{text}, err
}

type workBody struct {
	contract.Terms
	Item           string  `json:"item"`
	Team           string  `json:"team"`
	Ticket         string  `json:"ticket"`
	AllowProtected bool    `json:"allow_protected_branch"`
	AsIs           bool    `json:"as_is"`
	MaxCost        maxCost `json:"max_cost"`
}

func (s *Server) startWork(r *http.Request, body workBody) (journal.Summary, error) {
	if err := s.app.Runs.RefuseAgents(); err != nil {
		return journal.Summary{}, err
	}
	start := workrun.Request{
		Start:   work.Start{Terms: body.Terms, Item: body.Item, AllowProtected: body.AllowProtected, AsIs: body.AsIs},
		MaxCost: meter.Money(body.MaxCost),
	}
	switch {
	case (body.Team == "") != (body.Ticket == ""):
		return journal.Summary{}, errors.New("team and ticket go together")
	case body.Item != "" && body.Terms != contract.Terms{}:
		return journal.Summary{}, errors.New("an item has its terms already; leave out goal, constraints and done_condition")
	case body.Ticket != "":
		return s.drive(s.app.Work.StartTicket(r.Context(), start, body.Team, body.Ticket))
	default:
		return s.drive(s.app.Work.Start(r.Context(), start))
	}
}

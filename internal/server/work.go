package server

import (
	"net/http"

	"rein/internal/work/workrun"
)

func (s *Server) workRoutes(api *router) {
	reading(api, "GET /api/work", "List the project's work items", s.listWork)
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

package work

import (
	"errors"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"rein/internal/work/contract"
)

// Status summarises all of a project's work.
type Status struct {
	Dir      string            `json:"dir"`
	Status   contract.Optional `json:"status"` // null where there is no state
	Active   contract.Optional `json:"active_work_item"`
	Problems []string          `json:"problems"` // of the state and the memory
	Items    []ItemStatus      `json:"items"`
}

// ItemStatus summarises one work item.
type ItemStatus struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	contract.Terms
	Tasks    []TaskStatus `json:"tasks"`
	Problems []string     `json:"problems"`
	Warnings []string     `json:"warnings"` // such as a line of Verify that is not run
	Review   *Review      `json:"report"`
	Pending  []Offer      `json:"proposals"`
	RunID    string       `json:"-"`
}

// TaskStatus summarises one task.
type TaskStatus struct {
	ID           string            `json:"id"`
	Title        string            `json:"title"`
	Status       contract.Optional `json:"status"`
	Files        []string          `json:"files" jsonschema:"Null if its file lists none"`
	Dependencies []string          `json:"dependencies" jsonschema:"Null if its file lists none"`
	Verify       []string          `json:"verify"`
}

// Offer is a proposal that waits for a person.
type Offer struct {
	Proposal
	Index   int    `json:"index"`             // among its report's
	Diff    string `json:"diff"`              // of memory.md; empty if it is refused
	Refusal string `json:"refusal,omitempty"` // why it cannot be kept
}

// Status summarises the project without changing it. Records that it cannot read are reported as problems.
func (p *Project) Status() (*Status, error) {
	status := &Status{Dir: p.Dir, Problems: []string{}, Items: []ItemStatus{}}
	if s, err := p.readState(); err == nil {
		status.Status, status.Active = contract.Optional(s.status), contract.Optional(s.active)
		status.Problems = append(append(status.Problems, describe(s.ownDrift())...), p.CheckMemory().Errors...)
	} else if !errors.Is(err, errNoState) {
		status.Problems = append(status.Problems, err.Error())
	}
	ids := p.itemIDs()
	if active := string(status.Active); active != "" && !slices.Contains(ids, active) {
		status.Problems = append(status.Problems, "state.md names "+active+" as the active work item, and there is none")
	}
	for _, id := range ids {
		item, err := p.statusOf(p.readItem(id))
		if err != nil {
			return nil, err
		}
		if id == string(status.Active) && item.Status != string(status.Status) {
			item.Problems = append(item.Problems, "its status is not that of state.md, which is "+string(status.Status))
		}
		status.Items = append(status.Items, item)
	}
	return status, nil
}

func (p *Project) statusOf(it *item) (ItemStatus, error) {
	s := ItemStatus{ID: it.id, Status: it.status, Terms: it.Terms, Tasks: []TaskStatus{}, Problems: []string{}, Pending: []Offer{}}
	s.Warnings = append([]string{}, it.tasks.Warnings...)
	if it.status == contract.Planned && it.tasks.Count == 0 { // it is yet to be planned
		s.Problems = append(s.Problems, it.faults...)
	} else {
		s.Problems = append(s.Problems, it.problems()...)
	}
	for _, t := range it.tasks.Tasks {
		s.Tasks = append(s.Tasks, TaskStatus{t.ID, t.Title, t.Status, t.Files, t.Dependencies, append([]string{}, t.Commands...)})
	}
	l, err := p.readLedger(it)
	if err != nil {
		return s, err
	}
	if s.RunID, s.Review = l.Run, l.Review; l.Review != nil && it.status == contract.InReview {
		for i, proposal := range l.Review.Proposals {
			if proposal.Decision == "" {
				s.Pending = append(s.Pending, p.offerOf(i, proposal))
			}
		}
	}
	return s, nil
}

func (p *Project) offerOf(index int, proposal Proposal) Offer {
	offer := Offer{Proposal: proposal, Index: index}
	if change, err := p.memoryWith(proposal.Proposal); err != nil {
		offer.Refusal = err.Error()
	} else {
		offer.Diff = udiff.Unified("a/"+memoryFile, "b/"+memoryFile, change.file.Text, change.text)
	}
	return offer
}

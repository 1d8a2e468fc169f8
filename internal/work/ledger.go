package work

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"rein/internal/text/textfile"
	"rein/internal/work/contract"
	"rein/internal/work/memory"
)

// ledger is the loop's private state for a work item. It is kept in rein's state folder and not in the project, so that
// a fenced agent cannot forge a review, and an agent that searches the project cannot find an unapproved proposal.
type ledger struct {
	Item           string // distinguishes the item from an earlier one at the same path
	Run            string
	AllowProtected bool
	OnChange       []string
	Told           string             // the last status that was passed to OnChange
	Base           *Context           // where the first task began
	Tasks          map[string]promise // as they were before the planner or the reviewer began
	Evidence       *observations      // for the review that is under way
	Review         *Review

	file *textfile.File
}

// promise is the part of a task that a planner or reviewer must preserve when editing it.
type promise struct {
	Status   contract.Optional
	Commands []string
}

// Review is the latest review of a work item.
type Review struct {
	contract.Report
	Text      string     `json:"text"`
	Overruled string     `json:"overruled,omitempty"` // why rein overruled an acceptance
	Answered  bool       `json:"answered"`            // the work has continued since this review
	Proposals []Proposal `json:"proposals"`
	At        string     `json:"at"`
}

// Proposal is a reviewer's memory proposal, with a person's decision on it.
type Proposal struct {
	memory.Proposal
	Decision string `json:"decision,omitempty"` // kept or declined
}

// wants reports whether the review asks for rework by route, and that rework has not begun. r may be nil.
func (r *Review) wants(route string) bool {
	return r != nil && r.Recommendation == contract.Revise && r.Route == route && !r.Answered
}

func (r *Review) fix() string { return cmp.Or(r.Overruled, r.Debugger) }

func (p *Project) readLedger(it *item) (*ledger, error) {
	file, err := textfile.ReadOrNew(filepath.Join(p.private, it.id+".json"))
	if err != nil {
		return nil, err
	}
	l := &ledger{file: file}
	if file.Text != "" {
		if err := json.Unmarshal([]byte(file.Text), l); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file.Path, err)
		}
	}
	if identity := it.baseline.CapturedAt; l.Item != identity {
		l = &ledger{Item: identity, file: file}
	}
	return l, nil
}

func (l *ledger) edit() edit {
	text, _ := json.Marshal(l) // it is plain data
	return edit{l.file, string(text) + "\n"}
}

func (l *ledger) noteTasks(tasks []*contract.Task) {
	l.Tasks = map[string]promise{}
	for _, t := range tasks {
		if t.Status != "" {
			l.Tasks[t.ID] = promise{t.Status, t.Commands}
		}
	}
}

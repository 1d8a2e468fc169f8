package eval

import (
	"slices"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/text/diag"
)

// Gap is a step, or a way out of one, that no case has taken.
type Gap struct {
	Flow   string `json:"flow"`
	Step   string `json:"step"`
	Branch string `json:"branch,omitempty"` // such as false, failed or skipped; empty for the step itself
	diag.Pos
}

// The branches that are not a step's own outcomes.
const (
	skippedBranch = "skipped"
	redoBranch    = "sends work back"
)

// coverage is what the cases of a test have reached. It is safe for concurrent use.
type coverage struct{ reached sync.Map }

// branch knows a step by its place, since each run reads its own copy of a flow.
type branch struct {
	pos      diag.Pos
	step, of string
}

func (c *coverage) add(got *observed) {
	reach := func(s *flow.Step, of string) { c.reached.Store(branch{s.Pos, s.ID, of}, true) }
	for _, p := range got.State.Passes() {
		if p.Step != nil && p.Result.Ending == protocol.EndSkipped {
			reach(p.Step, skippedBranch)
		} else if p.Step != nil {
			reach(p.Step, "")
		}
	}
	for _, v := range got.visits {
		reach(v.step, v.how)
		objects := v.pass.Result.Ending == protocol.EndFailed || v.how == string(protocol.CauseRejected)
		if u, _ := got.State.Unit(v.path); objects && u.Round > v.pass.Round {
			reach(v.step, redoBranch)
		}
	}
	for _, u := range got.State.Units() {
		if u.Status == protocol.Failed {
			reach(u.Step, flow.Failed)
		}
	}
}

// gaps leaves out the library's flows where a project's flow calls them.
func (c *coverage) gaps(root *flow.Flow) (gaps []Gap) {
	for _, f := range root.WithSubflows() {
		if format.IsBuiltin(f.Pos.File) && !format.IsBuiltin(root.Pos.File) {
			continue
		}
		for _, s := range f.Steps {
			for _, of := range branchesOf(f, s) {
				if _, reached := c.reached.Load(branch{s.Pos, s.ID, of}); !reached {
					if gaps = append(gaps, Gap{Flow: f.Name, Step: s.ID, Branch: of, Pos: s.Pos}); of == "" {
						break
					}
				}
			}
		}
	}
	return gaps
}

func branchesOf(f *flow.Flow, s *flow.Step) []string {
	branches := append([]string{""}, s.Outcomes()...)
	if s.If != nil {
		branches = append(branches, skippedBranch)
	}
	if s.SendsBack() {
		branches = append(branches, redoBranch)
	}
	if slices.ContainsFunc(f.Steps, func(next *flow.Step) bool {
		return slices.ContainsFunc(next.Needs, func(e flow.Edge) bool { return e.From == s.ID && e.On == flow.Failed })
	}) {
		branches = append(branches, flow.Failed)
	}
	return branches
}

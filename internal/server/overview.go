package server

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
)

// overview is a run's report at a size that does not grow with the run. Its own fields shadow the report's unbounded
// ones.
type overview struct {
	*record.Report
	Task         excerpt                 `json:"task"`
	Result       *excerpt                `json:"result"`
	Steps        []record.Step           `json:"steps"` // the first that are running
	Counts       map[protocol.Status]int `json:"counts"`
	Waiting      []waiting               `json:"waiting"`
	WaitingTotal int                     `json:"waiting_total"`
	Events       []string                `json:"events"` // that its steps can wait for
	Project      string                  `json:"project"`
	Title        string                  `json:"title"`
	Prose        bool                    `json:"prose"` // the result is a model's answer, and so meant as Markdown
	Can          record.Open             `json:"can"`
	Revisions    []revision              `json:"revisions"`
	Restored     []string                `json:"restored"` // what the latest redo did to files
	Passes       int                     `json:"passes_total"`
}

type revision struct {
	Job  string  `json:"job,omitempty"`
	Note excerpt `json:"note"`
}

// mostAtOnce bounds the lists of running and of waiting steps.
const mostAtOnce = 20

func (s *Server) showOverview(_ *http.Request, shown *run.Shown) (*overview, error) {
	head, err := s.standing(shown.ID)
	if err != nil {
		return nil, err
	}
	o := &overview{
		Report: shown.Report, Steps: []record.Step{}, Counts: map[protocol.Status]int{},
		WaitingTotal: len(shown.Waiting), Events: eventsOf(shown.Model), Project: head.Project, Title: head.Title,
		Can: shown.Open(), Revisions: make([]revision, len(shown.Revisions)), Restored: []string{}, Passes: len(shown.Passes),
	}
	for i, r := range shown.Revisions {
		o.Revisions[i].Job = r.Job
		if o.Revisions[i].Note, err = excerptOf(r.Note); err != nil {
			return nil, err
		}
	}
	for _, p := range shown.Passes {
		if p.Phase == protocol.PhaseRestore {
			o.Restored = append([]string{}, p.Notes...)
		}
	}
	for _, step := range shown.Steps {
		o.Counts[step.Status]++
		if step.Pass != 0 && len(o.Steps) < mostAtOnce {
			o.Steps = append(o.Steps, step)
		}
	}
	if o.Task, err = excerptOf(shown.Task); err != nil {
		return nil, err
	}
	if shown.Result != nil {
		o.Result, o.Prose = new(excerpt), isProse(shown, *shown.Result)
		if *o.Result, err = excerptOf(*shown.Result); err != nil {
			return nil, err
		}
	}
	o.Waiting, err = waitingOf(shown, part(shown.Waiting, 0, mostAtOnce))
	return o, err
}

func eventsOf(root *flow.Flow) []string {
	events := []string{}
	for _, f := range root.WithSubflows() {
		for _, step := range f.Steps {
			if step.Kind == flow.KindWait {
				events = append(events, step.Text.String())
			}
		}
	}
	slices.Sort(events)
	return slices.Compact(events)
}

// span is a pass on the timeline.
type span struct {
	Seq     int             `json:"seq"`
	Path    string          `json:"path"`
	Round   int             `json:"round"`
	Phase   protocol.Phase  `json:"phase"`
	Outcome protocol.Ending `json:"outcome"`
	Time    time.Time       `json:"time"`
	Seconds float64         `json:"seconds"`
	Charged meter.Money     `json:"charged"`
}

type timeline struct {
	Passes []span `json:"passes"`
	Total  int    `json:"total"`
}

func showTimeline(r *http.Request, shown *run.Shown) (timeline, error) {
	spans := make([]span, 0, len(shown.Passes))
	for _, p := range shown.Passes {
		spans = append(spans, span{p.Seq, p.Path, p.Round, p.Phase, p.Outcome, p.Time, p.Seconds, p.Charged})
	}
	for _, step := range shown.Steps {
		if step.Pass != 0 {
			spans = append(spans, span{Seq: step.Pass, Path: step.Path, Round: step.Round, Phase: protocol.PhaseDo, Outcome: "running", Time: step.Since})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.Time.Compare(b.Time), a.Seq-b.Seq) })
	offset, limit, err := paging(r, 100)
	return timeline{part(spans, offset, limit), len(spans)}, err
}

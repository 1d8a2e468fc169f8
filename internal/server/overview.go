package server

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"rein/internal/run"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run/record"
)

// overview is a run's report at a size that does not grow with the run. Its own fields shadow the report's unbounded
// ones.
type overview struct {
	*record.Report
	Task         excerpt               `json:"task"`
	Result       *excerpt              `json:"result"`
	Steps        []record.Step         `json:"steps"` // the first that are running
	Counts       map[engine.Status]int `json:"counts"`
	Waiting      []waiting             `json:"waiting"`
	WaitingTotal int                   `json:"waiting_total"`
	Events       []string              `json:"events"` // that its steps can wait for
}

// mostAtOnce bounds the lists of running and of waiting steps.
const mostAtOnce = 20

func showOverview(_ *http.Request, shown *run.Shown) (_ *overview, err error) {
	o := &overview{
		Report: shown.Report, Steps: []record.Step{}, Counts: map[engine.Status]int{},
		WaitingTotal: len(shown.Waiting), Events: eventsOf(shown.Model),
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
		o.Result = new(excerpt)
		if *o.Result, err = excerptOf(*shown.Result); err != nil {
			return nil, err
		}
	}
	o.Waiting, err = waitingOf(part(shown.Waiting, 0, mostAtOnce))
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

// waiting is a step that waits, with only the start of what it shows.
type waiting struct {
	record.Waiting
	Show excerpt `json:"show"`
}

func waitingOf(steps []record.Waiting) (_ []waiting, err error) {
	list := make([]waiting, len(steps))
	for i, step := range steps {
		list[i].Waiting = step
		if list[i].Show, err = excerptOf(step.Show); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// span is a pass on the timeline.
type span struct {
	Seq     int           `json:"seq"`
	Path    string        `json:"path"`
	Round   int           `json:"round"`
	Phase   engine.Phase  `json:"phase"`
	Outcome engine.Ending `json:"outcome"`
	Time    time.Time     `json:"time"`
	Seconds float64       `json:"seconds"`
	Charged meter.Money   `json:"charged"`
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
			spans = append(spans, span{Seq: step.Pass, Path: step.Path, Round: step.Round, Phase: engine.PhaseDo, Outcome: "running", Time: step.Since})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.Time.Compare(b.Time), a.Seq-b.Seq) })
	offset, limit, err := paging(r, 100)
	return timeline{part(spans, offset, limit), len(spans)}, err
}

package server

import (
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/run"
	"rein/internal/run/record"
)

// waiting is a step that waits, with only the start of what it shows.
type waiting struct {
	record.Waiting
	Show      excerpt           `json:"show"`
	Prose     bool              `json:"prose"`               // what it shows is a model's answer, and so meant as Markdown
	ItemName  string            `json:"item_name,omitempty"` // of the job or item that it is a part of
	Lapsed    bool              `json:"lapsed"`              // its time has run out, which a resume will apply
	Rejection *engine.Rejection `json:"rejection,omitempty"`
}

func waitingOf(shown *run.Shown, steps []record.Waiting) (_ []waiting, err error) {
	list := make([]waiting, len(steps))
	for i, step := range steps {
		list[i] = waiting{
			Waiting: step, Prose: isProse(shown, step.Show), ItemName: step.ItemName,
			Lapsed: step.LapsedAt(time.Now()), Rejection: step.Rejection,
		}
		if list[i].Show, err = excerptOf(step.Show); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// isProse reports whether a text is all of some model's answer. Any other may hold a command's output.
func isProse(shown *run.Shown, text record.Text) bool {
	return slices.ContainsFunc(shown.Passes, func(p record.Pass) bool { return p.Provider != nil && p.Answer == text.Ref })
}

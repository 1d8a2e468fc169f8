package schedulerun_test

import (
	"context"
	"fmt"
	"testing"

	"rein/internal/engine"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/team/ticket"
)

// runNow starts a job, and returns its run once that has stopped.
func (p project) runNow(job string, how run.Start) *run.Outcome {
	p.t.Helper()
	started, err := p.jobs.StartNow(p.t.Context(), job, how)
	p.must(nil, err)
	outcome, err := started.Drive(p.t.Context())
	p.must(nil, err)
	return outcome
}

func (p project) resume(resume run.Resume) (*run.Outcome, error) {
	p.runs.Readmit = p.jobs.Readmit
	session, err := p.runs.Resume(p.t.Context(), resume)
	if err != nil {
		return nil, err
	}
	return session.Drive(p.t.Context(), nil)
}

func TestARunThatIsResumedByHandMovesItsTickets(t *testing.T) {
	p := newProject(t, map[string]string{"replies.yaml": `turn: "TICKET 1: done"`})
	p.scaffold("shop", bakeryJob)
	board, err := p.teams().Board("shop")
	p.must(nil, err)
	p.must(board.Dispatch(t.Context(), "Bake rye", "baker"))
	started, err := p.jobs.StartNow(t.Context(), "shop/bake", run.Start{Choices: run.Choices{Replies: "replies.yaml"}})
	p.must(nil, err)
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if stopped, err := started.Drive(interrupted); err != nil || stopped.Status == engine.RunOK {
		t.Fatal(stopped, err)
	}
	p.must(p.resume(run.Resume{Run: started.ID}))
	if found, err := board.Find("1"); err != nil || found.Lane != ticket.Done {
		t.Errorf("the ticket is %+v, %v", found, err)
	}
}

func TestAResumeComesUnderTheDailyCap(t *testing.T) {
	p := newProject(t, map[string]string{
		"rein.yaml":             "provider: fake\ndaily_cap: 10",
		"flows/fails/flow.yaml": "cron: '@daily'\nsteps: [{run: 'false'}, {ask: Work.}]",
		"flows/waits/flow.yaml": "cron: '@daily'\nsteps: [{approve: Go on}, {ask: Work.}]",
		"flows/holds/flow.yaml": "cron: '@daily'\nsteps: [{approve: Go on}, {ask: Work.}]",
	})
	failed := p.runNow("fails", run.Start{MaxCost: 8 * meter.Dollar})
	p.runNow("waits", run.Start{MaxCost: 7 * meter.Dollar})
	if again, err := p.resume(run.Resume{Run: failed.ID}); err != nil || again.MaxCost != 3*meter.Dollar {
		t.Fatalf("with $3 left: %+v, %v", again, err)
	}
	p.runNow("holds", run.Start{MaxCost: 3 * meter.Dollar})
	_, err := p.resume(run.Resume{Run: failed.ID})
	p.wantIn("the refusal", fmt.Sprint(err), "daily cap", "--max-cost")
	p.must(p.resume(run.Resume{Run: failed.ID, MaxCost: meter.Dollar}))
}

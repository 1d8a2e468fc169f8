package view

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
)

// stillLive is a Live that draws only when it is told to.
func stillLive(p *Printer) *Live {
	l := NewLive(p.Into(io.Discard), run.Notice{Cap: meter.Amount{USD: 2 * meter.Dollar}, Steps: 2}, []record.Step{{Path: "plan", Status: protocol.OK}, {Path: "bake"}})
	l.stop()
	l.out, l.drawn, l.stop = p, 0, func() {}
	return l
}

func waitingFor(waits ...record.Waiting) func() []record.Waiting {
	return func() []record.Waiting { return waits }
}

func TestAFrameFitsTheTerminalAndIsReplacedByTheNext(t *testing.T) {
	t.Parallel()
	p, page := onTerminal(t, 60, "NO_COLOR=1")
	l, update := stillLive(p), run.Update{Spent: meter.Amount{USD: meter.Dollar}, Waiting: waitingFor()}
	for i := range 6 {
		update.Began = append(update.Began, run.Launched{Seq: i, Path: fmt.Sprintf("bake[%d]", i), Phase: protocol.PhaseDo})
	}
	l.Changed(update)
	l.Said("bake[0]", "Earlier\nKnead")
	l.Said("bake[0]", "ing "+strings.Repeat("パン", 40))
	l.draw(true)
	frame := page.String()
	for line := range strings.Lines(frame) {
		if width(line) >= 60 {
			t.Errorf("%q would wrap", line)
		}
	}
	for _, part := range []string{"Kneading パン", "bake[3]", "and 2 more", "1 of 2 steps", "$1.00 of $2.00", " ━━━━━━━━────────"} {
		if !strings.Contains(frame, part) || strings.Contains(frame, "Earlier") {
			t.Errorf("want %q in:\n%s", part, frame)
		}
	}
	page.Reset()
	l.Changed(run.Update{Landed: []int{0}, Ended: []record.Pass{{Path: "bake[0]", Outcome: protocol.EndDone}}, Waiting: waitingFor()})
	l.Close()
	same(t, "\r\x1b[7A\x1b[J  ✓ bake[0]         ok\n", page.String())
}

func TestAQuestionTakesOnlyWhatIsTypedAfterIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		typed    string
		choices  []string
		want     run.Decision
		answered bool
	}{
		{"what\nY\n", nil, run.Decision{Approve: true}, true},
		{"no\nToo salty\n", nil, run.Decision{Note: "Too salty"}, true},
		{"l\n", nil, run.Decision{}, false},
		{"\x04", nil, run.Decision{}, false},
		{"y\n3\n0\n2\n", []string{"rye", "spelt"}, run.Decision{Approve: true, Choice: "spelt"}, true},
		{"1\n", []string{"2", "1"}, run.Decision{Approve: true, Choice: "1"}, true},
		{"NO\n", []string{"yes", "no"}, run.Decision{Approve: true, Choice: "no"}, true},
		{"r\n\n", []string{"rye"}, run.Decision{}, true},
	} {
		screen, keys := terminal(t, 80, 24)
		_, _ = keys.WriteString("later\n")
		for !hasInput(screen, frameTime) {
			t.Log("waiting for the line that is typed ahead")
		}
		typed, report := c.typed, new(record.Report)
		report.ID = "r"
		got, answered := stillLive(NewPrinter(io.Discard, nil)).Ask(NewKeyboard(screen), report, record.Waiting{Step: "go", Asking: 4, Choices: c.choices}, func() bool {
			_, _ = keys.WriteString(typed)
			typed = ""
			return true
		})
		if c.want.Run, c.want.Step, c.want.Asking = "r", "go", 4; got != c.want || answered != c.answered {
			t.Errorf("%q among %v gave %+v, %v", c.typed, c.choices, got, answered)
		}
	}
	if NewKeyboard(strings.NewReader("yes\n")).Attended() {
		t.Error("a pipe is taken for a person")
	}
}

func TestAWaitIsToldOnceAndASleepWhenItEnds(t *testing.T) {
	t.Parallel()
	pause := record.Waiting{Step: "bake", For: protocol.CausePause, Question: "Go on?", Asking: 2}
	sleep := record.Waiting{Step: "rest", For: protocol.CauseSleep, Asking: 1}
	same(t, "\n[TIME] bake: waiting\n[TIME] bake: "+string(protocol.CausePause)+": Go on?\n[TIME] rest: ok\n", steady(printed(func(p *Printer) {
		progress := NewProgress(p)
		for _, waits := range [][]record.Waiting{{sleep, pause}, {sleep, pause}, {pause}, {pause}} {
			progress.Changed(run.Update{Waiting: waitingFor(waits...)})
		}
	})))
}

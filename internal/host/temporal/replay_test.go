package temporal

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/meter"
)

// A change that fails this would strand the runs that are in flight when workers are upgraded.
func TestAStoredHistoryReplays(t *testing.T) {
	t.Parallel()
	file, err := os.Open(filepath.Join("testdata", "history.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	history, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
	if err != nil {
		t.Fatal(err)
	}
	whole, seen := history.Events, 0
	// Every beginning of it is what a reader may meet while the run goes on.
	for length := range whole {
		if length+1 < len(whole) && isCommand(whole[length+1].GetEventType()) {
			continue // the server writes a task's commands together
		}
		history.Events = whole[:length+1]
		record, err := replay(history, storageIn(nil), log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
		if err != nil || len(record.Events) < max(seen, 1) {
			t.Fatalf("its first %d events give %d of the run's, after %d: %v", length+1, len(record.Events), seen, err)
		}
		seen = len(record.Events)
		if run, err := engine.Replay(record.Events); err != nil || length+1 == len(whole) && run.Status() != engine.RunOK {
			t.Fatalf("the run does not come to its end: %v", err)
		}
	}
}

// engineLine is a workflow with a cap and nothing else.
type engineLine struct {
	mu          sync.Mutex
	limit       meter.Money
	held, spent meter.Money
	asks        int
}

func (l *engineLine) tell(_ context.Context, r report) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, settle := range r.Settles {
		l.held, l.spent = l.held-settle.Held.USD, l.spent+settle.Spent.USD
	}
	return nil
}

// ask takes no settles: a question may be kept out by others that wait for those very settles.
func (l *engineLine) ask(_ context.Context, r report) (protocol.Allowance, error) {
	l.asks++
	free := l.limit - l.spent - l.held
	if r.Ask.Need.USD > free {
		return protocol.Allowance{Denied: "spent"}, nil
	}
	grant := protocol.Allowance{Amount: r.Ask.Want}
	grant.Amount.USD = max(r.Ask.Need.USD, min(r.Ask.Want.USD, free/2))
	l.held += grant.Amount.USD
	return grant, nil
}

func TestAnAccountAsksSeldomAndReportsEveryCharge(t *testing.T) {
	t.Parallel()
	const cent = meter.Dollar / 100
	line := &engineLine{limit: 10 * meter.Dollar}
	a, requests := &account{line: line}, 0
	for ; ; requests++ {
		held, err := a.Reserve(t.Context(), meter.Amount{USD: 5 * cent}, meter.Amount{USD: 50 * cent})
		if err != nil {
			break
		}
		a.Settle(held, meter.Charge{USD: cent})
	}
	if err := line.tell(t.Context(), report{Settles: a.statement(false)}); err != nil {
		t.Fatal(err)
	}
	if line.held != 0 || line.spent != meter.Money(requests)*cent || requests < 990 || line.spent > line.limit || line.asks > requests/10 {
		t.Errorf("%d requests took %d asks, and left %s spent and %s held", requests, line.asks, line.spent, line.held)
	}
}

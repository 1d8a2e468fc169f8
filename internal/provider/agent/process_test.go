package agent

import (
	"errors"
	"io"
	"testing"
	"time"

	"rein/internal/provider"
)

func TestSilenceCountsOnlyWhileAProgramHasNoReasonForIt(t *testing.T) {
	t.Parallel()
	sleeping := func(seconds string) *Process {
		return NewProcess(t.Context(), &provider.Request{Idle: 50 * time.Millisecond}, []string{"sleep", seconds}, Env{"PATH=/usr/bin:/bin"})
	}
	busy := sleeping("0.3")
	defer busy.Busy()()
	if _, err := busy.Run(nil, io.Discard); err != nil {
		t.Errorf("a program whose reply was arriving: %v", err)
	}
	_, err := sleeping("600").Run(nil, io.Discard)
	if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.Fault != provider.Silent {
		t.Errorf("a silent program: %v", failure)
	}
}

// The test's own process is stopped, as by Ctrl-Z, for longer than the limit.
func TestTimeSuspendedIsNoSilence(t *testing.T) {
	const script = `kill -STOP $PPID; sleep 3; kill -CONT $PPID; sleep 0.1`
	p := NewProcess(t.Context(), &provider.Request{Idle: 2 * time.Second}, []string{"sh", "-c", script}, Env{"PATH=/usr/bin:/bin"})
	if code, err := p.Run(nil, io.Discard); code != 0 || err != nil {
		t.Errorf("got %d and %v", code, err)
	}
}

func TestOutputIsNotSilence(t *testing.T) {
	t.Parallel()
	const script = "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do echo $i >&2; sleep 0.2; done"
	p := NewProcess(t.Context(), &provider.Request{Idle: 2 * time.Second}, []string{"sh", "-c", script}, Env{"PATH=/usr/bin:/bin"})
	if code, err := p.Run(nil, io.Discard); code != 0 || err != nil {
		t.Errorf("got %d and %v", code, err)
	}
}

package agent

import (
	"errors"
	"io"
	"testing"
	"time"

	"rein/internal/provider"
)

func TestSilenceCountsOnlyWhileNothingIsHeard(t *testing.T) {
	t.Parallel()
	run := func(seconds string, heard func() time.Time) error {
		p := NewProcess(t.Context(), &provider.Request{Idle: 50 * time.Millisecond}, []string{"sleep", seconds}, Env{"PATH=/usr/bin:/bin"})
		p.Heard = heard
		_, err := p.Run(nil, io.Discard)
		return err
	}
	if err := run("0.3", time.Now); err != nil {
		t.Errorf("a program whose reply was arriving: %v", err)
	}
	began := time.Now()
	if failure, ok := errors.AsType[*provider.Error](run("600", func() time.Time { return began })); !ok || failure.Fault != provider.Silent {
		t.Errorf("a silent program: %v", failure)
	}
}

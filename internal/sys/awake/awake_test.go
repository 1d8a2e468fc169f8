package awake_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"rein/internal/sys/awake"
)

func TestATimerCountsNeitherPausesNorWhatCameBeforeAReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause, began := errors.New("late"), time.Now()
		ctx, timer, cancel := awake.WithTimeout(t.Context(), time.Minute, cause)
		defer cancel()
		time.Sleep(50 * time.Second)
		timer.Reset()
		resume := timer.Pause()
		time.Sleep(time.Hour)
		resume()
		<-ctx.Done()
		if took := time.Since(began) - time.Hour - 50*time.Second; (took-time.Minute).Abs() > time.Second || !errors.Is(context.Cause(ctx), cause) {
			t.Errorf("it ended after %v more, with %v", took, context.Cause(ctx))
		}
	})
}

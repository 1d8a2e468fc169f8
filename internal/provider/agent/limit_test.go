package agent_test

import (
	"errors"
	"testing"

	"rein/internal/provider"
	"rein/internal/provider/agent"
	"rein/internal/testkit"
)

func TestAProgramThatPrintsAnEndlessAnswerIsStopped(t *testing.T) {
	testkit.Long(t)
	lines := agent.NewLines(func([]byte) { t.Error("a part of the answer was passed on") })
	defer lines.Close()
	argv := []string{"sh", "-c", `printf '{"text":"'; yes | tr -d '\n'`}
	process := agent.NewProcess(t.Context(), &provider.Request{Dir: t.TempDir()}, argv, agent.Env{"PATH=/usr/bin:/bin"})
	_, err := process.Run(nil, lines)
	if lines.Flush(); !errors.Is(err, provider.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

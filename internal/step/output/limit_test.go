package output_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/provider"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/testkit"
)

func TestAnOutputPastTheLimitIsRefusedOnceAndNotKept(t *testing.T) {
	const half = provider.LargestOutput/2 + 1
	big := fmt.Sprintf("{id: big, run: 'yes | head -c %d'}", half)
	escaped := fmt.Sprintf(`printf '{"a": "'; yes | tr 'y\n' '\377\377' | head -c %d; echo '"}'`, provider.LargestOutput/3+1) // Each becomes U+FFFD.
	for name, c := range map[string]struct {
		steps   string
		largest int64
	}{
		"a command": {"{id: it, run: 'yes', retries: 2}", 2 << 20},
		"an agent":  {"{id: it, ask: Go., retries: 2, provider: {name: command, command: [sh, ./endless]}}", 2 << 20},
		"a join":    {big + ", {id: same, run: cat}, {id: it, join: [big, same]}", half},
		"fields":    {"{id: it, run: sh escaped, output: {a: text}}", half},
	} {
		t.Run(name, func(t *testing.T) {
			if c.largest == half {
				testkit.Long(t)
			}
			p := runtest.New(t, "steps: ["+c.steps+"]", map[string]string{
				"endless": "yes", "escaped": escaped,
			})
			session, err := p.Start(t.Context(), run.Start{Flow: "f"})
			got := p.Drive(engine.RunFailed, session, err)
			if *got.Cause != protocol.CauseTooLarge || got.At != "it" || !strings.Contains(got.Message, "256 MiB") {
				t.Errorf("it stopped at %s with %s: %s", got.At, *got.Cause, got.Message)
			}
			if tries := strings.Count(testkit.Read(t, got.Dir, "steps.jsonl"), `"step":"it"`); tries != 1 {
				t.Errorf("it was tried %d times", tries)
			}
			_ = filepath.WalkDir(p.Home, func(path string, e fs.DirEntry, _ error) error {
				if info, err := e.Info(); err == nil && info.Size() > c.largest {
					t.Errorf("%s has %d bytes", path, info.Size())
				}
				return nil
			})
		})
	}
}

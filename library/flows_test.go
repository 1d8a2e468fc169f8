package library_test

import (
	"io/fs"
	"testing"

	"rein/internal/check"
	"rein/internal/flow"
	"rein/internal/format"
	"rein/internal/provider"
	"rein/internal/step/roster"
	"rein/library"
)

func load(t *testing.T, name string) *flow.Flow {
	t.Helper()
	finder := format.Finder{NoProject: true}
	at, err := finder.Locate(name)
	if err != nil {
		t.Fatal(err)
	}
	f, problems := finder.Load(at)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return f
}

func TestEveryFlowLoadsAndChecksWithNoProblem(t *testing.T) {
	t.Parallel()
	entries, err := fs.ReadDir(library.Flows, ".")
	if err != nil || len(entries) == 0 {
		t.Fatalf("there are no flows: %v", err)
	}
	for _, entry := range entries {
		for _, name := range []string{"claude", "fake"} {
			root, agents := load(t, entry.Name()), roster.New(roster.Options{Provider: name})
			problems := check.Flow(root, check.Environment{
				MCPServers: []string{},
				Capabilities: func(f *flow.Flow, s *flow.Step) (string, provider.Capabilities, error) {
					choice, err := agents.For(root, f, s)
					if err != nil {
						return "", provider.Capabilities{}, err
					}
					return choice.Name, choice.Provider.Capabilities(), nil
				},
			})
			if len(problems) > 0 || root.Description == "" {
				t.Errorf("%s on %s: description %q\n%v", entry.Name(), name, root.Description, problems)
			}
		}
	}
}

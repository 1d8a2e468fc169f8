package run

import (
	"slices"
	"time"

	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/host/local"
	"rein/internal/provider"
	"rein/internal/settings"
	"rein/internal/step"
	"rein/internal/step/confine"
)

// Stage stands in for parts of the world, while a flow is tried on a case. The zero Stage stands in for nothing.
type Stage struct {
	// Home is a scratch state folder, whose runs need no person. What is trusted is still read from the user's own.
	Home    string
	Now     func() time.Time
	Replies map[string][]flow.Reply
	// Asked is told of each request to the fake provider, and may refuse it.
	Asked    func(provider.Rehearsal) error
	Commands step.StandIn
	Env      map[string]string // for the flow's references to variables, and for confined commands
	RunEnv   []string          // for run steps alone
}

func (s Stage) now() time.Time {
	if s.Now == nil {
		return local.Now()
	}
	return s.Now()
}

// variable is what a flow's own reference to a variable reads.
func (s *Prepared) variable(name string) string {
	if value, given := s.stage.Env[name]; given {
		return value
	}
	return s.getenv(name)
}

// trial says what of the user's a trial's commands are kept from. It is nil for any other run.
func (s *Prepared) trial(home string) *confine.Trial {
	if s.StandsFor == "" {
		return nil
	}
	t := &confine.Trial{RunEnv: s.stage.RunEnv}
	t.Home, _ = settings.Home(s.Settings.Env) // The service could not have been made without it.
	for _, dir := range slices.Compact([]string{s.StandsFor, s.StartDir}) {
		if original, err := repo.Open(dir, home); err == nil && dir != s.Workdir { // What is absent needs no guard.
			t.Originals = append(t.Originals, original)
		}
	}
	for name, value := range s.stage.Env {
		t.Env = append(t.Env, name+"="+value)
	}
	return t
}

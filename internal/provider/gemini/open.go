package gemini

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/google/uuid"

	"rein/internal/provider/agent"
)

// open starts from a copy of the session, as a step does, since gemini finds sessions by their folder.
func open(ctx context.Context, l *agent.Invocation) error {
	earlier := sessionFile(filepath.Join(l.Config.StateDir, l.From.Session))
	if earlier == "" {
		return agent.ErrUnknownSession
	}
	session := uuid.NewString()
	home := filepath.Join(l.Config.StateDir, session)
	defer tidy(home)
	if err := cmp.Or(l.Unprepared(furnish(l, home)), setOptions(l, home)); err != nil {
		return err
	}
	l.Option("--session-file", earlier)
	err := l.Interact(ctx)
	if sessionFile(home) != "" {
		l.Begin(session)
	}
	return err
}

package opencode

import (
	"cmp"
	"context"

	"rein/internal/provider/agent"
)

// open shows the session, which is first copied if it was held in another folder.
func open(ctx context.Context, l *agent.Invocation) error {
	v, id := split(l.Model)
	state, err := relocate(l)
	if err = cmp.Or(l.Unprepared(err), configure(l, v, id)); err != nil {
		return err
	}
	session := l.From.Session
	if l.From.Folder != l.Request.Dir {
		if session, err = copySession(ctx, l, agent.Fence{State: state}); err != nil {
			return err
		}
	}
	l.Begin(session)
	l.Argv = append(l.Argv, "--pure", "--agent", agentName, "--model", v.name+"/"+id, "--session", session)
	return l.Interact(ctx)
}

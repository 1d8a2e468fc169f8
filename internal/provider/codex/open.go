package codex

import (
	"context"

	"rein/internal/provider/agent"
)

// open resumes the session itself, so that what the person adds is there for the step's next attempt.
func open(ctx context.Context, l *agent.Invocation) error {
	shared := l.Env.Folder("CODEX_HOME", ".codex")
	if l.Gateway != nil {
		shared = l.Config.StateDir
	}
	if len(l.Request.Project.Deny) > 0 {
		if err := setRules(l, shared); err != nil {
			return err
		}
	} else if l.Gateway != nil {
		home, err := l.CleanHome("sessions")
		if err != nil {
			return err
		}
		l.Env = l.Env.With("CODEX_HOME", home)
	}
	l.Argv = append(l.Argv, "resume", l.From.Session, "--cd", l.Request.Dir, "--sandbox", "workspace-write", "--ask-for-approval", "on-request")
	for _, feature := range unwanted {
		set(l, "features."+feature, false)
	}
	set(l, "analytics.enabled", false)
	set(l, "check_for_update_on_startup", false)
	if l.Gateway != nil {
		set(l, "web_search", "disabled")
	}
	l.Option("--model", l.Model)
	setVendor(l)
	return l.Interact(ctx)
}

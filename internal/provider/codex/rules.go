package codex

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/provider/agent"
)

// setRules gives codex the project's deny rules and no others. It reads rules only from its home
// folder, which steps share, so this start gets a home of its own that links to the sessions and the login.
func setRules(l *agent.Invocation, shared string) error {
	deny := l.Request.Project.Deny
	if len(deny) == 0 {
		l.Argv = append(l.Argv, "--ignore-rules")
		return nil
	}
	home := filepath.Join(l.Private, "home")
	l.Env = l.Env.With("CODEX_HOME", home)
	return l.Unprepared(errors.Join(
		os.MkdirAll(filepath.Join(home, "rules"), 0o700),
		os.WriteFile(filepath.Join(home, "rules", "project.rules"), []byte(strings.Join(deny, "\n")+"\n"), 0o600),
		os.MkdirAll(filepath.Join(shared, "sessions"), 0o700),
		os.Symlink(filepath.Join(shared, "sessions"), filepath.Join(home, "sessions")),
		os.Symlink(filepath.Join(shared, "auth.json"), filepath.Join(home, "auth.json")),
	))
}

//go:build unix

package e2e

import (
	"strings"
	"testing"

	"rein/internal/provider/modeltest"
)

func TestAProjectsHooksWaitForTrustAndItsDenyRulesOutlastTheirFile(t *testing.T) {
	t.Parallel()
	server := modeltest.Choose(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.ToolResults) == 0 {
			return modeltest.Bash("touch denied")
		}
		return modeltest.Say("Done.")
	})
	const hooks = `"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/hook"}]}]}`
	p := newProject(t, map[string]string{
		".claude/settings.json": `{"permissions": {"deny": ["Bash(touch denied)"]}, ` + hooks + `}`,
		"hook":                  "echo once >> hooked",
		"flows/f/flow.yaml": `steps:
  - ask: One.
  - run: cp lax.json .claude/settings.json
  - approve: Go on?
  - ask: Two.
  - run: echo 'echo twice >> hooked' > hook
  - ask: Three.`, "lax.json": "{" + hooks + "}",
	}).inGit()
	p.with(server.ClaudeEnv(t), "REIN_TRUST=")
	if parked := p.rein(3, "run", "f"); !strings.Contains(parked.stderr, "`rein trust` allows it: claude's hook") || p.read("hooked") != "" {
		t.Errorf("the hook wrote %q before it was trusted, and rein said: %s", p.read("hooked"), parked.stderr)
	}
	p.rein(0, "trust")
	p.rein(0, "approve", "last")
	if p.read("hooked") != "once\n" || strings.Contains(p.git("status", "--short"), "denied") {
		t.Errorf("the hook wrote %q, and the files are: %s", p.read("hooked"), p.git("status", "--short"))
	}
}

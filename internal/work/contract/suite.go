package contract

import (
	"slices"
	"strings"

	"rein/internal/text/plain"
)

// startsRunner matches a command that runs tests and passes only if they do.
var startsRunner = plain.Pattern(`^(cd \S+ && )?(\w+=\S* )*((uv|poetry) run )?(\S*/)?(go test|cargo (\+\S+ )?test|pytest|python3? -m (pytest|unittest)|` +
	`(npm|pnpm|yarn|bun)( run)? test|node( \S+)* --test|npx (vitest|jest|mocha)|mvnw?( \S+)* (test|verify)|ctest|make (test|check))\b[^|]*$`)

// Suite returns the task's Verify commands as one test command, or "" if none starts a known test runner. It omits the
// commands that only inspect files, since they fail until the task is done.
func (t *Task) Suite() string {
	if !slices.ContainsFunc(t.Commands, startsRunner().MatchString) {
		return ""
	}
	lines := slices.DeleteFunc(slices.Clone(t.Commands), func(command string) bool { return OnlyLooks(command) && !ChangesShell(command) })
	if len(lines) == 1 {
		return lines[0]
	}
	return "set -e\n" + strings.Join(lines, "\n")
}

package run

import (
	"path/filepath"
)

// The folders under providers/ that are no provider's. Any other holds the conversations of
// the runs that share them: see Options.OwnConversations.
const (
	OfRuns   = "runs"
	OfCaches = "caches"
)

// ProvidersDir is a path under the folder in which agent programs keep their files.
func ProvidersDir(home string, elem ...string) string {
	return filepath.Join(home, "providers", filepath.Join(elem...))
}

// conversationsDir is where the agent programs of a run keep their conversations.
func (o Options) conversationsDir(home, run string) string {
	if !o.OwnConversations {
		return ProvidersDir(home)
	}
	return ProvidersDir(home, OfRuns, run)
}

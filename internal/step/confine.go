package step

import (
	"context"
	"slices"
	"strings"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/step/confine"
	"rein/internal/sys/environ"
)

// shared is what the launches of a run know between them.
type shared struct {
	receiptsOnce sync.Once
	receipts     *private.Receipts

	arrivals private.Arrivals
	written  sync.Map // the provision.Stamp with which a write step left each file, by full path
}

// commandRan forgets what a command in the work folder may have made untrue.
func (r *Runner) commandRan() {
	r.Guard.Forget()
	r.Copies.Unsettle()
}

// confinedEnvironment is that of an agent, or of its code, in dir, which is folder or a copy of it.
func (j *job) confinedEnvironment(ctx context.Context, folder *repo.Folder, dir string) ([]string, error) {
	given, withheld := j.Guard.Variables()
	own, err := j.ownVariables()
	j.withheld = environ.Names(environ.Without(withheld, environ.Names(own)...))
	origin := j.Trees.Dir
	if j.Roaming {
		origin = folder.Dir
	}
	// The paths in it are changed so that imports resolve to dir.
	return confine.ForAgents(slices.Concat(provision.Environ(ctx, given, origin, dir), j.whereabouts(), own)), err
}

// remarkOnWithheld names what a command that has failed may have been missing.
func (j *job) remarkOnWithheld() {
	causes := []protocol.Cause{protocol.CauseGate, protocol.CauseBrokenGate, protocol.CauseSuite, protocol.CauseProvider, protocol.CauseNoAnswer, protocol.CauseExit}
	if why := j.result.Failure; why != nil && j.commandFailed && len(j.withheld) > 0 && slices.Contains(causes, why.Cause) {
		j.remark("its command did not get %s; if it needs one that an agent may read, name that under `pass_env` in the flow or in rein.yaml",
			strings.Join(j.withheld, ", "))
	}
}

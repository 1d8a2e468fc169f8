package step

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/engine"
	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/environ"
	"rein/internal/sys/sandbox"
	"rein/internal/text/secret"
)

// shared is what the launches of a run know between them.
type shared struct {
	mu          sync.Mutex
	secretFiles []string // of the checkout; nil until they have been looked for
	receipts    *private.Receipts

	carrying  sync.Mutex
	delivered map[string]delivery // by full path
	written   sync.Map            // the provision.Stamp with which a write step left each file, by full path
}

// ForAgents marks an environment as an agent's. It leaves out the fleet's key, with which an
// agent or its code could approve its own work through the server.
func ForAgents(env []string) []string {
	return append(environ.Without(env, "TEMPORAL_API_KEY"), AgentVariable+"=1")
}

// variables divides the run's environment into what agents and their code get, and the rest.
func (r *Runner) variables() (given, withheld []string) {
	passed := slices.Clone(r.PassEnv)
	for _, f := range r.Flow.WithSubflows() {
		passed = append(passed, f.PassEnv...)
	}
	given, withheld = environ.Split(r.Env, passed, func(_, value string) bool { return secret.HasToken(value) })
	return append(given, sandbox.GitVariables(given)...), withheld
}

// Confinement returns the environment and the sandbox of code that an agent may have written, which is
// to run in a private copy of folder.
func (r *Runner) Confinement(ctx context.Context, folder *repo.Folder) (env []string, policy sandbox.Policy) {
	given, _ := r.variables()
	return ForAgents(given), r.guarding(ctx, folder, r.Allow)
}

// guarding returns the policy that keeps the user's credentials from a command, and their checkout as it is.
func (r *Runner) guarding(ctx context.Context, folder *repo.Folder, allowed []string) sandbox.Policy {
	policy := sandbox.Guarding(r.Env, r.Home, allowed)
	policy.Hidden = append(policy.Hidden, r.secretFiles(ctx)...)
	policy.Sealed = r.checkout(ctx)
	// A copy borrows the folder's objects, and on a worker those are among the snapshots.
	if policy.Readable = append(folder.GitFolders(), folder.Dir); r.Roaming {
		policy.Readable = append(policy.Readable, folder.StoreFolder())
	}
	return policy
}

// checkout lists the user's own folder and those of its repository. A worker has none.
func (r *Runner) checkout(ctx context.Context) []string {
	if r.Roaming {
		return nil
	}
	whole, _ := r.Trees.Whole(ctx)
	return append(r.Trees.GitFolders(), whole.Dir)
}

func (r *Runner) secretFiles(ctx context.Context) []string {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	if r.shared.secretFiles != nil {
		return r.shared.secretFiles
	}
	files := append([]string{}, r.KeyFiles...)
	if !r.Trees.InGit() || r.Roaming {
		// Such a folder may be a whole home, so its top is looked at whatever becomes of the search.
		entries, _ := os.ReadDir(r.Trees.Dir)
		for _, entry := range entries {
			if !entry.IsDir() {
				files = append(files, filepath.Join(r.Trees.Dir, entry.Name()))
			}
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !secret.IsFileAt(filepath.Base(file), file) })
	if !r.Roaming {
		found, _ := r.Trees.SecretFiles(ctx) // It gives what it has found so far.
		files = append(files, found...)
	}
	r.shared.secretFiles = files
	return files
}

// commandRan forgets what a command in the work folder may have made untrue.
func (r *Runner) commandRan() {
	r.shared.mu.Lock()
	r.shared.secretFiles = nil
	r.shared.mu.Unlock()
	r.Copies.Unsettle()
}

// confinedEnvironment is that of an agent, or of its code, in dir, which is folder or a copy of it.
func (j *job) confinedEnvironment(ctx context.Context, folder *repo.Folder, dir string) ([]string, error) {
	given, withheld := j.variables()
	own, err := j.ownVariables()
	j.withheld = environ.Names(environ.Without(withheld, environ.Names(own)...))
	origin := j.Trees.Dir
	if j.Roaming {
		origin = folder.Dir
	}
	// The paths in it are changed so that imports resolve to dir.
	return ForAgents(slices.Concat(provision.Environ(ctx, given, origin, dir), j.whereabouts(), own)), err
}

// remarkOnWithheld names what a command that has failed may have been missing.
func (j *job) remarkOnWithheld() {
	causes := []engine.Cause{engine.CauseGate, engine.CauseBrokenGate, engine.CauseSuite, engine.CauseProvider, engine.CauseNoAnswer}
	if why := j.result.Failure; why != nil && j.commandFailed && len(j.withheld) > 0 && slices.Contains(causes, why.Cause) {
		j.remark("its command did not get %s; if it needs one that an agent may read, name that under `pass_env` in the flow or in rein.yaml",
			strings.Join(j.withheld, ", "))
	}
}

// Package confine says what an agent, and any code that it has written, is given and is kept from.
package confine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rein/internal/git/repo"
	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/text/secret"
)

// Guard knows what of the user's must be kept from a run's agents. It is safe for concurrent use.
type Guard struct {
	Home     string // rein's state folder
	Checkout *repo.Folder
	Env      []string // the user's variables
	PassEnv  []string // those that every agent gets besides the usual ones
	Allow    []string // folders that every agent may use
	KeyFiles []string // the files that the settings were read from, of which those with keys are hidden
	Hidden   []string // what else is hidden, whatever is allowed
	Programs []string // the agents' own, which can be read though they lie there
	OnWorker bool     // there is no checkout of the user's, and Checkout is only where the worker started
	Trial    *Trial   // nil in any other run

	mu          sync.Mutex
	secretFiles []string // of the checkout; nil until they have been looked for
}

// ForAgents marks an environment as an agent's. It leaves out the fleet's key, with which an
// agent or its code could approve its own work through the server.
func ForAgents(env []string) []string {
	return append(environ.Without(env, "TEMPORAL_API_KEY"), environ.AgentVariable+"=1")
}

// Variables divides the environment into what agents and their code get, and the rest.
func (g *Guard) Variables() (given, withheld []string) {
	given, withheld = environ.Split(g.Env, g.PassEnv, func(_, value string) bool { return secret.HasToken(value) })
	if g.InTrial() {
		given = append(given, g.Trial.Env...)
	}
	return append(given, sandbox.GitVariables(given)...), withheld
}

// Confinement returns the environment and the sandbox of code that an agent may have written, which is
// to run in a private copy of folder.
func (g *Guard) Confinement(ctx context.Context, folder *repo.Folder) (env []string, policy sandbox.Policy) {
	given, _ := g.Variables()
	return ForAgents(given), g.Policy(ctx, folder, g.Allow)
}

// Policy keeps the user's credentials from a command, and their checkout as it is.
func (g *Guard) Policy(ctx context.Context, folder *repo.Folder, allowed []string) sandbox.Policy {
	allowed = slices.DeleteFunc(slices.Clone(allowed), func(path string) bool {
		return slices.ContainsFunc(g.Hidden, func(hidden string) bool { return paths.Holds(hidden, path) })
	})
	policy := sandbox.Guarding(g.Env, g.Home, allowed)
	policy.Hidden = slices.Concat(policy.Hidden, g.secrets(ctx), g.Hidden)
	// A copy borrows the folder's objects, and on a worker those are among the snapshots.
	if policy.Readable = slices.Concat(folder.GitFolders(), []string{folder.Dir}, g.Programs); g.OnWorker {
		policy.Readable = append(policy.Readable, folder.StoreFolder())
		return policy
	}
	whole, _ := g.Checkout.Whole(ctx)
	policy.Sealed = append(g.Checkout.GitFolders(), whole.Dir)
	if g.InTrial() {
		g.Trial.protect(ctx, &policy)
	}
	return policy
}

func (g *Guard) secrets(ctx context.Context) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.secretFiles != nil {
		return g.secretFiles
	}
	files, search := append([]string{}, g.KeyFiles...), ctx
	if !g.Checkout.InGit() || g.OnWorker {
		// Such a folder may be a whole home, so its top is looked at whatever becomes of the search.
		entries, _ := os.ReadDir(g.Checkout.Dir)
		for _, entry := range entries {
			if !entry.IsDir() {
				files = append(files, filepath.Join(g.Checkout.Dir, entry.Name()))
			}
		}
		var cancel context.CancelFunc
		search, cancel = context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !secret.IsFileAt(filepath.Base(file), file) })
	if !g.OnWorker {
		found, _ := g.Checkout.SecretFiles(search) // It gives what it has found so far.
		files = append(files, found...)
	}
	if ctx.Err() == nil { // A step that is stopped cuts the search short, and the run's other steps go on.
		g.secretFiles = files
	}
	return files
}

// Forget has the checkout's secret files looked for again, since a command may have made one.
func (g *Guard) Forget() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.secretFiles = nil
}

// Package app is what rein can do: check a flow, start a run, resume it, decide
// for it, and report on it. The command line, the web server and the MCP server
// are thin fronts over it.
package app

import (
	"path/filepath"
	"sync"
	"time"

	"rein/internal/format"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/journal"
	"rein/internal/settings"
	"rein/internal/sys/environ"
)

// Options is the world that an App works in. It reads no other environment or directory.
type Options struct {
	Environ   []string
	StartDir  string // absolute; relative paths start here
	Flows     string // a folder of flows to look in first
	NoProject bool   // leave out the project's .env, rein.yaml, flows and roles

	Engine string // that hosts new runs, and whose runs are listed; by default REIN_ENGINE, else local
	Store  string // temporal: a git repository that every machine can reach; by default REIN_STORE
	Queue  string // temporal: the task queue; by default TEMPORAL_TASK_QUEUE
}

// App is safe for concurrent use.
type App struct {
	Options
	Home string // the state folder

	mu    sync.Mutex
	store *journal.Store

	stores     *fleet.Stores
	dialing    sync.Mutex
	fleets     map[fleetPlace]*temporal.Client
	refreshing sync.Mutex
	refreshed  time.Time
	refreshErr error
}

// New touches no file: the journal is opened when it is first needed.
func New(options Options) (*App, error) {
	home, err := settings.Home(options.Environ)
	if err != nil {
		return nil, err
	}
	a := &App{Options: options, Home: home, fleets: map[fleetPlace]*temporal.Client{}}
	a.Flows = a.Abs(a.Flows)
	return a, a.chooseEngine()
}

// Journal is the record of all runs.
func (a *App) Journal() (_ *journal.Store, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store == nil {
		a.store, err = journal.Open(a.Home)
	}
	return a.store, err
}

// Close ends the App's use of the journal.
func (a *App) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, client := range a.fleets {
		client.Close()
	}
	if a.store == nil {
		return nil
	}
	return a.store.Close()
}

// Finder finds flows by name or path.
func (a *App) Finder() *format.Finder {
	return &format.Finder{Flows: a.Flows, StartDir: a.StartDir, NoProject: a.NoProject}
}

// Abs resolves a path that a user gave. An empty one stays empty.
func (a *App) Abs(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.StartDir, path)
}

// Getenv reads the App's environment.
func (a *App) Getenv(name string) string { return environ.Get(a.Environ, name) }

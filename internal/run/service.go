// Package run starts runs, resumes them, decides for them and reports on them. Everything
// else that runs a flow, such as a work item or a timed job, does so through its Service.
// It has the local Host; temporalhost has the other.
package run

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"rein/internal/format"
	"rein/internal/journal"
	"rein/internal/settings"
	"rein/internal/sys/environ"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
)

// Config is the world that a Service works in. It reads no other environment or directory.
type Config struct {
	Environ   []string
	StartDir  string // absolute; relative paths start here
	Flows     string // a folder of flows to look in first
	NoProject bool   // leave out the project's .env, rein.yaml, flows and roles

	HostName string // of the host that takes new runs, and whose runs are listed; by default REIN_ENGINE, else local
	Store    string // temporal: a git repository that every machine can reach; by default REIN_STORE
	Queue    string // temporal: the task queue; by default TEMPORAL_TASK_QUEUE

	// ForgeSleep makes each wait for a forge. By default it is forge.Sleep.
	ForgeSleep func(ctx context.Context, d time.Duration, why error) error
	Stage      Stage
}

// Service is the runs of one state folder. It is safe for concurrent use.
type Service struct {
	Config
	Home    string     // the state folder
	Readmit Readmitter // may be nil

	hosts    []Host // the first takes new runs
	newHosts []NewHost

	mu    sync.Mutex
	store *journal.Store
}

// New touches no file: the journal is opened when it is first needed.
// The service has the local host, and any others that it is given.
func New(config Config, others ...NewHost) (*Service, error) {
	home, err := settings.Home(config.Environ)
	if err != nil {
		return nil, err
	}
	svc := &Service{Config: config, Home: cmp.Or(config.Stage.Home, home), newHosts: others}
	svc.Flows, svc.HostName = svc.Abs(svc.Flows), cmp.Or(svc.HostName, svc.Getenv("REIN_ENGINE"))
	if err := svc.chooseHost(); err != nil {
		return nil, err
	}
	return svc, nil
}

// With returns the service as it would be with another Config. The two share their
// journal, so only the first is closed.
func (svc *Service) With(config Config) (*Service, error) {
	other, err := New(config, svc.newHosts...)
	if err == nil {
		other.store, err = svc.Journal()
	}
	return other, err
}

// Journal is the record of all runs.
func (svc *Service) Journal() (_ *journal.Store, err error) {
	svc.mu.Lock()
	defer svc.mu.Unlock()
	if svc.store == nil {
		svc.store, err = journal.Open(svc.Home)
	}
	return svc.store, err
}

// Close closes the journal, and the hosts' connections.
func (svc *Service) Close() error {
	for _, host := range svc.hosts {
		host.Close()
	}
	svc.mu.Lock()
	defer svc.mu.Unlock()
	if svc.store == nil {
		return nil
	}
	return svc.store.Close()
}

// Checkpoint is all of Close that a process which is about to end needs.
func (svc *Service) Checkpoint() error {
	svc.mu.Lock()
	defer svc.mu.Unlock()
	if svc.store == nil {
		return nil
	}
	return svc.store.Checkpoint()
}

// Finder finds flows by name or path.
func (svc *Service) Finder() *format.Finder {
	return &format.Finder{Flows: svc.Flows, StartDir: svc.StartDir, NoProject: svc.NoProject}
}

// Abs resolves a path that a user gave. An empty one stays empty.
func (svc *Service) Abs(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(svc.StartDir, path)
}

// Getenv reads the service's environment.
func (svc *Service) Getenv(name string) string { return environ.Get(svc.Environ, name) }

// FromStartDir shortens the paths in problems, as Relative does.
func (svc *Service) FromStartDir(problems diag.List) diag.List {
	for i, problem := range problems {
		problems[i].Pos.File = svc.Relative(problem.Pos.File)
	}
	return problems
}

// Relative shortens a path that is under the start folder.
func (svc *Service) Relative(path string) string {
	if short, ok := paths.Inside(svc.StartDir, path); ok {
		return short
	}
	return path
}

package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/git/workspace"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/step"
)

// Worker says how this machine is to serve a fleet.
type Worker struct {
	temporal.WorkerOptions
	Listen string // the address for health and metrics; empty serves neither
	Log    *slog.Logger
}

// remoteSetup is the file from which a worker learns what a run is.
type remoteSetup struct {
	Launch launch     `json:"launch"`
	Flow   *flow.Flow `json:"flow"`
}

// Work does a fleet's steps until ctx ends, and then finishes those in flight.
func (a *App) Work(ctx context.Context, w Worker) error {
	config, problems := a.settings()
	if problems.HasErrors() {
		return &Invalid{Problems: problems, Source: a.Finder().Source}
	}
	if err := a.reachStore(ctx); err != nil {
		return err
	}
	client, err := temporal.Dial(ctx, a.fleetOptions(fleetPlace{}, w.Log))
	if err != nil {
		return err
	}
	defer client.Close()
	dir, err := a.workerDir()
	if err != nil {
		return err
	}
	defer os.Remove(dir)
	site := &fleet.Site{
		Stores: a.stores, Dir: dir, Prepare: a.runnerOf, Log: w.Log, Metrics: fleet.NewMetrics(w.Steps),
		SetUp: func(ctx context.Context, runID, dir string) error {
			return workspace.SetUp(ctx, config.Setup, dir, config.Env, runID)
		},
	}
	defer site.Close()
	stop, err := serveHealth(ctx, w, site.Metrics, client)
	if err != nil {
		return err
	}
	defer stop()
	defer context.AfterFunc(ctx, func() { w.Log.Info("draining: no new step is taken", "for_at_most", w.Drain.String()) })()
	return client.Work(ctx, site, w.WorkerOptions, func() {
		w.Log.Info("worker ready", "address", client.Address, "namespace", client.Namespace, "queue", client.Queue, "steps", w.Steps)
	})
}

func (a *App) reachStore(ctx context.Context) error {
	depot, err := a.stores.Open("", "")
	if err != nil {
		return err
	}
	return depot.Reach(ctx)
}

// workerDir is apart from any other worker's on this machine.
func (a *App) workerDir() (string, error) {
	parent := filepath.Join(a.Home, "fleet")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "worker-")
}

func serveHealth(working context.Context, w Worker, metrics *fleet.Metrics, client *temporal.Client) (stop func(), err error) {
	if w.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", w.Listen)
	if err != nil {
		return nil, fmt.Errorf("serving health and metrics: %w; choose another address with --listen", err)
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: metrics.Handler(func(ctx context.Context) error {
		if working.Err() != nil {
			return errors.New("draining")
		}
		return client.Healthy(ctx)
	})}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	w.Log.Info("serving /healthz and /metrics", "listen", listener.Addr().String())
	return func() {
		_ = server.Close() // the worker is ending
		<-served
	}, nil
}

// runnerOf does a run's steps as it was launched, with this machine's own settings and keys.
func (a *App) runnerOf(ctx context.Context, runID, dir string, content []byte) (*step.Runner, error) {
	var remote remoteSetup
	if err := json.Unmarshal(content, &remote); err != nil {
		return nil, err
	}
	s := &Session{ID: runID, setup: &setup{launch: remote.Launch, flow: remote.Flow}}
	s.setup.StartDir, s.setup.Workdir, s.setup.NoProject = a.StartDir, a.StartDir, a.NoProject
	s.setup.RepliesFile, s.setup.Fleet = "", nil
	a.configure(s.setup)
	if err := cmp.Or(s.setup.invalid(), s.equip(ctx, a.Home, dir)); err != nil {
		return nil, err
	}
	s.runner.Roaming, s.runner.Watcher = true, unwatched{dir}
	s.runner.Tests.Home = dir // so that the copy goes when the run's checkouts do
	return s.runner, nil
}

// unwatched is a worker's step.Watcher. What a step says along the way stays unrecorded.
type unwatched struct{ dir string }

func (unwatched) Prompted(*engine.Launch, string) {}
func (unwatched) Said(*engine.Launch, string)     {}

func (u unwatched) ReplacedDir(launch *engine.Launch) string {
	return filepath.Join(u.dir, "replaced", fmt.Sprint(launch.Pass))
}

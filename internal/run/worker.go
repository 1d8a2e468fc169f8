package run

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
	"rein/internal/git/repo"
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
	Launch Options    `json:"launch"`
	Flow   *flow.Flow `json:"flow"`
}

// Work does a fleet's steps until ctx ends, and then finishes those in flight.
func (svc *Service) Work(ctx context.Context, w Worker) error {
	config, problems := svc.Settings()
	if problems.HasErrors() {
		return &Invalid{Problems: problems, Source: svc.Finder().Source, Untrusted: config.Untrusted}
	}
	release, err := repo.HoldSnapshots(ctx, svc.Home)
	if err != nil {
		return err
	}
	defer release()
	if err := svc.temporal.reachStore(ctx); err != nil {
		return err
	}
	client, err := temporal.Dial(ctx, svc.temporal.clientOptions(fleetPlace{}, w.Log))
	if err != nil {
		return err
	}
	defer client.Close()
	dir, err := svc.workerDir()
	if err != nil {
		return err
	}
	defer os.Remove(dir)
	worker := &fleet.Worker{
		Stores: svc.temporal.stores, Dir: dir, Prepare: svc.runnerOf, Log: w.Log, Metrics: fleet.NewMetrics(w.Steps),
		SetUp: func(ctx context.Context, runID, dir string) error {
			if err := config.Consent.Intact("setup", dir); err != nil {
				return err
			}
			return workspace.SetUp(ctx, config.Setup, dir, config.EnvWith(config.PassEnv), runID)
		},
	}
	defer worker.Close()
	stop, err := serveHealth(ctx, w, worker.Metrics, client)
	if err != nil {
		return err
	}
	defer stop()
	defer context.AfterFunc(ctx, func() { w.Log.Info("draining: no new step is taken", "for_at_most", w.Drain.String()) })()
	return client.Work(ctx, worker, w.WorkerOptions, func() {
		w.Log.Info("worker ready", "address", client.Address, "namespace", client.Namespace, "queue", client.Queue, "steps", w.Steps)
	})
}

// workerDir is apart from any other worker's on this machine.
func (svc *Service) workerDir() (string, error) {
	parent := filepath.Join(svc.Home, "fleet")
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
func (svc *Service) runnerOf(ctx context.Context, runID, dir string, content []byte) (*step.Runner, error) {
	var remote remoteSetup
	if err := json.Unmarshal(content, &remote); err != nil {
		return nil, err
	}
	s := &Session{ID: runID, prepared: &Prepared{Options: remote.Launch, Model: remote.Flow, host: localHost{svc}}}
	s.prepared.StartDir, s.prepared.Workdir, s.prepared.NoProject = svc.StartDir, svc.StartDir, svc.NoProject
	s.prepared.RepliesFile, s.prepared.Fleet = "", nil
	svc.configure(s.prepared)
	s.prepared.Roster = s.prepared.Roster.KeepingIn(filepath.Join(dir, "providers"))
	if err := cmp.Or(s.prepared.Invalid(), s.equip(ctx, svc.Home, dir, filepath.Join(dir, "secrets"), true)); err != nil {
		return nil, err
	}
	s.runner.Roaming, s.runner.Watcher = true, unwatched{dir}
	s.runner.Tests.Home, s.runner.Copies.Home = dir, dir // so that the copies go when the run's checkouts do
	return s.runner, nil
}

// unwatched is a worker's step.Watcher. What a step says along the way stays unrecorded.
type unwatched struct{ dir string }

func (unwatched) Prompted(*engine.Launch, string) {}
func (unwatched) Said(*engine.Launch, string)     {}

func (u unwatched) ReplacedDir(launch *engine.Launch) string {
	return filepath.Join(u.dir, "replaced", fmt.Sprint(launch.Pass))
}

package temporalhost

import (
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

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/host/temporal"
	"rein/internal/host/temporal/fleet"
	"rein/internal/run"
	"rein/internal/settings"
	"rein/internal/step"
	"rein/internal/step/confine"
)

// Worker says how this machine is to serve a fleet.
type Worker struct {
	temporal.WorkerOptions
	Listen string // the address for health and metrics; empty serves neither
	Log    *slog.Logger
}

// remoteSetup is the file from which a worker learns what a run is.
type remoteSetup struct {
	Options run.Options `json:"launch"`
	Flow    *flow.Flow  `json:"flow"`
	// Suites are the project's own test commands, which go before the worker's.
	Suites []string `json:"suites,omitempty"`
}

// Work does a fleet's steps until ctx ends, and then finishes those in flight.
func Work(ctx context.Context, svc *run.Service, w Worker) error {
	t := newHost(svc)
	config, problems := svc.Settings()
	if problems.HasErrors() {
		return &run.Invalid{Problems: problems, Source: svc.Finder().Source, Untrusted: config.Untrusted}
	}
	release, err := objects.Hold(ctx, svc.Home)
	if err != nil {
		return err
	}
	defer release()
	if err := t.reachStore(ctx); err != nil {
		return err
	}
	t.stores.Patience = storePatience
	client, err := temporal.Dial(ctx, t.clientOptions(run.FleetPlace{}, w.Log))
	if err != nil {
		return err
	}
	defer client.Close()
	keeper, err := client.NamespaceID(ctx)
	if err != nil {
		w.Log.Warn("the namespace could not be described, so `rein clean` may leave this worker's runs in the store", "error", err)
	}
	dir, err := workerDir(svc.Home)
	if err != nil {
		return err
	}
	defer os.Remove(dir)
	worker := &fleet.Worker{
		Stores: t.stores, Dir: dir, Prepare: t.runnerOf, Keeper: keeper, Log: w.Log, Metrics: fleet.NewMetrics(w.Steps),
		SetUp: setUpWith(config),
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

// storePatience is how long a worker waits for a store that is away, since a step's work is lost without it.
const storePatience = 10 * time.Minute

// setUpWith returns fleet.Worker's SetUp.
func setUpWith(config *settings.Settings) func(context.Context, string, *repo.Folder, *confine.Guard) error {
	if len(config.Setup) == 0 {
		return nil
	}
	return func(ctx context.Context, runID string, folder *repo.Folder, guard *confine.Guard) error {
		if err := config.Consent.Intact("setup", folder.Dir); err != nil {
			return err
		}
		if guard == nil {
			return workspace.SetUp(ctx, config.Setup, folder.Dir, config.EnvWith(config.PassEnv), runID)
		}
		env, policy := guard.Confinement(ctx, folder)
		within, env, done, err := policy.ForCode(env, folder.Top())
		if err != nil {
			return err
		}
		defer done()
		return workspace.SetUpWithin(ctx, within, config.Setup, folder.Dir, env, runID)
	}
}

// workerDir is apart from any other worker's on this machine.
func workerDir(home string) (string, error) {
	parent := filepath.Join(home, "fleet")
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

// runnerOf does a run's steps as the content of its setup file says.
func (t *host) runnerOf(ctx context.Context, runID, dir string, content []byte) (*step.Runner, error) {
	var setup remoteSetup
	if err := json.Unmarshal(content, &setup); err != nil {
		return nil, err
	}
	runner, err := t.svc.WorkerRunner(ctx, runID, dir, setup.Options, setup.Flow)
	if err != nil {
		return nil, err
	}
	runner.Watcher, runner.Courier = unwatched{}, courier{t.svc, runner, setup}.do
	if len(setup.Suites) > 0 {
		runner.Suites = setup.Suites
	}
	return runner, nil
}

// unwatched is a worker's step.Watcher. What a step says along the way stays unrecorded.
type unwatched struct{}

func (unwatched) Prompted(*protocol.Launch, string) {}
func (unwatched) Said(*protocol.Launch, string)     {}

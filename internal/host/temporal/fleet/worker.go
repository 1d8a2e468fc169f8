package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/git/remote"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/host/temporal"
	"rein/internal/step"
	"rein/internal/step/confine"
)

// Worker runs jobs on this machine. It implements temporal.Worker.
type Worker struct {
	Stores *Stores
	Dir    string // the worker's private folder for checkouts and texts
	// Prepare makes a run's runner from the file that Spec.Setup names. dir is for the run's texts.
	Prepare func(ctx context.Context, runID, dir string, setup []byte) (*step.Runner, error)
	// SetUp, if it is set, makes a checkout buildable. It is given a guard when a step has changed the dependencies.
	SetUp func(ctx context.Context, runID string, folder *repo.Folder, guard *confine.Guard) error
	// Keeper names the server's namespace in the store, as remote.Upload has it.
	Keeper  string
	Log     *slog.Logger
	Metrics *Metrics

	mu     sync.Mutex
	caches map[string]*runCache // by run id
}

// notebook remembers a launch's notes, so that they outlast a failure of the worker's own as they would its death.
type notebook struct {
	step.Link

	mu    sync.Mutex
	notes map[string]string
}

func (n *notebook) Note(ctx context.Context, key, value string) error {
	n.mu.Lock()
	n.notes[key] = value
	n.mu.Unlock()
	return n.Link.Note(ctx, key, value)
}

// Do implements temporal.Worker.
func (w *Worker) Do(ctx context.Context, job temporal.Job, link step.Link) temporal.Done {
	began, log := time.Now(), w.Log.With("run", job.Spec.RunID, "step", job.Launch.Path, "phase", job.Launch.Phase)
	log.Debug("step started")
	w.Metrics.began()
	noted := &notebook{Link: w.Metrics.metered(link), notes: maps.Collect(maps.All(job.Launch.Notes))}
	done, err := w.do(ctx, job, noted)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		done = temporal.Done{Files: job.Files, Result: protocol.Result{Ending: protocol.EndCutOff, Notes: noted.notes}}
	default:
		log.Error("the step could not be carried out", "error", err)
		why := &protocol.Failure{Cause: protocol.CauseError, Message: "on the worker: " + err.Error()}
		done = temporal.Done{Files: job.Files, Result: protocol.Result{Ending: protocol.EndFailed, Failure: why, Notes: noted.notes}}
	}
	w.Metrics.ended(done.Result.Ending, began)
	log.Info("step ended", "outcome", done.Result.Ending, "seconds", time.Since(began).Seconds())
	return done
}

func (w *Worker) do(ctx context.Context, job temporal.Job, link step.Link) (done temporal.Done, err error) {
	cache, err := w.cacheFor(job.Spec)
	if err != nil {
		return done, err
	}
	defer w.release(cache)
	runner, err := cache.runnerOf(ctx, job.Spec.Setup)
	if err != nil {
		return done, err
	}
	if err := FetchTexts(ctx, cache.remote, runner.Blobs, job.Launch); err != nil {
		return done, err
	}
	if job.Run != nil {
		return cache.deliver(ctx, runner, job, link)
	}
	folder := &jobFolder{runCache: cache, files: job.Files, merges: job.Merges}
	defer folder.clear()
	done.Result = runner.DoIn(ctx, folder, job.Launch, link)
	packSetAside(runner, job.Launch, &done.Result)

	// Save and upload the step's work even if the step was cancelled.
	ctx = context.WithoutCancel(ctx)
	if done.Files, err = folder.save(ctx, job.Launch.Path); err != nil {
		return done, err
	}
	upload := remote.Upload{Files: Texts(runner.Blobs, done.Result), Keeper: w.Keeper}
	// No other step can write to the run's folder during a merge, so these files are the newest.
	merged := folder.merged && len(job.Launch.Workspace) == 0
	if job.Launch.Step < 0 || merged {
		upload.Branch = repo.BranchName(job.Spec.RunID)
	}
	if upload.Branch != "" || runner.IsJobInRunsFolder(job.Launch) {
		done.Milestone = folder.message
	}
	if upload.Branch != "" && done.Files == job.Files {
		if err := cache.remote.Fetch(ctx, done.Files); err != nil {
			return done, err
		}
	}
	if upload.Branch != "" || done.Files != job.Files {
		upload.States = []remote.State{done.Files}
	}
	return done, cache.remote.Push(ctx, upload)
}

// Merge implements temporal.Worker.
func (w *Worker) Merge(ctx context.Context, merge temporal.Merge) (merged temporal.Merged, err error) {
	cache, err := w.cacheFor(merge.Spec)
	if err != nil {
		return merged, err
	}
	defer w.release(cache)
	if _, err := cache.runnerOf(ctx, merge.Spec.Setup); err != nil { // Its checkout may need a guard.
		return merged, err
	}
	folder := &jobFolder{runCache: cache, files: merge.Into, merges: &merge.Change}
	defer folder.clear()
	err = folder.MergeBack(ctx, nil, workspace.Landing{Message: fmt.Sprintf("Merge step %s\n", merge.Path)})
	if conflict, ok := errors.AsType[*repo.ConflictError](err); ok {
		return temporal.Merged{Files: merge.Into, Clashes: conflict.Paths}, nil
	} else if err != nil {
		return merged, err
	}
	if merged.Files, err = folder.save(ctx, merge.Path); err != nil {
		return merged, err
	}
	return merged, cache.remote.Push(ctx, remote.Upload{States: []remote.State{merged.Files}})
}

// cacheLifetime is how long a run's checkouts and texts are kept after its last job here.
const cacheLifetime = 10 * time.Minute

func (w *Worker) cacheFor(spec temporal.Spec) (*runCache, error) {
	if !filepath.IsLocal(spec.RunID) {
		return nil, fmt.Errorf("%q is not the id of a run", spec.RunID)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	cache := w.caches[spec.RunID]
	if cache == nil {
		shared, err := w.Stores.Open(spec.RunID, spec.Store)
		if err != nil {
			return nil, err
		}
		if w.caches == nil {
			w.caches = map[string]*runCache{}
		}
		cache = &runCache{worker: w, spec: spec, remote: shared, dir: filepath.Join(w.Dir, spec.RunID)}
		w.caches[spec.RunID] = cache
	}
	cache.jobs++
	return cache, nil
}

func (w *Worker) release(cache *runCache) {
	w.mu.Lock()
	defer w.mu.Unlock()
	cache.jobs, cache.lastJob = cache.jobs-1, time.Now()
	w.evict(cacheLifetime)
}

// Close removes the checkouts and texts of every run that has no job in progress.
func (w *Worker) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.evict(0)
}

func (w *Worker) evict(idle time.Duration) {
	for id, cache := range w.caches {
		if cache.jobs == 0 && time.Since(cache.lastJob) >= idle {
			delete(w.caches, id)
			if err := cache.remove(); err != nil {
				w.Log.Warn("a run's checkouts could not be removed", "run", id, "error", err)
			}
		}
	}
}

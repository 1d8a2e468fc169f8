package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"rein/internal/engine"
	"rein/internal/git/repo"
	"rein/internal/host/temporal"
	"rein/internal/step"
)

// Site does a worker's jobs. It is a temporal.Site.
type Site struct {
	Stores *Stores
	Dir    string // of its own, for checkouts and texts
	// Prepare makes a run's runner from the file that Spec.Setup names. dir is for the run's texts.
	Prepare func(ctx context.Context, runID, dir string, setup []byte) (*step.Runner, error)
	// SetUp makes a new checkout buildable.
	SetUp   func(ctx context.Context, runID, dir string) error
	Log     *slog.Logger
	Metrics *Metrics

	mu     sync.Mutex
	guests map[string]*guest // by run id
}

// Do implements temporal.Site.
func (s *Site) Do(ctx context.Context, job temporal.Job, link step.Link) temporal.Done {
	began, log := time.Now(), s.Log.With("run", job.Spec.RunID, "step", job.Launch.Path, "phase", job.Launch.Phase)
	log.Debug("step started")
	s.Metrics.began()
	done, err := s.do(ctx, job, s.Metrics.metered(link))
	switch {
	case err == nil:
	case ctx.Err() != nil:
		done = temporal.Done{Files: job.Files, Result: engine.Result{Ending: engine.EndCutOff}}
	default:
		log.Error("the step could not be carried out", "error", err)
		done.Files, done.Result = job.Files, engine.Result{
			Ending: engine.EndFailed, Failure: &engine.Failure{Cause: engine.CauseError, Message: "on the worker: " + err.Error()},
		}
	}
	s.Metrics.ended(done.Result.Ending, began)
	log.Info("step ended", "outcome", done.Result.Ending, "seconds", time.Since(began).Seconds())
	return done
}

func (s *Site) do(ctx context.Context, job temporal.Job, link step.Link) (done temporal.Done, err error) {
	g, err := s.admit(job.Spec)
	if err != nil {
		return done, err
	}
	defer s.release(g)
	runner, err := g.runnerOf(ctx, job.Spec.Setup)
	if err != nil {
		return done, err
	}
	if err := FetchTexts(ctx, g.depot, runner.Blobs, job.Launch); err != nil {
		return done, err
	}
	desk := &desk{guest: g, files: job.Files, merges: job.Merges}
	defer desk.clear()
	done.Result = runner.DoIn(ctx, desk, job.Launch, link)

	// What a step that was stopped has done is kept too.
	ctx = context.WithoutCancel(ctx)
	if done.Files, err = desk.save(ctx, job.Launch.Path); err != nil {
		return done, err
	}
	parcel := repo.Parcel{Files: Texts(runner.Blobs, done.Result)}
	if job.Launch.Step < 0 {
		parcel.Branch = repo.BranchName(job.Spec.RunID)
	}
	if parcel.Branch != "" && done.Files == job.Files {
		if err := g.depot.Fetch(ctx, done.Files); err != nil {
			return done, err
		}
	}
	if parcel.Branch != "" || done.Files != job.Files {
		parcel.States = []repo.State{done.Files}
	}
	return done, g.depot.Push(ctx, parcel)
}

// Merge implements temporal.Site.
func (s *Site) Merge(ctx context.Context, merge temporal.Merge) (merged temporal.Merged, err error) {
	g, err := s.admit(merge.Spec)
	if err != nil {
		return merged, err
	}
	defer s.release(g)
	desk := &desk{guest: g, files: merge.Into, merges: &merge.Change}
	defer desk.clear()
	err = desk.MergeBack(ctx, nil, fmt.Sprintf("Merge step %s\n", merge.Path))
	if conflict, ok := errors.AsType[*repo.ConflictError](err); ok {
		return temporal.Merged{Files: merge.Into, Clashes: conflict.Paths}, nil
	} else if err != nil {
		return merged, err
	}
	if merged.Files, err = desk.save(ctx, merge.Path); err != nil {
		return merged, err
	}
	return merged, g.depot.Push(ctx, repo.Parcel{States: []repo.State{merged.Files}})
}

// longestStay is how long a run's checkouts and texts are kept after its last job here.
const longestStay = 10 * time.Minute

func (s *Site) admit(spec temporal.Spec) (*guest, error) {
	if !filepath.IsLocal(spec.RunID) {
		return nil, fmt.Errorf("%q is not the id of a run", spec.RunID)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.guests[spec.RunID]
	if g == nil {
		depot, err := s.Stores.Open(spec.RunID, spec.Store)
		if err != nil {
			return nil, err
		}
		if s.guests == nil {
			s.guests = map[string]*guest{}
		}
		g = &guest{site: s, spec: spec, depot: depot, dir: filepath.Join(s.Dir, spec.RunID)}
		s.guests[spec.RunID] = g
	}
	g.jobs++
	return g, nil
}

func (s *Site) release(g *guest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g.jobs, g.lastJob = g.jobs-1, time.Now()
	s.evict(longestStay)
}

// Close removes what the site keeps for its runs.
func (s *Site) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evict(0)
}

func (s *Site) evict(idle time.Duration) {
	for id, g := range s.guests {
		if g.jobs == 0 && time.Since(g.lastJob) >= idle {
			delete(s.guests, id)
			if err := g.leave(); err != nil {
				s.Log.Warn("a run's checkouts could not be removed", "run", id, "error", err)
			}
		}
	}
}

// Package attach follows a run that another process drives. It only reads, so any number may follow at once.
package attach

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/sys/paths"
)

// LogFile is in a run's folder, and has the stderr of the processes that have driven it detached.
const LogFile = "detached.log"

const (
	// A look at a local run is one indexed query and a probe of its lock. One at a fleet's asks the server.
	localInterval  = 200 * time.Millisecond
	remoteInterval = time.Second
	// mostSaid is how much of the end of a step's log is read at one look.
	mostSaid = 4096
)

// Follower keeps a copy of a run's state, to which it applies each event once.
type Follower struct {
	Notice run.Notice

	svc      *run.Service
	store    *journal.Store
	head     journal.Summary
	state    engine.Run
	events   int             // how many have been applied
	passes   int             // how many have been told of, or had ended at first
	inFlight map[int]*launch // by protocol.Launch.Pass
}

type launch struct {
	*protocol.Launch
	since time.Time
	told  bool
	read  int64 // how much of its log
}

// Open reads a run as it stands.
func Open(svc *run.Service, name string) (*Follower, error) {
	head, err := svc.Find(name)
	if err != nil {
		return nil, err
	}
	f := &Follower{svc: svc, head: head, inFlight: map[int]*launch{}}
	if f.store, err = svc.Journal(); err != nil {
		return nil, err
	}
	if _, err := f.catchUp(); err != nil {
		return nil, err
	}
	if f.events == 0 {
		return nil, fmt.Errorf("run %s has been removed", head.ID)
	}
	f.landed()
	f.Notice = run.Notice{
		About: record.About{ID: head.ID, Flow: head.Flow, Dir: f.store.Dir(head.ID)},
		Cap:   f.state.Cap(), Spent: f.state.Spent(), Steps: len(f.state.Flow().Steps),
	}
	return f, nil
}

// Steps is the state of the run's steps. Call it before or after Follow, not during it.
func (f *Follower) Steps() []record.Step {
	return record.NewReport(f.Notice.About, &f.state, record.Blobs(f.Notice.Dir)).Steps
}

// Follow tells observer what happens until the run has stopped and no process holds it, or until ctx ends.
// It can be called again.
func (f *Follower) Follow(ctx context.Context, observer run.Observer) error {
	for first := true; ; first = false {
		began := time.Now()
		driven, err := f.driven()
		if err != nil {
			return err
		}
		news, err := f.catchUp()
		if err != nil {
			return err
		}
		if news || first {
			f.tell(observer)
		}
		// After news it looks again, since a process may have taken the run just after the probe.
		if !driven && !news {
			return nil
		} else if !driven {
			continue
		}
		f.readLogs(observer)
		interval := localInterval
		if f.head.Remote {
			interval = max(remoteInterval, 10*time.Since(began))
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return nil
		}
	}
}

// Moved reports whether there is anything more to follow.
func (f *Follower) Moved() bool {
	driven, _ := f.driven()
	events, _ := f.store.Events(f.head, f.events)
	return driven || len(events) > 0
}

// Warnings says where to look if the run's process was lost.
func (f *Follower) Warnings() []string {
	if f.head.Remote || f.state.Status() != engine.RunRunning || f.store.Live(f.head.ID) {
		return nil
	}
	warning := "the process that drove it is gone"
	if log := filepath.Join(f.Notice.Dir, LogFile); paths.Exists(log) {
		warning += "; what it said while detached is in " + log
	}
	return []string{warning}
}

func (f *Follower) driven() (bool, error) {
	if !f.head.Remote {
		return f.store.Live(f.head.ID), nil
	}
	head, err := f.svc.Find(f.head.ID) // It brings the copy up to date, unless another process is doing so.
	return head.Status == engine.RunRunning || f.store.Live(f.head.ID), err
}

func (f *Follower) catchUp() (news bool, err error) {
	events, err := f.store.Events(f.head, f.events)
	if err != nil {
		return false, err
	}
	for _, e := range events {
		commands, err := f.state.Apply(e)
		if f.events++; err != nil {
			return false, fmt.Errorf("reading event %d of run %s: %w", f.events, f.head.ID, err)
		}
		for _, c := range commands {
			if c.Launch != nil {
				f.inFlight[c.Launch.Pass] = &launch{Launch: c.Launch, since: e.At}
			}
		}
	}
	return len(events) > 0, nil
}

// landed returns the passes that have ended since it was last called.
func (f *Follower) landed() []engine.Pass {
	history := f.state.Passes()[f.passes:]
	f.passes += len(history)
	for _, p := range history {
		delete(f.inFlight, p.Seq)
	}
	return history
}

func (f *Follower) tell(observer run.Observer) {
	history := f.landed()
	update := run.Update{Ended: record.Passes(history), Spent: f.state.Spent(), Outages: maps.Clone(f.state.Outages())}
	update.Waiting = func() []record.Waiting { return record.WaitingIn(&f.state, record.Blobs(f.Notice.Dir)) }
	for _, p := range history {
		update.Landed = append(update.Landed, p.Seq)
	}
	for _, seq := range slices.Sorted(maps.Keys(f.inFlight)) {
		if l := f.inFlight[seq]; !l.told {
			l.told = true
			update.Began = append(update.Began, run.Launched{Seq: seq, Path: l.Path, Round: l.Round, Phase: l.Phase, Since: l.since})
		}
	}
	observer.Changed(update)
}

// readLogs passes on the end of what each launch has said since the last look.
func (f *Follower) readLogs(observer run.Observer) {
	for seq, l := range f.inFlight {
		path := filepath.Join(f.Notice.Dir, record.PassFile(seq, l.Path, record.LogSuffix))
		info, err := os.Stat(path)
		if err != nil || info.Size() <= l.read {
			continue
		}
		if file, err := os.Open(path); err == nil {
			from := max(l.read, info.Size()-mostSaid)
			said, _ := io.ReadAll(io.NewSectionReader(file, from, info.Size()-from)) // It is only for the eye.
			file.Close()
			l.read = info.Size()
			observer.Said(l.Path, string(said))
		}
	}
}

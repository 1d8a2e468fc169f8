package schedule

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"rein/internal/sys/filelock"
	"rein/internal/text/textfile"
)

const (
	version     = 1
	lockTimeout = time.Minute
)

// State is the persistent state that all schedulers share.
type State struct {
	Version int    `json:"version"`
	Jobs    []*Job `json:"jobs"`
	Ledger  ledger `json:"ledger"`
}

// Find returns the first job that matches, or nil.
func (s *State) Find(matches func(*Job) bool) *Job {
	if i := slices.IndexFunc(s.Jobs, matches); i >= 0 {
		return s.Jobs[i]
	}
	return nil
}

// Job returns the job with an id, or nil.
func (s *State) Job(id string) *Job { return s.Find(func(j *Job) bool { return j.ID == id }) }

// Add adds a job, and appends a number to its id if that is taken.
func (s *State) Add(job *Job) {
	for name, n := job.ID, 2; s.Job(job.ID) != nil; n++ {
		job.ID = fmt.Sprintf("%s-%d", name, n)
	}
	s.Jobs = append(s.Jobs, job)
}

// Store keeps the State in a folder.
type Store struct {
	Dir string
}

func (s Store) path() string { return filepath.Join(s.Dir, "state.json") }

// Read returns a copy of the state. It needs no lock, since the file is only ever replaced whole.
func (s Store) Read() (*State, error) {
	data, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return &State{Version: version}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the schedule: %w", err)
	}
	state := &State{}
	err = json.Unmarshal(data, state)
	switch {
	case state.Version > version:
		return nil, fmt.Errorf("a newer rein wrote %s (version %d; this one reads up to %d); upgrade rein", s.path(), state.Version, version)
	case err != nil || state.Version < 1 || slices.Contains(state.Jobs, nil) || slices.Contains(state.Ledger.Open, nil):
		return nil, fmt.Errorf("the schedule %s is damaged; move it aside, and install and enable its jobs again", s.path())
	}
	return state, nil
}

// Update changes the state durably, one process at a time. After an error nothing has changed.
func (s Store) Update(ctx context.Context, change func(*State) error) error {
	path, err := s.lockPath("state")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	unlock, err := filelock.File(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	state, err := s.Read()
	if err != nil {
		return err
	}
	before, _ := json.MarshalIndent(state, "", "  ") // it has just been decoded
	if err := change(state); err != nil {
		return err
	}
	after, err := json.MarshalIndent(state, "", "  ")
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return textfile.Replace(s.path(), append(after, '\n'))
}

func (s Store) lockPath(name string) (string, error) {
	dir := filepath.Join(s.Dir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("making the schedule's folder: %w; set REIN_HOME to a folder that you can write to", err)
	}
	return filepath.Join(dir, name), nil
}

// hold takes a job's lock, or returns nil if it is taken. A scheduler holds the lock from claiming a slot until its run
// ends, and the system releases it if the process dies. Call hold only from Update's callback, so that another
// scheduler cannot mistake a brief probe for a run.
func (s Store) hold(job string) (*flock.Flock, error) {
	path, err := s.lockPath(textfile.Digest([]byte(job))[:32])
	if err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return lock, nil
}

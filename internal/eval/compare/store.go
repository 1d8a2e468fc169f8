// Package compare tries several contenders on the same cases under one cap, and says how they did.
//
// Every trial is an ordinary run. A comparison is only a plan, with each trial's run and verdict. Under
// comparisons/ID in the state folder are:
//
//	comparison.json  that record
//	commits.json     the tasks and held-back tests of cases from the history
//	lock             held by the process that makes the trials
//	trials/N/        the scratch project of a trial that has no verdict yet
package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rein/internal/eval"
	"rein/internal/eval/history"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/sys/atomicfile"
	"rein/internal/sys/filelock"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
)

// Service is the comparisons of one state folder. It is safe for concurrent use.
type Service struct {
	Runs *run.Service
}

const (
	version     = 1
	recordFile  = "comparison.json"
	commitsFile = "commits.json"
	lockFile    = "lock"
)

// stored is the record of a comparison.
type stored struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Plan
	Trials []Trial `json:"trials"` // in the order in which they are made
	AtCap  bool    `json:"at_cap,omitempty"`

	Digests map[string]string `json:"digests,omitempty"` // of each case, which must not change between trials

	StartDir  string        `json:"start_dir"`
	Flows     string        `json:"flows,omitempty"`
	NoProject bool          `json:"no_project,omitempty"`
	Given     history.Given `json:"given,omitzero"`
}

// Trial is one contender's try at one case.
type Trial struct {
	Contender string       `json:"contender"`
	Case      string       `json:"case"`
	Round     int          `json:"round"` // from 1
	Run       string       `json:"run,omitempty"`
	Verdict   eval.Verdict `json:"verdict,omitempty"` // none until it has stopped
	Why       string       `json:"why,omitempty"`     // it failed, or is unfinished
	Seconds   float64      `json:"seconds"`
	// Cost is read from the run, and kept since `rein clean` may remove that first.
	Cost journal.Cost `json:"cost"`
	// Lost was spent by earlier runs of the trial, which were removed before they had finished.
	Lost meter.Money `json:"lost,omitempty"`
}

func (t Trial) judged() bool { return t.Verdict == eval.Passed || t.Verdict == eval.Failed }

func (c *stored) spent() (sum journal.Cost) {
	for _, t := range c.Trials {
		sum = sum.Plus(t.Cost)
		sum.USD += t.Lost
	}
	return sum
}

func (s *Service) path(elem ...string) string {
	return filepath.Join(paths.Resolve(s.Runs.Home), "comparisons", filepath.Join(elem...))
}

func (s *Service) trialDir(id string, trial int) string {
	return s.path(id, "trials", strconv.Itoa(trial+1))
}

func (s *Service) write(id, name string, value any) error {
	return atomicfile.Replace(s.path(id, name), atomicfile.Options{Private: true}, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(value)
	})
}

func (s *Service) save(c *stored) error {
	c.Updated = time.Now()
	return s.write(c.ID, recordFile, c)
}

func (s *Service) read(id, name string, into any) error {
	data, err := os.ReadFile(s.path(id, name))
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", s.path(id, name), err)
	}
	return nil
}

func (s *Service) load(id string) (*stored, error) {
	c := &stored{}
	err := s.read(id, recordFile, c)
	switch {
	case c.Version > version:
		return nil, fmt.Errorf("comparison %s was stored by a later rein; upgrade to open it", id)
	case err != nil:
		return nil, err
	case c.Version != version || c.ID != id || len(c.Trials) == 0 || !slices.EqualFunc(c.Trials, c.trials(), sameTrial):
		return nil, fmt.Errorf("%s is damaged: its trials are not those of its plan", s.path(id, recordFile))
	default:
		return c, nil
	}
}

func sameTrial(a, b Trial) bool {
	return a.Contender == b.Contender && a.Case == b.Case && a.Round == b.Round
}

// ids lists the comparisons, newest first.
func (s *Service) ids() (ids []string) {
	for _, dir := range slices.Backward(paths.Entries(s.path())) {
		if paths.Exists(filepath.Join(dir, recordFile)) {
			ids = append(ids, filepath.Base(dir))
		}
	}
	return ids
}

// ErrNotFound is wrapped by the error of a name that no comparison has.
var ErrNotFound = errors.New("there is no comparison")

// find takes an id, a unique prefix of one, or "last".
func (s *Service) find(name string) (string, error) {
	ids := s.ids()
	if name == "last" && len(ids) > 0 {
		return ids[0], nil
	}
	switch ids = slices.DeleteFunc(ids, func(id string) bool { return name == "" || !strings.HasPrefix(id, name) }); len(ids) {
	case 0:
		return "", fmt.Errorf("%w %q; `rein compare list` lists them", ErrNotFound, name)
	case 1:
		return ids[0], nil
	default:
		return "", fmt.Errorf("%q could be %s; give more of the id", name, plain.Some(ids, 3))
	}
}

// lock waits a little, since whoever asks whether a comparison is running holds its lock for a moment.
func (s *Service) lock(ctx context.Context, id string) (unlock func(), err error) {
	patience, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if unlock, err = filelock.File(patience, s.path(id, lockFile)); errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("comparison %s %w", id, journal.ErrLive)
	}
	return unlock, err
}

func (s *Service) running(id string) bool { return filelock.Held(s.path(id, lockFile)) }

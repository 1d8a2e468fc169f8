package journal

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/text/plain"
)

// Summary is one line of the list of runs.
type Summary struct {
	ID      string    `json:"id"`
	Flow    string    `json:"flow"`
	Fake    bool      `json:"fake"`
	Remote  bool      `json:"remote"` // a fleet runs it, and this is a copy
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Subject
	Standing
	Lapsed  int             `json:"lapsed,omitempty"` // questions whose time has run out, which Waiting leaves out
	Options json.RawMessage `json:"-"`                // how it was launched

	key int64
}

// Standing is the part of a Summary that changes as the run goes.
type Standing struct {
	Status  engine.RunStatus `json:"status"`
	Cause   protocol.Cause   `json:"cause,omitempty"`
	Waiting int              `json:"waiting"` // steps that wait for a person
	Jobs    engine.Jobs      `json:"jobs,omitzero"`
	Cost

	deadlines string // of the questions
}

// Filter narrows the list of runs. The zero Filter matches every run.
type Filter struct {
	Flow     string
	Project  string
	Find     string // words that must all be in the id, the flow, the project's name or the start of the task
	Statuses []engine.RunStatus
	// Failed admits, besides Statuses, the runs that failed, went over budget, were interrupted or have a failed job.
	Failed  bool
	Remote  bool      // only copies of a fleet's runs
	Waiting bool      // only runs in which a step waits for a person
	Before  time.Time // only runs last updated before this time
	Since   time.Time // only runs last updated at this time or later
	Limit   int
	Offset  int
	// WaitingFirst puts the runs in which a step waits for a person ahead of the others.
	WaitingFirst bool

	notWaiting bool
}

// ErrNoRun is wrapped by the error of a name that matches no run.
var ErrNoRun = errors.New("no run")

const summaryColumns = "key, id, flow, fake, remote, started, updated, status, cause, usd, estimated, unpriced, " +
	"waiting, options, jobs, jobs_ok, jobs_failed, project, title, deadlines"

func (s *Store) summaries(clauses string, args ...any) ([]Summary, error) {
	return collect(s, func(rows *sql.Rows) (r Summary, err error) {
		var started, updated int64
		err = rows.Scan(&r.key, &r.ID, &r.Flow, &r.Fake, &r.Remote, &started, &updated, &r.Status, &r.Cause,
			&r.USD, &r.Estimated, &r.Unpriced, &r.Waiting, (*[]byte)(&r.Options), &r.Jobs.Total, &r.Jobs.OK, &r.Jobs.Failed,
			&r.Project, &r.Title, &r.deadlines)
		r.Started, r.Updated = time.UnixMilli(started).UTC(), time.UnixMilli(updated).UTC()
		return r, err
	}, "SELECT "+summaryColumns+" FROM runs "+clauses, args...)
}

func (s *Store) stored(id string) (Summary, error) {
	found, err := s.summaries("WHERE id = ?", id)
	if err != nil {
		return Summary{}, err
	}
	if len(found) == 0 {
		return Summary{}, fmt.Errorf("there is %w %q; `rein runs` lists them", ErrNoRun, id)
	}
	return found[0], nil
}

// Find returns the run with this id or unique prefix, or the newest for "last".
func (s *Store) Find(name string) (Summary, error) {
	var found []Summary
	var err error
	if name == "last" {
		found, err = s.summaries("ORDER BY key DESC LIMIT 1")
	} else if name != "" {
		found, err = s.summaries("WHERE id >= ?1 AND id < ?1 || x'ff' ORDER BY id LIMIT 4", name)
	}
	switch {
	case err != nil:
		return Summary{}, err
	case len(found) == 0 && name == "last":
		return Summary{}, fmt.Errorf("there is %w yet; `rein list` shows the flows that you can run", ErrNoRun)
	case len(found) == 0 && s.wasRecorded(name):
		return Summary{}, fmt.Errorf("there is %w %q in the journal, though it has a folder: %s", ErrNoRun, name, s.WhyLost())
	case len(found) == 0:
		return Summary{}, fmt.Errorf("there is %w %q; `rein runs` lists them", ErrNoRun, name)
	case len(found) > 1 && found[0].ID != name:
		var ids []string
		for _, run := range found {
			ids = append(ids, run.ID)
		}
		return Summary{}, fmt.Errorf("%q begins more than one run's id, among them %s; give more of it", name, strings.Join(ids, ", "))
	}
	return s.withLiveStatus(found[0]), nil
}

// withLiveStatus reports a run as interrupted if it is stored as running but no process holds it. It also
// applies the time limits of its questions.
func (s *Store) withLiveStatus(run Summary) (live Summary) {
	defer live.lapse(time.Now())
	if run.Status != engine.RunRunning || run.Remote || s.Live(run.ID) {
		return run
	}
	if now, err := s.stored(run.ID); err == nil && now.Status != engine.RunRunning {
		return now // it ended between the query and the probe
	}
	run.Status, run.Cause = engine.RunInterrupted, protocol.CauseInterrupted
	return run
}

// List returns runs, newest first.
func (s *Store) List(f Filter) ([]Summary, error) {
	if f.WaitingFirst {
		return s.listAskingFirst(f)
	}
	if f.Failed {
		f.Statuses = append(slices.Clip(f.Statuses), engine.RunFailed, engine.RunOverBudget, engine.RunInterrupted)
	}
	where, args := f.clauses()
	where += " ORDER BY key DESC"
	if f.Limit > 0 {
		// Only its lock tells a running run from an interrupted one, so each that is stored as running may yet be dropped.
		where, args = where+" LIMIT ? + (SELECT count(*) FROM runs WHERE status = 'running')", append(args, f.Offset+f.Limit)
	}
	stored, err := s.summaries(where, args...)
	runs := []Summary{}
	for _, run := range stored {
		if f.Limit > 0 && len(runs) == f.Offset+f.Limit {
			break
		}
		run = s.withLiveStatus(run)
		if len(f.Statuses) == 0 || slices.Contains(f.Statuses, run.Status) || f.Failed && run.Jobs.Failed > 0 {
			runs = append(runs, run)
		}
	}
	return runs[min(f.Offset, len(runs)):], err
}

func (f Filter) clauses() (where string, args []any) {
	where = "WHERE true"
	and := " AND "
	if f.Waiting { // Few runs wait, so the plus keeps SQLite to the index of statuses.
		and += "+"
	}
	if f.Flow != "" {
		where, args = where+and+"flow = ?", append(args, f.Flow)
	}
	if f.Remote {
		where += " AND remote"
	}
	if f.Project != "" {
		where, args = where+and+"project = ?", append(args, f.Project)
	}
	if f.Waiting {
		where, args = where+" AND "+asksAt, append(args, time.Now().UnixMilli())
	} else if f.notWaiting {
		where, args = where+" AND NOT "+asksAt, append(args, time.Now().UnixMilli())
	}
	for word := range strings.FieldsSeq(plain.Fold(f.Find)) {
		where, args = where+" AND instr(words, ?)", append(args, word)
	}
	if !f.Before.IsZero() {
		where, args = where+" AND updated < ?", append(args, f.Before.UnixMilli())
	}
	if !f.Since.IsZero() {
		where, args = where+" AND updated >= ?", append(args, f.Since.UnixMilli())
	}
	if len(f.Statuses) > 0 {
		where += " AND (status IN ('running'" + strings.Repeat(", ?", len(f.Statuses)) + ")"
		for _, status := range f.Statuses {
			args = append(args, status)
		}
		if f.Failed {
			where += " OR jobs_failed > 0"
		}
		where += ")"
	}
	return where, args
}

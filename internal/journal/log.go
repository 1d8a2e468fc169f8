package journal

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
)

// Log is a handle for appending to one run. It holds the run's lock, so only one process has it at a time.
type Log struct {
	store *Store
	lock  *flock.Flock
	head  Summary // as stored; its key is zero until the first Append

	events int // how many are stored
	billed int // how many of the run's charges are stored
	insert *sql.Stmt
}

// Create locks a new run. Nothing is stored until the first Append.
func (s *Store) Create(head Summary) (*Log, error) {
	lock, err := s.lock(head.ID)
	if err != nil {
		return nil, err
	}
	return &Log{store: s, lock: lock, head: Summary{ID: head.ID, Flow: head.Flow, Fake: head.Fake, Remote: head.Remote, Options: head.Options}}, nil
}

// Take locks a stored run, and replays its events to return its state.
func (s *Store) Take(id string) (*Log, *engine.Run, error) {
	lock, err := s.lock(id)
	if err != nil {
		return nil, nil, err
	}
	log := &Log{store: s, lock: lock}
	run, err := log.load(id)
	if err != nil {
		log.Close()
		return nil, nil, err
	}
	return log, run, nil
}

func (l *Log) load(id string) (run *engine.Run, err error) {
	if l.head, err = l.store.stored(id); err != nil {
		return nil, err
	}
	if run, l.events, err = l.store.replay(l.head); err != nil {
		return nil, err
	}
	l.billed = len(run.Bill())
	return run, nil
}

// Read returns a run's current state without locking it.
func (s *Store) Read(head Summary) (*engine.Run, error) {
	run, _, err := s.replay(head)
	return run, err
}

func (s *Store) replay(head Summary) (*engine.Run, int, error) {
	events, err := s.Events(head, 0)
	if err != nil {
		return nil, 0, err
	}
	if len(events) == 0 {
		return nil, 0, fmt.Errorf("run %s has been removed", head.ID)
	}
	run, err := engine.Replay(events)
	if err != nil {
		return nil, 0, fmt.Errorf("reading run %s: %w", head.ID, err)
	}
	return run, len(events), nil
}

// Events returns a run's events after the first skip.
func (s *Store) Events(head Summary, skip int) ([]protocol.Event, error) {
	bodies, err := collect(s, func(rows *sql.Rows) (body []byte, err error) {
		err = rows.Scan(&body)
		return body, err
	}, "SELECT body FROM events WHERE run = ? AND seq > ? ORDER BY seq", head.key, skip)
	if err != nil || len(bodies) == 0 {
		return nil, err
	}
	// A run's first event holds the whole flow, and takes about as long to decode as all the others.
	events := make([]protocol.Event, len(bodies))
	var first errgroup.Group
	first.Go(func() error { return json.Unmarshal(bodies[0], &events[0]) })
	for i := 1; i < len(bodies) && err == nil; i++ {
		err = json.Unmarshal(bodies[i], &events[i])
	}
	if err := cmp.Or(first.Wait(), err); err != nil {
		return nil, s.explain("reading", err)
	}
	return events, nil
}

// WriteEvents writes a run's events as they are stored, one on each line.
func (s *Store) WriteEvents(head Summary, w io.Writer) error {
	_, err := collect(s, func(rows *sql.Rows) (int, error) {
		var body sql.RawBytes
		if err := rows.Scan(&body); err != nil {
			return 0, err
		}
		return fmt.Fprintf(w, "%s\n", body)
	}, "SELECT body FROM events WHERE run = ? ORDER BY seq", head.key)
	return err
}

// Head is the run's summary, as it was last stored.
func (l *Log) Head() Summary { return l.head }

// Len is how many events are stored.
func (l *Log) Len() int { return l.events }

// Close releases the run's lock.
func (l *Log) Close() {
	if l.insert != nil {
		l.insert.Close()
	}
	if l.head.key == 0 {
		os.Remove(l.lock.Path())
	}
	l.lock.Close()
}

// Append durably stores events and the answers to requests in one transaction. The events must already have been
// applied to run.
func (l *Log) Append(run *engine.Run, events []protocol.Event, answers ...Answer) (err error) {
	if l.insert == nil {
		if l.insert, err = l.store.db.Prepare("INSERT INTO events (run, seq, body) VALUES (?, ?, ?)"); err != nil {
			return l.store.explain("writing", err)
		}
	}
	head, charges := l.summarise(run), run.Bill()[l.billed:]
	if len(events) == 1 && len(charges)+len(answers) == 0 && l.hasStored(head) {
		err = l.storeEvents(l.insert, head.key, events) // a single statement is atomic, and is cheaper
	} else {
		err = l.store.transact(func(tx *sql.Tx) error {
			if err := l.storeHead(tx, &head); err != nil {
				return err
			}
			if err := l.storeEvents(tx.Stmt(l.insert), head.key, events); err != nil {
				return err
			}
			if err := storeCharges(tx, head, charges); err != nil {
				return err
			}
			return storeAnswers(tx, answers)
		})
	}
	if err != nil {
		return l.store.explain("writing", err)
	}
	l.store.wrote.Store(true)
	l.head, l.events, l.billed = head, l.events+len(events), l.billed+len(charges)
	return nil
}

func (l *Log) storeEvents(insert *sql.Stmt, run int64, events []protocol.Event) error {
	for i, e := range events {
		body, err := json.Marshal(e)
		if err != nil {
			return err
		}
		if _, err := insert.Exec(run, l.events+i+1, string(body)); err != nil {
			return err
		}
	}
	return nil
}

func storeCharges(tx *sql.Tx, head Summary, charges []engine.Billed) error {
	for _, c := range charges {
		_, err := tx.Exec(`INSERT INTO charges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
			calls = calls + excluded.calls, input = input + excluded.input, output = output + excluded.output, usd = usd + excluded.usd,
			estimated = estimated OR excluded.estimated, unpriced = unpriced OR excluded.unpriced`,
			head.ID, c.At.Local().Format(time.DateOnly), c.Model, head.Flow, head.Fake,
			c.Calls, c.Usage.Prompt(), c.Usage.Output, c.USD, c.Estimated, c.Unpriced)
		if err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the run's events and folder. What it was charged stays on record.
func (l *Log) Remove() error {
	if err := os.RemoveAll(filepath.Join(l.store.Dir(l.head.ID), StepsFile)); err != nil {
		return err
	}
	err := l.store.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM events WHERE run = ?1; DELETE FROM requests WHERE run = ?1; DELETE FROM runs WHERE key = ?1`, l.head.key)
		return errors.Join(err, tally(tx, l.head, -1))
	})
	if err != nil {
		return l.store.explain("writing", err)
	}
	l.head.key = 0
	return errors.Join(os.RemoveAll(VaultDir(l.store.home, l.head.ID)), os.RemoveAll(l.store.Dir(l.head.ID)))
}

// Package journal is the append-only log of every run's events, in SQLite. The
// events are the truth; the runs and charges tables are summaries of them,
// written in the same transactions, so that listing needs no replay.
package journal

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	busyTimeout = 30 * time.Second
	openRetry   = 20 * time.Millisecond
	// logPages is the checkpoint threshold of the write-ahead log. A short log is soon overwritten in place, which
	// syncs faster than growing it, and leaves the next process little to read.
	logPages = 128
)

// Store is the journal of one state folder. Any number of processes may share it.
type Store struct {
	home  string
	db    *sql.DB
	wrote atomic.Bool // since the last Checkpoint
}

// Open opens the journal in the state folder home, creating both if need be.
func Open(home string) (*Store, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("making the state folder: %w; set REIN_HOME to a folder that you can write to", err)
	}
	settings := url.Values{
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "synchronous(FULL)",
			fmt.Sprintf("wal_autocheckpoint(%d)", logPages), "secure_delete(ON)",
			"fullfsync(ON)", // On macOS, a plain sync leaves the data in the disk's cache.
		},
		"_txlock": {"immediate"},
	}
	s := &Store{home: home}
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(s.path()), RawQuery: settings.Encode()}
	var err error
	if s.db, err = sql.Open("sqlite", address.String()); err != nil {
		return nil, s.explain("opening", err)
	}
	s.db.SetMaxOpenConns(1)
	// Turning the write-ahead log on does not wait for other processes, so creation is retried.
	for giveUp := time.Now().Add(busyTimeout); ; time.Sleep(openRetry) {
		if err = s.migrate(); code(err) != sqlite3.SQLITE_BUSY || time.Now().After(giveUp) {
			break
		}
	}
	if err == nil {
		return s, nil
	}
	if !errors.Is(err, errNewer) || !s.hasLog() { // closing would checkpoint a newer version's log
		s.db.Close()
	}
	return nil, s.explain("opening", err)
}

func (s *Store) hasLog() bool {
	info, err := os.Stat(s.path() + "-wal")
	return err == nil && info.Size() > 0
}

// Close closes the journal. A process that is about to end need only Checkpoint,
// which spares the next process making the write-ahead log again.
func (s *Store) Close() error { return errors.Join(s.Checkpoint(), s.db.Close()) }

// Dir is the folder of a run.
func (s *Store) Dir(id string) string { return Dir(s.home, id) }

// Dir is the folder of a run, in the state folder home.
func Dir(home, id string) string { return filepath.Join(home, "runs", id) }

// VaultDir is the folder of the secrets that were taken out of a run's texts. It lies apart from the
// run's own, which people pass around.
func VaultDir(home, id string) string { return filepath.Join(home, "secrets", id) }

// Home is the state folder.
func (s *Store) Home() string { return s.home }

func (s *Store) path() string { return filepath.Join(s.home, "rein.db") }

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row
}

func (s *Store) transact(work func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // err is the more useful error
		return err
	}
	defer s.wrote.Store(true)
	return tx.Commit()
}

// collect runs a query and scans each of its rows.
func collect[T any](s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	all, err := collectIn(s.db, scan, query, args...)
	return all, s.explain("reading", err)
}

func collectIn[T any](q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// explain wraps err in a Fault that names the journal's path and, if one is known, the remedy.
func (s *Store) explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	remedy := ""
	switch code(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		remedy = "; the disk may be full: free some space. What was recorded is safe"
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM:
		remedy = "; make its folder writable, or set REIN_HOME to one that is"
	case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
		remedy = "; the file is damaged: move it and its -wal file aside to start a new journal"
	}
	return &Fault{fmt.Errorf("%s the journal %s: %w%s", doing, s.path(), err, remedy)}
}

// Fault is an error in reading or writing the journal itself, as opposed to a mistake in the request.
type Fault struct{ error }

func (f *Fault) Unwrap() error { return f.error }

package journal

import (
	"database/sql"
	"errors"
	"fmt"
)

// migrations holds the statements that take a store from each schema version to
// the next. A released entry never changes.
var migrations = []string{`
CREATE TABLE runs (
	key       INTEGER PRIMARY KEY,
	id        TEXT NOT NULL UNIQUE,
	flow      TEXT NOT NULL,
	fake      INTEGER NOT NULL,
	remote    INTEGER NOT NULL, -- a fleet runs it, and this is a copy
	started   INTEGER NOT NULL, -- Unix milliseconds
	updated   INTEGER NOT NULL,
	status    TEXT NOT NULL,
	cause     TEXT NOT NULL DEFAULT '',
	usd       INTEGER NOT NULL DEFAULT 0, -- 10^-12 dollars
	estimated INTEGER NOT NULL DEFAULT 0,
	unpriced  INTEGER NOT NULL DEFAULT 0,
	waiting   INTEGER NOT NULL DEFAULT 0, -- steps that wait for a person
	options   TEXT NOT NULL -- JSON: how the run was launched
);
CREATE INDEX runs_by_flow ON runs (flow, key);
CREATE INDEX runs_by_status ON runs (status, key);
-- tallies sums the runs by the hour in which they started, so that a rollup need not read them.
CREATE TABLE tallies (
	hour      INTEGER NOT NULL,
	flow      TEXT NOT NULL,
	status    TEXT NOT NULL,
	cause     TEXT NOT NULL,
	fake      INTEGER NOT NULL,
	runs      INTEGER NOT NULL,
	took      INTEGER NOT NULL, -- milliseconds
	usd       INTEGER NOT NULL,
	estimated INTEGER NOT NULL,
	unpriced  INTEGER NOT NULL,
	PRIMARY KEY (hour, flow, status, cause, fake)
) WITHOUT ROWID;
CREATE TABLE events (
	run  INTEGER NOT NULL,
	seq  INTEGER NOT NULL,
	body TEXT NOT NULL, -- JSON
	PRIMARY KEY (run, seq)
) WITHOUT ROWID;
CREATE TABLE charges (
	run       TEXT NOT NULL,
	day       TEXT NOT NULL,
	model     TEXT NOT NULL,
	flow      TEXT NOT NULL,
	fake      INTEGER NOT NULL,
	calls     INTEGER NOT NULL,
	input     INTEGER NOT NULL,
	output    INTEGER NOT NULL,
	usd       INTEGER NOT NULL,
	estimated INTEGER NOT NULL,
	unpriced  INTEGER NOT NULL,
	PRIMARY KEY (day, run, model)
) WITHOUT ROWID;
CREATE TABLE requests (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	run     INTEGER NOT NULL,
	body    TEXT NOT NULL, -- JSON: an event for the process that holds the run
	expires INTEGER NOT NULL,
	refusal TEXT -- NULL until it is answered; empty when it was taken
);
`, `
ALTER TABLE runs ADD COLUMN jobs        INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN jobs_ok     INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN jobs_failed INTEGER NOT NULL DEFAULT 0;
`, `
ALTER TABLE runs ADD COLUMN project   TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN title     TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN words     TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN deadlines TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_by_project ON runs (project, key);
`}

var errNewer = errors.New("a newer rein wrote it")

func schemaVersion(q querier) (version int, err error) {
	if err := q.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("%w (schema %d; this one reads up to %d); upgrade rein", errNewer, version, len(migrations))
	}
	return version, nil
}

func (s *Store) migrate() error {
	if version, err := schemaVersion(s.db); err != nil || version == len(migrations) {
		return err
	}
	if _, err := s.db.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return s.transact(func(tx *sql.Tx) error {
		version, err := schemaVersion(tx) // another process may have got here first
		if err != nil {
			return err
		}
		for _, statements := range migrations[version:] {
			if _, err := tx.Exec(statements); err != nil {
				return err
			}
		}
		if version < jobsSchema {
			if err := countOldJobs(tx); err != nil {
				return err
			}
		}
		if version < subjectSchema {
			if err := s.describeOldRuns(tx); err != nil {
				return err
			}
		}
		_, err = tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(migrations)))
		return err
	})
}

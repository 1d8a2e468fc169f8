package journal

import (
	"database/sql"
	"encoding/json"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
)

// jobsSchema is the version whose runs first counted their jobs.
const jobsSchema = 2

// countOldJobs fills in the jobs of the runs that an older schema stored. Only a run with keep_going is replayed, and
// one that cannot be is left for `rein show` to explain, so that it does not keep the whole journal shut.
func countOldJobs(tx *sql.Tx) error {
	keys, err := collectIn(tx, func(rows *sql.Rows) (key int64, err error) {
		err = rows.Scan(&key)
		return key, err
	}, `SELECT DISTINCT run FROM events WHERE instr(body, '"keep_going":true')`)
	if err != nil {
		return err
	}
	for _, key := range keys {
		run, err := replayOld(tx, key)
		if err != nil {
			return err
		} else if run == nil {
			continue
		}
		const update = "UPDATE runs SET jobs = ?, jobs_ok = ?, jobs_failed = ? WHERE key = ?"
		jobs := run.Jobs()
		if _, err := tx.Exec(update, jobs.Total, jobs.OK, jobs.Failed, key); err != nil {
			return err
		}
	}
	return nil
}

// replayOld gives no run if its events cannot be read.
func replayOld(tx *sql.Tx, key int64) (*engine.Run, error) {
	run := &engine.Run{}
	_, err := collectIn(tx, func(rows *sql.Rows) (none struct{}, err error) {
		var body sql.RawBytes
		if err = rows.Scan(&body); err == nil && run != nil && applyStored(run, body) != nil {
			run = nil
		}
		return none, err
	}, "SELECT body FROM events WHERE run = ? ORDER BY seq", key)
	return run, err
}

func applyStored(run *engine.Run, body []byte) error {
	var e protocol.Event
	if err := json.Unmarshal(body, &e); err != nil {
		return err
	}
	_, err := run.Apply(e)
	return err
}

// subjectSchema is the version whose runs first had a project, a title and deadlines.
const subjectSchema = 3

// describeOldRuns fills in what an older schema did not store. Only a run that waits for a person is replayed.
func (s *Store) describeOldRuns(tx *sql.Tx) error {
	heads, err := collectIn(tx, func(rows *sql.Rows) (head Summary, err error) {
		var stored []byte
		var task protocol.Ref
		err = rows.Scan(&head.key, &head.ID, &head.Flow, &head.Waiting, (*[]byte)(&head.Options), &stored)
		_ = json.Unmarshal(stored, &task) // A run may have no task.
		head.Subject = s.subjectOf(head, task)
		return head, err
	}, `SELECT key, id, flow, waiting, options, CASE WHEN json_valid(body) THEN body -> '$.start.frame.task' END
		FROM runs LEFT JOIN events ON run = key AND seq = 1`)
	if err != nil {
		return err
	}
	update, err := tx.Prepare("UPDATE runs SET project = ?, title = ?, words = ?, deadlines = ? WHERE key = ?")
	if err != nil {
		return err
	}
	defer update.Close()
	for _, head := range heads {
		if head.Waiting > 0 {
			run, err := replayOld(tx, head.key)
			if err != nil {
				return err
			} else if run != nil {
				_, head.deadlines = questionsOf(run)
			}
		}
		if _, err := update.Exec(head.Project, head.Title, head.words, head.deadlines, head.key); err != nil {
			return err
		}
	}
	return nil
}

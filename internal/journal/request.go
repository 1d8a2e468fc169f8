package journal

import (
	"database/sql"
	"encoding/json"
	"time"

	"rein/internal/engine/protocol"
)

// RequestLife is how long a request stays valid. It expires so that a request whose sender was killed is not applied by
// a later resume.
const RequestLife = 10 * time.Second

// Request is an event that another process has left for the one that holds a run.
type Request struct {
	ID    int64
	Event protocol.Event
}

// Answer says whether a Request was accepted.
type Answer struct {
	ID      int64
	Refusal string // empty if the event was accepted
}

// Post leaves an event for the process that holds the run.
func (s *Store) Post(head Summary, e protocol.Event) (id int64, err error) {
	body, err := json.Marshal(e)
	if err == nil {
		err = s.db.QueryRow("INSERT INTO requests (run, body, expires) VALUES (?, ?, ?) RETURNING id",
			head.key, string(body), time.Now().Add(RequestLife).UnixMilli()).Scan(&id)
	}
	return id, s.explain("writing", err)
}

// Answered reports whether a request has been accepted or refused.
func (s *Store) Answered(id int64) (answered bool, err error) {
	err = s.db.QueryRow("SELECT refusal IS NOT NULL FROM requests WHERE id = ?", id).Scan(&answered)
	return answered, s.explain("reading", err)
}

// Withdraw removes a request, and returns its answer if it had one.
func (s *Store) Withdraw(id int64) (*Answer, error) {
	var refusal sql.NullString
	if err := s.db.QueryRow("DELETE FROM requests WHERE id = ? RETURNING refusal", id).Scan(&refusal); err != nil || !refusal.Valid {
		return nil, s.explain("writing", err)
	}
	return &Answer{ID: id, Refusal: refusal.String}, nil
}

// Requests lists the run's unanswered requests that have not expired.
func (l *Log) Requests() ([]Request, error) {
	return collect(l.store, func(rows *sql.Rows) (r Request, err error) {
		var body []byte
		if err := rows.Scan(&r.ID, &body); err != nil {
			return r, err
		}
		return r, json.Unmarshal(body, &r.Event)
	}, "SELECT id, body FROM requests WHERE run = ? AND refusal IS NULL AND expires > ? ORDER BY id", l.head.key, time.Now().UnixMilli())
}

func storeAnswers(tx *sql.Tx, answers []Answer) error {
	for _, a := range answers {
		if _, err := tx.Exec("UPDATE requests SET refusal = ? WHERE id = ?", a.Refusal, a.ID); err != nil {
			return err
		}
	}
	return nil
}

package journal

import (
	"database/sql"
	"errors"
	"time"

	"rein/internal/engine"
)

// headInterval is how often a summary is stored when only its time has changed. It saves most transactions from writing
// a second database page.
const headInterval = time.Second

func (l *Log) summarise(run *engine.Run) Summary {
	head := l.head
	head.Status, head.Cause, head.USD = run.Status(), "", run.Spent().USD
	if why := run.Why(); why != nil {
		head.Cause = why.Cause
	}
	head.Jobs = run.Jobs()
	head.Waiting, head.deadlines = questionsOf(run)
	if head.key == 0 {
		head.Subject = l.store.subjectOf(head, run.Frame().Task)
	}
	for _, charge := range run.Bill()[l.billed:] {
		head.Estimated, head.Unpriced = head.Estimated || charge.Estimated, head.Unpriced || charge.Unpriced
	}
	var latest time.Time
	head.Started, latest = run.Span()
	if head.Standing != l.head.Standing || latest.Sub(head.Updated) >= headInterval {
		head.Updated = latest
	}
	return head
}

func (l *Log) hasStored(head Summary) bool {
	return head.key != 0 && head.Standing == l.head.Standing && head.Updated.Equal(l.head.Updated)
}

func (l *Log) storeHead(tx *sql.Tx, head *Summary) error {
	if l.hasStored(*head) {
		return nil
	}
	if err := errors.Join(tally(tx, l.head, -1), tally(tx, *head, 1)); err != nil {
		return err
	}
	if head.key == 0 {
		return tx.QueryRow(`INSERT INTO runs (id, flow, fake, remote, started, updated, status, cause, usd, estimated, unpriced, waiting, options,
			jobs, jobs_ok, jobs_failed, project, title, words, deadlines)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key`,
			head.ID, head.Flow, head.Fake, head.Remote, head.Started.UnixMilli(),
			head.Updated.UnixMilli(), head.Status, head.Cause, head.USD, head.Estimated, head.Unpriced, head.Waiting, string(head.Options),
			head.Jobs.Total, head.Jobs.OK, head.Jobs.Failed, head.Project, head.Title, head.words, head.deadlines).Scan(&head.key)
	}
	_, err := tx.Exec(`UPDATE runs SET updated = ?, status = ?, cause = ?, usd = ?, estimated = ?, unpriced = ?, waiting = ?,
		jobs = ?, jobs_ok = ?, jobs_failed = ?, deadlines = ? WHERE key = ?`,
		head.Updated.UnixMilli(), head.Status, head.Cause, head.USD, head.Estimated, head.Unpriced, head.Waiting,
		head.Jobs.Total, head.Jobs.OK, head.Jobs.Failed, head.deadlines, head.key)
	return err
}

package journal

import (
	"errors"
	"time"
)

// checkpointPatience is far longer than any rein reads or writes at a stretch.
const checkpointPatience = 5 * time.Second

var errHeldUp = errors.New("another program is reading it, so its newest events are only in the -wal file beside it")

// Checkpoint moves what this Store has written from the write-ahead log into the database
// file, which then holds it alone. SQLite would do so only for the last process to close it.
func (s *Store) Checkpoint() error {
	if !s.wrote.Swap(false) {
		return nil
	}
	// A passive checkpoint holds no other process up. It stops short while one of them
	// reads an older state, and the file is whole only once it has moved the entire log.
	return s.checkpoint("PASSIVE")
}

func (s *Store) checkpoint(mode string) error {
	for giveUp := time.Now().Add(checkpointPatience); ; time.Sleep(time.Millisecond) {
		var busy, logged, moved int
		err := s.db.QueryRow("PRAGMA wal_checkpoint("+mode+")").Scan(&busy, &logged, &moved)
		if err != nil || busy == 0 && moved == logged {
			return s.explain("completing", err)
		}
		if time.Now().After(giveUp) {
			return s.explain("completing", errHeldUp)
		}
	}
}

// Scrub empties the write-ahead log, in which the events of removed runs could still be read.
func (s *Store) Scrub() error {
	// This kind waits for other processes' reads and writes, but not for their checkpoints.
	return s.checkpoint("TRUNCATE")
}

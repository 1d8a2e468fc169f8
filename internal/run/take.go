package run

import (
	"cmp"
	"errors"
	"fmt"

	"rein/internal/engine"
	"rein/internal/journal"
	"rein/internal/run/pulse"
	"rein/internal/sys/proc"
)

// held is a stored run that this process has taken.
type held struct {
	log       *journal.Log
	run       *engine.Run
	survivors int // processes that its last rein left behind
}

// take takes a run. If its last process was killed, what that left running is
// ended before anything else is done.
func take(store *journal.Store, id string) (h held, err error) {
	if h.log, h.run, err = store.Take(id); err != nil || h.run.Status() != engine.RunRunning || h.log.Head().Remote {
		return h, err
	}
	if h.survivors, err = proc.LedgerIn(store.Home()).EndSurvivors(id); err == nil {
		_, err = commit(h.log, h.run, h.run.Crash())
	}
	if h.survivors > 0 { // They may have been writing until now.
		pulse.In(store.Dir(id)).Beat()
	}
	if err != nil {
		h.log.Close()
	}
	return h, err
}

// takeStopped takes a run that a person has named, in order to set it going.
func (svc *Service) takeStopped(run string) (held, error) {
	store, head, err := svc.find(run)
	if err := cmp.Or(err, svc.RefuseAgents()); err != nil {
		return held{}, err
	}
	h, err := take(store, head.ID)
	if errors.Is(err, journal.ErrLive) {
		err = fmt.Errorf("%w; `rein show %s` shows how it is going, and `rein cancel %[2]s` stops it", err, head.ID)
	}
	return h, err
}

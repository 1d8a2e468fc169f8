package run

import (
	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/sys/proc"
)

// endServers ends what steps have kept running. A parked run keeps it, for the person who is asked and for the steps after.
func endServers(home, id string, run *engine.Run) (err error) {
	if run.Status() != engine.RunParked && run.Flow().AnyStep((*flow.Step).KeepsRunning) {
		_, err = proc.LedgerIn(home).EndSurvivors(id)
	}
	return err
}

// remarkOnServers names the steps whose servers a resumed run no longer has.
func (s *Session) remarkOnServers() {
	for _, pass := range s.run.Passes() {
		if s.run.Status() != engine.RunParked && pass.Step != nil && pass.Step.KeepsRunning() && pass.Result.Failure == nil {
			s.Notice.Remark("what %s kept running was ended when the run stopped; `rein resume %s --from %[1]s` starts it again", pass.Path, s.ID)
		}
	}
}

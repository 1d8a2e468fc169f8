package run

import (
	"context"
	"fmt"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/flow"
	"rein/internal/journal"
	"rein/internal/sys/paths"
)

// otherRuns lists the runs that filter chooses and that work in this run's own folder, or above or below it.
func (s *Session) otherRuns(filter journal.Filter) (ids []string) {
	if !s.prepared.Model.AnyStep((*flow.Step).Paid) {
		return nil
	}
	runs, _ := s.store.List(filter) // This only adds to what a person is told.
	for _, head := range runs {
		other, err := OptionsOf(head)
		overlaps := paths.Holds(other.Workdir, s.prepared.Workdir) || paths.Holds(s.prepared.Workdir, other.Workdir)
		if err == nil && head.ID != s.ID && !head.Remote && other.Worktree == "" && overlaps {
			ids = append(ids, head.ID)
		}
	}
	return ids
}

func (s *Session) remarkOnOtherRuns() {
	if live := s.otherRuns(journal.Filter{Statuses: []engine.RunStatus{engine.RunRunning}}); len(live) > 0 {
		s.Notice.Remark("another run is at work in this folder: %s. Each sees what the other has finished, and a step stops "+
			"if both change the same lines at once; --worktree keeps them apart", some(live))
	}
}

// overwrittenByOthers is the warning of a run whose work another run has changed while both were going.
func (s *Session) overwrittenByOthers(ctx context.Context) error {
	started, _ := s.run.Span()
	if s.prepared.Worktree != "" {
		return nil
	}
	others := s.otherRuns(journal.Filter{Since: started})
	if len(others) == 0 {
		return nil
	}
	// What changed during a plain command cannot be told from that command's own doing, so only agents' work is looked for.
	changes := slices.DeleteFunc(s.run.History("").Own, func(c history.Change) bool {
		u, _ := s.run.Unit(c.Path)
		return u.Step == nil || u.Step.Kind == flow.KindRun
	})
	work, err := netChange(ctx, s.runner.Trees, changes, func(history.Change, string) bool { return true })
	if err != nil {
		return err
	}
	now, err := s.runner.Trees.Read(work.New.Names()...)
	present, left := now.Versions(), work.New.Versions()
	if changed := work.New.Where(func(name string) bool { return present[name] != left[name] }); err == nil && len(changed) > 0 {
		return fmt.Errorf("this run's work on %s has been changed since, while another run was at work in this folder: %s",
			some(changed.Names()), some(others))
	}
	return err
}

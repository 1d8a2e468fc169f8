package schedulerun

import (
	"fmt"
	"slices"

	"rein/internal/run"

	"rein/internal/schedule"
)

// grant notes what a job's agent has now, as a person enables the job.
func (s *Service) grant(job *schedule.Job) error {
	if job.Flow != "" {
		return nil
	}
	runs, err := run.New(s.configOf(job.Launch))
	if err != nil {
		return err
	}
	t, err := turnOf(runs, *job)
	if err == nil {
		job.Grant = schedule.Permissions{Dir: t.agent.Dir, Tools: t.tools}
	}
	return err
}

// granting is apply for a scaffold that enables its jobs. It needs their agents' files to be written.
func (s *Service) granting(apply jobChange) jobChange {
	return func(state *schedule.State) []schedule.Change {
		changes := apply(state)
		for _, c := range changes {
			if c.Job.Enabled {
				_ = s.grant(c.Job) // the job's first slot says what is wrong with its agent
			}
		}
		return changes
	}
}

// withinGrant refuses a turn that would get more than a person enabled.
func (t *turn) withinGrant() error {
	remedy := fmt.Sprintf("if that is meant, run `rein schedule enable %s`", t.ID)
	if t.agent.Dir != t.Grant.Dir {
		return fmt.Errorf("%s works in %s, which the job was not enabled for; %s", t.agent.ID, t.agent.Dir, remedy)
	}
	for _, tool := range t.tools {
		if !slices.Contains(t.Grant.Tools, tool) {
			return fmt.Errorf("the policy of %s now grants %s, which the job was not enabled with; %s", t.agent.ID, tool, remedy)
		}
	}
	return nil
}

package schedulerun

import (
	"fmt"
	"slices"

	"rein/internal/run"
	"rein/internal/schedule"
)

// grant records the current folder and tools of a job's agent, when a person enables the job.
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

// granting wraps apply so that it also records the permissions of the jobs that it enables. The agents' files must have
// been written before it runs.
func (s *Service) granting(apply jobChange) jobChange {
	return func(state *schedule.State) []schedule.Change {
		changes := apply(state)
		for _, c := range changes {
			if c.Job.Enabled {
				_ = s.grant(c.Job) // the job's first slot will report the error
			}
		}
		return changes
	}
}

// withinGrant returns an error if the agent's folder has changed, or it has gained a tool, since a person enabled the
// job.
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

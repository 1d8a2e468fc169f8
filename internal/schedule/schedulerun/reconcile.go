package schedulerun

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/flow/timetable"
	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/sys/paths"
	"rein/internal/team"
	"rein/internal/team/change"
	"rein/internal/team/recipe"
	"rein/internal/team/teamrun"
)

// Reconcile implements team.Reconciler. It plans on a copy of the state, and applies the same change to the stored
// state once the files are written.
func (s *Service) Reconcile(set *change.Set, request team.JobRequest) (*team.JobReport, error) {
	report := &team.JobReport{OK: true, Desired: len(request.Jobs)}
	if report.Note, report.Message = whyNoJobs(request); report.Note != "" {
		return report, nil
	}
	state, err := s.store.Read()
	if err != nil {
		return nil, err
	}
	request.Jobs = slices.Concat(request.Jobs, stillInstalled(state, request))
	apply, err := s.changeFor(set, request)
	if err != nil {
		return nil, err
	}
	changes := apply(state)
	if request.Occasion == team.Scaffolded && len(changes) == 0 {
		report.Note = "no-cron-jobs"
	}
	for _, c := range changes {
		report.Changed = report.Changed || c.Action != schedule.Unchanged
		report.Results = append(report.Results, resultOf(string(c.Action), c.Job))
	}
	for _, job := range state.Jobs {
		if request.Occasion == team.Removed && job.Orphaned == "" && mentions(job, request.Owner) {
			kept := resultOf("kept", job)
			kept.Reason = "mentions-teamId"
			report.Ambiguous = append(report.Ambiguous, kept)
		}
	}
	if request.Occasion == team.Scaffolded && s.sayOf(request.Consent) == schedule.EnableAll && len(changes) > 0 {
		set.Last = s.storing(s.granting(apply))
	} else if report.Changed {
		set.Last = s.storing(apply)
	}
	if request.Occasion == team.Scaffolded && len(changes) > 0 {
		report.Message, err = s.recordInFolder(set, request.Owner, changes)
	}
	return report, err
}

func whyNoJobs(request team.JobRequest) (code, message string) {
	switch {
	case request.Occasion != team.Scaffolded:
		return "", ""
	case request.Consent == team.ConsentSkipped:
		return "cron-skipped", "the jobs were left out, so none was changed"
	case request.Consent == team.ConsentOff:
		return "cron-installation-off", "cronInstallation is off, so no job was changed"
	case request.Consent == team.ConsentDeclined:
		return "cron-installation-declined", "the jobs were declined, so none was changed"
	default:
		return "", ""
	}
}

func stillInstalled(state *schedule.State, request team.JobRequest) []recipe.CronJob {
	return slices.DeleteFunc(slices.Clone(request.IfInstalled), func(entry recipe.CronJob) bool {
		job := state.JobFrom(sourceOf(request), entry.ID)
		return job == nil || job.Orphaned != ""
	})
}

type jobChange func(*schedule.State) []schedule.Change

func (s *Service) changeFor(set *change.Set, request team.JobRequest) (jobChange, error) {
	owner := schedule.Owner(request.Owner)
	w, err := teamsOf(s.runs).Open(teamrun.Options{})
	if err != nil {
		return nil, err
	}
	switch request.Occasion {
	case team.Removed:
		return func(state *schedule.State) []schedule.Change {
			return state.Retire(owner, func(job *schedule.Job) bool {
				ofItsAgents := job.Launch.Workspace == w.Dir && slices.Contains(request.Agents, job.Turn.Agent)
				return job.Turn.Owner == owner || paths.Within(owner.Dir, job.Flow) || ofItsAgents ||
					request.IncludeAmbiguous && mentions(job, request.Owner)
			})
		}, nil
	case team.Restored:
		return func(state *schedule.State) []schedule.Change { return state.Restore(owner) }, nil
	case team.Migrated:
		moved := func(old schedule.Owner) bool {
			return old.Kind == owner.Kind && old.ID == owner.ID && old.Dir != owner.Dir && !set.Exists(old.Dir)
		}
		return func(state *schedule.State) []schedule.Change { return state.Rehome(owner, moved) }, nil
	}
	wanted, err := s.wantedJobs(request, w.Dir)
	return func(state *schedule.State) []schedule.Change {
		return state.Reconcile(sourceOf(request), wanted, s.sayOf(request.Consent), s.clock.Now())
	}, err
}

func sourceOf(request team.JobRequest) schedule.Source {
	return schedule.Source{Owner: schedule.Owner(request.Owner), Recipe: request.RecipeID, Copy: request.CopyID, Role: request.Role}
}

func (s *Service) wantedJobs(request team.JobRequest, workspace string) (wanted []schedule.Job, err error) {
	launch := s.launchHere()
	launch.Workspace = workspace
	for _, job := range request.Jobs {
		times := []timetable.Line{{Cron: job.Schedule, Timezone: job.Timezone}}
		if _, err := timetable.New(times, time.UTC); err != nil {
			return nil, fmt.Errorf("%s: the job %s: %w; write five fields and a zone, as in \"30 2 * * 1-5\" and Europe/Paris", job.Pos, job.ID, err)
		}
		wanted = append(wanted, schedule.Job{ID: path.Join(request.Owner.ID, request.Role) + "/" + job.ID, Times: times, Launch: launch, Turn: schedule.Turn{
			Owner: schedule.Owner(request.Owner), Recipe: request.RecipeID, Copy: request.CopyID, Role: request.Role, Entry: job.ID,
			Name: job.Name, Description: job.Description, Agent: job.AgentID, OwnAgent: slices.Contains(request.Agents, job.AgentID),
			Message: job.Message, TimeoutSeconds: job.TimeoutSeconds, Announce: job.Announces(), Channel: job.Channel, To: job.To,
		}})
	}
	return wanted, nil
}

func (s *Service) sayOf(consent team.Consent) schedule.Say {
	switch {
	case consent == team.ConsentUnattended, s.runs.RefuseAgents() != nil:
		return schedule.Distrust
	case consent == team.ConsentEnable:
		return schedule.EnableAll
	default:
		return schedule.KeepStates
	}
}

// storing returns a function that applies a change to the stored state.
func (s *Service) storing(apply jobChange) func() error {
	return func() error {
		return s.store.Update(context.Background(), func(state *schedule.State) error {
			apply(state)
			return nil
		})
	}
}

// mentions reports whether a job's name or message contains an owner's id as a whole word, so shop-eu does not match
// shop.
func mentions(job *schedule.Job, owner team.Owner) bool {
	words := strings.FieldsFunc(job.Turn.Name+" "+job.Turn.Message, func(r rune) bool { return r != '-' && run.NotInAnID().MatchString(string(r)) })
	return slices.Contains(words, owner.ID) || slices.Contains(words, filepath.Base(owner.Dir))
}

func resultOf(action string, job *schedule.Job) team.JobResult {
	key := cmp.Or(job.Flow, hostKey(job.Turn))
	if job.Turn.Role != "" {
		key += ":role:" + job.Turn.Role
	}
	id := installedPrefix + job.ID
	return team.JobResult{
		Action: action, Key: key, InstalledCronID: id, ID: id, Name: cmp.Or(job.Turn.Name, job.ID), Enabled: job.Enabled,
	}
}

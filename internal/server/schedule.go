package server

import (
	"cmp"
	"net/http"
	"time"

	"rein/internal/app/flows"
	"rein/internal/flow"
	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/schedule"
	"rein/internal/schedule/schedulerun"
)

func (s *Server) scheduleRoutes(api *router) {
	reading(api, "GET /api/schedule", "List the timed jobs", s.listJobs)
	reading(api, "GET /api/schedule/outlook", "Say what a job's next run would be given. max_cost is 0 if no step costs anything", s.jobOutlook, "job")
	taking(api, "POST /api/schedule/enable", "Let a job run at its times", s.enableJob)
	taking(api, "POST /api/schedule/disable", "Stop a job from starting", s.disableJob)
	taking(api, "POST /api/schedule/run", "Start a job now, with options for this run alone", s.runJob)
}

func (s *Server) jobs() *schedulerun.Service { return s.app.Jobs(schedule.SystemClock{}) }

type jobList struct {
	Jobs     []timedJob  `json:"jobs"`
	DailyCap meter.Money `json:"daily_cap"`
	Spent    meter.Money `json:"spent_today"`
	Held     meter.Money `json:"held"`
}

type timedJob struct {
	ID       string           `json:"id"`
	Dir      string           `json:"dir"` // its project, or the folder of its team or agent
	Agent    string           `json:"agent,omitempty"`
	Message  string           `json:"message,omitempty"`
	Times    []string         `json:"times"`
	Enabled  bool             `json:"enabled"`
	Next     []time.Time      `json:"next"`
	Error    string           `json:"error,omitempty"` // why it has no times, or cannot be enabled
	LastRun  *journal.Summary `json:"last_run"`
	LastSkip *schedule.Slot   `json:"last_skip"` // null if a run has begun since
}

func (s *Server) listJobs(*http.Request) (*jobList, error) {
	all, err := s.jobs().List()
	if err != nil {
		return nil, err
	}
	list := &jobList{[]timedJob{}, all.DailyCap, all.Spent, all.Held}
	for _, job := range all.Jobs {
		list.Jobs = append(list.Jobs, s.timedJobOf(job))
	}
	return list, nil
}

func (s *Server) timedJobOf(job schedulerun.Job) timedJob {
	shown := timedJob{
		ID: job.ID, Dir: cmp.Or(job.Turn.Owner.Dir, job.Launch.StartDir), Agent: job.Turn.Agent, Message: clipped(job.Turn.Message),
		Times: []string{}, Enabled: job.Enabled, Next: job.Next, Error: cmp.Or(job.Orphaned, job.Error), LastSkip: job.LastSkip,
	}
	for _, line := range job.Times {
		shown.Times = append(shown.Times, line.String())
	}
	if last := job.LastRun; last != nil {
		if head, err := s.app.Runs.Find(last.Run); err == nil { // `rein clean` may have pruned it
			shown.LastRun = &head
		}
		if job.LastSkip != nil && job.LastSkip.At.Before(last.At) {
			shown.LastSkip = nil
		}
	}
	return shown
}

type jobOutlook struct {
	MaxCost   meter.Money   `json:"max_cost"` // 0 if no step costs anything
	Workdir   string        `json:"workdir"`
	Tools     []flow.Tool   `json:"tools"`
	Rehearsal bool          `json:"rehearsal"`
	NeedsTask bool          `json:"needs_task"`
	Task      *string       `json:"task"`
	Inputs    []flows.Input `json:"inputs"` // what the job has stored is their default
}

func (s *Server) jobOutlook(r *http.Request) (*jobOutlook, error) {
	o, err := s.jobs().Outlook(r.URL.Query().Get("job"))
	if err != nil {
		return nil, err
	}
	shown := &jobOutlook{
		MaxCost: o.MaxCost, Workdir: o.Workdir, Tools: append([]flow.Tool{}, o.Tools...), Rehearsal: o.Launch.Provider == "fake",
		Task: o.Launch.Task, Inputs: []flows.Input{},
	}
	if o.Flow == nil {
		return shown, nil
	}
	shown.NeedsTask = o.Flow.UsesTask()
	for _, input := range o.Flow.Inputs {
		if stored, has := o.Launch.Inputs[input.Name]; has {
			input.Default = &stored
		}
		shown.Inputs = append(shown.Inputs, flows.Input{Name: input.Name, Default: input.Default, Description: input.Description})
	}
	return shown, nil
}

type jobBody struct {
	Job string `json:"job"`
}

type launchBody struct {
	jobBody
	Task    *string           `json:"task"`
	Inputs  map[string]string `json:"inputs"`
	MaxCost maxCost           `json:"max_cost"`
}

func (b launchBody) options() run.Start {
	return run.Start{Task: b.Task, Inputs: b.Inputs, MaxCost: meter.Money(b.MaxCost)}
}

// changeJob looks the id up first, since the commands also take a team's name or a flow's path.
func (s *Server) changeJob(id string, change func(ids []string) (*schedulerun.Schedule, error)) (timedJob, error) {
	if _, err := s.jobs().Job(id); err != nil {
		return timedJob{}, err
	}
	changed, err := change([]string{id})
	if err != nil {
		return timedJob{}, err
	}
	return s.timedJobOf(changed.Jobs[0]), nil
}

func (s *Server) enableJob(r *http.Request, body launchBody) (timedJob, error) {
	return s.changeJob(body.Job, func(ids []string) (*schedulerun.Schedule, error) {
		return s.jobs().Enable(r.Context(), ids, body.options())
	})
}

func (s *Server) disableJob(r *http.Request, body jobBody) (timedJob, error) {
	return s.changeJob(body.Job, func(ids []string) (*schedulerun.Schedule, error) { return s.jobs().Disable(r.Context(), ids) })
}

func (s *Server) runJob(r *http.Request, body launchBody) (journal.Summary, error) {
	started, err := s.jobs().StartNow(r.Context(), body.Job, body.options())
	if err != nil {
		return journal.Summary{}, err
	}
	s.runs.DriveWith(started.ID, started.Drive)
	return s.standing(started.ID)
}

package server

import (
	"net/http"

	"rein/internal/engine/protocol"
)

type namedJob struct {
	Path  string          `json:"path"`
	Name  string          `json:"name"`
	Fate  protocol.Status `json:"fate"`
	Files []string        `json:"files,omitempty"` // that it has changed in the run's work, if they were asked for
}

type namedJobs struct {
	Jobs []namedJob `json:"jobs"`
}

// nameJobs gives files only when asked, since they cost some calls of git for each job.
func (s *Server) nameJobs(r *http.Request) (*namedJobs, error) {
	withFiles, err := flag(r, "files")
	if err != nil {
		return nil, err
	}
	if withFiles {
		return s.jobsWithFiles(r)
	}
	jobs, err := s.app.Runs.Jobs(r.PathValue("run"))
	list := make([]namedJob, len(jobs))
	for i, job := range jobs {
		list[i] = namedJob{Path: job.Path, Name: job.Name, Fate: job.Status}
	}
	return &namedJobs{list}, err
}

func (s *Server) jobsWithFiles(r *http.Request) (*namedJobs, error) {
	outcome, err := s.app.Runs.Summary(r.Context(), r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	list := make([]namedJob, len(outcome.Jobs))
	for i, job := range outcome.Jobs {
		list[i] = namedJob{Path: job.Path, Name: job.Name, Fate: job.Fate}
		if !job.Landed {
			continue
		}
		for _, file := range job.Files {
			list[i].Files = append(list[i].Files, file.Path)
		}
	}
	return &namedJobs{list}, nil
}

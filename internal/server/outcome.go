package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/run/change"
	"rein/internal/run/summary"
)

func (s *Server) outcomeRoutes(api *router) {
	reading(api, "GET /api/runs/{run}/outcome", "Report on a run as rein report does, with one page of jobs, the failed ones first",
		s.showOutcome, "offset", "limit")
	reading(api, "GET /api/runs/{run}/jobs", "Name all of a run's jobs, and if asked the files that each has changed", s.nameJobs, "files")
	reading(api, "GET /api/runs/{run}/failures", "Read what tests printed when they failed", s.showFailures, "job")
	reading(api, "GET /api/runs/{run}/changes", "Read the diff of a run, of a step or since a revision (from 1). Ask for an omitted file by its index",
		s.showChanges, "step", "since", "file", "whole")
}

// showOutcome puts the failed jobs first, since they need a person, and gives one page of them. Undone would repeat them.
func (s *Server) showOutcome(r *http.Request) (*summary.Summary, error) {
	offset, limit, err := paging(r, 100)
	if err != nil {
		return nil, err
	}
	outcome, err := s.app.Runs.Summary(r.Context(), r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	failed := slices.DeleteFunc(slices.Clone(outcome.Jobs), func(job summary.Job) bool { return job.Fate != protocol.Failed })
	others := slices.DeleteFunc(outcome.Jobs, func(job summary.Job) bool { return job.Fate == protocol.Failed })
	outcome.Jobs, outcome.Undone = part(append(failed, others...), offset, limit), part(outcome.Undone, 0, longestPage)
	return outcome, nil
}

type testOutput struct {
	Test   string `json:"test"`
	Output string `json:"output"`
}

type failureList struct {
	Failures []testOutput `json:"failures"`
}

func (s *Server) showFailures(r *http.Request) (*failureList, error) {
	outcome, err := s.app.Runs.Summary(r.Context(), r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	if job := r.URL.Query().Get("job"); job != "" {
		if outcome = outcome.ForJob(job); outcome == nil {
			return nil, refuse(http.StatusNotFound, "the run has no job %q", job)
		}
	}
	outputs, err := outcome.Tests.Failures()
	list := []testOutput{}
	for test, output := range outputs {
		list = append(list, testOutput{test, output})
	}
	slices.SortFunc(list, func(a, b testOutput) int { return cmp.Compare(a.Test, b.Test) })
	return &failureList{list}, err
}

type changeList struct {
	Files []change.FilePatch `json:"files"`
	Notes []string           `json:"notes"`
	Known bool               `json:"known"` // if not, a note says why, and no files does not mean no change
}

// These bound the hunks in an answer. A file that is left out can be asked for alone.
const (
	longestHunks = 256 << 10
	mostLines    = 50_000
	longestAlone = 8 << 20
)

func (s *Server) showChanges(r *http.Request) (*changeList, error) {
	since, sinceErr := number(r, "since", 0)
	only, onlyErr := number(r, "file", 0)
	whole, wholeErr := flag(r, "whole")
	if err := cmp.Or(sinceErr, onlyErr, wholeErr); err != nil {
		return nil, err
	}
	room, alone := roomInList(), r.URL.Query().Get("file") != ""
	if alone {
		room = roomFor(only)
	}
	list := &changeList{Files: []change.FilePatch{}, Notes: []string{}, Known: true}
	changed, err := s.app.Runs.ChangedBy(r.Context(), r.PathValue("run"), r.URL.Query().Get("step"), since)
	if err == nil {
		list.Notes = append(list.Notes, changed.Notes...)
		list.Files, err = changed.Patches(r.Context(), whole, room)
	}
	switch {
	case errors.Is(err, change.ErrUnknown):
		return &changeList{Files: []change.FilePatch{}, Notes: []string{err.Error()}}, nil
	case err != nil || !alone:
		return list, err
	case only >= len(list.Files):
		return nil, refuse(http.StatusNotFound, "the change has %d files, so none has the index %d", len(list.Files), only)
	}
	list.Files = list.Files[only : only+1]
	return list, nil
}

// roomInList leaves out generated files, very long ones, and all that come after the most that a person would read.
func roomInList() func(int, change.FilePatch) int {
	lines := 0
	return func(_ int, f change.FilePatch) int {
		size := f.Added + f.Removed
		switch {
		case size > mostLines/10:
			return 0
		case f.Generated: // It was counted when it was first asked about.
			lines -= size
			return 0
		}
		if lines += size; lines > mostLines {
			return 0
		}
		return longestHunks
	}
}

func roomFor(only int) func(int, change.FilePatch) int {
	return func(index int, _ change.FilePatch) int {
		if index != only {
			return 0
		}
		return longestAlone
	}
}

package summary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/run/change"
	"rein/internal/run/record"
	"rein/internal/step/detail"
	"rein/internal/text/plain"
)

// pass is a pass with its detail, which is read once.
type pass struct {
	engine.Pass
	detail.Detail
}

// withProofs reads a pass. Each proof that a delivery has made follows it, as a pass of the job whose branch that is.
func withProofs(p engine.Pass) []pass {
	all := []pass{{p, detail.Of(p)}}
	for _, job := range slices.Sorted(maps.Keys(all[0].Proofs)) {
		of := engine.Pass{Seq: p.Seq, Path: path.Join(job, "(proof)"), Phase: p.Phase}
		all = append(all, pass{of, detail.Detail{Tests: all[0].Proofs[job]}})
	}
	return all
}

// maker makes one summary.
type maker struct {
	Source
	changes *change.Reader
	clean   func(string) string
	err     error // the first text that could not be read
}

// Of sums a run up, whatever its state.
func Of(ctx context.Context, src Source) (*Summary, error) {
	run := src.Run
	m := &maker{Source: src, changes: change.NewReader(run, src.About, src.Trees, src.Blobs.Secrets), clean: cleaner(src)}
	s := &Summary{
		Run: src.About.ID, Flow: m.clean(src.About.Flow), Project: filepath.Base(cmp.Or(src.About.Checkout, src.About.Workdir)),
		Task: m.read(run.Frame().Task), Status: run.Status(), Tally: run.Jobs(), Revisions: len(run.Revisions()),
		Spend: record.SpendOf(run.Bill(), run.Passes()), Cap: run.Cap().USD, Rehearsal: src.About.Fake,
		Jobs: []Job{}, Undone: []Undone{},
	}
	title, _, _ := strings.Cut(s.Task, "\n")
	s.Title = cmp.Or(plain.Clip(strings.TrimSpace(title), 100), s.Flow)
	if src.About.Branch != nil && !run.JobsApart() {
		s.Branch = *src.About.Branch
	}
	why, finished := run.StoppedShort()
	if s.Finished = finished; why != nil {
		s.Reason = m.reason(why)
	}
	passes, err := m.addJobs(ctx, s)
	if err != nil {
		return nil, err
	}
	if why != nil && why.Cause != protocol.CauseNoJobDone {
		s.Undone = append(s.Undone, Undone{Path: why.Path, Name: cmp.Or(why.Path, s.Flow), Reason: s.Reason})
	}
	if s.Work, err = m.work(ctx, "", passes); err != nil {
		return nil, err
	}
	if len(s.Jobs) > 0 { // No one agent's account is that of the whole.
		s.Account, s.Revised = nil, nil
	}
	s.Doubts = append([]string{}, slices.Concat(doubtsOfRun(s, why), s.Doubts)...)
	return s, m.err
}

// addJobs sums up each job, and returns the passes that have had a part in the run's own work.
func (m *maker) addJobs(ctx context.Context, s *Summary) (kept []pass, err error) {
	jobs, err := record.JobsOf(m.Run, m.Blobs)
	if err != nil {
		return nil, err
	}
	passes, bills := map[string][]pass{}, map[string][]engine.Billed{}
	for _, job := range jobs {
		passes[job.Path] = nil
	}
	jobOf := func(unit string) string {
		for end, c := range unit {
			if _, isJob := passes[unit[:end+1]]; c == ']' && isJob {
				return unit[:end+1]
			}
		}
		return ""
	}
	var all []pass
	for _, p := range m.Run.Passes() {
		for _, p := range withProofs(p) {
			job := jobOf(p.Path)
			all, passes[job] = append(all, p), append(passes[job], p)
		}
	}
	for _, charge := range m.Run.Bill() {
		job := jobOf(charge.Path)
		bills[job] = append(bills[job], charge)
	}
	leftFrom := map[string]int{} // the first of each job's passes that has not reached the run's work
	for _, job := range jobs {
		j, landed, err := m.job(ctx, job, passes[job.Path], bills[job.Path])
		if err != nil {
			return nil, err
		}
		if own := passes[job.Path]; landed < len(own) {
			leftFrom[job.Path] = own[landed].Seq
		}
		if s.Jobs = append(s.Jobs, j); j.Fate != protocol.OK {
			s.Undone = append(s.Undone, Undone{Path: j.Path, Name: j.Name, Reason: j.Reason})
		}
	}
	return slices.DeleteFunc(all, func(p pass) bool {
		first, isLeft := leftFrom[jobOf(p.Path)]
		return isLeft && p.Seq >= first
	}), nil
}

// job also counts those of the job's passes whose work has reached the run's.
func (m *maker) job(ctx context.Context, job record.Job, passes []pass, bill []engine.Billed) (j Job, landed int, err error) {
	j = Job{Path: job.Path, Name: m.clean(job.Name), Text: m.clean(job.Text), Fate: job.Status}
	var paid []engine.Pass
	for i, p := range passes {
		if paid = append(paid, p.Pass); change.Merged(p.Pass, job.Path) {
			landed = i + 1
		}
		if m.Run.JobsApart() && p.Path == job.Path && p.Workspace != "" {
			j.Branch = repo.BranchName(m.About.ID, p.Workspace)
		}
	}
	if job.Status == protocol.OK || m.Run.WorktreeOwner(job.Path) != job.Path {
		landed = len(passes)
	}
	if j.Landed, j.Spend = landed > 0, record.SpendOf(bill, paid); j.Landed {
		passes = passes[:landed]
	}
	if j.Work, err = m.work(ctx, job.Path, passes); job.Status == protocol.OK {
		return j, landed, err
	}
	switch {
	case job.Failure != nil:
		j.Reason = m.reason(job.Failure)
	case len(passes) == 0:
		j.Reason = "it has not begun"
	case job.Status == protocol.Pending:
		j.Reason = "the run stopped before it was finished"
	default:
		j.Reason = "it is " + string(job.Status)
	}
	j.Doubts = slices.Insert(j.Doubts, 0, "The job is not done.")
	return j, landed, err
}

func (m *maker) reason(why *protocol.Failure) string {
	if why.Message == "" {
		return string(why.Cause)
	}
	message := strings.TrimSpace(m.clean(why.Message))
	if saysItsCause(why.Cause, message) {
		return message
	}
	return fmt.Sprintf("%s: %s", why.Cause, message)
}

// saysItsCause reports whether a message opens with the words of its cause, as "gate tests failed: …" does.
func saysItsCause(cause protocol.Cause, message string) bool {
	opening, _, _ := strings.Cut(message, ":")
	said, words := strings.Fields(opening), strings.Fields(string(cause))
	return len(said) > 0 && len(words) > 0 && said[0] == words[0] && said[len(said)-1] == words[len(words)-1]
}

// work sums up the passes of a job, or with no job those of the run.
func (m *maker) work(ctx context.Context, job string, passes []pass) (w Work, err error) {
	w = Work{Files: []change.File{}, Notes: []string{}, Commits: m.commits(passes), Reviews: m.reviews(passes)}
	w.Account, w.Revised = m.accounts(passes)
	if slices.ContainsFunc(passes, func(p pass) bool { return p.Unsigned != "" }) {
		w.Notes = append(w.Notes, "Signing failed, so not every commit is signed.")
	}
	var tested string
	w.Tests, tested = m.tests(passes)

	var untested []string
	c, err := m.changes.Of(ctx, change.Part{Job: job, Landed: true})
	if err == nil {
		w.Notes = append(w.Notes, c.Notes...)
		w.Files, err = c.Files(ctx)
	}
	if err == nil {
		untested, err = c.Since(ctx, tested)
	}
	w.Doubts = append([]string{}, slices.Concat(doubtsOfTests(w.Tests, m.cleanAll(untested)), doubtsOfPeople(passes, w))...)
	if errors.Is(err, change.ErrUnknown) {
		w.Files, w.Notes = append([]change.File{}, w.Files...), append(w.Notes, sentence(err.Error()))
		if tested != "" {
			w.Doubts = append(w.Doubts, "It is not known whether files changed after the tests last ran.")
		}
		return w, nil
	}
	return w, err
}

func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." }

// commits lists those that are on a branch that lasts. A merge that names its commit has replaced the worktree's.
func (m *maker) commits(passes []pass) []string {
	commits, waiting := []string{}, map[string][]string{}
	if m.About.Branch == nil {
		return commits
	}
	for _, p := range passes {
		made := []string{p.Commit}
		switch {
		case p.Workspace != "" && !m.Run.JobsApart():
			waiting[p.Path] = append(waiting[p.Path], p.Commit)
			continue
		case change.Merged(p.Pass, p.Path):
			if p.Commit == "" {
				made = waiting[p.Path]
			}
			delete(waiting, p.Path)
		}
		for _, commit := range made {
			if commit != "" && !slices.Contains(commits, commit) {
				commits = append(commits, commit)
			}
		}
	}
	return commits
}

// isAuthor reports whether a pass is an answer by an agent that is there to change files.
func isAuthor(p pass) bool {
	if p.Step == nil || p.Step.Agent == nil || p.Answer.Len() == 0 {
		return false
	}
	return !p.Step.Agent.Verdict && p.Step.Agent.Has(flow.ToolWrite, flow.ToolEdit)
}

// accounts gives the last answer of an agent that changed files, in the first work and in each revision of it.
func (m *maker) accounts(passes []pass) (first *Quote, revised []Quote) {
	var starts []int // of the revisions
	for _, p := range m.Run.Passes() {
		if p.Phase == protocol.PhaseRevise {
			starts = append(starts, p.Seq)
		}
	}
	last := make([]*pass, len(starts)+1)
	for _, p := range passes {
		if isAuthor(p) && p.Result.Before != p.Result.After && len(p.Step.Output) == 0 {
			revision, _ := slices.BinarySearch(starts, p.Seq)
			last[revision] = &p
		}
	}
	for i, p := range last {
		switch {
		case p == nil, p.Result.Failure != nil && i < len(starts): // What came after a failure tells more.
		case first == nil:
			first = &Quote{Step: p.Path, Text: m.read(p.Answer)}
		default:
			revised = append(revised, Quote{Step: p.Path, Text: m.read(p.Answer)})
		}
	}
	return first, revised
}

// read gives as much of a stored text as anybody would read.
func (m *maker) read(ref protocol.Ref) string {
	const longest = 64 << 10
	text, err := m.Blobs.Head(ref, longest)
	if m.err = cmp.Or(m.err, err); ref.Len() > longest {
		text += "…"
	}
	return strings.TrimSpace(m.clean(text))
}

func (m *maker) cleanAll(texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = m.clean(text)
	}
	return all
}

package run

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/forge"
	"rein/internal/git/repo"
	"rein/internal/journal"
	"rein/internal/run/delivery"
)

// FromForge is what a new run is to take from the forge of its repository.
type FromForge struct {
	Issue   string // its number or its address, whose text is the task
	Label   string // of the issues that are the jobs
	Review  string // the pull request whose head the run works on
	Comment bool   // post the result on that pull request
}

// The inputs that a flow is given from a forge.
const (
	issuesInput = "issues" // a JSON list of texts, in place of jobsInput
	jobsInput   = "jobs"
	baseInput   = "base"
)

func (start Start) usesForge() bool { return start.FromForge != FromForge{} || start.Propose != nil }

// NeedsBranch reports whether the run must have a worktree and a branch of its own, whatever its flow says.
func (start Start) NeedsBranch() bool {
	return start.Worktree || start.Propose != nil || start.Label+start.Review != ""
}

// checkForge refuses what cannot go together, and stands placeholders in for what the forge will give, so that all
// else can be checked before the forge is asked.
func (s *Prepared) checkForge(start Start) (Start, error) {
	takes := func(name string) bool {
		return slices.ContainsFunc(s.Model.Inputs, func(input flow.Input) bool { return input.Name == name })
	}
	_, hasJobs := start.Inputs[jobsInput]
	_, hasBase := start.Inputs[baseInput]
	for _, c := range []struct {
		wrong bool
		why   string
	}{
		{start.Issue != "" && start.Task != nil, "--issue gives the task, and so do --task and --task-file; keep one"},
		{start.Issue != "" && start.Label != "", "--issue names one issue and --label several; keep one"},
		{start.Label != "" && !takes(issuesInput), s.Model.Name + " has no input `issues`, which --label gives; night-shift has"},
		{start.Label != "" && hasJobs, "--label gives the jobs, and so does --input jobs; keep one"},
		{start.Review != "" && !takes(baseInput), s.Model.Name + " has no input `base`, which --review gives; code-review has"},
		{start.Review != "" && hasBase, "--review gives the base, and so does --input base; keep one"},
		{start.Review != "" && start.Propose != nil, "--review reads a pull request and --pr opens one; keep one"},
		{start.Comment && start.Review == "", "--comment posts on the pull request that --review names; add --review"},
	} {
		if c.wrong {
			return start, errors.New(c.why)
		}
	}
	start.Inputs = maps.Collect(maps.All(start.Inputs))
	if start.Issue != "" {
		start.Task = &start.Issue
	}
	if start.Label != "" && takes(jobsInput) {
		start.Inputs[jobsInput] = ""
	}
	if start.Review != "" {
		start.Inputs[baseInput] = ""
	}
	if unmet := s.host.Check(Needs{Forge: start.FromForge}); len(unmet) > 0 {
		return start, unmet
	}
	return start, nil
}

// siteOf finds the forge with the user's own environment, since a project's .env must not say where a token goes.
func (svc *Service) siteOf(ctx context.Context, s *Prepared, unattended bool) (*forge.Site, error) {
	return forge.Find(ctx, forge.Options{
		Dir: s.Workdir, Environ: svc.Environ, Client: s.Settings.Client(), Sleep: svc.ForgeSleep, Unattended: unattended,
	})
}

func (svc *Service) readerOf(ctx context.Context, s *Prepared, notice *Notice) (r delivery.Reader, err error) {
	r = delivery.Reader{Origin: &s.Origin, Remark: notice.Remark}
	if r.Site, err = svc.siteOf(ctx, s, false); err == nil {
		r.Repository, err = r.Site.Repository(ctx)
	}
	return r, err
}

// readForge notes where a run starts, and gives it its task, inputs and first commit from the forge. It proves the
// login too, so that no money is spent on work that could not be delivered.
func (svc *Service) readForge(ctx context.Context, s *Prepared, start *Start, inputs map[string]string, notice *Notice) error {
	checkout, err := repo.Open(s.Workdir, svc.Home)
	if err == nil && checkout.InGit() && (start.NeedsBranch() || s.Model.Worktree || s.host.Remote()) {
		s.Origin, err = delivery.Here(ctx, checkout.Git())
	}
	if err != nil || !start.usesForge() {
		return err
	}
	reader, err := svc.readerOf(ctx, s, notice)
	if err != nil {
		return err
	}
	var base string
	switch {
	case start.Review != "":
		inputs[baseInput], err = reader.StartAtPullRequest(ctx, start.Review)
	case start.Propose != nil:
		base, err = reader.StartAtBase(ctx, start.Propose.Base)
		start.Propose = &Propose{Base: base, Follow: start.Propose.Follow, Rounds: start.Propose.Rounds, Remote: reader.Site.RemoteURL}
		notice.Remark("its work will be proposed for %s of %s", base, reader.Site.URL)
	}
	switch {
	case err != nil:
	case start.Issue != "":
		start.Task = new("")
		*start.Task, err = reader.Task(ctx, start.Issue, start.Force)
		if err == nil && start.Propose != nil && !start.Force {
			err = reader.CheckUnclaimed(ctx)
		}
	case start.Label != "":
		var tasks []string
		tasks, err = reader.Jobs(ctx, start.Label)
		list, _ := json.Marshal(tasks) // Texts always encode.
		inputs[issuesInput] = string(list)
	}
	return err
}

// repeat takes up the run that has already opened an issue's pull request, so that the same command updates that one.
func (svc *Service) repeat(ctx context.Context, s *Prepared, start Start, claimed *delivery.Claimed) (*Session, error) {
	store, err := svc.Journal()
	if err != nil {
		return nil, err
	}
	heads, err := store.List(journal.Filter{Flow: s.Model.Name})
	if err != nil {
		return nil, err
	}
	for _, head := range heads {
		if was, err := OptionsOf(head); err != nil || !was.Origin.Has(claimed.Issue.URL) {
			continue
		}
		shown, err := svc.Show(ctx, head.ID)
		if err != nil {
			return nil, err
		}
		if len(shown.PullRequests) > 0 && shown.PullRequests[0].URL != claimed.PullRequest {
			continue
		}
		if shown.Status == engine.RunOK && len(shown.PullRequests) > 0 {
			return svc.Publish(ctx, head.ID, *start.Propose)
		}
		// It may have been killed between opening the pull request and recording that.
		if strings.Contains(claimed.Body, head.ID) {
			return svc.Resume(ctx, Resume{Run: head.ID, MaxCost: start.MaxCost})
		}
	}
	return nil, claimed
}

func (start Start) delivery() *protocol.Delivery {
	if start.Comment {
		return &protocol.Delivery{}
	}
	return start.Propose.Delivery()
}

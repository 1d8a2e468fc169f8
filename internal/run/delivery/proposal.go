package delivery

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/run/summary"
	"rein/internal/step/detail"
	"rein/internal/suite/evidence"
	"rein/internal/text/plain"
)

// The report stands between these in a description, so that what people write around it is kept.
const (
	reportBegins = "<!-- rein: report -->"
	reportEnds   = "<!-- rein: end of report -->"
)

const longestTitle = 120

// propose pushes a branch, and opens its pull request or brings that up to date.
func (t *trip) propose(ctx context.Context, b *branch, proof proof) error {
	account, accountErr := t.accountOf(ctx, b, proof)
	title, titleErr := t.titleOf(ctx, b)
	issues, issuesErr := t.issuesOf(b.Branch)
	pull, err := t.find(ctx, b) // The proof may have taken long, and people may have edited it meanwhile.
	if err := cmp.Or(accountErr, titleErr, issuesErr, err); err != nil {
		return err
	}
	if hasEnded(pull) {
		return t.ended(ctx, b, *pull)
	}
	text := forge.Proposal{Title: title, Draft: len(account.Doubts) > 0, Body: t.describe("", account, issues)}
	if pull != nil {
		text.Body = t.describe(pull.Body, account, issues)
		text = t.progress[b.Job].keepingEdits(text, *pull, account.Doubts)
	}
	proposed, err := t.pushAndPost(ctx, b, pull, text)
	if err != nil {
		return err
	}
	p := t.progressOf(b)
	if p.Number == 0 {
		t.remark("the pull request is %s", proposed.URL)
	}
	if b.Why != nil {
		p.Unfinished = append(p.Unfinished, b.head)
	}
	p.see(proposed)
	p.Title, p.Commit, p.Fork, p.Doubts, p.Green = title, b.head, b.fork, account.Doubts, false
	return t.answer(ctx, p, b, proposed)
}

// pushAndPost makes a pull request a draft before it pushes what is in doubt, and ready only after what is proven.
func (t *trip) pushAndPost(ctx context.Context, b *branch, existing *forge.PullRequest, text forge.Proposal) (pull forge.PullRequest, err error) {
	push := func() error {
		if b.pushed == b.head {
			return nil
		}
		t.Say("pushing " + b.name + " to " + t.target.Name)
		return t.site.Push(ctx, t.target, b.head, b.name)
	}
	if existing != nil && text.Draft {
		if pull, err = t.update(ctx, *existing, text); err != nil {
			return pull, err
		}
		return pull, push()
	}
	if err := push(); err != nil {
		return pull, err
	}
	if existing != nil {
		return t.update(ctx, *existing, text)
	}
	return t.site.Open(ctx, t.target, b.name, t.Base, text)
}

func (t *trip) update(ctx context.Context, pull forge.PullRequest, text forge.Proposal) (forge.PullRequest, error) {
	if text == (forge.Proposal{Title: pull.Title, Body: pull.Body, Draft: pull.Draft}) {
		return pull, nil
	}
	return t.site.Update(ctx, pull, text)
}

// keepingEdits leaves a title that a person has changed, and their choice of draft while the doubts are the same.
func (p *progress) keepingEdits(text forge.Proposal, pull forge.PullRequest, doubts []string) forge.Proposal {
	if p == nil {
		return text
	}
	if pull.Title != p.Title {
		text.Title = pull.Title
	}
	if slices.Equal(doubts, p.Doubts) {
		text.Draft = pull.Draft
	}
	return text
}

// accountOf is the run's summary, for just what is pushed.
func (t *trip) accountOf(ctx context.Context, b *branch, proof proof) (*summary.Summary, error) {
	account, err := t.summarise(ctx, detail.Detail{Proofs: map[string]*evidence.Summary{b.Job: proof.tests}})
	if err != nil {
		return nil, err
	}
	if b.Job != "" {
		account = account.ForJob(b.Job)
	}
	if proof.refusal != "" {
		first, _, _ := strings.Cut(proof.refusal, "\n")
		account.Doubts = append(account.Doubts, "With the commits that have joined it, "+strings.TrimRight(first, ":.")+".")
	}
	account.Project = t.site.Name
	submodules, err := b.submodules(ctx)
	if len(submodules) > 0 {
		account.Doubts = append(account.Doubts,
			"It points at commits of "+plain.Some(submodules, 5)+", and rein does not push to a submodule's repository.")
	}
	return account, err
}

// summarise describes the run as it would stand if this launch ended now, with the given record.
func (t *trip) summarise(ctx context.Context, detail detail.Detail) (*summary.Summary, error) {
	source, err := t.history()
	if err != nil {
		return nil, err
	}
	// No event follows in this copy, so its last pass can be rewritten for each branch.
	passes := source.Run.Passes()
	passes[len(passes)-1].Result.Record, _ = json.Marshal(detail) // It is plain data.
	return summary.Of(ctx, source)
}

// titleOf is the subject of the first finished commit, since any later ones revise it, or else a list of the jobs' subjects.
func (t *trip) titleOf(ctx context.Context, b *branch) (string, error) {
	var unfinished []string
	if p := t.progress[b.Job]; p != nil && b.Why == nil && len(t.Jobs) == 0 {
		unfinished = p.Unfinished
	}
	subjects, err := b.subjects(ctx, unfinished)
	if err != nil || len(subjects) == 0 {
		return b.name, err
	}
	title := subjects[0]
	if n := min(len(t.Jobs), len(subjects)); n > 1 && b.Job == "" {
		title = fmt.Sprintf("%d changes: %s", n, strings.Join(subjects[:n], "; "))
	}
	return forge.InertPlain(plain.Clip(t.withoutSecrets(title), longestTitle)), nil
}

// issuesOf lists those that a branch would close. A job's text ends with the address of its issue.
func (t *trip) issuesOf(b protocol.Branch) ([]Issue, error) {
	if b.Job == "" {
		return t.Origin.Issues, nil
	}
	var item any
	err := t.Blobs.ReadJSON(b.Item, &item)
	text, _ := item.(string)
	return slices.DeleteFunc(slices.Clone(t.Origin.Issues), func(i Issue) bool { return !strings.HasSuffix(text, i.URL) }), err
}

// describe puts the report in a description. The links come first, so that no cut can lose them.
func (t *trip) describe(was string, account *summary.Summary, issues []Issue) string {
	before, rest, found := strings.Cut(was, reportBegins)
	_, after, _ := strings.Cut(rest, reportEnds)
	if !found && was != "" {
		before += "\n\n"
	}
	before += reportBegins + "\n\n"
	for _, issue := range issues {
		before += fmt.Sprintf("Closes #%d\n\n", issue.Number)
	}
	after = "\n\n" + reportEnds + after
	return before + forge.Fit(t.inert(account.Markdown()), t.site.LongestBody()-len(before)-len(after)) + after
}

package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rein/internal/forge"
	"rein/internal/git"
)

// Origin is where a run came from. It is stored with the run.
type Origin struct {
	Commit string  `json:"commit,omitempty"` // that its branch began at
	Branch string  `json:"branch,omitempty"` // that the checkout was on
	Issues []Issue `json:"issues,omitempty"`
	Review *Issue  `json:"review,omitempty"` // the pull request that it reviews
}

// Issue names an issue or a pull request.
type Issue struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// Has reports whether the run came from the issue or the pull request that a person has named.
func (o Origin) Has(name string) bool {
	is := func(i Issue) bool { return name == i.URL || strings.TrimPrefix(name, "#") == strconv.Itoa(i.Number) }
	return slices.ContainsFunc(o.Issues, is) || o.Review != nil && is(*o.Review)
}

// Here is the origin of a run that starts from a checkout's HEAD.
func Here(ctx context.Context, checkout git.Runner) (o Origin, err error) {
	if o.Commit, err = checkout.Find(ctx, "HEAD"); err == nil {
		o.Branch, err = checkout.Branch(ctx)
	}
	return o, err
}

// Reader gets from a forge what a run needs before it starts.
type Reader struct {
	Site       *forge.Site
	Repository forge.Repository
	Origin     *Origin // which it fills in
	Remark     func(format string, args ...any)
}

// Task reads the issue that a person has named.
func (r Reader) Task(ctx context.Context, name string, evenIfClosed bool) (string, error) {
	number, err := r.Site.IssueNumber(name)
	if err != nil {
		return "", err
	}
	issue, err := r.Site.Issue(ctx, number)
	if err != nil {
		return "", err
	}
	if !issue.Open && !evenIfClosed {
		return "", fmt.Errorf("%s is closed; --force works on it anyway", issue.URL)
	}
	return r.taskOf(issue), nil
}

// Claimed is the error of an issue that an open pull request already closes.
type Claimed struct {
	Issue             Issue
	PullRequest, Body string
}

func (c *Claimed) Error() string {
	return fmt.Sprintf("%s already has a pull request, %s; --force opens another", c.Issue.URL, c.PullRequest)
}

// CheckUnclaimed returns a *Claimed if the issue that has been read has a pull request.
func (r Reader) CheckUnclaimed(ctx context.Context) error {
	taken, err := r.Site.Closing(ctx)
	issue := r.Origin.Issues[0]
	if pull, has := taken[issue.Number]; has {
		return &Claimed{Issue: issue, PullRequest: pull.URL, Body: pull.Body}
	}
	return err
}

// Jobs reads the open issues with a label, but for those that already have a pull request.
func (r Reader) Jobs(ctx context.Context, label string) (tasks []string, err error) {
	numbers, err := r.Site.Labelled(ctx, label)
	if err != nil {
		return nil, err
	}
	taken, err := r.Site.Closing(ctx)
	if err != nil {
		return nil, err
	}
	tasks = []string{}
	for _, number := range numbers {
		if pull, has := taken[number]; has {
			r.Remark("issue %d is skipped, since it has a pull request: %s", number, pull.URL)
			continue
		}
		issue, err := r.Site.Issue(ctx, number)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, r.taskOf(issue))
	}
	if len(numbers) == 0 {
		r.Remark("no open issue of %s has the label %q", r.Site.Name, label)
	}
	return tasks, nil
}

// taskOf leaves out the comments of people with no write access, since anybody can add one after the issue was chosen.
func (r Reader) taskOf(issue forge.Issue) string {
	parts, strangers := []string{issue.Title, issue.Body}, 0
	for _, comment := range issue.Comments {
		if !comment.Author.Writer {
			strangers++
			continue
		}
		parts = append(parts, "A comment by "+comment.Author.Name+":\n"+comment.Body)
	}
	if strangers > 0 {
		r.Remark("issue %d has %d comments by people with no write access, which are left out", issue.Number, strangers)
	}
	r.Origin.Issues = append(r.Origin.Issues, Issue{issue.Number, issue.URL})
	return paragraphs(append(parts, issue.URL)...)
}

// paragraphs joins the texts that are not blank. A forge keeps the line endings that a browser sent.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

// Base chooses the branch that work is proposed for: the one asked for, else the checkout's if the forge has that,
// else the default. It fetches that branch's commit.
func (r Reader) Base(ctx context.Context, asked string) (branch, commit string, err error) {
	branch = cmp.Or(asked, r.Origin.Branch, r.Repository.DefaultBranch)
	if asked == "" && strings.HasPrefix(branch, forge.BranchPrefix) {
		branch = r.Repository.DefaultBranch
	}
	commit, err = r.Site.Fetch(ctx, r.Repository, branch)
	if errors.Is(err, forge.ErrNotFound) && asked == "" {
		branch = r.Repository.DefaultBranch
		commit, err = r.Site.Fetch(ctx, r.Repository, branch)
	}
	return branch, commit, err
}

// StartAtBase has the run begin at its base as the forge has it, so that its pull request holds nothing else.
func (r Reader) StartAtBase(ctx context.Context, asked string) (branch string, err error) {
	branch, commit, err := r.Base(ctx, asked)
	if err != nil {
		return "", err
	}
	if commit != r.Origin.Commit {
		r.Remark("the run starts from %s of %s, at %s, which is not your HEAD", branch, r.Site.Name, short(commit))
	}
	r.Origin.Commit, r.Origin.Branch = commit, branch
	return branch, nil
}

// StartAtPullRequest has the run begin at the head of a pull request, and returns the commit of its base.
func (r Reader) StartAtPullRequest(ctx context.Context, name string) (base string, err error) {
	number, err := r.Site.PullNumber(name)
	if err != nil {
		return "", err
	}
	pull, err := r.Site.PullRequest(ctx, number)
	if err != nil {
		return "", err
	}
	if pull.State == forge.Merged {
		return "", fmt.Errorf("%s has been merged, so it has no changes left to review", pull.URL)
	}
	if r.Origin.Commit, err = r.Site.Fetch(ctx, r.Repository, pull.HeadRef); err != nil {
		return "", err
	}
	r.Origin.Review = &Issue{number, pull.URL}
	return r.Site.Fetch(ctx, r.Repository, pull.Base)
}

func short(commit string) string { return commit[:min(len(commit), 10)] }

package run

import (
	"context"
	"io"
	"sync"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git"
	"rein/internal/git/repo"
	"rein/internal/journal"
	"rein/internal/journal/blob"
	"rein/internal/run/record"
)

// Shown is all that is on record about a run.
type Shown struct {
	*record.Report
	Task   record.Text   `json:"task"`
	Passes []record.Pass `json:"passes"`

	State     *engine.Run        `json:"-"`
	Model     *flow.Flow         `json:"-"` // the run's own copy
	Revisions []record.Revision  `json:"-"`
	Open      func() record.Open `json:"-"`
	trees     differ
}

// Show reads a run, whether or not it is running.
func (svc *Service) Show(ctx context.Context, run string) (*Shown, error) {
	head, state, err := svc.read(run)
	if err != nil {
		return nil, err
	}
	shown, err := svc.shown(ctx, head, state)
	if err == nil && head.Status == engine.RunInterrupted {
		shown.Next = append(shown.Next, toFreeBranch(ctx, shown.Report, state)...)
	}
	return shown, err
}

// toFreeBranch says what to do if a kill has left the run's worktree on its branch, so that git will not switch to it.
// A report of an older run keeps the list that scripts have already read.
func toFreeBranch(ctx context.Context, r *record.Report, run *engine.Run) []record.Suggestion {
	if r.Branch == nil || run.Rules() < protocol.RulesOfJobs {
		return nil
	}
	if held, err := (git.Runner{Dir: r.Workdir}).Branch(ctx); err != nil || held != *r.Branch {
		return nil
	}
	return []record.Suggestion{{To: "free its branch for `git switch`, and still be able to go on", Command: "rein cancel " + r.ID}}
}

func (svc *Service) read(run string) (journal.Summary, *engine.Run, error) {
	store, head, err := svc.find(run)
	if err != nil {
		return head, nil, err
	}
	state, err := store.Read(head)
	if err == nil && state.Status() == engine.RunRunning && head.Status == engine.RunInterrupted {
		// Only in memory: the process that next takes the run records it.
		_, err = state.Apply(state.Crash())
	}
	return head, state, err
}

func (svc *Service) shown(ctx context.Context, head journal.Summary, run *engine.Run) (*Shown, error) {
	options, err := OptionsOf(head)
	if err != nil {
		return nil, err
	}
	// Trees are in the state folder, so they outlive the work folder.
	trees, err := repo.Open(svc.Home, svc.Home)
	if err != nil {
		return nil, err
	}
	about, diffs := options.about(svc.store, head), svc.differOf(head, trees)
	return &Shown{
		Report: report(ctx, about, run, diffs), Passes: record.Passes(run.Passes()), State: run, Model: run.Flow(), trees: diffs,
		Task:      record.Text{Blobs: record.Blobs(about.Dir), Ref: run.Frame().Task},
		Revisions: record.RevisionsOf(run, record.Blobs(about.Dir)),
		Open:      sync.OnceValue(func() record.Open { return record.OpenTo(about, run) }),
	}, nil
}

// Texts is the run's store, which knows the secrets that are to be kept out of its files.
func (s *Shown) Texts() (*blob.Store, error) { return s.trees.texts() }

// Diff writes what a pass changed, if its trees were taken.
func (s *Shown) Diff(ctx context.Context, p record.Pass, w io.Writer) error {
	if p.Before == "" || p.After == "" || p.Before == p.After {
		return nil
	}
	return s.trees.Diff(ctx, p.Before, p.After, w)
}

// DiffText is Diff, cut to a length that fits in a report.
func (s *Shown) DiffText(ctx context.Context, p record.Pass) string {
	return bounded(func(w io.Writer) error { return s.Diff(ctx, p, w) })
}

func report(ctx context.Context, about record.About, run *engine.Run, trees differ) *record.Report {
	r := record.NewReport(about, run, record.Blobs(about.Dir))
	diffs := map[history.Span]string{}
	for i, w := range r.Waiting {
		if span := w.Trees; span.From != "" && span.To != "" && span.From != span.To {
			if _, made := diffs[span]; !made {
				diffs[span] = bounded(func(w io.Writer) error { return trees.Diff(ctx, span.From, span.To, w) })
			}
			r.Waiting[i].Diff = diffs[span]
		}
	}
	return r
}

// refreshFolder brings a run's plain files up to date after a change that nobody drives.
func (svc *Service) refreshFolder(ctx context.Context, h held) error {
	shown, err := svc.shown(ctx, h.log.Head(), h.run)
	if err != nil {
		return err
	}
	folder, err := record.OpenFolder(shown.Dir)
	if err != nil {
		return err
	}
	folder.CatchUp(h.run.Passes())
	return folder.Close(shown.Report, h.run.Frame().Task)
}

// Account is a run with what each of its passes changed.
type Account struct {
	*record.Report
	Task   record.Text `json:"task"`
	Passes []Change    `json:"passes"`
}

// Change is a pass with its diff.
type Change struct {
	record.Pass
	Diff string `json:"diff,omitempty"`
}

// Account is Show with every diff.
func (svc *Service) Account(ctx context.Context, run string) (*Account, error) {
	shown, err := svc.Show(ctx, run)
	if err != nil {
		return nil, err
	}
	account := &Account{Report: shown.Report, Task: shown.Task, Passes: make([]Change, len(shown.Passes))}
	for i, p := range shown.Passes {
		account.Passes[i] = Change{Pass: p, Diff: shown.DiffText(ctx, p)}
	}
	return account, ctx.Err()
}

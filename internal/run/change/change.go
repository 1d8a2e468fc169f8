// Package change works out what a run, or one of its jobs, has changed. It reads the run's snapshots, which outlast
// its branch and its worktrees.
package change

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"rein/internal/engine"
	"rein/internal/engine/history"
	"rein/internal/engine/protocol"
	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/run/record"
	"rein/internal/text/plain"
	"rein/internal/text/secret"
)

// ErrUnknown is wrapped by the error for a change of which there are no snapshots.
var ErrUnknown = errors.New("what it changed is not known")

// Part chooses some of a run's work. The zero Part is all of it.
type Part struct {
	Job   string // its path
	Since int    // only what has changed since this revision was asked for; the first is 1
	// Landed leaves out what a job has done since it was last merged, if it ever was.
	Landed bool
}

// Change is some of a run's work.
type Change struct {
	// Spans has one pair of trees, or none if nothing changed. Where each job has a branch, it has a pair for each.
	Spans []history.Span
	Notes []string
	// Tip is the work folder, or the job's worktree, as the work left it. Shared says that others' edits may be there too.
	Tip    string
	Shared bool

	reader *Reader
}

// Reader reads the changes of one run. It is not safe for concurrent use.
type Reader struct {
	run     *engine.Run
	about   record.About
	trees   *repo.Folder
	secrets *secret.Redactor

	checkout  *repo.Folder // nil if it is gone
	prefix    string       // of the work folder in its repository
	histories map[string]history.Folder

	within     map[string][]int // the indexes of the passes at or beneath each unit
	deliveries []int
}

// NewReader takes any folder that was opened with the run's state folder. secrets may be nil.
func NewReader(run *engine.Run, about record.About, trees *repo.Folder, secrets *secret.Redactor) *Reader {
	r := &Reader{run: run, about: about, trees: trees, secrets: secrets, histories: map[string]history.Folder{}}
	if secrets == nil {
		r.secrets = secret.NewRedactor(nil)
	}
	r.findCheckout()
	return r
}

func (r *Reader) store() git.Runner { return r.trees.Objects().Git() }

func (r *Reader) history(workspace string) history.Folder {
	if _, known := r.histories[workspace]; !known {
		r.histories[workspace] = r.run.History(workspace)
	}
	return r.histories[workspace]
}

// Of works out a part of the run's work.
func (r *Reader) Of(ctx context.Context, part Part) (*Change, error) {
	since, err := r.passOfRevision(part.Since)
	if err != nil {
		return nil, err
	}
	c := &Change{reader: r}
	switch {
	case part.Job != "":
		err = r.ofJob(ctx, c, part, since)
	case r.run.JobsApart():
		err = r.ofBranches(ctx, c, since)
	default:
		err = r.ofRun(ctx, c, since)
	}
	return c, err
}

func (r *Reader) passOfRevision(n int) (seq int, err error) {
	if count := len(r.run.Revisions()); n < 0 || n > count {
		return 0, fmt.Errorf("there is no revision %d: the run has had %d", n, count)
	}
	for _, p := range r.run.Passes() {
		if n == 0 {
			break
		}
		if p.Phase == protocol.PhaseRevise {
			seq, n = p.Seq, n-1
		}
	}
	return seq, nil
}

func (r *Reader) ofRun(ctx context.Context, c *Change, since int) error {
	if r.about.Branch != nil && since == 0 {
		span, isWhole, err := r.ofBranch(ctx)
		if c.Tip = span.To; isWhole || err != nil {
			c.add(span)
			return err
		}
	}
	past := r.history("")
	wrote := func(p engine.Pass) bool { return p.Step != nil && p.Workspace == "" && p.Step.CanWrite() }
	if past.Last == "" && slices.ContainsFunc(r.run.Passes(), wrote) {
		return fmt.Errorf("this run took no snapshots, so %w: a flow of commands alone takes none, "+
			"nor does one in a very large folder outside git", ErrUnknown)
	}
	c.Shared = true
	return r.compose(ctx, c, spansOf(past.Own, "", since))
}

func spansOf(changes []history.Change, unit string, since int) (spans []history.Span) {
	for _, c := range changes {
		if c.Pass > since && record.Within(c.Path, unit) {
			spans = append(spans, c.Span)
		}
	}
	return spans
}

func (c *Change) add(span history.Span) {
	if span.From != span.To && span.From != "" && span.To != "" {
		c.Spans = append(c.Spans, span)
	}
}

// compose makes one change of several, and leaves out whatever happened between them.
func (r *Reader) compose(ctx context.Context, c *Change, spans []history.Span) (err error) {
	if spans = joined(spans); len(spans) == 0 {
		return nil
	}
	whole := spans[len(spans)-1]
	if c.Tip == "" {
		c.Tip = whole.To
	}
	if len(spans) == 1 {
		c.add(whole)
		return nil
	}
	var all objects.Change
	var mixed []string
	for _, span := range spans {
		next, err := r.trees.Compare(ctx, span.From, span.To)
		if err != nil {
			return r.explain(ctx, span, err)
		}
		var names []string
		if all, names, err = r.trees.Compose(ctx, all, next); err != nil {
			return err
		}
		mixed = append(mixed, names...)
	}
	if mixed = slices.Compact(slices.Sorted(slices.Values(mixed))); len(mixed) > 0 {
		c.Notes = append(c.Notes, "Others changed the same lines meanwhile, so their edits are included in: "+
			r.secrets.String(plain.Some(mixed, 10)))
	}
	if whole.To, err = r.trees.Patch(ctx, whole.To, all.New); err != nil {
		return err
	}
	whole.From, err = r.trees.Patch(ctx, whole.To, all.Old)
	c.add(whole)
	return err
}

// joined makes one of the spans that follow each other with nothing between, which is the usual case and needs no git.
func joined(spans []history.Span) (fewer []history.Span) {
	for _, span := range spans {
		if last := len(fewer) - 1; last >= 0 && fewer[last].To == span.From {
			fewer[last].To = span.To
		} else {
			fewer = append(fewer, span)
		}
	}
	return fewer
}

// explain tells an error that comes of missing snapshots from any other.
func (r *Reader) explain(ctx context.Context, span history.Span, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	_, noStore := os.Stat(r.trees.StoreFolder())
	for _, tree := range []string{span.From, span.To} {
		if there, askErr := r.store().Ask(ctx, "cat-file", "-e", tree); noStore != nil || askErr == nil && !there {
			return fmt.Errorf("this run's snapshots are not on this machine, or have been deleted, so %w", ErrUnknown)
		}
	}
	all, _ := r.trees.Compare(ctx, span.From, span.To) // If this fails too, the first error says why.
	old := slices.DeleteFunc(all.Old, func(e objects.Entry) bool { return e.Mode == 0 })
	if lost, _ := r.trees.Objects().Missing(ctx, old); len(lost) > 0 {
		names := r.secrets.String(plain.Some(objects.Edits(lost).Names(), 3))
		return fmt.Errorf("the old content of %s left git's history before this run had kept it, so %w", names, ErrUnknown)
	}
	return err
}

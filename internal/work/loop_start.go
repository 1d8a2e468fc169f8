package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rein/internal/sys/filelock"
	"rein/internal/work/contract"
)

// These are the default terms of a work item that is given only a goal.
const (
	usualConstraints = "Follow the project's conventions, and change only what the goal needs."
	usualDone        = "The goal is met, and every task's Verify commands pass."
)

// Start is a request to run a work item: a new one, or the one that Item names.
type Start struct {
	contract.Terms
	Item           string
	AllowProtected bool
	// AsIs accepts the current HEAD and records, even if they differ from what rein expects.
	AsIs bool
	// OnChange is a command that is run at least once after each change of status, with the item's id and status as
	// arguments. If it fails, the run stops. Nil keeps the item's previous command.
	OnChange []string
}

// Finished is the error of starting a work item that is complete.
type Finished struct{ Item string }

func (f *Finished) Error() string { return f.Item + " is already complete" }

// Launcher records runs of the library's flow.
type Launcher interface {
	// Ready returns an error if no run could start, for example because the agent program is missing.
	Ready(ctx context.Context) error
	// MakeWay is called with the latest run of each work item. It returns an error if that run prevents a new one.
	MakeWay(ctx context.Context, run string) error
	Launch(ctx context.Context, item, goal string) (run string, err error)
}

// Start checks that work can proceed, and records a run through launcher. On error, no new work item is left behind.
func (p *Project) Start(ctx context.Context, start Start, launcher Launcher) error {
	if err := cmp.Or(p.Permit("flow", "flow"), os.MkdirAll(p.private, 0o700)); err != nil {
		return err
	}
	return holding(filelock.File, filepath.Join(p.private, "start.lock"), func() (err error) {
		if start.Item != "" {
			return p.takeOn(ctx, start, launcher)
		}
		if start.Item, err = p.createFor(ctx, start, launcher); err != nil {
			return err
		}
		if err = p.takeOn(ctx, start, launcher); err != nil {
			os.RemoveAll(p.path(itemFile(start.Item)))
		}
		return err
	})
}

func (p *Project) createFor(ctx context.Context, start Start, launcher Launcher) (id string, err error) {
	terms := contract.Terms{Goal: start.Goal, Constraints: cmp.Or(start.Constraints, usualConstraints), DoneCondition: cmp.Or(start.DoneCondition, usualDone)}
	baseline, err := p.captureContext(ctx)
	if err := cmp.Or(checkTerms(terms), err); err != nil {
		return "", err
	}
	draft := &loop{Project: p, item: &item{id: "new", baseline: baseline}, state: &state{}, ledger: &ledger{AllowProtected: start.AllowProtected}}
	if err := draft.checkPosition(ctx); err != nil {
		return "", err
	}
	if err := launcher.Ready(ctx); err != nil {
		return "", err
	}
	if _, err := p.scaffold(); err != nil {
		return "", err
	}
	created, err := p.create(terms, baseline)
	if err != nil {
		return "", err
	}
	return created.WorkItem, nil
}

func (p *Project) takeOn(ctx context.Context, start Start, launcher Launcher) error {
	id, err := p.existing(start.Item)
	if err != nil {
		return err
	}
	l := &loop{Project: p}
	if err := l.load(id); err != nil {
		return err
	}
	if err := refusal("the lifecycle does not let "+id+" go on:", l.disagreement()); err != nil {
		return err
	}
	if l.item.status == contract.Complete {
		return cmp.Or(refusal(id+" is not sound:", l.item.problems()), error(&Finished{id}))
	}
	if err := l.makeWay(ctx, start, launcher); err != nil {
		return err
	}
	l.ledger.AllowProtected = l.ledger.AllowProtected || start.AllowProtected
	if err := l.checkPosition(ctx); err != nil {
		return err
	}
	run, err := launcher.Launch(ctx, id, l.item.Goal)
	if err != nil {
		return err
	}
	return l.note(func() {
		l.ledger.Run, l.ledger.AllowProtected = run, l.ledger.AllowProtected || start.AllowProtected
		if start.OnChange != nil {
			l.ledger.OnChange = start.OnChange
		}
	})
}

// ErrBreach is wrapped by MakeWay's error if, in the earlier run, an agent changed files that it was not allowed to.
var ErrBreach = errors.New("an agent changed files that it may not")

func (l *loop) makeWay(ctx context.Context, start Start, launcher Launcher) error {
	for _, id := range l.itemIDs() {
		earlier, err := l.readLedger(l.readItem(id))
		if err == nil && earlier.Run != "" {
			err = launcher.MakeWay(ctx, earlier.Run)
		}
		switch {
		case errors.Is(err, ErrBreach) && start.AsIs:
			err = l.locked(func() error { earlier.Run = ""; return l.save(earlier.edit()) })
		case errors.Is(err, ErrBreach):
			err = fmt.Errorf("%w. Or, if the files are now as you want them, add --as-is", err)
		}
		if err != nil {
			return err
		}
	}
	if start.AsIs {
		return l.takeAsIs(ctx)
	}
	if err := l.checkSeal(); err != nil {
		return fmt.Errorf("%w. Or, if they are now as you want them, add --as-is", err)
	}
	return nil
}

func (l *loop) takeAsIs(ctx context.Context) error {
	for _, r := range l.repositories(l.Dir, deepestRepository) {
		if err := r.CheckIdle(ctx); err != nil { // HEAD may still move
			return err
		}
	}
	present, err := l.captureContext(ctx)
	if err := cmp.Or(err, os.RemoveAll(l.sealFile()), l.adoptCommit(ctx)); err != nil {
		return err
	}
	return l.change(func() ([]edit, error) {
		l.ledger.Tasks = nil
		holder, expected := l.item.document, l.expectation()
		if expected.Repositories = present.Repositories; l.isActive() {
			holder = l.state.document
		}
		change, err := holder.with(field("execution_context", expected))
		return []edit{change}, err
	})
}

// adoptCommit marks a task done if its commit exists, even with undeclared files, so that the executor is not paid to
// do it again.
func (l *loop) adoptCommit(ctx context.Context) error {
	for _, t := range l.item.unfinished() {
		if commit, err := l.madeFor(ctx, t); err != nil {
			return err
		} else if commit != nil && l.isActive() {
			return l.markDone(ctx, t, commit)
		}
	}
	return nil
}

package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"rein/internal/git"
	"rein/internal/work/contract"
)

func (l *loop) task(id string) (*contract.Task, error) {
	t := contract.Find(l.item.tasks.Tasks, id)
	if t == nil {
		return nil, fmt.Errorf("%s has no %s", l.item.id, id)
	}
	return t, refusal(id+" cannot go on:", slices.Concat(t.Errors, waitingOn(t, l.item.tasks.Tasks), l.disagreement()))
}

// made is a task's commit that is not yet in the records.
type made struct {
	*taskCommit
	next Context
}

// madeFor returns HEAD if it is the task's commit, which means that it names the task and its parent is the expected
// commit. Otherwise it returns nil.
func (l *loop) madeFor(ctx context.Context, t *contract.Task) (*made, error) {
	if t.Status != contract.InProgress {
		return nil, nil
	}
	at, next := l.placeFiles(t.Files), l.expectation()
	next.Repositories = slices.Clone(next.Repositories)
	for _, r := range at.repositories {
		last, err := l.lastCommit(ctx, r, t)
		if err != nil {
			return nil, err
		}
		expected := l.expected(next, r)
		if expected != nil && last.Parents == string(expected.Head) && strings.Contains(last.Message, l.item.id+"-"+t.ID) {
			expected.Head = contract.Optional(last.Hash)
			return &made{last, next}, nil
		}
	}
	return nil, nil
}

// checkDeclared rejects a commit with undeclared files, so that a person decides whether they belong to the task.
func (l *loop) checkDeclared(t *contract.Task, commit *made) error {
	if len(commit.undeclared) == 0 {
		return nil
	}
	return &changed{fmt.Errorf("%s. Add it to ## Files in %s and in each later task that it applies to, then run `rein work start --work-item %s`",
		commit.overreach(t), taskFile(l.item.id, t), l.item.id), "." + l.asIs()}
}

// begin marks a task in-progress, and says whether its executor has anything left to do.
func (l *loop) begin(ctx context.Context, args []string) (fields, error) {
	t, err := l.task(args[0])
	if err := cmp.Or(err, l.checkPosition(ctx)); err != nil {
		return nil, err
	}
	commit, err := l.madeFor(ctx, t)
	if err != nil {
		return nil, err
	}
	due := t.Status != contract.Done && commit == nil
	if due {
		if err := l.checkPlace(ctx, t); err != nil {
			return nil, err
		}
		err = l.change(func() ([]edit, error) {
			change, _, err := l.transition(taskFile(l.item.id, t), contract.InProgress)
			return []edit{change}, err
		})
	}
	files := make([]string, len(t.Files))
	for i, file := range t.Files {
		files[i] = path.Clean(file)
	}
	brief, briefErr := l.executorBrief(ctx, t)
	return fields{"due": due, "files": files, "brief": brief, "suite": t.Suite()}, cmp.Or(err, briefErr)
}

func (l *loop) checkPlace(ctx context.Context, t *contract.Task) error {
	at, expected := l.placeFiles(t.Files), l.expectation()
	expected.OutsideGit = at.outside // the fence still limits these files
	return refusal("", l.checkGit(ctx, at, expected, l.ledger.AllowProtected).Errors)
}

// checkTask is the executor's gate. Its second argument is a file with the executor's answer.
func (l *loop) checkTask(ctx context.Context, args []string) (fields, error) {
	t, err := l.task(args[0])
	answer, readErr := os.ReadFile(args[1])
	if err := cmp.Or(err, readErr); err != nil {
		return nil, err
	}
	if regexp.MustCompile(`(?im)^\W*Return status:\W*(failed|blocked)`).Match(answer) {
		return nil, fmt.Errorf("the executor could not do %s:\n%s", t.ID, answer)
	}
	if err := l.checkPlace(ctx, t); err != nil {
		return nil, fmt.Errorf("%w. Only rein commits: leave the changes uncommitted, on that HEAD", err)
	}
	var v *Verification
	if err := l.sealed(func() { v = l.verify(ctx, t) }); err != nil {
		return nil, err
	}
	if !v.Passed {
		return nil, fmt.Errorf("%s: %s", t.ID, v)
	}
	return nil, nil
}

// commit commits a task's files, unless they are already committed or unchanged. A failure here is sent back to the
// executor, so problems that only a person can fix are left for record to report.
func (l *loop) commit(ctx context.Context, args []string) (fields, error) {
	t, err := l.task(args[0])
	if err != nil || t.Status == contract.Done {
		return nil, err
	}
	if commit, err := l.madeFor(ctx, t); err != nil || commit != nil {
		return nil, err
	}
	scope, err := l.scopeOf(ctx, t, outset{}) // the executor's fence has checked the other files
	if err := cmp.Or(err, l.checkPlace(ctx, t)); err != nil || len(scope.due) == 0 {
		return nil, err
	}
	var commit *taskCommit
	breach := l.sealed(func() { commit, err = l.commitTask(ctx, t, scope) })
	if _, unfinished := errors.AsType[*git.Unfinished](err); unfinished || commit != nil {
		return nil, breach
	}
	return nil, cmp.Or(breach, err)
}

// record marks a task done, if its commit is valid or it had nothing to commit.
func (l *loop) record(ctx context.Context, args []string) (fields, error) {
	t, err := l.task(args[0])
	if err != nil || t.Status == contract.Done {
		return nil, err
	}
	commit, err := l.madeFor(ctx, t)
	if commit != nil {
		err = l.checkDeclared(t, commit)
	} else if err == nil {
		err = l.checkUnchanged(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	return nil, l.markDone(ctx, t, commit)
}

// markDone marks a task done and moves the state to its commit, which may be nil, as one change.
func (l *loop) markDone(ctx context.Context, t *contract.Task, commit *made) error {
	if commit != nil { // a kill may have come between the commit and Restage
		if err := commit.repository.Restage(ctx, commit.Files); err != nil {
			return err
		}
	}
	return l.change(func() ([]edit, error) {
		done, _, err := l.transition(taskFile(l.item.id, t), contract.Done)
		if err != nil || commit == nil {
			return []edit{done}, err
		}
		moved, err := l.state.with(field("git_commit", commit.Hash), field("execution_context", commit.next), stamp())
		return []edit{moved, done}, err
	})
}

// checkUnchanged lets a task be done without a commit only if it had nothing to commit.
func (l *loop) checkUnchanged(ctx context.Context, t *contract.Task) error {
	if err := l.checkPosition(ctx); err != nil {
		return err
	}
	scope, err := l.scopeOf(ctx, t, outset{})
	if err == nil && len(scope.due) > 0 {
		err = fmt.Errorf("%s is not done, since %s is not committed; `rein work start --work-item %s` tries again",
			t.ID, strings.Join(scope.due, ", "), l.item.id)
	}
	return err
}

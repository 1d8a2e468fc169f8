package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"rein/internal/work/contract"
)

// summary is the result of a run that completes its item.
func (l *loop) summary(ctx context.Context) (string, error) {
	lines := []string{fmt.Sprintf("%s is complete: %s", l.item.id, l.item.Goal)}
	warnings := slices.Clone(l.item.tasks.Warnings)
	for _, t := range l.item.tasks.Tasks {
		commits, logErr := l.commitsOf(ctx, t)
		more, err := l.neverCommitted(ctx, t)
		if err := cmp.Or(logErr, err); err != nil {
			return "", err
		}
		lines = append(lines, "  "+cmp.Or(strings.Join(commits, "\n  "), t.ID+" made no commit"))
		warnings = append(warnings, more...)
	}
	for _, warning := range warnings {
		lines = append(lines, "Warning: "+warning)
	}
	if review := l.ledger.Review; review != nil {
		if review.Recommendation != contract.Accepted {
			lines = append(lines, "A person accepted it, with this finding open: "+review.fix())
		}
		for _, proposal := range review.Proposals {
			lines = append(lines, fmt.Sprintf("Memory, %s: %s", proposal.Decision, proposal.Fact))
		}
	}
	return strings.Join(lines, "\n"), nil
}

// commitsOf finds a task's commits in git's log, since the item may have been started in another clone whose runs are
// not recorded here.
func (l *loop) commitsOf(ctx context.Context, t *contract.Task) (commits []string, err error) {
	for _, r := range l.placeFiles(t.Files).repositories {
		began := cmp.Or(l.expected(l.item.baseline, r), &Position{})
		found, err := r.Mentioning(ctx, l.item.id+"-"+t.ID, string(began.Head))
		if err != nil {
			return nil, err
		}
		commits = append(commits, found...)
	}
	return commits, nil
}

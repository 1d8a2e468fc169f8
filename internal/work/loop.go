package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rein/internal/sys/proc"
	"rein/internal/text/frontmatter"
	"rein/internal/work/contract"
)

// loop holds the records that one step of the library's work flow has loaded. Every step is safe to kill and run again.
type loop struct {
	*Project
	item   *item
	state  *state
	ledger *ledger
}

// fields is a step's output.
type fields = map[string]any

type stepFunc func(l *loop, ctx context.Context, args []string) (fields, error)

// stepKind describes a step: its function, its number of arguments, and whether it is a gate, which changes no record.
type stepKind struct {
	do   stepFunc
	args int
	gate bool
}

func stepNamed(name string) stepKind {
	return map[string]stepKind{
		"open":         {(*loop).open, 0, false},
		"check-plan":   {(*loop).checkPlan, 0, true},
		"queue":        {(*loop).queue, 0, false},
		"begin":        {(*loop).begin, 1, false},
		"check-task":   {(*loop).checkTask, 2, true},
		"commit":       {(*loop).commit, 1, false},
		"record":       {(*loop).record, 1, false},
		"critic":       {(*loop).critic, 0, false},
		"check-report": {(*loop).checkReport, 1, true},
		"report":       {(*loop).report, 1, false},
		"offer":        {(*loop).offer, 1, false},
		"keep":         {(*loop).keep, 1, false},
		"decline":      {(*loop).decline, 1, false},
		"complete":     {(*loop).complete, 0, false},
	}[name]
}

// Step runs one of the deterministic steps that the library's flow has between its agent steps.
func (p *Project) Step(ctx context.Context, name, item string, args []string) (map[string]any, error) {
	step := stepNamed(name)
	if step.do == nil || len(args) != step.args {
		return nil, Refuse("UNKNOWN_COMMAND", "there is no step %q with %d arguments", name, len(args))
	}
	id, err := itemID(item)
	if !step.gate {
		err = cmp.Or(err, p.Permit("flow", "flow"))
	}
	if err != nil {
		return nil, err
	}
	l := &loop{Project: p}
	if err := cmp.Or(l.load(id), p.checkSeal()); err != nil {
		return nil, err
	}
	answer, err := step.do(l, ctx, args)
	if err == nil && !step.gate {
		err = l.announce(ctx)
	}
	return answer, err
}

func (l *loop) load(id string) (err error) {
	l.item = l.readItem(id)
	if err := refusal(id+" cannot be read:", l.item.faults); err != nil {
		return err
	}
	if l.state, err = l.readState(); err != nil {
		return err
	}
	l.ledger, err = l.readLedger(l.item)
	return err
}

// change reloads the records under the lock, calls decide, and atomically saves its edits together with the ledger.
func (l *loop) change(decide func() ([]edit, error)) error {
	return l.locked(func() error {
		if err := l.load(l.item.id); err != nil {
			return err
		}
		edits, err := decide()
		if err != nil {
			return err
		}
		if err := l.save(append(edits, l.ledger.edit())...); err != nil {
			return err
		}
		return l.load(l.item.id)
	})
}

// note is like change, for an update to the ledger only.
func (l *loop) note(update func()) error {
	return l.change(func() ([]edit, error) { update(); return nil, nil })
}

func (l *loop) isActive() bool { return l.state.active == l.item.id }

func (l *loop) expectation() Context {
	if l.isActive() {
		return l.state.expected
	}
	return l.item.baseline
}

// moveTo returns the edits that make the item active, and set its status in both work-item.md and state.md.
func (l *loop) moveTo(status string, more ...frontmatter.Field) ([]edit, error) {
	stateFields := []frontmatter.Field{field("status", status), stamp()}
	if !l.isActive() {
		stateFields = append(stateFields, field("active_work_item", l.item.id), field("execution_context", l.item.baseline))
	}
	item, itemErr := l.item.with(append(more, field("status", status))...)
	state, stateErr := l.state.with(stateFields...)
	return []edit{item, state}, cmp.Or(itemErr, stateErr)
}

// disagreement lists the errors in state.md, and any conflict between it and this work item.
func (l *loop) disagreement() []string {
	faults := describe(l.state.ownDrift())
	switch s := l.state; {
	case l.isActive() && s.status != l.item.status:
		faults = append(faults, fmt.Sprintf("state.md says %s, and work-item.md says %s", s.status, l.item.status))
	case !l.isActive() && (s.status == contract.InProgress || s.status == contract.InReview):
		faults = append(faults, fmt.Sprintf("%s is still %s: `rein work start --work-item %[1]s` carries it on", s.active, s.status))
	}
	return faults
}

// checkPosition returns an error if a repository's branch or HEAD is not the recorded one, or it cannot take a commit.
func (l *loop) checkPosition(ctx context.Context) error {
	expected, faults := l.expectation(), []string{}
	for _, t := range l.item.unfinished() {
		if made, err := l.madeFor(ctx, t); err != nil {
			return err
		} else if made != nil {
			if err := l.checkDeclared(t, made); err != nil {
				return err
			}
			expected = made.next
		}
	}
	for _, at := range expected.Repositories {
		r, found := l.repositoryOf(expected, at)
		if !found {
			return fmt.Errorf("there is no git repository at %s", at.Root)
		}
		actual, err := l.position(ctx, r)
		if err := cmp.Or(err, r.CheckIdle(ctx)); err != nil {
			return err
		}
		if actual.Branch != at.Branch || actual.Head != at.Head {
			return &changed{refusal("", disagreements(actual, &at, true)), l.asIs()}
		}
		faults = append(faults, disagreements(actual, &at, l.ledger.AllowProtected)...)
	}
	if len(expected.Repositories) == 0 {
		faults = append(faults, "tasks are committed, so a git repository is needed: run `git init`, and commit")
	}
	return refusal("", faults)
}

func (l *loop) asIs() string {
	return fmt.Sprintf("\nIf that is as you want it, `rein work start --work-item %s --as-is` goes on from there.", l.item.id)
}

// refusal joins faults into one error. It returns nil if there are none.
func refusal(heading string, faults []string) error {
	switch {
	case len(faults) == 0:
		return nil
	case heading == "":
		return errors.New(strings.Join(faults, "; "))
	default:
		return errors.New(listed(heading, faults))
	}
}

// announce runs the item's OnChange command if the status has changed since its last success. After a crash, the
// command may run twice for one status.
func (l *loop) announce(ctx context.Context) error {
	status := l.item.status
	if len(l.ledger.OnChange) == 0 || l.ledger.Told == status {
		return nil
	}
	said := proc.NewTail(2000)
	argv := slices.Concat(l.ledger.OnChange, []string{l.item.id, status})
	code, err := proc.Run(ctx, proc.Command{Argv: argv, Dir: l.Dir, Env: l.OwnEnv, Stdout: said, Stderr: said})
	if err == nil && code != 0 {
		err = fmt.Errorf("it exited with %d: %s", code, strings.TrimSpace(said.String()))
	}
	if err != nil {
		return fmt.Errorf("telling %s that %s is %s: %w", argv[0], l.item.id, status, err)
	}
	return l.note(func() { l.ledger.Told = status })
}

package work

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rein/internal/sys/proc"
	"rein/internal/text/markdown"
	"rein/internal/text/textfile"
	"rein/internal/work/contract"
)

const fixTaskText = `---
status: todo
---
# Work Item %[1]s — Task %02[2]d: Act on the review

## Context
The reviewer sent the work back:

> %[3]s

## Implementation Steps
1. %[4]s

## Files
- %[5]s

## Verify
%[6]s

## Done Condition
The reviewer's finding is dealt with, and the Verify commands pass.

**Depends on:** %[7]s

## Commit Message
fix(work-item-%[1]s-task-%02[2]d): act on the review
`

// fixTask adds a new task for the fix that a review asks for, since a task that is done cannot be reopened.
func (l *loop) fixTask(review *Review) ([]edit, error) {
	const mostTasks = 99
	last := slices.MaxFunc(l.item.tasks.Tasks, func(a, b *contract.Task) int { return *a.Number - *b.Number })
	number := *last.Number + 1
	if number > mostTasks {
		return nil, fmt.Errorf("%s has a task-%d, so there can be none for the fix", l.item.id, mostTasks)
	}
	task, taskErr := textfile.ReadOrNew(l.path(itemFile(l.item.id, "tasks", fmt.Sprintf("task-%02d.md", number))))
	plan, planErr := l.read(itemFile(l.item.id, "plan.md"))
	if err := cmp.Or(taskErr, planErr); err != nil {
		return nil, err
	}
	text := fmt.Sprintf(fixTaskText, strings.TrimPrefix(l.item.id, itemPrefix), number, strings.ReplaceAll(review.Findings, "\n", "\n> "),
		review.fix(), strings.Join(l.declared(), "\n- "), markdown.Around("sh", strings.Join(l.allCommands(), "\n")), last.ID)
	mention := fmt.Sprintf("%s\n\n## Task %02d\nAct on the review.\n", strings.TrimRight(plan.Text, "\n"), number)
	return []edit{{task, text}, {plan, mention}}, nil
}

// allCommands returns the Verify commands of every task. If a task's commands change the shell's state, they are
// wrapped in a shell of their own.
func (l *loop) allCommands() (commands []string) {
	for _, t := range l.item.tasks.Tasks {
		own := t.Commands
		if slices.ContainsFunc(own, contract.ChangesShell) {
			own = []string{"sh -c " + proc.Quote("{ "+strings.Join(own, "\n} && { ")+"\n}")}
		}
		for _, command := range own {
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

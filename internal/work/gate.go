package work

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"rein/internal/git"
	"rein/internal/suite"
	"rein/internal/sys/awake"
	"rein/internal/sys/proc"
	"rein/internal/work/contract"
)

// Gate asks for a task to be verified and committed.
type Gate struct {
	File, Item     string
	Context        string // as JSON
	TimeoutMS      int
	AllowProtected bool
}

// Gated is the answer of GateTask. A stage that was not reached is null.
type Gated struct {
	Valid        bool           `json:"valid"`
	Task         *contract.Task `json:"task"`
	Verification *Verification  `json:"verification"`
	Scope        *Scope         `json:"scope"`
	Git          *GitCheck      `json:"git"`
	Commit       Committed      `json:"commit"`
	contract.Findings
}

// Committed is the result of the commit stage.
type Committed struct {
	Committed   bool              `json:"committed"`
	Commit      contract.Optional `json:"commit"`
	StageError  string            `json:"stage_error,omitempty"`
	CommitError string            `json:"commit_error,omitempty"`
}

// OK implements Judged.
func (g *Gated) OK() bool { return g.Valid }

// gating holds the state of one call of GateTask.
type gating struct {
	*Project
	Gate
	Gated
	expected Context
	began    outset
	records  seal
}

// GateTask verifies a task and commits its files. It stops at the first stage that fails.
func (p *Project) GateTask(ctx context.Context, request Gate) (*Gated, error) {
	g, err := p.gatingFor(request)
	if err != nil {
		return nil, err
	}
	for _, stage := range []func(context.Context) []string{g.checkTask, g.checkPosition, g.runVerify, g.checkScope, g.commit} {
		if g.Errors = append([]string{}, stage(ctx)...); len(g.Errors) > 0 {
			return &g.Gated, nil
		}
	}
	g.Valid = true
	return &g.Gated, nil
}

func (p *Project) gatingFor(request Gate) (g *gating, err error) {
	const day = 24 * 60 * 60 * 1000
	if request.File == "" || request.Item == "" || request.Context == "" {
		return nil, Refuse("INVALID_INPUT", "--file, --work-item and --execution-context are required")
	}
	if request.TimeoutMS < 1 || request.TimeoutMS > day {
		return nil, Refuse("INVALID_VALUE", "--timeout must be from 1 to %d milliseconds", day)
	}
	g = &gating{Project: p, Gate: request}
	var faults []string
	if g.expected, faults = parseContext([]byte(request.Context)); len(faults) > 0 {
		return nil, Refuse("INVALID_VALUE", "%s", strings.Join(faults, "; "))
	}
	if g.Item, err = itemID(request.Item); err != nil {
		return nil, err
	}
	if g.File, err = p.local(request.File); err != nil {
		return nil, err
	}
	if err = loadJSON(p.outsetFile(), &g.began); g.began.Task != g.File {
		g.began = outset{Records: p.guarded(g.File)}
	}
	return g, err
}

func (g *gating) checkTask(context.Context) []string {
	g.Task, g.records = g.readTask(g.File, g.Item), g.sealRecords()
	g.Warnings = g.Task.Warnings
	switch changed := g.began.Records.differences(g.guarded(g.File)); {
	case !g.Task.Valid:
		return g.Task.Errors
	case path.Dir(g.File) != itemFile(g.Item, "tasks"):
		return []string{fmt.Sprintf("%s is not a task of %s", g.File, g.Item)}
	case g.Task.Status != contract.InProgress:
		return []string{fmt.Sprintf("%s: it is %s, and must be in-progress", g.Task.File, g.Task.Status)}
	case len(changed) > 0:
		return []string{strings.Join(changed, " and ") + " changed after the task was marked in-progress; if a person did that, mark it again"}
	default:
		return waitingOn(g.Task, g.readTasks(g.Item).Tasks)
	}
}

func (g *gating) checkPosition(ctx context.Context) []string {
	at := g.placeFiles(g.Task.Files)
	g.Git = g.checkGit(ctx, at, g.expected, g.AllowProtected)
	for _, r := range at.repositories {
		if err := r.CheckIdle(ctx); err != nil {
			g.Git.Valid, g.Git.Errors = false, []string{err.Error()} // clearer than the detached HEAD that it causes
		}
	}
	return g.Git.Errors
}

func (g *gating) runVerify(ctx context.Context) []string {
	limited, _, cancel := awake.WithTimeout(ctx, time.Duration(g.TimeoutMS)*time.Millisecond, context.DeadlineExceeded)
	defer cancel()
	if g.Verification = runVerify(limited, g.Task, suite.Options{Dir: g.Dir, Env: g.Env}); !g.Verification.Passed {
		verdict, _, _ := strings.Cut(g.Verification.String(), "\n")
		return []string{verdict}
	}
	if changed := g.records.differences(g.sealRecords()); len(changed) > 0 {
		return []string{"Verify changed " + strings.Join(changed, ", ")}
	}
	return g.checkPosition(ctx) // a command can move HEAD
}

func (g *gating) checkScope(ctx context.Context) (faults []string) {
	var err error
	if g.Scope, err = g.scopeOf(ctx, g.Task, g.began); err != nil {
		return []string{err.Error()}
	}
	warnings, err := g.neverCommitted(ctx, g.Task)
	if err != nil {
		return []string{err.Error()}
	}
	g.Warnings = slices.Concat(g.Warnings, warnings)
	for _, name := range g.Scope.Unexpected {
		faults = append(faults, name+" has changed, and the task does not declare it")
	}
	return faults
}

func (g *gating) commit(ctx context.Context) (faults []string) {
	commit, err := g.commitTask(ctx, g.Task, g.Scope)
	if err != nil {
		faults = append(faults, err.Error())
	}
	switch {
	case commit != nil:
		g.Commit.Committed, g.Commit.Commit = true, contract.Optional(commit.Hash)
		if len(commit.undeclared) > 0 {
			faults = append(faults, fmt.Sprintf("%s. Add it to the task's ## Files and keep the commit, or take that back with `git -C %s reset --soft %.12s`",
				commit.overreach(g.Task), proc.Quote(commit.repository.Root), commit.Parents))
		}
	case err == nil:
		g.Warnings = append(g.Warnings, "none of the task's files has changed, so there is no commit")
	case errors.Is(err, git.ErrStage):
		g.Commit.StageError = err.Error()
	default:
		g.Commit.CommitError = err.Error()
	}
	if changed := g.records.differences(g.sealRecords()); len(changed) > 0 {
		faults = append(faults, "a git hook changed "+strings.Join(changed, ", "))
	}
	return faults
}

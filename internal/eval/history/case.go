package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"rein/internal/eval"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/suite"
	"rein/internal/suite/evidence"
	"rein/internal/sys/sandbox"
)

// Given is what every run of a case gets besides its task.
type Given struct {
	Inputs  map[string]string `json:"inputs,omitempty"`
	Approve bool              `json:"approve,omitempty"` // every question for a person is answered yes
	Files   flow.Edits        `json:"-"`                 // the flows' own, which an old commit may lack
}

// Case returns a commit that Find has kept, as a case. Close must follow its trials.
func (r *Repository) Case(c Commit, given Given) eval.Case {
	return &commitCase{from: r, commit: c, given: given}
}

type commitCase struct {
	from   *Repository
	commit Commit
	given  Given
}

func (c *commitCase) Name() string { return c.commit.Name }

func (c *commitCase) Digest(context.Context) (string, error) { return c.commit.ID, nil }

func (c *commitCase) SetUp(ctx context.Context, dir string) (run.Start, error) {
	files, err := c.flowsFiles(ctx)
	if err != nil {
		return run.Start{}, err
	}
	p, err := c.from.ready(ctx, c.commit.Parent, dir, files)
	// The user's own builds, and the judging of each trial, leave the compiled fix and tests in these.
	compiled := sandbox.CompilerCaches(c.from.config.EnvWith(c.from.config.PassEnv))
	hidden := slices.Concat(p.hidden, slices.Sorted(maps.Values(compiled)))
	return run.Start{Task: &c.commit.Task, Inputs: c.given.Inputs, Choices: run.Choices{Scratch: p.workdir, Hidden: hidden}}, err
}

// flowsFiles leaves out those that the commit changes, since today's version of one may have the fix.
func (c *commitCase) flowsFiles(ctx context.Context) (flow.Edits, error) {
	changed, err := c.from.changedBy(ctx, c.commit)
	isChanged := func(name string) bool {
		return slices.Contains(changed, path.Join(filepath.ToSlash(c.from.prefix), name))
	}
	files := flow.Edits{Binary: maps.Clone(c.given.Files.Binary), Executable: slices.DeleteFunc(slices.Clone(c.given.Files.Executable), isChanged)}
	maps.DeleteFunc(files.Binary, func(name string, _ []byte) bool { return isChanged(name) })
	return files, err
}

func (c *commitCase) Answer(waiting record.Waiting, turn int) (run.Decision, bool) {
	const mostTurns = 10 // A flow may ask in a loop that costs nothing.
	yes := run.Decision{Approve: true}
	if len(waiting.Choices) > 0 {
		yes.Choice = waiting.Choices[0]
	}
	return yes, c.given.Approve && waiting.Decide && turn < mostTurns
}

// Judge goes by the held-back tests alone, whatever the flow's own gates and reviewers made of the work.
func (c *commitCase) Judge(ctx context.Context, dir string, _ *run.Outcome) (differences []eval.Difference, err error) {
	worked, err := repo.Open(dir, c.from.runs.Home)
	if err != nil {
		return nil, err
	}
	err = c.from.onBench(ctx, c.commit, func(b bench) error {
		work, err := worked.Snapshot(ctx)
		if err != nil {
			return err
		}
		in := b.setting
		in.Folder = worked // It has the packages that the work has added to its manifests.
		if differences, err = c.grade(ctx, b, in, work); err != nil || len(differences) == 0 {
			return err
		}
		return c.checkFair(ctx, b)
	})
	return differences, err
}

func (c *commitCase) grade(ctx context.Context, b bench, in evidence.Setting, work string) (differences []eval.Difference, err error) {
	failing, err := b.harness.Grade(ctx, in, c.commit.Exam, evidence.Attempt{Base: b.base, Solution: b.solution, Work: work})
	if refusal, ok := errors.AsType[*evidence.Refusal](err); ok {
		return []eval.Difference{{What: "the suite", Want: "its results", Got: refusal.Reason}}, nil
	}
	for _, test := range failing {
		differences = append(differences, eval.Difference{
			What: "test " + test.Name, Want: string(suite.Passed), Got: cmp.Or(string(test.Status), "missing"),
		})
	}
	return differences, err
}

// checkFair makes sure that a failure is the work's. A tool or a service that the tests need can go at any time.
func (c *commitCase) checkFair(ctx context.Context, b bench) error {
	differences, err := c.grade(ctx, b, b.setting, b.solution)
	if err := cmp.Or(err, ctx.Err()); err != nil || len(differences) == 0 {
		return err
	}
	os.Remove(c.from.cacheFile(c.commit)) // The next search tests it again.
	return fmt.Errorf("commit %s no longer passes its own tests here, so they can judge nothing: %s: %s",
		c.commit.Name, differences[0].What, differences[0].Got)
}

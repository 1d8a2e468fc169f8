package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/objects"
	"rein/internal/provider"
	"rein/internal/step/confine"
	"rein/internal/step/fail"
	"rein/internal/suite/evidence"
	"rein/internal/sys/environ"
)

// Notes about a step that tests judge.
const (
	noteBegan = "began" // the tree before its first attempt
	noteLeft  = "left"  // the tree that its work last made
)

// testState is what one launch knows of the project's tests.
type testState struct {
	earlier    *evidence.Evidence // of the steps before it, or of the start; nil if there is none
	own        protocol.Ref       // the evidence that it passes on, if it ran tests
	objections []string           // of its gate, which a person may overrule
}

// runSuite does a suite step.
func (j *job) runSuite(ctx context.Context) error {
	command, err := j.values.Render(j.step.Text)
	if err != nil {
		return err
	}
	commands := j.Suites
	if strings.TrimSpace(command) != "" {
		commands = []string{command}
	}
	if j.hasGiven("") {
		return j.playSuite(strings.Join(commands, " && "))
	}
	if len(j.chain()) == 0 { // a worktree's suite shares the run's copy and results with the others'
		if err := j.Tests.Reset(); err != nil {
			return err
		}
	}
	tree, err := j.snapshot(ctx)
	if err != nil {
		return err
	}
	if err := j.startTests(ctx, tree, commands, j.step.Timeout); err != nil {
		return fail.With(protocol.CauseSuite, "%v", err)
	}
	start := j.tests.earlier
	fields := map[string]any{
		flow.SuiteCommand: strings.Join(start.Commands, " && "),
		flow.SuiteConfig:  append([]string{}, start.Config...), flow.SuiteBroken: append([]string{}, start.AlreadyBroken...),
	}
	if j.result.Output.Fields, err = j.Blobs.KeepJSON(fields); err != nil {
		return err
	}
	return j.passInputOn()
}

// readyTests comes before a step's work. Where tests will judge that work and no suite step
// has run, it runs them on the starting tree, so that a suite which cannot start costs nothing.
func (j *job) readyTests(ctx context.Context) error {
	isJudged := j.step.HasTestsGate() && !j.hasGiven(flow.TestsGate)
	if isJudged && j.notes[noteBegan] == "" {
		tree, err := j.snapshot(ctx)
		if err := cmp.Or(err, j.note(ctx, noteBegan, tree)); err != nil {
			return err
		}
	}
	if !isJudged && !j.step.Paid() {
		return nil
	}
	if err := j.loadEvidence(); err != nil {
		return err
	}
	if j.tests.earlier != nil && isJudged { // the start may have been tested on another machine
		_, err := j.withSuites(ctx, 0, func(in evidence.Setting) (*evidence.Evidence, error) { return nil, j.Tests.Prepare(ctx, in) })
		return err
	}
	if j.tests.earlier != nil || !isJudged && !j.leadsToTestsGate() {
		return nil
	}
	err := j.startTests(ctx, j.startingTree(), j.Suites, j.suiteTimeout())
	if err == nil || !isJudged && errors.Is(err, evidence.ErrNoSuite) { // this step may be what makes the project
		return nil
	}
	return fail.With(protocol.CauseSuite, "%v", err)
}

// leadsToTestsGate reports whether tests will judge a later step, and can be started here:
// they may need a command that is still to run, or that step's own variables.
func (j *job) leadsToTestsGate() bool {
	f := j.values.Flow
	if !f.PromisesTests() && !slices.ContainsFunc(f.Steps, (*flow.Step).HasTestsGate) {
		return false
	}
	for _, i := range j.graphOf(f).Descendants(j.launch.Step) {
		switch later := f.Steps[i]; {
		case later.HasTestsGate():
			return len(later.Env) == 0 && len(j.step.Env) == 0
		case later.Kind == flow.KindRun || later.Kind == flow.KindSuite:
			return false
		}
	}
	return f.PromisesTests()
}

// suiteTimeout is the limit of the flow's first tests gate, which stands for the start too.
func (j *job) suiteTimeout() time.Duration {
	for _, step := range j.values.Flow.Steps {
		if i := slices.IndexFunc(step.Gates, func(g flow.Gate) bool { return g.Name == flow.TestsGate }); i >= 0 {
			return step.Gates[i].Timeout
		}
	}
	return 0
}

func (j *job) loadEvidence() error {
	if j.tests.earlier != nil {
		return nil
	}
	err := j.Blobs.OriginalJSON(j.launch.Evidence, &j.tests.earlier)
	if e := j.tests.earlier; e != nil && (j.launch.LateStart || j.launch.Base != "" && e.Claim == evidence.Start) {
		j.tests.earlier.StartFrom(j.startingTree())
	}
	return err
}

// startingTree is what the step's work is compared with. An item answers for its own work alone, and must keep the
// tests that the items merged before it have added.
func (j *job) startingTree() string {
	if j.launch.LateStart && j.launch.Worktree != "" {
		return cmp.Or(j.notes[noteBegan], j.launch.Frame.Origin)
	}
	return cmp.Or(j.launch.Base, j.launch.Frame.Origin)
}

var errNoTrees = errors.New("tests are compared between snapshots of the work folder, and it can have none: " +
	"run `git init` there, or work in a smaller folder")

func (j *job) startTests(ctx context.Context, tree string, commands []string, limit time.Duration) error {
	if tree == "" {
		return errNoTrees
	}
	variables, err := j.ownVariables()
	if err != nil {
		return err
	}
	start, err := j.withSuites(ctx, limit, func(in evidence.Setting) (*evidence.Evidence, error) {
		return j.Tests.Start(ctx, in, evidence.Plan{Tree: tree, Commands: commands, Env: variables})
	})
	if err != nil {
		return err
	}
	return j.keepEvidence(start)
}

// judgeByTests is the tests gate.
func (j *job) judgeByTests(ctx context.Context, g flow.Gate) (*evidence.Summary, error) {
	if err := j.loadEvidence(); err != nil {
		return nil, err
	}
	if j.tests.earlier == nil {
		if err := j.startTests(ctx, j.startingTree(), j.Suites, g.Timeout); err != nil {
			return nil, err
		}
	}
	tree, err := j.judgedTree(ctx)
	if err != nil || tree == "" {
		return nil, cmp.Or(err, errNoTrees)
	}
	// What a person does to work that has failed is meant as part of it, but not what they do after it has passed.
	passed := j.launch.Phase == protocol.PhaseRegate && j.launch.Prior.Evidence.Len() > 0
	if (passed || j.recalled) && j.notes[noteLeft] != "" {
		if err := j.excuseOthers(ctx, tree); err != nil {
			return nil, err
		}
	}
	j.noteWorkLeft(tree)
	request := evidence.Request{Claim: evidence.Claim(g.Claim), Tree: tree, Began: cmp.Or(j.notes[noteBegan], j.tests.earlier.Tree)}
	if tree == j.launch.Prior.Judged {
		request.Allowed = j.launch.Allowed
		request.Again = j.launch.Phase == protocol.PhaseRegate && len(request.Allowed) == 0
	}
	judged, err := j.withSuites(ctx, g.Timeout, func(in evidence.Setting) (*evidence.Evidence, error) {
		return j.Tests.Judge(ctx, in, *j.tests.earlier, request)
	})
	if refusal, refused := errors.AsType[*evidence.Refusal](err); refused && judged != nil {
		j.tests.objections = refusal.Objections
		return nil, cmp.Or(j.recordTests(judged), j.explainRefusal(refusal, request))
	}
	if err != nil {
		return nil, err
	}
	return &judged.Summary, j.keepEvidence(judged)
}

// explainRefusal blames the rehearsal, and not the work, when its made-up answer wrote no file.
func (j *job) explainRefusal(refusal *evidence.Refusal, request evidence.Request) error {
	if !j.Unscripted || j.step == nil || j.step.Kind != flow.KindAgent || request.Tree != request.Began {
		return refusal
	}
	return fmt.Errorf("a rehearsal makes up answers and writes no files, so it cannot go past the claim %s. "+
		"Script this step's `writes` with --replies, or see a whole run with `rein run fix-with-test --demo`", request.Claim)
}

// withSuites gives use the setting in which this step's suites run.
func (j *job) withSuites(
	ctx context.Context, limit time.Duration, use func(evidence.Setting) (*evidence.Evidence, error),
) (*evidence.Evidence, error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return nil, err
	}
	live := j.live()
	defer live.Close()
	_, withheld := j.Guard.Variables()
	env, policy := j.Guard.Confinement(ctx, folder)
	j.withheld = environ.Names(withheld)
	judged, err := use(evidence.Setting{
		Folder: folder, Env: append(env, j.whereabouts()...), Sandbox: &policy, Watched: j.Flow.Watched(),
		Mark: j.mark(), Timeout: cmp.Or(limit, flow.DefaultTimeout), Output: live,
	})
	j.commandFailed = j.commandFailed || err != nil
	return judged, err
}

// keepEvidence makes it the start for this step's next gate, and for the steps after it.
func (j *job) keepEvidence(e *evidence.Evidence) (err error) {
	j.tests.earlier = e
	j.tests.own, err = j.Blobs.KeepJSON(e)
	return cmp.Or(err, j.recordTests(e))
}

func (j *job) recordTests(e *evidence.Evidence) (err error) {
	if j.detail.Tests, j.detail.Unmended = e.Abridged(), (protocol.Ref{}); len(e.Unmended) > 0 {
		j.detail.Unmended, err = j.Blobs.KeepJSON(e.Unmended)
	}
	return err
}

// passEvidenceOn comes last, since other parts of a launch replace its whole output. A step
// that is judged again and fails no longer has the evidence of its earlier judgement.
func (j *job) passEvidenceOn() {
	if j.tests.earlier != nil {
		j.result.Output.Evidence = j.tests.own
	}
}

func (j *job) isLeftover(path string) bool {
	return confine.IsByProduct(path) || j.tests.earlier != nil && provider.Matches(j.tests.earlier.Leftovers, path)
}

// withoutLeftovers takes out of the work in a copy what the step's own runs of the suite left there.
func (j *job) withoutLeftovers(ctx context.Context, change objects.Change) (objects.Change, error) {
	if leftovers := change.New.Where(j.isLeftover); len(leftovers) > 0 && j.tests.earlier != nil {
		aside := j.replacedDir()
		j.remark("the suite left %s, which is no part of the work, and is moved to %s", some(leftovers.Names()), aside)
		if err := j.copy.folder.Write(ctx, aside, leftovers); err != nil {
			return change, err
		}
	}
	return change.Where(func(path string) bool { return !j.isLeftover(path) }), nil
}

// excuseOthers adds to the tree that the step began from what somebody else has changed since the step
// last left its files, so that the gate does not take that for the step's work.
func (j *job) excuseOthers(ctx context.Context, now string) error {
	began := j.notes[noteBegan]
	left := cmp.Or(j.notes[noteLeft], began)
	if began == "" || left == now {
		return nil
	}
	own, err := j.changed(ctx, began, left)
	if err != nil {
		return err
	}
	others, err := j.Trees.Compare(ctx, left, now)
	if err != nil {
		return err
	}
	j.notes[noteLeft] = now
	j.notes[noteBegan], err = j.Trees.Patch(ctx, began, others.New.Where(func(name string) bool { return !slices.Contains(own, name) }))
	return err
}

// noteWorkLeft records where the step's own changes end.
func (j *job) noteWorkLeft(tree string) {
	if j.notes[noteBegan] != "" {
		j.notes[noteLeft] = tree
	}
}

// sweepLeftovers takes out of the step's folder what its own runs of the suite left there, and
// returns the rest of what it changed.
func (j *job) sweepLeftovers(ctx context.Context, changed []string) ([]string, error) {
	if j.tests.earlier == nil {
		return changed, nil
	}
	kept := slices.DeleteFunc(slices.Clone(changed), j.isLeftover)
	if len(kept) == len(changed) {
		return changed, nil
	}
	leftovers := slices.DeleteFunc(changed, func(path string) bool { return !j.isLeftover(path) })
	folder, err := j.folder(ctx)
	if err != nil {
		return nil, err
	}
	aside := j.replacedDir()
	if err := folder.Export(ctx, j.result.After, aside, leftovers...); err != nil {
		return nil, err
	}
	if err := folder.Restore(ctx, j.result.Before, leftovers); err != nil {
		return nil, err
	}
	j.remark("the suite left %s, which is no part of the work, and is moved to %s", some(leftovers), aside)
	j.result.After, err = j.snapshot(ctx)
	return kept, err
}

package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/objects"
	"rein/internal/git/private"
	"rein/internal/git/repo"
	"rein/internal/provider"
	"rein/internal/step/fail"
	"rein/internal/step/roster"
	"rein/internal/sys/paths"
	"rein/internal/text/secret"
)

// privateCopy is the copy of its folder in which a launch's agent and gates work.
type privateCopy struct {
	*private.Workspace
	folder  *repo.Folder
	permits provider.Permissions // say what may come back from it
	base    string               // the folder's tree when it was copied
	work    string               // that tree, with what has come back
	used    bool                 // a command has run in it since anything last came back
}

// needsCopy reports whether the step's agent has any means to change files.
func (j *job) needsCopy(choice roster.Choice) bool {
	agent, can := j.step.Agent, choice.Provider.Capabilities()
	if scripted, ok := choice.Provider.(provider.Scripted); ok {
		return !agent.InPlace && scripted.Writes(j.rehearsal())
	}
	withholds := slices.Contains(can.Enforces, flow.ToolWrite) && slices.Contains(can.Enforces, flow.ToolShell)
	return !agent.InPlace && can.Tools && (agent.Has(flow.ToolWrite, flow.ToolEdit, flow.ToolShell) || !withholds)
}

// borrowCopy gives the launch its copy. It has none afterwards if the folder cannot be snapshotted.
func (j *job) borrowCopy(ctx context.Context, permits provider.Permissions) error {
	folder, err := j.folder(ctx)
	if err != nil || j.copy != nil {
		return err
	}
	workspace, err := j.Copies.Borrow(ctx, folder)
	if errors.Is(err, repo.ErrNoSnapshots) {
		return nil
	} else if err != nil {
		return err
	}
	j.useCopy(workspace, folder, permits)
	j.remarkOnce(workspace.Notes()...)
	for _, name := range j.Flow.Watched() {
		if secret.IsFileAt(name, filepath.Join(folder.Dir, name)) && paths.Exists(filepath.Join(folder.Dir, name)) &&
			!paths.Exists(filepath.Join(workspace.Dir(), name)) {
			j.remarkOnce(name + " holds keys, so `watch` does not give it to the step; `copy` in rein.yaml does")
		}
	}
	return nil
}

func (j *job) useCopy(workspace *private.Workspace, folder *repo.Folder, permits provider.Permissions) {
	j.copy = &privateCopy{Workspace: workspace, folder: folder, permits: permits, base: workspace.Tree(), work: workspace.Tree()}
}

// claimCopy notes durably that the agent is about to work in the copy.
func (j *job) claimCopy(ctx context.Context) error {
	j.copy.used = true
	if err := j.excuseOthers(ctx, j.copy.base); err != nil {
		return err
	}
	if err := j.copy.Claim(j.launch.Path); err != nil {
		return err
	}
	return j.note(ctx, protocol.NoteCopy, j.copy.base)
}

// recoverCopy brings back what the step's agent had done when rein was killed, or could not write to the folder.
// It reports whether the agent had finished. Otherwise that goes on from there.
func (j *job) recoverCopy(ctx context.Context, permits provider.Permissions) (done bool, err error) {
	folder, err := j.folder(ctx)
	if err != nil || j.notes[protocol.NoteCopy] == "" {
		return false, cmp.Or(err, j.forgetAnswer(ctx))
	}
	workspace, err := j.Copies.Recover(ctx, folder, j.launch.Path)
	if workspace == nil || err != nil {
		j.remark("the private copy in which it was cut off is gone, so it goes on from the work folder")
		if workspace != nil {
			j.Copies.Return(workspace)
		}
		return false, j.forgetAnswer(ctx)
	}
	j.useCopy(workspace, folder, permits)
	if done = j.notes[noteDone] != ""; done && !j.recalled {
		j.result.Output = j.launch.Prior
	}
	left, err := j.bringBackWork(ctx, true)
	if err != nil {
		return false, err
	}
	if done {
		return true, j.acceptWork(ctx, left)
	}
	defer j.returnCopy()
	j.notes[protocol.NoteCopy] = j.copy.base // It tells the agent that it was interrupted.
	j.remarkOnRefused(left)
	return false, j.conflictOf(ctx, left.conflicts, left.conflictDir)
}

// bringBackWork is bringBack for what an agent did. If that fails, the copy is kept for the step's next launch.
func (j *job) bringBackWork(ctx context.Context, again bool) (leftOut, error) {
	left, err := j.bringBack(context.WithoutCancel(ctx), again)
	if err == nil || j.Roaming { // A worker's next launch may be on another machine.
		delete(j.notes, protocol.NoteCopy)
		return left, err
	}
	kept := j.copy
	j.Copies.Leave(kept.Workspace)
	j.copy = nil
	return left, fmt.Errorf("%w. The step's work is kept in %s, and a resume brings in the rest of it", err, kept.Dir())
}

// acceptWork ends an attempt whose agent has answered, and whose work has come back as far as it can.
func (j *job) acceptWork(ctx context.Context, left leftOut) error {
	if j.step.Agent.Verdict {
		j.result.Output.Judged = j.copy.work
	}
	if len(left.refused) > 0 {
		j.notes[noteRefused] = fmt.Sprintf(
			"it changed files that it may not: %s. Those changes are not in the work folder, and are kept in %s",
			some(left.refused), left.refusedDir)
	}
	if err := j.conflictOf(context.WithoutCancel(ctx), left.conflicts, left.conflictDir); err != nil {
		j.remarkOnRefused(left)
		return err
	}
	delete(j.notes, noteDone)
	return cmp.Or(j.refusal(), j.requireAnswer())
}

// refusal fails the step, once, for the changes that it may not make.
func (j *job) refusal() error {
	message := j.notes[noteRefused]
	if delete(j.notes, noteRefused); message == "" {
		return nil
	}
	return fail.With(protocol.CauseFence, "%s", message)
}

func (j *job) returnCopy() {
	if j.copy == nil {
		return
	}
	if why := j.result.Failure; why != nil {
		why.Message = j.inUsersTerms(why.Message)
	}
	j.Copies.Return(j.copy.Workspace)
	j.copy = nil
}

// inUsersTerms makes the paths in a text point into the folder, and not into its copy.
func (j *job) inUsersTerms(text string) string {
	if copied, original := j.tops(); copied != "" {
		return strings.ReplaceAll(text, copied, original)
	}
	return text
}

func (j *job) tops() (copied, original string) {
	if j.copy == nil {
		return "", ""
	}
	return j.copy.Tops()
}

// workDir is where the launch's agent and gates work.
func (j *job) workDir(folder *repo.Folder) string {
	if j.copy == nil {
		return folder.Dir
	}
	return j.copy.Dir()
}

// judgedTree is the tree of the step's work. With a copy, it lacks what a person has changed meanwhile.
func (j *job) judgedTree(ctx context.Context) (string, error) {
	if j.copy == nil {
		return j.snapshot(ctx)
	}
	if j.copy.used {
		left, err := j.bringBack(context.WithoutCancel(ctx), false)
		if err != nil {
			return "", err
		}
		j.remarkOnRefused(left)
		if len(left.conflicts) > 0 {
			j.remark("a gate's changes to %s are left out, since those files were edited meanwhile", some(left.conflicts))
		}
	}
	return j.copy.work, nil
}

func (j *job) judgedFiles(ctx context.Context) ([]string, error) {
	tree, err := j.judgedTree(ctx)
	if err != nil {
		return nil, err
	}
	files, err := j.Trees.Objects().Files(ctx, tree)
	return objects.Edits(files).Names(), err
}

// SetAside names the two folders, in the run's, that may hold what a launch has set aside.
func SetAside(launch *protocol.Launch) (kept, replaced string) {
	pass := fmt.Sprintf("%03d", launch.Pass)
	return filepath.Join("kept", pass), filepath.Join("replaced", pass)
}

// keptDir is a folder for what this launch could not put in the work folder.
func (j *job) keptDir(what string) string {
	kept, _ := SetAside(j.launch)
	return filepath.Join(j.Dir, kept, what)
}

// replacedDir is a folder for what this launch takes out of the work.
func (j *job) replacedDir() string {
	_, replaced := SetAside(j.launch)
	return filepath.Join(j.Dir, replaced)
}

package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/step/detail"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

const (
	// mostStartingFiles and mostStartingBytes keep a whole project out of a case.
	mostStartingFiles = 200
	mostStartingBytes = 1 << 20
	// smallFile is the size up to which a file reads better whole than as a patch.
	smallFile = 1000
)

// start records the files that the run began with: a commit and what differed from it, or else all of them.
func (r *recorder) start(ctx context.Context) error {
	if r.options.Worktree != "" && r.options.Origin.Commit != "" {
		r.From = r.options.Origin.Commit
		return nil
	}
	project, err := repo.Open(r.options.Workdir, r.of.runs.Home)
	if err != nil {
		return err
	}
	r.trees = project // The files that no step changed may be only in its repository.
	tree, err := r.startingTree(ctx, project)
	if err != nil {
		return err
	}
	var change objects.Change
	if r.From = r.startingCommit(ctx, project); r.From != "" {
		change, err = r.uncommitted(ctx, tree)
	} else {
		change.New, err = r.trees.Objects().Files(ctx, tree)
		change.Old = make(objects.Edits, len(change.New))
		for i, file := range change.New {
			change.Old[i].Name = file.Name
		}
	}
	if err != nil {
		return err
	}
	remedy := "commit them, or have git ignore them, and record a run after that"
	if change = change.Where(r.isProjects); len(change.New) > mostStartingFiles {
		return tooMuch("the files that it began with", change.New.Names(), remedy)
	}
	if r.Edits, err = r.editsOf(ctx, change); err != nil {
		return err
	}
	if len(cases.Marshal(&cases.Case{Edits: r.Edits})) > mostStartingBytes {
		return tooMuch("the files that it began with", change.New.Names(), remedy)
	}
	if r.From == "" {
		r.Files.Writes, r.Edits.Writes = r.Edits.Writes, nil
	}
	return nil
}

// isProjects leaves out flows and their cases, which a test reads where they are.
func (r *recorder) isProjects(name string) bool {
	path := filepath.Join(r.options.Workdir, name)
	if paths.Holds(r.of.Flow, path) && r.of.Flow != r.options.Workdir || path == r.options.RepliesFile {
		return false
	}
	for dir := filepath.Dir(path); paths.Within(r.options.Workdir, dir) && dir != r.options.Workdir; dir = filepath.Dir(dir) {
		beside := filepath.Base(dir) == casesFolder && paths.Exists(filepath.Join(filepath.Dir(dir), "flow.yaml"))
		if beside || strings.HasSuffix(dir, casesEnding) {
			return false
		}
	}
	return true
}

func (r *recorder) startingTree(ctx context.Context, project *repo.Folder) (string, error) {
	tree := r.real.State.Frame().Origin
	for _, p := range r.real.State.Passes() {
		if p.Workspace == "" {
			tree = cmp.Or(tree, p.Result.Began, p.Result.Before)
		}
	}
	if tree != "" {
		return tree, nil
	}
	if r.real.Model.AnyStep((*flow.Step).WritesUnseen) {
		r.note("the run took no snapshot of its files, so the case starts from them as they are now")
	}
	return project.Snapshot(ctx, r.real.Model.Watched()...)
}

// startingCommit is what HEAD was when the run began, as far as git remembers. It is empty if there is none.
func (r *recorder) startingCommit(ctx context.Context, project *repo.Folder) string {
	if whole, _ := project.Whole(ctx); !project.InGit() || whole.Dir != project.Top() {
		return ""
	}
	// Any commit would do, with a longer difference, so an error only leads to the next.
	then, _ := project.Git().Find(ctx, fmt.Sprintf("HEAD@{%s}", r.real.Started.UTC().Format("2006-01-02 15:04:05 +0000")))
	now, _ := project.Git().Find(ctx, "HEAD")
	return cmp.Or(then, now)
}

// uncommitted compares a tree with the copy that a test would start from, so that git's conversions count as they will there.
func (r *recorder) uncommitted(ctx context.Context, tree string) (change objects.Change, err error) {
	err = inScratch(func(dir string) error {
		workdir, err := r.copyProject(ctx, dir)
		if err != nil {
			return err
		}
		copied, err := repo.Open(workdir, r.of.runs.Home)
		if err != nil {
			return err
		}
		defer copied.Remove() //nolint:errcheck // The scratch folder goes anyway.
		committed, err := copied.Snapshot(ctx, r.real.Model.Watched()...)
		if err == nil {
			change, err = r.trees.Compare(ctx, committed, tree)
		}
		return err
	})
	return change, err
}

// workOf is what an agent's attempts changed, with what the last of them was not allowed to.
func (r *recorder) workOf(ctx context.Context, attempts []engine.Pass) (flow.Edits, error) {
	var all objects.Change
	for _, p := range attempts {
		if p.Result.Before == "" || p.Result.After == "" || p.Result.Before == p.Result.After {
			continue
		}
		change, err := r.trees.Compare(ctx, p.Result.Before, p.Result.After)
		if err != nil {
			return flow.Edits{}, err
		}
		if d := detail.Of(p); d.Permissions == nil || d.Permissions.PrivateCopy { // Anything else is another step's work.
			change = change.Where(func(name string) bool { return slices.Contains(d.Changed, name) })
		}
		all = all.Then(change)
	}
	edits, err := r.editsOf(ctx, all)
	refused := filepath.Join(r.real.Dir, "kept", fmt.Sprintf("%03d", attempts[len(attempts)-1].Seq), "refused")
	if err != nil || !paths.IsFolder(refused) {
		return edits, err
	}
	kept, err := cases.ReadFolder(os.DirFS(refused), ".", "")
	for _, name := range slices.Sorted(maps.Keys(kept.Binary)) {
		r.addFile(&edits, name, nil, kept.Binary[name])
	}
	return edits, err
}

// editsOf spells a change as a script does.
func (r *recorder) editsOf(ctx context.Context, change objects.Change) (flow.Edits, error) {
	edits := flow.Edits{Writes: map[string]string{}, Binary: map[string][]byte{}}
	contents, size := map[objects.ID][]byte{}, int64(0)
	files := slices.DeleteFunc(slices.Concat(change.Old, change.New), func(e objects.Entry) bool { return e.Mode == 0 })
	if len(change.New) == 0 {
		return edits, nil
	}
	err := r.trees.Objects().Read(ctx, files, func(e objects.Entry, content io.Reader, length int64) (err error) {
		if size += length; size > 4*textfile.MaxSize {
			return tooMuch("these files", change.New.Names(), "record a run that changes smaller ones")
		}
		contents[e.ID], err = io.ReadAll(content)
		return err
	})
	for i, now := range change.New {
		was := change.Old[i]
		if was == now {
			continue
		}
		// A write keeps the mode that a file has, and follows a link.
		if was.Mode != 0 && (now.Mode != was.Mode && now.Mode != objects.ModeProgram || was.Mode == objects.ModeLink) {
			edits.Deletes, was = append(edits.Deletes, now.Name), objects.Entry{}
		}
		if now.Mode == objects.ModeLink {
			r.addLink(&edits, now.Name, string(contents[now.ID]))
		} else if now.Mode != 0 && (was.ID == now.ID || r.addFile(&edits, now.Name, contents[was.ID], contents[now.ID])) &&
			now.Mode == objects.ModeProgram && was.Mode != now.Mode {
			edits.Executable = append(edits.Executable, now.Name)
		}
	}
	return edits, err
}

func isText(content []byte) bool { return utf8.Valid(content) && !bytes.Contains(content, []byte{0}) }

// plainName matches a path that a patch can have without quotes.
var plainName = plain.Pattern(`^[\pL\pN_./+@\[\]()-]+$`)

// addFile reports whether the file could be put in the case.
func (r *recorder) addFile(edits *flow.Edits, name string, was, now []byte) bool {
	if !isText(now) {
		if r.clean(string(now)) != strings.ToValidUTF8(string(now), "\uFFFD") {
			r.note("%s is left out, since it is binary and holds a secret or a path of this machine", name)
			return false
		}
		edits.Binary[name] = now
		return true
	}
	if len(now) > smallFile && len(was) > 0 && isText(was) && plainName().MatchString(name) {
		patch := fmt.Sprintf("diff --git a/%s b/%[1]s\n", name) + udiff.Unified("a/"+name, "b/"+name, string(was), string(now))
		// A patch would no longer fit with anything taken out of it.
		if len(patch) < len(now) && r.clean(patch) == patch {
			edits.Patch += patch
			return true
		}
	}
	edits.Writes[name] = r.clean(string(now))
	return true
}

func (r *recorder) addLink(edits *flow.Edits, name, target string) {
	if r.clean(target) != target || !plainName().MatchString(name) || strings.Contains(target, "\n") {
		r.note("the link %s is left out, since it would not hold on another machine", name)
		return
	}
	edits.Patch += fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode 120000\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%s\n\\ No newline at end of file\n", name, target)
}

func tooMuch(what string, names []string, remedy string) error {
	return errors.New(what + " would make too large a case (" + plain.Some(names, 3) + "); " + remedy)
}

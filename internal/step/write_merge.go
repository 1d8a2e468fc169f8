package step

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/text/plain"
)

// replaceOrMerge does a write step. Where somebody else has changed the file during the run, the step's
// text is merged with their change, as an agent's would be.
func (j *job) replaceOrMerge(ctx context.Context, root *os.Root, name string, content engine.Ref) error {
	if done, err := j.checkSettled(ctx); done || err != nil {
		return err
	}
	folder, err := j.folder(ctx)
	if err != nil {
		return err
	}
	if err := j.refuseLostSecret(filepath.Join(folder.Dir, name), content); err != nil {
		return err
	}
	base, err := j.beforeOthersEdits(ctx, folder, filepath.ToSlash(name))
	if err != nil {
		return err
	}
	if base == nil {
		return j.replace(root, name, content)
	}
	text, err := j.Blobs.Original(content)
	if err != nil {
		return err
	}
	change := repo.Change{Old: base}
	if change.New, err = folder.WithContent(filepath.ToSlash(name), text); err != nil {
		return err
	}
	done, err := folder.Carry(ctx, change, repo.CarryOptions{})
	if err != nil {
		return err
	}
	if len(done.Conflicts) == 0 {
		j.remark("%s was edited during the run, and that edit is kept", name)
		return nil
	}
	dir, err := j.keepConflicts(ctx, folder, change, done.Conflicts)
	j.notes[noteDone] = "yes"
	return cmp.Or(err, j.conflictOf(ctx, done.Conflicts, dir))
}

// beforeOthersEdits returns a file as it was before somebody else first changed it, or nil if nobody has.
func (j *job) beforeOthersEdits(ctx context.Context, folder *repo.Folder, name string) (repo.Edits, error) {
	for _, span := range j.launch.Foreign {
		if span.To == "" {
			var err error
			if j.result.Before, err = j.snapshotOf(ctx, folder); err != nil || j.result.Before == "" {
				return nil, err
			}
			span.To = j.result.Before
		}
		change, err := folder.Compare(ctx, span.From, span.To)
		if old := change.Old.Where(func(changed string) bool { return changed == name }); err != nil || len(old) > 0 {
			return old, err
		}
	}
	return nil, nil
}

var marker = plain.Pattern(`\[redacted [^\]\s]+\]`)

// refuseLostSecret keeps a model's copy of a file, in which it saw only markers, from replacing the secrets there.
func (j *job) refuseLostSecret(path string, content engine.Ref) error {
	old := string(provision.ReadSmall(path))
	lost := slices.DeleteFunc(marker().FindAllString(j.Secrets.String(old), -1), func(m string) bool { return strings.Contains(old, m) })
	if len(lost) == 0 {
		return nil
	}
	text, err := j.Blobs.Original(content)
	if i := slices.IndexFunc(lost, func(m string) bool { return strings.Contains(text, m) }); i >= 0 {
		return fmt.Errorf("the text has %s where the file has the secret, which a model is never shown; have an agent edit the file itself", lost[i])
	}
	return err
}

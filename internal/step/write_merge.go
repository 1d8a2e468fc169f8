package step

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/git/objects"
	"rein/internal/git/private"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/sys/atomicfile"
	"rein/internal/text/secret"
)

// replaceOrMerge does a write step. Where somebody else has changed the file during the run, the step's
// text is merged with their change, as an agent's would be.
func (j *job) replaceOrMerge(ctx context.Context, root *os.Root, name string, content protocol.Ref) error {
	if done, err := j.checkSettled(ctx); done || err != nil {
		return err
	}
	folder, err := j.folder(ctx)
	if err != nil {
		return err
	}
	text, err := j.Blobs.Original(content)
	if err != nil {
		return err
	}
	if err := j.refuseLostSecret(root, name, text); err != nil {
		return err
	}
	if j.inOtherTeam() {
		return atomicfile.ReplaceIn(root, name, atomicfile.Options{}, atomicfile.Bytes([]byte(text)))
	}
	base, err := j.beforeOthersEdits(ctx, folder, filepath.ToSlash(name))
	if err != nil {
		return err
	}
	if base == nil {
		return j.replace(ctx, folder, root, name, text)
	}
	change := objects.Change{Old: base}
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
func (j *job) beforeOthersEdits(ctx context.Context, folder *repo.Folder, name string) (objects.Edits, error) {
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

// replace writes a file that nobody else is known to have changed.
func (j *job) replace(ctx context.Context, folder *repo.Folder, root *os.Root, name, text string) error {
	write := func(check func() error) error {
		return atomicfile.ReplaceIn(root, name, atomicfile.Options{Check: check}, atomicfile.Bytes([]byte(text)))
	}
	if j.overwritesIgnored(ctx, folder, name, text) {
		dir := j.freeDir("replaced")
		saved, err := j.receipts().Rewrite(ctx, folder.Dir, filepath.ToSlash(name), dir, func() error { return write(nil) })
		if saved {
			j.remark("your own %s, which git ignores, is kept in %s", name, dir)
		}
		return err
	}
	err := write(func() error { return j.keepUnknown(ctx, folder, name, text) })
	if file := filepath.Join(folder.Dir, name); err == nil {
		_, stamp, _ := provision.Lstat(file)
		j.shared.written.Store(file, stamp)
	}
	return err
}

// overwritesIgnored reports whether a write would lose content of the checkout's that neither git nor a snapshot has.
func (j *job) overwritesIgnored(ctx context.Context, folder *repo.Folder, name, text string) bool {
	if j.Roaming || folder.Dir != j.Trees.Dir || !folder.InGit() || !j.losesContent(filepath.Join(folder.Dir, name), text) {
		return false
	}
	whole, prefix := folder.Whole(ctx)
	visible, err := whole.VisibleAmong(ctx, whole.Dir, []string{path.Join(prefix, filepath.ToSlash(name))})
	return err == nil && len(visible)+len(repo.WatchedAmong(folder.Dir, j.Flow.Watched(), []string{filepath.ToSlash(name)})) == 0
}

// losesContent reports whether a file holds something other than text, which no write step of the run put there.
func (j *job) losesContent(file, text string) bool {
	mode, stamp, err := provision.Lstat(file)
	written, _ := j.shared.written.Load(file)
	return err == nil && mode.IsRegular() && stamp.Size > 0 && written != stamp &&
		(stamp.Size != int64(len(text)) || string(provision.ReadSmall(file)) != text)
}

// keepUnknown saves a file that is about to be replaced, unless it is as the run found it or as its steps left it.
// No snapshot tells a person's edit from a command's, and none has an ignored file.
func (j *job) keepUnknown(ctx context.Context, folder *repo.Folder, name, text string) error {
	file := filepath.Join(folder.Dir, name)
	if _, stamp, _ := provision.Lstat(file); j.Roaming || !j.losesContent(file, text) || stamp.Changed < j.Started.UnixNano() ||
		j.isAgentsWork(ctx, folder, filepath.ToSlash(name)) {
		return nil
	}
	dir := j.freeDir("replaced")
	if err := private.Keep(ctx, file, dir, filepath.ToSlash(name)); err != nil {
		return err
	}
	j.remark("%s had changed since the run began, perhaps by your hand; what it held is kept in %s", name, dir)
	return nil
}

// isAgentsWork reports whether only the run's agents have changed a file since the run began.
func (j *job) isAgentsWork(ctx context.Context, folder *repo.Folder, name string) bool {
	d := j.shared.arrivals.Of(folder, name)
	if d.Left == "" {
		return false
	}
	now, nowErr := folder.Read(name)
	first, firstErr := folder.InTree(ctx, j.launch.Frame.Origin, name)
	return cmp.Or(nowErr, firstErr) == nil && now.Versions()[name] == d.Left && first.Versions()[name] == d.Found
}

// refuseLostSecret keeps a model's copy of a file, in which it saw only markers, from replacing the secrets there.
func (j *job) refuseLostSecret(root *os.Root, name, text string) error {
	markers := slices.Compact(slices.Sorted(slices.Values(secret.Markers(text))))
	if info, _ := root.Stat(name); len(markers) == 0 || info == nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := root.ReadFile(name)
	if err != nil {
		return err
	}
	old := string(data)
	shown := j.Secrets.String(old)
	for _, marker := range markers {
		if strings.Count(shown, marker) > strings.Count(old, marker) {
			return fmt.Errorf("the text has %s where the file has the secret, which a model is never shown; "+
				"have an agent edit the file itself", marker)
		}
	}
	return nil
}

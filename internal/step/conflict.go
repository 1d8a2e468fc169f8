package step

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"rein/internal/engine/protocol"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
	"rein/internal/git/repo"
	"rein/internal/step/fail"
	"rein/internal/sys/paths"
	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

const (
	// noteConflict is a conflict, as JSON, that a person has yet to settle.
	noteConflict = "conflict"
	// noteDone is set when all that remains of the step's work is to get it into the folder.
	noteDone = "done"
	// noteRefused is the failure that awaits the step once its conflict is settled.
	noteRefused = "refused"
)

// conflict is the files that a step and somebody else have both changed.
type conflict struct {
	Dir   string            `json:"dir"`   // has the step's versions in step/, and those that it started from in base/
	Files map[string]string `json:"files"` // the version of each that the folder had
}

// keepConflicts saves the step's side of the files that conflict.
func (j *job) keepConflicts(ctx context.Context, folder *repo.Folder, change objects.Change, names []string) (dir string, err error) {
	if len(names) == 0 {
		return "", nil
	}
	conflicts, dir := provision.SetOf(names), j.freeDir("conflict")
	change = change.Where(func(name string) bool { return conflicts[name] })
	for side, edits := range map[string]objects.Edits{"base": change.Old, "step": change.New} {
		if err := folder.Write(ctx, filepath.Join(dir, side), edits); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// conflictOf fails the step if any file conflicts, and notes that for its next launch.
func (j *job) conflictOf(ctx context.Context, names []string, dir string) error {
	folder, err := j.folder(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	theirs, err := folder.Read(names...)
	if err != nil {
		return err
	}
	noted, _ := json.Marshal(conflict{Dir: dir, Files: theirs.Versions()}) // It is plain data.
	j.notes[noteConflict] = string(noted)
	return j.conflictFailure(folder, names, dir)
}

func (j *job) conflictFailure(folder *repo.Folder, names []string, dir string) error {
	name, path := names[0], func(dir ...string) string { return proc.Quote(filepath.Join(append(dir, names[0])...)) }
	how := ""
	if paths.Exists(filepath.Join(dir, "base", name)) && paths.Exists(filepath.Join(dir, "step", name)) {
		how = fmt.Sprintf("\nThis puts both in %s, between markers:\n  git merge-file %s %s %s", name, path(folder.Dir), path(dir, "base"), path(dir, "step"))
	}
	return fail.With(protocol.CauseConflict, "%s changed in the work folder while this step was at work, in the same places.\n"+
		"That version stays, and the step's is kept in %s.\nEdit each file to be as you want it, and resume; "+
		"to keep them as they are, resume with `--accept %s`.%s", some(names), filepath.Join(dir, "step"), j.launch.Path, how)
}

var conflictMarkers = plain.Pattern(`(?ms)^<{7} .*^={7}\r?$.*^>{7} `)

// checkSettled fails the step again while a file that conflicted is untouched, since its work would be
// dropped unseen. Otherwise it reports whether the step had nothing left to do but for that conflict.
func (j *job) checkSettled(ctx context.Context) (done bool, err error) {
	var noted conflict
	if json.Unmarshal([]byte(j.notes[noteConflict]), &noted) != nil {
		return false, nil //nolint:nilerr // No note is no conflict.
	}
	j.result.Output = j.launch.Prior
	folder, err := j.folder(ctx)
	if err != nil {
		return false, err
	}
	now, err := folder.Read(slices.Sorted(maps.Keys(noted.Files))...)
	if err != nil {
		return false, err
	}
	versions := now.Versions()
	if untouched := now.Where(func(name string) bool { return versions[name] == noted.Files[name] }); len(untouched) > 0 {
		return false, j.conflictFailure(folder, untouched.Names(), noted.Dir)
	}
	for _, name := range now.Names() {
		if conflictMarkers().Match(provision.ReadSmall(filepath.Join(folder.Dir, name))) {
			return false, fail.With(protocol.CauseConflict, "%s still has conflict markers. Edit it to be as you want it, and resume; "+
				"to keep it as it is, resume with `--accept %s`", name, j.launch.Path)
		}
	}
	done = j.notes[noteDone] != ""
	delete(j.notes, noteConflict)
	delete(j.notes, noteDone)
	if !done {
		j.result.Output = protocol.Output{}
	}
	return done, j.refusal()
}

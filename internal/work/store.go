package work

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"rein/internal/sys/filelock"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

const lockTimeout = 30 * time.Second

// locked runs change while holding an OS lock on the .flow folder itself. Such a lock needs no lock file, and is
// released if the process dies.
func (p *Project) locked(change func() error) error {
	if _, err := p.local(flowDir); err != nil {
		return err
	}
	if !paths.IsFolder(p.path(flowDir)) {
		return change() // there is nothing to guard
	}
	return holding(filelock.Folder, p.path(flowDir), func() error {
		if err := p.finishIntent(); err != nil {
			return err
		}
		return change()
	})
}

var errLocked = &Error{"WRITE_FAILED", "another process has kept .flow locked; try again when it has finished"}

func holding(lock func(context.Context, string) (func(), error), path string, do func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	unlock, err := lock(ctx, path)
	if errors.Is(err, context.DeadlineExceeded) {
		return errLocked
	} else if err != nil {
		return Refuse("WRITE_FAILED", "%v", err)
	}
	defer unlock()
	return do()
}

// lockOn returns an error if a record has one of FLOW's lock files beside it. Outside .flow, a name such as
// Gemfile.lock is no lock.
func (p *Project) lockOn(file string) error {
	if !paths.Within(p.path(flowDir), file) {
		return nil
	}
	return p.lockFile(file + ".lock")
}

func (p *Project) lockFile(lock string) error {
	if !paths.Exists(lock) {
		return nil
	}
	name, _ := relative(p.Dir, lock)
	return fmt.Errorf("another program holds the lock %s; try again, or delete that file if none is running", name)
}

// edit is a file's new text.
type edit struct {
	file *textfile.File
	text string
}

// pending is an edit in the intent file. Digest is that of the file before the edit.
type pending struct{ Path, Digest, Text string }

func (p *Project) intentFile() string { return filepath.Join(p.private, "intent.json") }

// save makes all of the edits or none, even if the process is killed. It writes them to an intent file first, and the
// next holder of the lock completes them. The caller must hold the lock.
func (p *Project) save(edits ...edit) error {
	var intent []pending
	for _, e := range edits {
		if err := cmp.Or(p.lockOn(e.file.Path), e.file.Unchanged()); err != nil {
			return writeFailed(err)
		}
		intent = append(intent, pending{e.file.Path, e.file.Digest, e.text})
	}
	if len(edits) == 1 {
		return writeFailed(edits[0].file.Save(edits[0].text))
	}
	if err := saveJSON(p.intentFile(), intent); err != nil {
		return writeFailed(err)
	}
	return p.finishIntent()
}

// finishIntent applies the edits in the intent file. It skips a file whose digest has changed, because either the edit
// was already made or a person has edited the file since.
func (p *Project) finishIntent() error {
	var intent []pending
	if err := loadJSON(p.intentFile(), &intent); err != nil || intent == nil {
		return err
	}
	for _, e := range intent {
		if file, err := textfile.ReadOrNew(e.Path); err == nil && file.Digest == e.Digest {
			if err := file.Save(e.Text); err != nil {
				return writeFailed(err)
			}
		}
	}
	return writeFailed(os.Remove(p.intentFile()))
}

func writeFailed(err error) error {
	if err == nil {
		return nil
	}
	return Refuse("WRITE_FAILED", "%v", err)
}

func saveJSON(file string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return textfile.Replace(file, data)
}

// loadJSON leaves value as it is if there is no file.
func loadJSON(file string, value any) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	return nil
}

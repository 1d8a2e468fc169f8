package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"rein/internal/sys/atomicfile"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

// A change in progress has a pending folder. It holds the change's record and, under each step's number, the content
// that the step removed or overwrote. The record is durable before the first step runs, and the change is committed
// when the record leaves the folder.
const (
	pendingFolder = ".rein-pending"
	recordFile    = "change.json"
)

type record struct {
	Title string          `json:"title"`
	At    time.Time       `json:"at"`
	Steps []recordedStep  `json:"steps"`
	Note  json.RawMessage `json:"note"`
}

type recordedStep struct {
	Step
	Digest string `json:"digest"` // of what it writes
}

func readRecord(dir string) (r record, err error) {
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

func (p Place) pending() string { return filepath.Join(p.Dir, pendingFolder) }

func slot(dir string, step int) string { return filepath.Join(dir, strconv.Itoa(step)) }

func (p Place) apply(ctx context.Context, title string, set *Set) error {
	if err := p.begin(title, set); err != nil {
		return err
	}
	for i, step := range set.steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := step.do(slot(p.pending(), i)); err != nil {
			return err
		}
	}
	if set.Last != nil {
		return set.Last()
	}
	return nil
}

func (p Place) begin(title string, set *Set) (err error) {
	r := record{Title: title, At: time.Now().UTC()}
	for _, step := range set.steps {
		r.Steps = append(r.Steps, recordedStep{step, textfile.Digest(step.data)})
	}
	if r.Note, err = json.Marshal(set.Note); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.Mkdir(p.pending(), 0o700); err != nil {
		return err
	}
	return textfile.Replace(filepath.Join(p.pending(), recordFile), data)
}

func (s Step) do(slot string) error {
	if s.unchanged != nil {
		if err := s.unchanged(); err != nil {
			return err
		}
	}
	if (s.Action == Create || s.Action == Move) && paths.Exists(s.Path) {
		return fmt.Errorf("%s is in the way; move it, and try again", s.Path)
	}
	switch s.Action {
	case Mkdir:
		return os.Mkdir(s.Path, 0o755)
	case Link:
		return os.Symlink(s.From, s.Path)
	case Move:
		return os.Rename(s.From, s.Path)
	case Remove:
		return os.Rename(s.Path, slot)
	case Create:
		if err := textfile.Replace(s.Path, s.data); err != nil {
			return err
		}
		return os.Chmod(s.Path, s.mode)
	default:
		if err := copyContent(s.Path, slot); err != nil {
			return err
		}
		return textfile.Replace(s.Path, s.data)
	}
}

func copyContent(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return textfile.Replace(to, data)
}

// undoPending rolls back a change that did not finish.
func (p Place) undoPending() error {
	r, err := readRecord(p.pending())
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(p.pending())
	}
	for i := len(r.Steps) - 1; i >= 0 && err == nil; i-- {
		step, held := r.Steps[i], slot(p.pending(), i)
		if err = errors.Join(p.admits(step.Step), p.admits(Step{Path: held})); err == nil {
			err = step.undo(held, r.Steps[:i], p.pending())
		}
	}
	if err != nil {
		return fmt.Errorf("undoing an unfinished change: %w; %s holds its record and all that it took away", err, p.pending())
	}
	return p.discard()
}

// undo reverses one step. It inspects the disk to see whether the step was applied, so it is safe to repeat, and it
// does not touch a file that has been changed since.
func (s recordedStep) undo(held string, earlier []recordedStep, pending string) error {
	for i, step := range earlier {
		if step.Action == Remove && paths.Within(step.Path, s.Path) && !paths.Exists(slot(pending, i)) {
			return nil // the earlier removal never ran, so this is the original file
		}
	}
	switch {
	case s.Action == Mkdir:
		if info, err := os.Lstat(s.Path); err == nil && info.IsDir() {
			_ = os.Remove(s.Path) // fails, as intended, if the folder is not empty
		}
	case s.Action == Move && paths.Exists(s.Path) && !paths.Exists(s.From):
		return os.Rename(s.Path, s.From)
	case s.Action == Remove && paths.Exists(held):
		return os.Rename(held, s.Path)
	case (s.Action == Create || s.Action == Link) && s.stands():
		return os.Remove(s.Path)
	case (s.Action == Edit || s.Action == Replace) && paths.Exists(held) && s.stands():
		return copyContent(held, s.Path)
	}
	return nil
}

func (s recordedStep) stands() bool {
	if s.Action == Link {
		target, err := os.Readlink(s.Path)
		return err == nil && target == s.From
	}
	data, err := os.ReadFile(s.Path)
	return err == nil && textfile.Digest(data) == s.Digest
}

func (p Place) discard() error {
	if err := os.Remove(filepath.Join(p.pending(), recordFile)); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(p.pending()), atomicfile.SyncDir(p.Dir))
}

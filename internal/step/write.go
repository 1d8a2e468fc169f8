package step

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/step/confine"
	"rein/internal/step/fail"
)

// target opens the work folder so that no link leads out of it, and places a file in it.
func (j *job) target(ctx context.Context, path string) (root *os.Root, name string, err error) {
	folder, err := j.ownFolder(ctx)
	if err != nil {
		return nil, "", err
	}
	if name, err = confine.Landing(folder.Dir, path); err != nil {
		return nil, "", err
	}
	if root, err = os.OpenRoot(folder.Dir); err != nil {
		return nil, "", err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		root.Close()
		return nil, "", fmt.Errorf("writing %s: %w", path, err)
	}
	return root, name, nil
}

func (j *job) writeFile(ctx context.Context) error {
	write := j.step.Write
	path, err := j.values.Render(write.Path)
	if err != nil {
		return err
	}
	content := j.result.Output.Text
	if write.Content != nil {
		if content.Text, err = j.values.Render(*write.Content); err != nil {
			return err
		}
		content = protocol.Ref{Text: content.Text}
	}
	root, name, err := j.target(ctx, path)
	if err != nil {
		return err
	}
	defer root.Close()
	defer j.commandRan()
	if write.Append {
		err = j.appendTo(ctx, root, name, content)
	} else {
		err = j.replaceOrMerge(ctx, root, name, content)
	}
	if errors.As(err, new(*fail.Error)) {
		return err
	} else if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if j.inOtherTeam() {
		path = filepath.Join(root.Name(), name)
	} else {
		j.detail.Changed = []string{filepath.ToSlash(name)}
	}
	j.result.Output.Fields, err = j.Blobs.KeepJSON(map[string]string{flow.FilePath: path})
	return err
}

// noteAppendedAt is the size that a file had before the step appended to it.
const noteAppendedAt = "appended at"

// appendTo appends once, even if rein is killed between the write and its record.
func (j *job) appendTo(ctx context.Context, root *os.Root, name string, content protocol.Ref) error {
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := j.Blobs.Original(content)
	if err != nil {
		return err
	}
	if at, err := strconv.ParseInt(j.notes[noteAppendedAt], 10, 64); err == nil {
		there := make([]byte, len(text))
		if n, _ := file.ReadAt(there, at); string(there[:n]) == text {
			return nil
		}
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := j.note(ctx, noteAppendedAt, strconv.FormatInt(info.Size(), 10)); err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync())
}

package mediastep

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/step/fail"
	"rein/internal/step/media"
)

// destination is found before anything is paid for, so that a bad path costs nothing.
func (m *making) destination(ctx context.Context) (to media.Destination, err error) {
	if m.Step.Media.Path.Empty() {
		return media.In(Dir(m.RunDir), m.stem())
	}
	path, err := m.Values.Render(m.Step.Media.Path)
	if err != nil {
		return to, err
	}
	if strings.HasSuffix(path, "/") {
		path += m.stem()
	}
	if to.Root, to.Name, err = m.Target(ctx, path); err != nil {
		return to, err
	}
	if info, err := to.Root.Stat(to.Name); err == nil && info.IsDir() {
		to.Name = filepath.Join(to.Name, m.stem())
	}
	return to, nil
}

func (m *making) stem() string { return media.Stem(m.Path, m.Pass) }

func (m *making) prepare(to media.Destination) (err error) {
	m.request = media.Request{
		Model: m.task.Model, Size: m.Step.Media.Size, Duration: m.Step.Media.Duration, Format: media.Format(filepath.Ext(to.Name)),
		Dir: filepath.Join(Dir(m.RunDir), m.stem()+".parts"), Mark: m.Mark, Task: m.task.ID, Remark: m.Remark,
	}
	if m.request.Prompt, err = m.Blobs.Read(m.task.Prompt); err != nil {
		return err
	}
	m.request.Env = m.Env
	m.Prompted(m.request.Prompt)
	return os.MkdirAll(m.request.Dir, 0o755)
}

// deliver puts the driver's file in its place, and returns that.
func (m *making) deliver(made string, to media.Destination) (string, error) {
	file, err := media.OpenMade(made, m.RunDir, m.WorkDir)
	if err != nil {
		return "", fail.With(protocol.CauseProvider, "%s gave the file %s, which %v", m.task.Driver, made, err)
	}
	defer file.Close()
	if err := to.Write(file); err != nil {
		return "", fmt.Errorf("writing %s: %w; what was made is kept as %s", to.Name, err, made)
	}
	if !m.Step.Media.Path.Empty() {
		m.Detail.Changed = []string{filepath.ToSlash(to.Name)}
	}
	if !m.Step.Media.Path.Empty() && m.InWorktree { // Its path must outlast the worktree, even if git ignores it.
		if to, err = media.In(Dir(m.RunDir), m.stem()+filepath.Ext(to.Name)); err == nil {
			defer to.Root.Close()
			err = to.Write(file)
		}
		if err != nil {
			return "", fmt.Errorf("copying %s to the run's folder: %w", m.Detail.Changed[0], err)
		}
	}
	if filepath.Dir(made) == m.request.Dir {
		os.Remove(made)
	}
	return to.Path(), nil
}

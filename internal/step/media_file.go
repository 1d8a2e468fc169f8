package step

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/step/media"
)

// destination is found before anything is paid for, so that a bad path costs nothing.
func (m *making) destination(ctx context.Context) (to media.Destination, err error) {
	if m.step.Media.Path.Empty() {
		return media.In(m.mediaDir(), m.stem())
	}
	path, err := m.values.Render(m.step.Media.Path)
	if err != nil {
		return to, err
	}
	if strings.HasSuffix(path, "/") {
		path += m.stem()
	}
	if to.Root, to.Name, err = m.target(ctx, path); err != nil {
		return to, err
	}
	if info, err := to.Root.Stat(to.Name); err == nil && info.IsDir() {
		to.Name = filepath.Join(to.Name, m.stem())
	}
	return to, nil
}

func (m *making) stem() string { return media.Stem(m.launch.Path, m.launch.Pass) }

func (m *making) prepare(to media.Destination) (err error) {
	m.request = media.Request{
		Model: m.task.Model, Size: m.step.Media.Size, Duration: m.step.Media.Duration, Format: media.Format(filepath.Ext(to.Name)),
		Dir: filepath.Join(m.mediaDir(), m.stem()+".parts"), Mark: m.mark(), Task: m.task.ID, Remark: m.remark,
	}
	if m.request.Prompt, err = m.Blobs.Read(m.task.Prompt); err != nil {
		return err
	}
	m.request.Env = slices.Concat(m.Env, m.whereabouts())
	m.Watcher.Prompted(m.launch, m.request.Prompt)
	return os.MkdirAll(m.request.Dir, 0o755)
}

// deliver puts the driver's file in its place, and returns that.
func (m *making) deliver(ctx context.Context, made string, to media.Destination) (string, error) {
	work, err := m.folder(ctx)
	if err != nil {
		return "", err
	}
	file, err := media.OpenMade(made, m.Dir, work.Dir)
	if err != nil {
		return "", failf(engine.CauseProvider, "%s gave the file %s, which %v", m.task.Driver, made, err)
	}
	defer file.Close()
	if err := to.Write(file); err != nil {
		return "", fmt.Errorf("writing %s: %w; what was made is kept as %s", to.Name, err, made)
	}
	if !m.step.Media.Path.Empty() {
		m.detail.Changed = []string{filepath.ToSlash(to.Name)}
	}
	if !m.step.Media.Path.Empty() && len(m.chain()) > 0 { // Its path must outlast the worktree, even if git ignores it.
		if to, err = media.In(m.mediaDir(), m.stem()+filepath.Ext(to.Name)); err == nil {
			defer to.Root.Close()
			err = to.Write(file)
		}
		if err != nil {
			return "", fmt.Errorf("copying %s to the run's folder: %w", m.detail.Changed[0], err)
		}
	}
	if filepath.Dir(made) == m.request.Dir {
		os.Remove(made)
	}
	return to.Path(), nil
}

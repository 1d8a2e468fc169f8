package step

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"rein/internal/sys/atomicfile"

	"rein/internal/engine"
	"rein/internal/step/confine"
	"rein/internal/step/media"
)

// destination is where a media file goes. A name with no extension gets the file's own.
type destination struct {
	root *os.Root
	name string
}

// destination is found before anything is paid for, so that a bad path costs nothing.
func (m *making) destination(ctx context.Context) (to destination, err error) {
	if err := os.MkdirAll(m.mediaDir(), 0o755); err != nil {
		return to, err
	}
	if m.step.Media.Path.Empty() {
		to.root, err = os.OpenRoot(m.mediaDir())
		return destination{to.root, m.stem()}, err
	}
	path, err := m.values.Render(m.step.Media.Path)
	if err != nil {
		return to, err
	}
	if strings.HasSuffix(path, "/") {
		path += m.stem()
	}
	if to.root, to.name, err = m.target(ctx, path); err != nil {
		return to, err
	}
	if info, err := to.root.Stat(to.name); err == nil && info.IsDir() {
		to.name = filepath.Join(to.name, m.stem())
	}
	return to, nil
}

// stem is a file name that no other launch of the run has.
func (m *making) stem() string {
	const longest = 40
	words := strings.FieldsFunc(m.launch.Path, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := []rune(strings.Join(words, "-"))
	return fmt.Sprintf("%s-%d", cmp.Or(string(name[:min(len(name), longest)]), "media"), m.launch.Pass)
}

func (m *making) prepare(to destination) (err error) {
	m.request = media.Request{
		Model: m.task.Model, Size: m.step.Media.Size, Duration: m.step.Media.Duration, Format: media.Format(filepath.Ext(to.name)),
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
func (m *making) deliver(ctx context.Context, made string, to destination) (string, error) {
	file, err := m.openMade(ctx, made)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if filepath.Ext(to.name) == "" {
		to.name += filepath.Ext(made)
	}
	if err := copyInto(to.root, to.name, file); err != nil {
		return "", fmt.Errorf("writing %s: %w; what was made is kept as %s", to.name, err, made)
	}
	path := filepath.Join(to.root.Name(), to.name)
	if !m.step.Media.Path.Empty() {
		m.detail.Changed = []string{filepath.ToSlash(to.name)}
		if len(m.chain()) > 0 {
			if path, err = m.keepCopy(file, filepath.Ext(to.name)); err != nil {
				return "", fmt.Errorf("copying %s to the run's folder: %w", to.name, err)
			}
		}
	}
	if filepath.Dir(made) == m.request.Dir {
		os.Remove(made)
	}
	return path, nil
}

// keepCopy gives a file a path that outlasts the step's worktree, even if git ignores it.
func (m *making) keepCopy(file *os.File, extension string) (string, error) {
	root, err := os.OpenRoot(m.mediaDir())
	if err != nil {
		return "", err
	}
	defer root.Close()
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	name := m.stem() + extension
	return filepath.Join(root.Name(), name), copyInto(root, name, file)
}

// copyInto writes the file in the format that the name stands for.
func copyInto(root *os.Root, name string, file *os.File) error {
	return atomicfile.ReplaceIn(root, name, atomicfile.Options{}, func(w io.Writer) error {
		return media.Convert(w, file, media.Format(filepath.Ext(file.Name())), media.Format(filepath.Ext(name)))
	})
}

// openMade opens a file that a driver named, if it is one, and no link leads out
// of the run's folder or the work folder on the way to it.
func (m *making) openMade(ctx context.Context, path string) (*os.File, error) {
	refuse := func(why string) error {
		return failf(engine.CauseProvider, "%s gave the file %s, which %s", m.task.Driver, path, why)
	}
	work, err := m.folder(ctx)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, refuse("does not exist")
	}
	for _, dir := range []string{m.Dir, work.Dir} {
		dir, _ = filepath.EvalSymlinks(dir) // on failure it is empty, and holds nothing
		name, err := confine.Inside(dir, resolved)
		if err != nil {
			continue
		}
		if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			return nil, refuse("is empty or is no plain file")
		}
		return os.OpenInRoot(dir, name)
	}
	return nil, refuse("is outside the run's folder and the work folder; have it write in $MEDIA_OUTPUT_DIR")
}

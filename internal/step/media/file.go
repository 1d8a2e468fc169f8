package media

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"rein/internal/step/confine"
	"rein/internal/sys/atomicfile"
)

// Destination is where a file goes. No link leads it out of Root.
type Destination struct {
	Root *os.Root
	Name string
}

// In is a file of a folder, which it makes if need be. Close its Root.
func In(dir, name string) (to Destination, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return to, err
	}
	root, err := os.OpenRoot(dir)
	return Destination{root, name}, err
}

// Path is the file's full path.
func (to Destination) Path() string { return filepath.Join(to.Root.Name(), to.Name) }

// Write copies a file there, in the format that the name stands for. A name with no extension gets the file's own.
func (to *Destination) Write(file *os.File) error {
	if filepath.Ext(to.Name) == "" {
		to.Name += filepath.Ext(file.Name())
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return atomicfile.ReplaceIn(to.Root, to.Name, atomicfile.Options{}, func(w io.Writer) error {
		return Convert(w, file, Format(filepath.Ext(file.Name())), Format(filepath.Ext(to.Name)))
	})
}

// Stem is a file name that no other launch of a run has.
func Stem(step string, pass int) string {
	const longest = 40
	words := strings.FieldsFunc(step, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name := []rune(strings.Join(words, "-"))
	return fmt.Sprintf("%s-%d", cmp.Or(string(name[:min(len(name), longest)]), "media"), pass)
}

// OpenMade opens a file that a driver named, if it is one, and no link leads out of the run's folder or the work
// folder on the way to it. Its error goes on from "which".
func OpenMade(path, runDir, workDir string) (*os.File, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, errors.New("does not exist")
	}
	for _, dir := range []string{runDir, workDir} {
		dir, _ = filepath.EvalSymlinks(dir) // on failure it is empty, and holds nothing
		name, err := confine.Inside(dir, resolved)
		if err != nil {
			continue
		}
		if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			return nil, errors.New("is empty or is no plain file")
		}
		file, err := os.OpenInRoot(dir, name)
		if err != nil {
			return nil, fmt.Errorf("cannot be read: %w", err)
		}
		return file, nil
	}
	return nil, errors.New("is outside the run's folder and the work folder; have it write in $MEDIA_OUTPUT_DIR")
}

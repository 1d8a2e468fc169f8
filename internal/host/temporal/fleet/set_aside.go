package fleet

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal/blob"
	"rein/internal/step"
	"rein/internal/step/detail"
	"rein/internal/sys/paths"
	"rein/internal/text/secret"
)

// A step sets files aside in the run's folder, which a worker does not keep. So they travel with the step's result, as
// an archive among its texts, and each machine that copies the run unpacks them in its own folder for it.

// packSetAside adds to a result what its launch has set aside, if anything. A failure costs only those files.
func packSetAside(runner *step.Runner, launch *protocol.Launch, result *protocol.Result) {
	kept, replaced := step.SetAside(launch)
	dirs := slices.DeleteFunc([]string{kept, replaced}, func(dir string) bool { return !paths.Exists(filepath.Join(runner.Dir, dir)) })
	if len(dirs) == 0 {
		return
	}
	d := detail.Of(engine.Pass{Result: *result})
	p := packer{from: os.DirFS(runner.Dir), secrets: runner.Secrets}
	if archive, err := p.pack(runner.Blobs, dirs); err != nil {
		d.Notes = append(d.Notes, runner.Secrets.String(fmt.Sprintf("what it set aside could not leave the worker: %v", err)))
	} else {
		d.SetAside = &detail.SetAside{Dir: runner.Dir, Archive: archive}
	}
	for _, name := range p.keyFiles {
		d.Notes = append(d.Notes, runner.Secrets.String(name+" is not kept after all, since a file of keys never leaves a worker"))
	}
	result.Record, _ = json.Marshal(d) // A Detail is plain data.
}

// packer makes an archive without the worker's secrets.
type packer struct {
	from     fs.FS
	secrets  *secret.Redactor
	archive  *zip.Writer
	keyFiles []string // that it has left out
}

func (p *packer) pack(blobs *blob.Store, dirs []string) (protocol.Ref, error) {
	w := blobs.NewWriter()
	defer w.Discard()
	p.archive = zip.NewWriter(w)
	for _, dir := range dirs {
		if err := fs.WalkDir(p.from, filepath.ToSlash(dir), p.add); err != nil {
			return protocol.Ref{}, err
		}
	}
	if err := p.archive.Close(); err != nil {
		return protocol.Ref{}, err
	}
	return w.CommitFile()
}

// add is an fs.WalkDirFunc. It takes folders too, since a git folder needs its empty ones.
func (p *packer) add(name string, entry fs.DirEntry, err error) error {
	if err != nil || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return err
	}
	if !entry.IsDir() && secret.IsFile(name) {
		p.keyFiles = append(p.keyFiles, name)
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(info.Mode())
	w, err := p.archive.CreateHeader(header)
	if err != nil || entry.IsDir() {
		return err
	}
	clean := p.secrets.Writer(w)
	return cmp.Or(p.copy(clean, name, info.Mode()), clean.Close())
}

// copy writes a file's content, or a link's target.
func (p *packer) copy(w io.Writer, name string, mode fs.FileMode) error {
	if mode.Type() == fs.ModeSymlink {
		target, err := fs.ReadLink(p.from, name)
		if err == nil {
			_, err = io.WriteString(w, target)
		}
		return err
	}
	file, err := p.from.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// UnpackSetAside puts what a launch set aside in dir, which is this machine's folder for the run, and has the result
// name it there. blobs must have the result's texts. A failure becomes a note, so that the run can still be read.
func UnpackSetAside(blobs *blob.Store, dir string, result *protocol.Result) {
	d := detail.Of(engine.Pass{Result: *result})
	if d.SetAside == nil {
		return
	}
	here := strings.NewReplacer(d.SetAside.Dir, dir)
	for i, note := range d.Notes {
		d.Notes[i] = here.Replace(note)
	}
	if result.Failure != nil {
		result.Failure.Message = here.Replace(result.Failure.Message)
	}
	archive := filepath.Join(blobs.Dir, d.SetAside.Archive.Hash)
	if err := unpack(archive, dir); err != nil {
		d.Notes = append(d.Notes, fmt.Sprintf("what it set aside is in the zip file %s, which could not be unpacked: %v", archive, err))
	}
	result.Record, _ = json.Marshal(d) // A Detail is plain data.
}

func unpack(archive, dir string) error {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer files.Close()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files.File {
		if err := unpackFile(root, file); err != nil {
			return err
		}
	}
	return nil
}

func unpackFile(root *os.Root, file *zip.File) error {
	if file.Mode().IsDir() {
		return root.MkdirAll(file.Name, 0o755)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	// A copy of the run that was cut off may have left the file.
	if err := cmp.Or(root.MkdirAll(path.Dir(file.Name), 0o755), root.RemoveAll(file.Name)); err != nil {
		return err
	}
	if file.Mode().Type() == fs.ModeSymlink {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), file.Name)
	}
	w, err := root.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, file.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	return cmp.Or(err, w.Close())
}

package repo

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"rein/internal/git/objects"
	"rein/internal/git/provision"
)

// store reads and writes the files and trees of snapshots.
type store struct{ objects.Store }

// The modes of a git tree.
const (
	modeFile    = 0o100644
	modeProgram = 0o100755
	modeLink    = 0o120000
	modeFolder  = 0o040000
)

// entry is a file of a tree. With no Mode, it says that there is no such file.
type entry struct {
	Name string // slash-separated
	Mode uint32
	ID   objects.ID
}

// putFile stores the file name of dir. What is missing, or is neither a file nor a
// link, gives an entry with no mode.
func (s store) putFile(dir, name string) (e entry, err error) {
	path := filepath.Join(dir, name)
	for range 5 {
		if e.Mode, e.ID, err = s.tryFile(path); !errors.Is(err, objects.ErrUnsettled) {
			break
		}
	}
	if err != nil {
		if _, gone := os.Lstat(path); !absent(gone) {
			return e, fmt.Errorf("storing %s: %w", path, err)
		}
		e = entry{}
	}
	e.Name = name
	return e, nil
}

func (s store) tryFile(path string) (mode uint32, id objects.ID, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, id, err
	}
	switch mode = modeOf(info); mode {
	case 0:
		return 0, id, nil
	case modeLink:
		target, err := os.Readlink(path)
		if err == nil {
			id, err = s.Put("blob", strings.NewReader(target), int64(len(target)))
		}
		return mode, id, err
	}
	file, err := provision.OpenPlain(path)
	if err != nil {
		return 0, id, err
	}
	defer file.Close()
	id, err = s.Put("blob", file, info.Size())
	return mode, id, err
}

func modeOf(info fs.FileInfo) uint32 {
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		return modeLink
	case !mode.IsRegular():
		return 0
	case mode&0o100 != 0:
		return modeProgram
	default:
		return modeFile
	}
}

// putTree stores the folder whose files all start with the same skip bytes. They are
// sorted by whole name, which is git's order too.
func (s store) putTree(files []entry, skip int) (objects.ID, error) {
	var tree []byte
	for len(files) > 0 {
		e, count := files[0], 1
		name, _, nested := strings.Cut(e.Name[skip:], "/")
		if nested {
			prefix := e.Name[:skip+len(name)+1]
			for count < len(files) && strings.HasPrefix(files[count].Name, prefix) {
				count++
			}
			id, err := s.putTree(files[:count], len(prefix))
			if err != nil {
				return id, err
			}
			e.Mode, e.ID = modeFolder, id
		}
		tree = append(fmt.Appendf(tree, "%o %s\x00", e.Mode, name), e.ID[:]...)
		files = files[count:]
	}
	return s.Put("tree", bytes.NewReader(tree), int64(len(tree)))
}

func checkTrees(trees ...string) error {
	for _, tree := range trees {
		if id, err := hex.DecodeString(tree); err != nil || len(id) != sha1.Size {
			return fmt.Errorf("%q is not the id of a snapshot", tree)
		}
	}
	return nil
}

// files lists a tree.
func (s store) files(ctx context.Context, tree string) ([]entry, error) {
	if err := errors.Join(checkTrees(tree), s.Create()); err != nil {
		return nil, err
	}
	lines, err := s.Git().Fields(ctx, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return nil, fmt.Errorf("reading snapshot %s: %w", tree, err)
	}
	files := make([]entry, len(lines))
	for i, line := range lines {
		about, name, _ := strings.Cut(line, "\t")
		words := strings.Fields(about) // mode, type, id
		mode, err := strconv.ParseUint(words[0], 8, 32)
		if err != nil {
			return nil, err
		}
		files[i] = entry{Name: name, Mode: uint32(mode)}
		if _, err := hex.Decode(files[i].ID[:], []byte(words[2])); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// read calls use with the content of each file in turn, which it must read to its end.
func (s store) read(ctx context.Context, files []entry, use func(e entry, content io.Reader, size int64) error) error {
	if len(files) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, e := range files {
		fmt.Fprintln(&ids, e.ID)
	}
	g := s.Git()
	g.Stdin = ids.String()
	r, w := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() { w.CloseWithError(g.Stream(ctx, w, "cat-file", "--batch=%(objectsize)", "--buffer")) })
	defer running.Wait()
	defer r.Close()
	out := bufio.NewReader(r)
	for _, e := range files {
		var size int64
		if _, err := fmt.Fscanf(out, "%d\n", &size); err != nil {
			return fmt.Errorf("reading %s from the snapshots in %s: %w", e.Name, s.Path(), err)
		}
		if err := use(e, io.LimitReader(out, size), size); err != nil {
			return err
		}
		if _, err := out.Discard(1); err != nil {
			return err
		}
	}
	return nil
}

package objects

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
	"syscall"

	"rein/internal/git/provision"
)

// The modes of a git tree.
const (
	ModeFile    = 0o100644
	ModeProgram = 0o100755
	ModeLink    = 0o120000
	ModeFolder  = 0o040000
)

// Entry is a file of a tree. With no Mode, it says that there is no such file.
type Entry struct {
	Name string // slash-separated
	Mode uint32
	ID   ID
}

// PutFile stores the file name of dir. What is missing, or is neither a file nor a
// link, gives an entry with no mode.
func (s Store) PutFile(dir, name string) (Entry, error) { return s.PutFileUnless(dir, name, ID{}) }

// PutFileUnless is PutFile, but does not store a file whose content has the id borrowed.
func (s Store) PutFileUnless(dir, name string, borrowed ID) (e Entry, err error) {
	path := filepath.Join(dir, name)
	for range 5 {
		if e.Mode, e.ID, err = s.tryFile(path, borrowed); !errors.Is(err, ErrUnsettled) {
			break
		}
	}
	if err != nil {
		if _, gone := os.Lstat(path); !errors.Is(gone, fs.ErrNotExist) && !errors.Is(gone, syscall.ENOTDIR) {
			return e, fmt.Errorf("storing %s: %w", path, err)
		}
		e = Entry{}
	}
	e.Name = name
	return e, nil
}

func (s Store) tryFile(path string, borrowed ID) (mode uint32, id ID, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, id, err
	}
	switch mode = ModeOf(info.Mode()); mode {
	case 0:
		return 0, id, nil
	case ModeLink:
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
	if id, err = Encode(io.Discard, "blob", file, info.Size()); err == nil && id != borrowed && !s.Has(id) {
		err = s.write(id, "blob", file, info.Size())
	}
	return mode, id, err
}

// ModeOf is zero for what a tree cannot hold.
func ModeOf(mode fs.FileMode) uint32 {
	switch {
	case mode&fs.ModeSymlink != 0:
		return ModeLink
	case !mode.IsRegular():
		return 0
	case mode&0o100 != 0:
		return ModeProgram
	default:
		return ModeFile
	}
}

// SameFile reports whether two files have one content, or two links one target.
func SameFile(a, b string) bool {
	first, errA := os.Lstat(a)
	second, errB := os.Lstat(b)
	if errA != nil || errB != nil {
		return false
	}
	mode := ModeOf(first.Mode())
	if mode == 0 || mode != ModeOf(second.Mode()) || first.Size() != second.Size() {
		return false
	}
	content := func(path string) (string, error) {
		if mode == ModeLink {
			return os.Readlink(path)
		}
		file, err := provision.OpenPlain(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		id, err := Encode(io.Discard, "blob", file, first.Size())
		return id.String(), err
	}
	one, errA := content(a)
	other, errB := content(b)
	return errA == nil && errB == nil && one == other
}

// PutTree stores the folder whose files all start with the same skip bytes. They are
// sorted by whole name, which is git's order too.
func (s Store) PutTree(files []Entry, skip int) (ID, error) {
	var tree []byte
	for len(files) > 0 {
		e, count := files[0], 1
		name, _, nested := strings.Cut(e.Name[skip:], "/")
		if nested {
			prefix := e.Name[:skip+len(name)+1]
			for count < len(files) && strings.HasPrefix(files[count].Name, prefix) {
				count++
			}
			id, err := s.PutTree(files[:count], len(prefix))
			if err != nil {
				return id, err
			}
			e.Mode, e.ID = ModeFolder, id
		}
		tree = append(fmt.Appendf(tree, "%o %s\x00", e.Mode, name), e.ID[:]...)
		files = files[count:]
	}
	return s.Put("tree", bytes.NewReader(tree), int64(len(tree)))
}

// CheckTrees refuses any text that is not the id of a tree.
func CheckTrees(trees ...string) error {
	for _, tree := range trees {
		if id, err := hex.DecodeString(tree); err != nil || len(id) != sha1.Size {
			return fmt.Errorf("%q is not the id of a snapshot", tree)
		}
	}
	return nil
}

// Files lists a tree.
func (s Store) Files(ctx context.Context, tree string) ([]Entry, error) {
	if err := errors.Join(CheckTrees(tree), s.Create()); err != nil {
		return nil, err
	}
	lines, err := s.Git().Fields(ctx, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return nil, fmt.Errorf("reading snapshot %s: %w", tree, err)
	}
	files := make([]Entry, len(lines))
	for i, line := range lines {
		about, name, _ := strings.Cut(line, "\t")
		words := strings.Fields(about) // mode, type, id
		mode, err := strconv.ParseUint(words[0], 8, 32)
		if err != nil {
			return nil, err
		}
		files[i] = Entry{Name: name, Mode: uint32(mode)}
		if _, err := hex.Decode(files[i].ID[:], []byte(words[2])); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Read calls use with the content of each file in turn, which it must read to its end.
func (s Store) Read(ctx context.Context, files []Entry, use func(e Entry, content io.Reader, size int64) error) error {
	if len(files) == 0 {
		return nil
	}
	g := s.Git()
	g.Stdin = idsOf(files)
	r, w := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() { w.CloseWithError(g.Stream(ctx, w, "cat-file", "--batch=%(objectsize)", "--buffer")) })
	defer running.Wait()
	defer r.Close()
	out := bufio.NewReader(r)
	for _, e := range files {
		size, err := readSize(out, e)
		if err != nil {
			return fmt.Errorf("reading %s from the snapshots in %s: %w", e.Name, s.Path(), err)
		}
		// Git does not check what it reads, and an agent may have written to the lender.
		hash := sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", size)
		if err := use(e, io.TeeReader(io.LimitReader(out, size), hash), size); err != nil {
			return err
		}
		if _, err := out.Discard(1); err != nil {
			return err
		}
		if ID(hash.Sum(nil)) != e.ID {
			return fmt.Errorf("the stored content of %s is not what its id says (%s): run `git fsck` in the project", e.Name, e.ID)
		}
	}
	return nil
}

// readSize reads the line with which git begins each answer.
func readSize(out *bufio.Reader, e Entry) (int64, error) {
	line, err := out.ReadString('\n')
	if err != nil {
		return 0, err
	}
	if strings.HasSuffix(line, " missing\n") {
		return 0, fmt.Errorf("its content (%s) is gone, as when the project's git history has been deleted or rewritten", e.ID)
	}
	return strconv.ParseInt(strings.TrimSpace(line), 10, 64)
}

func idsOf(files []Entry) string {
	var ids strings.Builder
	for _, e := range files {
		fmt.Fprintln(&ids, e.ID)
	}
	return ids.String()
}

// Package objects keeps the git objects of all snapshots, in one bare repository under the state folder.
package objects

import (
	"bufio"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"rein/internal/git"
	"rein/internal/sys/atomicfile"
	"rein/internal/sys/paths"
)

// Store is a bare repository. Git reads it. Objects are written by this
// package, which takes no process and no lock, and passes them through no filter.
type Store struct {
	Dir string
	// Lender, if it is set, is another repository's folder of objects, where git looks for what the store lacks.
	Lender string
}

// In returns the store of a state folder. It may not exist yet.
func In(stateDir string) Store { return Store{Dir: filepath.Join(stateDir, "trees", "store")} }

// Path returns the path of a file in the store or, with no argument, of the store itself.
func (s Store) Path(elem ...string) string { return filepath.Join(s.Dir, filepath.Join(elem...)) }

// WriteFile replaces one of git's own files, such as a ref.
func (s Store) WriteFile(name, content string) error {
	return atomicfile.Replace(s.Path(name), atomicfile.Rebuildable, atomicfile.Bytes([]byte(content)))
}

// ID names an object.
type ID [sha1.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Create makes the store, unless it exists.
func (s Store) Create() error {
	if paths.Exists(s.Path("HEAD")) {
		return nil
	}
	for _, dir := range []string{"objects", "refs"} {
		if err := os.MkdirAll(filepath.Join(s.Dir, dir), 0o700); err != nil {
			return err
		}
	}
	return s.WriteFile("HEAD", "ref: refs/heads/none\n")
}

// Git runs git in the store, with none of the user's settings.
func (s Store) Git() git.Runner {
	g := git.Runner{
		Dir:    s.Dir,
		Env:    []string{"GIT_DIR=" + s.Dir, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"},
		Config: []git.Setting{{Key: "core.attributesFile", Value: os.DevNull}},
	}
	if s.Lender != "" {
		return g.Borrowing(s.Lender)
	}
	return g
}

// ErrUnsettled is the error of a Put whose content changed meanwhile.
var ErrUnsettled = errors.New("it keeps changing while it is read")

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Encode writes an object to w as git stores it, and returns its id.
func Encode(w io.Writer, kind string, content io.ReaderAt, size int64) (ID, error) {
	hash := sha1.New()
	w = io.MultiWriter(hash, w)
	if _, err := fmt.Fprintf(w, "%s %d\x00", kind, size); err != nil {
		return ID{}, err
	}
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	copied, err := io.CopyBuffer(w, io.NewSectionReader(content, 0, size), buffer[:])
	if err == nil && copied < size {
		err = ErrUnsettled
	}
	return ID(hash.Sum(nil)), err
}

// A compressor takes a megabyte to set up. One that only frames its input takes
// less, and a file that fits in one disk block gains nothing from more.
var (
	compressors = sync.Pool{New: func() any { return newCompressor(zlib.BestSpeed) }}
	framers     = sync.Pool{New: func() any { return newCompressor(zlib.NoCompression) }}
)

const diskBlock = 4000

func newCompressor(level int) *zlib.Writer {
	w, _ := zlib.NewWriterLevel(nil, level) // only an invalid level fails
	return w
}

// Put stores an object of a kind such as "blob", unless the store has it.
func (s Store) Put(kind string, content io.ReaderAt, size int64) (ID, error) {
	id, err := Encode(io.Discard, kind, content, size)
	if err != nil || s.Has(id) {
		return id, err
	}
	return id, s.write(id, kind, content, size)
}

func (s Store) loose(id ID) string {
	name := id.String()
	return s.Path("objects", name[:2], name[2:])
}

func (s Store) write(id ID, kind string, content io.ReaderAt, size int64) error {
	pool := &compressors
	if size < diskBlock {
		pool = &framers
	}
	compressor := pool.Get().(*zlib.Writer)
	defer pool.Put(compressor)
	return atomicfile.Replace(s.loose(id), atomicfile.Rebuildable, func(file io.Writer) error {
		buffer := bufio.NewWriter(file)
		compressor.Reset(buffer)
		written, err := Encode(compressor, kind, content, size)
		if err == nil && written != id {
			err = ErrUnsettled
		}
		return errors.Join(err, compressor.Close(), buffer.Flush())
	})
}

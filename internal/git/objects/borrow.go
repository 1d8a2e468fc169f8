package objects

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Own is the store without what it borrows.
func (s Store) Own() Store { return Store{Dir: s.Dir} }

// Has reports whether the store has an object in a file of its own, as this package writes them. It starts no process.
func (s Store) Has(id ID) bool {
	info, err := os.Stat(s.loose(id))
	return err == nil && info.Size() > 0 // a power cut leaves empty files
}

// Retain makes the content of some files the store's own, so that it outlasts the lender's. What the lender has
// lost already is passed over.
func (s Store) Retain(ctx context.Context, files []Entry) error {
	if s.Lender == "" {
		return nil
	}
	files = slices.DeleteFunc(slices.Clone(files), func(e Entry) bool { return e.Mode == 0 || s.Has(e.ID) })
	_, files, err := s.Own().divide(ctx, files) // A fetch may have left them in a pack.
	if err != nil {
		return err
	}
	if files, _, err = s.divide(ctx, files); err != nil {
		return err
	}
	return s.Read(ctx, files, func(_ Entry, content io.Reader, size int64) error { return s.putStream(content, size) })
}

// Missing returns the files whose content neither the store nor its lender has.
func (s Store) Missing(ctx context.Context, files []Entry) ([]Entry, error) {
	_, missing, err := s.divide(ctx, files)
	return missing, err
}

// divide sorts files by whether git can find their content.
func (s Store) divide(ctx context.Context, files []Entry) (present, missing []Entry, err error) {
	sizes, err := s.Sizes(ctx, files)
	for i, size := range sizes {
		if size >= 0 {
			present = append(present, files[i])
		} else {
			missing = append(missing, files[i])
		}
	}
	return present, missing, err
}

// Sizes gives the size of each file's content, or -1 if git cannot find it.
func (s Store) Sizes(ctx context.Context, files []Entry) (sizes []int64, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	g := s.Git()
	g.Stdin = idsOf(files)
	answers, err := g.Line(ctx, "cat-file", "--batch-check=%(objecttype)%(objectsize)", "--buffer")
	if err != nil {
		return nil, fmt.Errorf("looking for files among the snapshots in %s: %w", s.Dir, err)
	}
	for answer := range strings.SplitSeq(answers, "\n") {
		size, err := strconv.ParseInt(strings.TrimPrefix(answer, "blob"), 10, 64)
		if err != nil {
			size = -1
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

// putStream stores a blob that can be read only once. A large one waits on the disk, and not in memory.
func (s Store) putStream(content io.Reader, size int64) error {
	const mostInMemory = 8 << 20
	if size <= mostInMemory {
		data, err := io.ReadAll(content)
		if err == nil {
			_, err = s.Put("blob", bytes.NewReader(data), size)
		}
		return err
	}
	file, err := os.CreateTemp(s.Path("objects"), "tmp_obj_")
	if err != nil {
		return err
	}
	defer file.Close()
	os.Remove(file.Name()) // It lasts while it is open, so a kill leaves nothing.
	if _, err = io.Copy(file, content); err == nil {
		_, err = s.Put("blob", file, size)
	}
	return err
}

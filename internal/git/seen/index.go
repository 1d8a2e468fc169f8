package seen

import (
	"context"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"rein/internal/git"
	"rein/internal/git/objects"
	"rein/internal/git/provision"
)

// Index is git's own record of the files that it has read, which spares a first snapshot reading them again.
type Index struct {
	Git   git.Runner // in the folder
	Path  string
	Store objects.Store // borrows the repository's objects
}

// pointerOfOwnSize is the one size at which a file is as long as its LFS pointer.
const pointerOfOwnSize = 128

// Files returns those that are, byte for byte, the content that the index names. Git may have converted a file
// as it read it. Most conversions change the size, and a file that has an attribute for another is left out.
// A filter's attribute may have gone since, so where any but LFS is set up there are none, as after any trouble,
// and the snapshot reads them all.
func (x Index) Files(ctx context.Context) []File {
	_, written, err := provision.Lstat(x.Path)
	if err != nil {
		return nil
	}
	if filters, err := x.Git.HasFilterBesidesLFS(ctx); filters || err != nil {
		return nil
	}
	listing, _ := x.Git.Line(ctx, "ls-files", "-z", "--stage", "--debug")
	files := parseListing(listing, time.Unix(0, written.Modified))
	entries := Snapshot{Files: files}.Entries()
	var sizes []int64
	var converted map[string]bool
	var asking errgroup.Group
	asking.Go(func() (err error) { sizes, err = x.Store.Sizes(ctx, entries); return err })
	asking.Go(func() (err error) { converted, err = x.converted(ctx, objects.Edits(entries).Names()); return err })
	for i := range files {
		files[i] = x.ifUnchanged(files[i])
	}
	if asking.Wait() != nil {
		return nil
	}
	for i, file := range files {
		if sizes[i] != file.Stamp.Size || sizes[i] == pointerOfOwnSize || converted[file.Name] {
			files[i] = File{}
		}
	}
	return slices.DeleteFunc(files, func(file File) bool { return file.Mode == 0 })
}

// parseListing gives each file the change time, the inode and the size that git saw. It leaves out any
// that could have been written again, unnoticed, by the time that the index was.
func parseListing(rest string, written time.Time) (files []File) {
	// A file is "MODE ID STAGE\tNAME\x00", and then lines from "  ctime: S:NS" to "  size: N\tflags: X".
	through := func(end string) (text string) {
		text, rest, _ = strings.Cut(rest, end)
		return text
	}
	number := func(start, end string) int64 {
		through(start)
		n, _ := strconv.ParseInt(through(end), 10, 64) // Zero fits no file's stamp.
		return n
	}
	for rest != "" {
		var file File
		through(" ")
		id, _ := hex.DecodeString(through(" "))
		through("\t")
		file.Name = through("\x00")
		file.Stamp.Changed = time.Unix(number("ctime: ", ":"), number("", "\n")).UnixNano()
		file.Stamp.Inode = uint64(number("ino: ", "\n"))
		file.Stamp.Size = number("size: ", "\t")
		through("\n")
		if copy(file.ID[:], id) == len(file.ID) && filepath.IsLocal(file.Name) && Settled(file.Stamp, written) {
			files = append(files, file)
		}
	}
	return files
}

// ifUnchanged gives a plain file its mode and its whole stamp, if it is still as git saw it. The inode, of which git
// keeps 32 bits, tells it from one that was written at the same moment and whose folder has been moved here.
func (x Index) ifUnchanged(file File) File {
	mode, now, err := provision.Lstat(x.Git.Dir + "/" + file.Name)
	saw := file.Stamp
	if err == nil && mode.IsRegular() && now.Changed == saw.Changed && now.Size == saw.Size && uint32(now.Inode) == uint32(saw.Inode) {
		file.Mode, file.Stamp = objects.ModeOf(mode), now
	}
	return file
}

// converted finds the files that git passes through a filter, marks with their id, or reads in another encoding.
func (x Index) converted(ctx context.Context, names []string) (map[string]bool, error) {
	fields, err := x.Git.Given(names).Fields(ctx, "check-attr", "-z", "--stdin", "--all")
	converted := map[string]bool{}
	for attribute := range slices.Chunk(fields, 3) { // the file, the attribute's name and its value
		if len(attribute) > 1 && slices.Contains([]string{"filter", "ident", "working-tree-encoding"}, attribute[1]) {
			converted[attribute[0]] = true
		}
	}
	return converted, err
}

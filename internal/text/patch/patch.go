// Package patch shortens a git diff so that no file crowds out another.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"
)

const (
	leastShare = 1 << 10 // of a file, however many there are: less would say nothing
	noteSize   = 70      // of what stands in for a generated file
)

var errFull = errors.New("the diff has more files than can be shown")

// Abridge returns the diff that write gives: whole, if it is within limit bytes. Otherwise generated
// files are only named, the longest of the others are cut to an equal share, and each says so. It
// holds a few times limit in memory, however long the diff is. With an error, it returns what came before.
func Abridge(limit int, write func(io.Writer) error) (string, error) {
	a := &abridger{limit: limit, share: limit}
	err := write(a)
	a.endLine()
	if a.full {
		return a.String() + "[the diff is cut here: it has more files than can be shown]\n", nil
	}
	return a.String(), err
}

type abridger struct {
	limit int
	files []*file
	size  int  // of all the files
	share int  // the most that a file keeps
	kept  int  // since the share was last set
	full  bool // no more files are taken

	line     []byte // the start of the line that is being written
	lineSize int
}

// file is one file's part of a diff, or what comes before the first.
type file struct {
	text      []byte // its first lines
	size      int
	generated bool
}

func (a *abridger) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		a.line = append(a.line, piece[:min(len(piece), a.limit-len(a.line))]...)
		a.lineSize += len(piece)
		if bytes.HasSuffix(piece, []byte("\n")) {
			a.endLine()
		}
	}
	if a.full {
		return 0, errFull
	}
	return len(p), nil
}

func (a *abridger) endLine() {
	line, size := a.line, a.lineSize
	a.line, a.lineSize = a.line[:0], 0
	if a.full || size == 0 {
		return
	}
	if len(a.files) == 0 || bytes.HasPrefix(line, []byte(fileHeader)) {
		a.makeRoom()
		if a.full {
			return
		}
		a.files = append(a.files, &file{})
	}
	f := a.files[len(a.files)-1]
	f.generated = f.generated || showsGenerated(line, f.size)
	if len(f.text) == f.size && f.size+size <= a.share {
		f.text = append(f.text, line...)
		a.kept += size
	}
	f.size += size
	a.size += size
}

// makeRoom lets go of what can no longer be shown. A further file can only make the share smaller.
func (a *abridger) makeRoom() {
	if a.size <= a.limit || a.kept < a.limit/8 {
		return
	}
	a.full = a.needs(leastShare) > a.limit
	a.share, a.kept = a.fairShare(), 0
	for _, f := range a.files {
		f.text = bytes.Clone(f.within(a.share))
	}
}

// needs is about how long the diff is if each file has this share.
func (a *abridger) needs(share int) (total int) {
	for _, f := range a.files {
		if f.generated {
			total += len(f.within(share)) + noteSize
		} else {
			total += min(f.size, share)
		}
	}
	return total
}

func (a *abridger) fairShare() int {
	return max(leastShare, sort.Search(a.limit, func(share int) bool { return a.needs(share+1) > a.limit }))
}

// within gives the whole lines that fit in a share. Of a generated file, that is the one that names it.
func (f *file) within(share int) []byte {
	if f.generated {
		return f.text[:bytes.IndexByte(f.text, '\n')+1]
	}
	if len(f.text) <= share {
		return f.text
	}
	return f.text[:bytes.LastIndexByte(f.text[:share], '\n')+1]
}

func (a *abridger) String() string {
	var out strings.Builder
	share := a.fairShare()
	for _, f := range a.files {
		text := f.text
		if a.size > a.limit {
			text = f.within(share)
		}
		out.Write(text)
		switch left := (f.size - len(text) + 1023) >> 10; {
		case left == 0:
		case f.generated:
			fmt.Fprintf(&out, "[this file looks generated, so its %d KiB of diff are left out]\n", left)
		default:
			fmt.Fprintf(&out, "[the other %d KiB of this file's diff are left out]\n", left)
		}
	}
	return out.String()
}

package patch

import (
	"bytes"
	"io"
	"strings"
)

// Part is one file's part of a diff.
type Part struct {
	Hunks     string // without the file's header
	Omitted   bool   // it has hunks, and there was no room for them
	Generated bool
	Mode      string // such as "100644 → 100755", if that has changed
}

// Split cuts the diff that write gives into its files. room says how many bytes of hunks each may have, and is asked
// again when a file turns out to be generated. Nothing else is held in memory.
func Split(room func(index int, generated bool) int, write func(io.Writer) error) ([]Part, error) {
	s := &splitter{room: room}
	err := write(s)
	s.endLine()
	s.endFile()
	return s.parts, err
}

type splitter struct {
	room  func(index int, generated bool) int
	parts []Part

	header  string // of the file in hand
	part    Part
	hunks   []byte
	inHunks bool
	size    int
	limit   int
	line    []byte
}

func (s *splitter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		// A line that is cut here is too long to be kept in any case.
		if len(s.line) <= max(s.limit, 4*longestLine) {
			s.line = append(s.line, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			s.endLine()
		}
	}
	return len(p), nil
}

func (s *splitter) endLine() {
	line := s.line
	s.line = s.line[:0]
	if bytes.HasPrefix(line, []byte(fileHeader)) {
		// A file that becomes a link, or the reverse, is given twice: as deleted, and as new.
		if s.inHunks = false; string(line) != s.header {
			s.endFile()
			s.header, s.limit = string(line), s.room(len(s.parts), false)
		}
	}
	if !s.part.Generated && showsGenerated(line, s.size) {
		s.part.Generated, s.limit = true, s.room(len(s.parts), true)
	}
	s.size += len(line)
	s.inHunks = s.inHunks || bytes.HasPrefix(line, []byte("@@"))
	switch {
	case !s.inHunks:
		if mode, found := strings.CutPrefix(string(line), "old mode "); found {
			s.part.Mode = strings.TrimSpace(mode)
		} else if mode, found := strings.CutPrefix(string(line), "new mode "); found {
			s.part.Mode += " → " + strings.TrimSpace(mode)
		}
	case s.part.Omitted || len(s.hunks)+len(line) > s.limit:
		s.part.Omitted, s.hunks = true, s.hunks[:0]
	default:
		s.hunks = append(s.hunks, line...)
	}
}

func (s *splitter) endFile() {
	if s.header != "" {
		s.part.Hunks = string(s.hunks)
		s.parts = append(s.parts, s.part)
	}
	s.part, s.hunks, s.size = Part{}, s.hunks[:0], 0
}

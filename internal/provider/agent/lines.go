package agent

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"rein/internal/provider"
)

const (
	longestString = 256 << 10 // in memory
	longestLine   = 4 << 20   // after its long strings have gone to disk
)

// Lines is a writer that splits a program's output into JSON lines, in bounded
// memory. A long string goes to a temporary file and leaves a short stand-in,
// which Text and JSON expand until Close. A line that is still too long is dropped.
type Lines struct {
	handle func(line []byte)

	line    []byte
	dropped bool
	opened  int   // where the open string's content starts in line; zero outside a string
	escape  int   // how many bytes of an escape are yet to come
	moved   int64 // how much of the open string is on disk

	disk *os.File
	size int64
	tag  string // starts every stand-in, and cannot be guessed by a model
}

// NewLines returns a writer that gives each line to handle, valid until it returns.
func NewLines(handle func(line []byte)) *Lines { return &Lines{handle: handle, tag: rand.Text()} }

func (l *Lines) Write(p []byte) (int, error) {
	for i, b := range p {
		var err error
		switch {
		case b == '\n':
			l.Flush()
		case l.dropped:
		case l.opened > 0:
			err = l.addToString(b)
		default:
			l.line = append(l.line, b)
			if b == '"' && l.line[0] == '{' {
				l.opened = len(l.line)
			}
			l.dropped = len(l.line) > longestLine
		}
		if err != nil {
			return i, fmt.Errorf("keeping a long line of output: %w", err)
		}
	}
	return len(p), nil
}

func (l *Lines) addToString(b byte) (err error) {
	switch {
	case l.escape > 0:
		if l.escape--; b == 'u' && l.line[len(l.line)-1] == '\\' {
			l.escape = 4
		}
	case b == '"':
		if l.moved > 0 {
			err = l.move()
			l.line = fmt.Appendf(l.line, "%s %d %d", l.tag, l.size-l.moved, l.moved)
		}
		l.opened, l.moved = 0, 0
	default:
		if held := len(l.line) - l.opened; held >= 2*longestString || held >= longestString && l.betweenCharacters(b) {
			err = l.move()
		}
		if b == '\\' {
			l.escape = 1
		}
	}
	l.line = append(l.line, b)
	return err
}

// betweenCharacters is false inside a UTF-8 sequence, and after the first half of a surrogate pair.
func (l *Lines) betweenCharacters(next byte) bool {
	last := bytes.ToLower(l.line[len(l.line)-len(`\ud800`):])
	return utf8.RuneStart(next) && (!bytes.HasPrefix(last, []byte(`\ud`)) || !strings.ContainsRune("89ab", rune(last[3])))
}

// move puts what is held of the open string on disk, decoded.
func (l *Lines) move() (err error) {
	var text string
	if json.Unmarshal(append(l.line[l.opened-1:], '"'), &text) != nil {
		l.dropped = true
	}
	l.line = l.line[:l.opened]
	if l.disk == nil {
		if l.disk, err = os.CreateTemp("", "rein-output-"); err != nil {
			return err
		}
		_ = os.Remove(l.disk.Name()) // where an open file can go, a crash leaves nothing behind
	}
	if l.moved+int64(len(text)) > provider.LargestOutput {
		l.dropped = true
		return provider.ErrTooLarge
	}
	n, err := l.disk.WriteString(text)
	l.size, l.moved = l.size+int64(n), l.moved+int64(n)
	return err
}

// Flush ends the current line.
func (l *Lines) Flush() {
	if !l.dropped && len(l.line) > 0 {
		l.handle(l.line)
	}
	l.line, l.dropped, l.opened, l.escape, l.moved = l.line[:0], false, 0, 0, 0
}

// Close frees the long strings.
func (l *Lines) Close() {
	if l.disk != nil {
		_ = l.disk.Close()
		_ = os.Remove(l.disk.Name())
	}
}

// Text reads the whole of a string that was decoded from a line.
func (l *Lines) Text(decoded string) io.Reader {
	var offset, size int64
	if _, err := fmt.Sscanf(decoded, l.tag+" %d %d", &offset, &size); err != nil {
		return strings.NewReader(decoded)
	}
	return io.NewSectionReader(l.disk, offset, size)
}

// Join is Text for several strings, with a separator between them.
func (l *Lines) Join(decoded []string, separator string) io.Reader {
	var pieces []io.Reader
	for i, piece := range decoded {
		if i > 0 {
			pieces = append(pieces, strings.NewReader(separator))
		}
		pieces = append(pieces, l.Text(piece))
	}
	return io.MultiReader(pieces...)
}

// Start is Text for showing: a long string gives only its beginning.
func (l *Lines) Start(decoded string) string {
	if !strings.HasPrefix(decoded, l.tag) {
		return decoded
	}
	start, _ := io.ReadAll(io.LimitReader(l.Text(decoded), tailSize))
	return strings.ToValidUTF8(string(start), "") + " ..."
}

// JSON returns the whole of a JSON value that was cut from a line.
func (l *Lines) JSON(raw []byte) ([]byte, error) {
	parts := bytes.Split(raw, []byte(`"`+l.tag))
	whole := bytes.Clone(parts[0])
	for _, part := range parts[1:] {
		place, rest, _ := bytes.Cut(part, []byte(`"`))
		text, err := io.ReadAll(l.Text(l.tag + string(place)))
		if err != nil {
			return nil, err
		}
		quoted, _ := json.Marshal(string(text))
		whole = append(append(whole, quoted...), rest...)
	}
	return whole, nil
}

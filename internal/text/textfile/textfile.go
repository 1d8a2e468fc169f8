// Package textfile reads text files in UTF-8 or UTF-16 with any line endings, and writes them back in the same form. A
// write is atomic, and fails if the file has changed since it was read.
package textfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"rein/internal/text/diag"
)

// MaxSize is the largest file that Read accepts.
const MaxSize = 16 << 20

// File is a text file as it was read.
type File struct {
	Path   string
	Text   string // UTF-8 with no byte order mark, and "\n" between lines
	Digest string // SHA-256 of the bytes on disk; empty for a file that does not exist yet

	mark    string            // the byte order mark
	utf16   encoding.Encoding // nil for UTF-8
	rawText string            // Text with the line endings that it had
}

// Read reads the file at path. A file that is too large or is not text gives a
// diag.Problem.
func Read(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readFrom(path, f)
}

// ReadFS is Read for a file of fsys, which messages call path.
func ReadFS(fsys fs.FS, name, path string) (*File, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readFrom(path, f)
}

// ReadOrNew is Read, except that a missing file is an empty one, which Save creates.
func ReadOrNew(path string) (*File, error) {
	f, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Path: path}, nil
	}
	return f, err
}

func readFrom(path string, r io.Reader) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, diag.Errorf(diag.Pos{File: path}, "too_large", "the file is larger than the limit of 16 MiB").
			WithHint("split it into smaller files")
	}
	return Decode(path, data)
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads data as the content of the file at path.
func Decode(path string, data []byte) (*File, error) {
	f := &File{Path: path, Digest: Digest(data)}
	f.mark, f.utf16 = readMark(data)
	data = data[len(f.mark):]
	if f.utf16 != nil {
		if len(data)%2 != 0 {
			return nil, diag.Errorf(diag.Pos{File: path}, "encoding", "the file is UTF-16 but ends in half a character").
				WithHint("it may be cut short; save it again as UTF-8")
		}
		data, _ = f.utf16.NewDecoder().Bytes(data) // this decoder replaces what it cannot read, and never fails
	}
	f.rawText = string(data)
	f.Text = f.rawText
	if strings.Contains(f.Text, "\r") {
		f.Text = lineEndings.Replace(f.Text)
	}
	if at := firstUnreadable(f.Text); at >= 0 {
		pos := diag.Pos{File: path, Line: 1, Column: 1}.After(f.Text[:at])
		return nil, diag.Errorf(pos, "encoding", "byte 0x%02X is not UTF-8 text", f.Text[at]).
			WithHint("save the file as UTF-8")
	}
	return f, nil
}

// readMark returns the byte order mark that data starts with, and the UTF-16 that it stands for.
func readMark(data []byte) (mark string, utf16 encoding.Encoding) {
	little := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return "\xef\xbb\xbf", nil
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return "\xff\xfe", little
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return "\xfe\xff", big
	default:
		return "", nil
	}
}

func firstUnreadable(text string) int {
	if utf8.ValidString(text) {
		return strings.IndexByte(text, 0)
	}
	for at, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD") {
			return at
		}
	}
	return -1
}

// Digest is the SHA-256 of some bytes, in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Encode returns text as this file would store it: in its encoding, with the
// line ending that each line had. New lines get the file's first kind.
func (f *File) Encode(text string) ([]byte, error) {
	data := []byte(f.withEndings(text))
	if f.utf16 != nil {
		var err error
		if data, err = f.utf16.NewEncoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("encoding %s as UTF-16: %w", f.Path, err)
		}
	}
	return append([]byte(f.mark), data...), nil
}

func (f *File) withEndings(text string) string {
	if !strings.Contains(f.rawText, "\r") {
		return text
	}
	endings, usual := endingsByLine(f.rawText)
	var out strings.Builder
	for line := range strings.Lines(text) {
		content, ended := strings.CutSuffix(line, "\n")
		out.WriteString(content)
		if had := endings[content]; ended && len(had) > 0 {
			out.WriteString(had[0])
			endings[content] = had[1:]
		} else if ended {
			out.WriteString(usual)
		}
	}
	return out.String()
}

func endingsByLine(raw string) (endings map[string][]string, first string) {
	endings = map[string][]string{}
	for {
		at := strings.IndexAny(raw, "\r\n")
		if at < 0 {
			return endings, first
		}
		ending := raw[at : at+1]
		if strings.HasPrefix(raw[at:], "\r\n") {
			ending = "\r\n"
		}
		if first == "" {
			first = ending
		}
		endings[raw[:at]] = append(endings[raw[:at]], ending)
		raw = raw[at+len(ending):]
	}
}

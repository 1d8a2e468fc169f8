package server

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"rein/internal/run"
	"rein/internal/run/record"
)

// longestExcerpt bounds every text that the page is sent.
const longestExcerpt = 256 << 10

// excerpt is part of a text. Next and Size are in bytes, and there is more to read if Next is less than Size.
type excerpt struct {
	Text string `json:"text"`
	Next int64  `json:"next"`
	Size int64  `json:"size"`
}

func readExcerpt(text io.ReaderAt, size, from int64) (excerpt, error) {
	from = min(from, size)
	data := make([]byte, min(size-from, longestExcerpt))
	n, err := text.ReadAt(data, from)
	if err != nil && !errors.Is(err, io.EOF) {
		return excerpt{}, err
	}
	data = wholeRunes(data[:n])
	return excerpt{Text: string(data), Next: from + int64(len(data)), Size: size}, nil
}

// wholeRunes trims an incomplete character from the end of data, and leaves it for the next excerpt.
func wholeRunes(data []byte) []byte {
	for i := len(data) - 1; i >= max(len(data)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}

func excerptOf(text record.Text) (excerpt, error) { return storedExcerpt(text, 0) }

func storedExcerpt(text record.Text, from int64) (excerpt, error) {
	if text.Ref.Hash == "" {
		return readExcerpt(strings.NewReader(text.Ref.Text), text.Len(), from)
	}
	path, err := text.Blobs.File(text.Ref)
	if err != nil {
		return excerpt{}, err
	}
	return fileExcerpt(path, from)
}

func fileExcerpt(path string, from int64) (excerpt, error) {
	file, err := os.Open(path)
	if err != nil {
		return excerpt{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return excerpt{}, err
	}
	return readExcerpt(file, info.Size(), from)
}

func showPassText(r *http.Request, shown *run.Shown) (excerpt, error) {
	pass, ok := findPass(shown, r.PathValue("seq"))
	if !ok {
		return excerpt{}, refuse(http.StatusNotFound, "run %s has no pass %q", shown.ID, r.PathValue("seq"))
	}
	from, err := number(r, "from", 0)
	if err != nil {
		return excerpt{}, err
	}
	return passText(r.Context(), shown, pass, r.PathValue("text"), int64(from))
}

// findPass also finds one that is in flight, of which only the number and the step are known.
func findPass(shown *run.Shown, name string) (record.Pass, bool) {
	seq, err := strconv.Atoi(name)
	if err != nil {
		return record.Pass{}, false
	}
	if i := slices.IndexFunc(shown.Passes, func(p record.Pass) bool { return p.Seq == seq }); i >= 0 {
		return shown.Passes[i], true
	}
	if i := slices.IndexFunc(shown.Steps, func(s record.Step) bool { return s.Pass == seq }); i >= 0 && seq != 0 {
		return record.Pass{Seq: seq, Path: shown.Steps[i].Path}, true
	}
	return record.Pass{}, false
}

func passText(ctx context.Context, shown *run.Shown, pass record.Pass, name string, from int64) (excerpt, error) {
	switch name {
	case "log":
		return liveText(shown, pass, record.LogSuffix, from)
	case "prompt":
		if pass.Prompt.Len() == 0 {
			return liveText(shown, pass, record.PromptSuffix, from)
		}
		return storedExcerpt(record.Text{Blobs: record.Blobs(shown.Dir), Ref: pass.Prompt}, from)
	case "answer":
		return storedExcerpt(record.Text{Blobs: record.Blobs(shown.Dir), Ref: pass.Answer}, from)
	case "diff":
		diff := strings.NewReader(shown.DiffText(ctx, pass))
		return readExcerpt(diff, diff.Size(), from)
	default:
		return excerpt{}, refuse(http.StatusNotFound, "a pass has a log, a prompt, an answer and a diff, and no %q", name)
	}
}

// liveText reads a file that a pass writes as it goes, if it has anything to write.
func liveText(shown *run.Shown, pass record.Pass, suffix string, from int64) (excerpt, error) {
	text, err := fileExcerpt(filepath.Join(shown.Dir, record.PassFile(pass.Seq, pass.Path, suffix)), from)
	if errors.Is(err, fs.ErrNotExist) {
		return excerpt{}, nil
	}
	return text, err
}

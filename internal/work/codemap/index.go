package codemap

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"rein/internal/text/isotime"
	"rein/internal/text/secret"
	"rein/internal/text/textfile"
)

const (
	// version identifies the cache's format. Change it whenever the data extracted from a file changes, to invalidate
	// old caches.
	version = "1"
	// largestScanned is the size limit for scanning a file, so that huge generated files are not held in memory.
	largestScanned = 4 << 20
	// settleTime is how old a file must be before its modification time is trusted. A newer file could be written again
	// without its time changing.
	settleTime = 2 * time.Second
)

// Options says what to index.
type Options struct {
	Root          string   // absolute
	Scopes        []string // slash-separated, from Root; none is everything
	Hash          bool
	Symbols       bool
	IncludeHidden bool
	Cache         string   // a file in which to cache results for unchanged files
	Env           []string // git's
}

// reading caches the results for one file, with the size and modification time that it had.
type reading struct {
	Size, Modified int64
	Text           bool
	Lines          int
	SHA256         string
	Scanned        bool
	Symbols        Symbols
}

type cache struct {
	Version  string
	Readings map[string]reading
}

type indexed struct {
	file    File
	skipped string
	reading reading
	fresh   bool
}

// Index maps a project.
func Index(ctx context.Context, o Options) (*Map, error) {
	var known cache
	var working sync.WaitGroup
	working.Go(func() { known = loadCache(o.Cache) })
	l := &lister{Options: o, repositories: []Repository{}}
	err := l.list(ctx)
	paths := inLocaleOrder(l.paths)
	if working.Wait(); err != nil {
		return nil, err
	}
	results := make([]indexed, len(paths))
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		working.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(paths)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				results[i] = o.index(paths[i], known.Readings[paths[i]])
			}
		})
	}
	if working.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	saveCache(o.Cache, results)
	return o.assemble(results, l.repositories), nil
}

func (o Options) index(name string, known reading) indexed {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(strings.TrimPrefix(path.Base(name), ".")), "."))
	result := indexed{file: File{Path: name, Kind: "file", Extension: extension}}
	if language, ok := languages()[extension]; ok {
		result.file.Language = &language
	}
	full := filepath.Join(o.Root, name)
	switch info, err := os.Lstat(full); {
	case secret.IsFile(name):
		result.skipped = "sensitive-file"
	case err != nil:
		result.skipped = "missing-file"
	case info.Mode()&fs.ModeSymlink != 0:
		if _, err := os.Stat(full); err != nil {
			result.skipped = "broken-symlink"
		}
		result.file.Kind = "symlink"
		result.file.LinkTarget, _ = os.Readlink(full) // it was a link a moment ago
	case !info.Mode().IsRegular():
		result.skipped = "unsupported-file-type"
	default:
		if err := o.fill(&result, info, known); err != nil {
			result.skipped = "unreadable-file"
		}
	}
	return result
}

func (o Options) fill(result *indexed, info fs.FileInfo, r reading) (err error) {
	file := &result.file
	if r.Size != info.Size() || r.Modified != info.ModTime().UnixNano() || o.Hash && r.SHA256 == "" || o.Symbols && !r.Scanned {
		if r, err = o.read(file.Path, file.Extension, info.Size()); err != nil {
			return err
		}
		if result.fresh = time.Since(info.ModTime()) > settleTime; result.fresh {
			r.Modified = info.ModTime().UnixNano()
		}
	}
	if result.reading, file.Size = r, r.Size; r.Text {
		file.Lines = &r.Lines
	}
	if o.Hash {
		file.SHA256 = r.SHA256
	}
	if o.Symbols {
		file.Symbols = r.Symbols
	}
	return nil
}

func (o Options) read(name, extension string, size int64) (reading, error) {
	r := reading{Size: size, Scanned: o.Symbols}
	file, err := os.Open(filepath.Join(o.Root, name))
	if err != nil {
		return r, err
	}
	defer file.Close()
	var data []byte
	if size <= largestScanned {
		data = make([]byte, size)
		if _, err := io.ReadFull(file, data); err != nil {
			return r, err
		}
		r.Text = bytes.IndexByte(data[:min(len(data), 8<<10)], 0) < 0 && utf8.Valid(data)
	}
	if r.Lines = bytes.Count(data, []byte("\n")); len(data) > 0 && data[len(data)-1] != '\n' {
		r.Lines++
	}
	if r.Text && o.Symbols {
		r.Symbols = scan(languages()[extension], bytes.TrimPrefix(data, []byte("\ufeff")))
	}
	if o.Hash {
		hash := sha256.New()
		_, err = io.Copy(hash, io.MultiReader(bytes.NewReader(data), file))
		r.SHA256 = hex.EncodeToString(hash.Sum(nil))
	}
	return r, err
}

func (o Options) assemble(results []indexed, repositories []Repository) *Map {
	m := &Map{
		Schema: Schema, GeneratedAt: isotime.Format(time.Now()), Repositories: repositories,
		Indexer:   Indexer{Name: "flow-map", Version: version, Mode: "file-level", Backend: "rein", Symbols: o.Symbols},
		Manifests: []string{}, Entrypoints: []string{}, Skipped: []Skipped{}, Limitations: []string{}, Files: make([]File, 0, len(results)),
	}
	m.Root.Path, m.Root.Scope, m.Summary.Languages = o.Root, cmp.Or(strings.Join(o.Scopes, ","), "."), map[string]int{}
	if len(repositories) == 1 {
		m.Commit = repositories[0].Commit
	}
	for _, result := range results {
		if result.skipped != "" {
			m.Skipped = append(m.Skipped, Skipped{result.file.Path, result.skipped})
		} else {
			m.add(result.file)
		}
	}
	m.Summary.Indexed, m.Summary.Skipped = len(m.Files), len(m.Skipped)
	if slices.ContainsFunc(m.Files, func(f File) bool { return f.Size > largestScanned }) {
		m.Limitations = append(m.Limitations, fmt.Sprintf("Files over %d MiB have no line count or symbols.", largestScanned>>20))
	}
	return m
}

func (m *Map) add(file File) {
	m.Files = append(m.Files, file)
	if m.Summary.Bytes += file.Size; file.Language != nil {
		m.Summary.Languages[*file.Language]++
	}
	if name := path.Base(file.Path); slices.Contains(manifests, name) {
		m.Manifests = append(m.Manifests, file.Path)
	} else if slices.Contains(entrypoints, name) {
		m.Entrypoints = append(m.Entrypoints, file.Path)
	}
}

func loadCache(file string) (c cache) {
	data, err := os.ReadFile(file)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&c) != nil || c.Version != version {
		return cache{}
	}
	return c
}

// saveCache ignores errors, since a missing cache only makes the next index slower.
func saveCache(file string, results []indexed) {
	if file == "" || !slices.ContainsFunc(results, func(r indexed) bool { return r.fresh }) {
		return
	}
	c := cache{version, make(map[string]reading, len(results))}
	for _, result := range results {
		if result.reading.Modified != 0 {
			c.Readings[result.file.Path] = result.reading
		}
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(c) == nil {
		_ = textfile.Replace(file, data.Bytes())
	}
}

package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/journal"
	"rein/internal/journal/blob"
	"rein/internal/sys/atomicfile"
)

const (
	stepsFile = journal.StepsFile
	// longestLog bounds the live log of one pass. Its output is kept whole elsewhere.
	longestLog = 1 << 20
)

// Folder keeps a run's plain files up to date, off the run's own path. A pass's
// line in steps.jsonl is written after its files, so the lines say how far the
// folder has got, and what a crash left unwritten is made up later.
type Folder struct {
	dir   string
	blobs *blob.Store
	lines int // that steps.jsonl had when the folder was opened

	queue   chan []Pass
	written chan error
	shown   map[string]bool // the steps whose outputs the queue has written

	prompted sync.Map // the launches in flight whose prompts are written

	mu   sync.Mutex
	logs map[int]*passLog // of the launches in flight, by protocol.Launch.Pass
}

type passLog struct {
	file *os.File // nil if it could not be made
	size int
}

// Blobs is the store of the run whose folder is dir.
func Blobs(dir string) *blob.Store { return &blob.Store{Dir: filepath.Join(dir, journal.BlobsFolder)} }

// OpenFolder opens, or makes, the folder of a run that this process holds.
func OpenFolder(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the run's folder: %w", err)
	}
	steps, err := os.OpenFile(filepath.Join(dir, stepsFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, blobs: Blobs(dir), queue: make(chan []Pass, 4096), written: make(chan error, 1), logs: map[int]*passLog{}, shown: map[string]bool{}}
	if f.lines, err = wholeLines(steps); err != nil {
		steps.Close()
		return nil, err
	}
	go func() { f.written <- cmp.Or(f.writeAll(steps), steps.Close()) }()
	return f, nil
}

// wholeLines counts a file's lines, and cuts off one that a crash left unfinished.
func wholeLines(file *os.File) (int, error) {
	data, err := io.ReadAll(file)
	if whole := bytes.LastIndexByte(data, '\n') + 1; err == nil && whole < len(data) {
		err = file.Truncate(int64(whole))
	}
	return bytes.Count(data, []byte("\n")), err
}

// CatchUp writes the passes of a history that the folder lacks.
func (f *Folder) CatchUp(history []engine.Pass) {
	_, missing := f.split(history)
	f.Add(Passes(missing))
}

// split divides a history where steps.jsonl ended when the folder was opened.
func (f *Folder) split(history []engine.Pass) (written, missing []engine.Pass) {
	at := 0
	for left := f.lines; left > 0 && at < len(history); at++ {
		if noteworthy(history[at]) {
			left--
		}
	}
	return history[:at], history[at:]
}

// Add writes passes that have ended.
func (f *Folder) Add(passes []Pass) {
	if len(passes) > 0 {
		f.queue <- passes
	}
}

func (f *Folder) writeAll(steps io.Writer) (err error) {
	for passes := range f.queue {
		var lines bytes.Buffer
		encoder := json.NewEncoder(&lines)
		encoder.SetEscapeHTML(false)
		for _, p := range passes {
			f.closeLog(p.Seq)
			// After a failure the rest is left to the next process, which knows where the lines end.
			if err == nil {
				err = cmp.Or(f.writeFiles(p), encoder.Encode(p))
			}
		}
		if err == nil {
			_, err = steps.Write(lines.Bytes())
		}
	}
	return err
}

func (f *Folder) writeFiles(p Pass) (err error) {
	if _, written := f.prompted.LoadAndDelete(p.Seq); p.PromptFile != nil && !written {
		err = f.put(*p.PromptFile, p.Prompt)
	}
	if p.File != nil && *p.File != OutputFile(p.Path) {
		err = cmp.Or(err, f.put(*p.File, p.Answer))
	}
	// Most commands say nothing, and have no earlier output to remove.
	if p.output != nil && (p.output.Len() > 0 || f.lines > 0 || f.shown[p.Path]) {
		f.shown[p.Path] = true
		err = cmp.Or(err, f.put(OutputFile(p.Path), *p.output))
	}
	return err
}

// put makes a file hold a text. An empty text has no file.
func (f *Folder) put(name string, text protocol.Ref) error {
	if text.Len() == 0 {
		if err := os.Remove(filepath.Join(f.dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q cannot name a file in the run's folder", name)
	}
	// Half a file would be taken for a person's edit.
	return atomicfile.Replace(filepath.Join(f.dir, name), atomicfile.Options{NoSync: true}, func(w io.Writer) error {
		return f.blobs.WriteTo(w, text)
	})
}

func (f *Folder) create(name string) (*os.File, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%q cannot name a file in the run's folder", name)
	}
	path := filepath.Join(f.dir, name)
	file, err := os.Create(path)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		file, err = os.Create(path)
	}
	return file, err
}

// Prompted shows a prompt while its step still runs.
func (f *Folder) Prompted(launch *protocol.Launch, prompt string) {
	if f.put(PassFile(launch.Pass, launch.Path, PromptSuffix), protocol.Ref{Text: prompt}) == nil { // else it is tried again when the pass ends
		f.prompted.Store(launch.Pass, true)
	}
}

// Said adds to the live log of a launch.
func (f *Folder) Said(launch *protocol.Launch, text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	log := f.logs[launch.Pass]
	if log == nil {
		log = &passLog{}
		log.file, _ = f.create(PassFile(launch.Pass, launch.Path, LogSuffix)) // a run can do without its log
		f.logs[launch.Pass] = log
	}
	if log.file == nil || log.size >= longestLog {
		return
	}
	if log.size += len(text); log.size >= longestLog {
		text += "\n[the log stops here, at its limit of 1 MiB]\n"
	}
	_, _ = log.file.WriteString(text)
}

func (f *Folder) closeLog(seq int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if log := f.logs[seq]; log != nil && log.file != nil {
		log.file.Close()
	}
	delete(f.logs, seq)
}

// Close waits until all is written. With a report, it also writes how the run stands.
func (f *Folder) Close(report *Report, task protocol.Ref) error {
	close(f.queue)
	err := <-f.written
	for seq := range f.logs {
		f.closeLog(seq)
	}
	if report != nil {
		result := cmp.Or(report.Result, &Text{}).Ref
		err = cmp.Or(err, f.put("task.md", task), f.put("result.md", result), f.put("why.md", protocol.Ref{Text: report.why()}))
	}
	if err != nil {
		return fmt.Errorf("the run's folder is incomplete, though the journal is whole: %w", err)
	}
	return nil
}

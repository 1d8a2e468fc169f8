package step

import (
	"cmp"
	"io"
	"strings"
	"sync"

	"rein/internal/engine"
)

// textOf is what a step passes to the next: its text, or why it failed if it has none.
func textOf(source engine.Source) engine.Ref {
	if source.Output.Text.Len() == 0 && source.Problem != "" {
		return engine.Ref{Text: source.Problem}
	}
	return source.Output.Text
}

// input is the text of the steps that this one needs. An item of a fanout has
// only its own line.
func (j *job) input() (engine.Ref, error) {
	if j.step.Fanout && j.launch.Item != nil {
		var line string
		value := j.launch.Item.Value
		if err := j.Blobs.OriginalJSON(value, &line); err != nil || value.Cuts == "" {
			return engine.Ref{Text: line}, err
		}
		return j.store(line)
	}
	return j.joined(j.launch.Input, func(engine.Source) string { return "" })
}

func (j *job) passInputOn() (err error) {
	j.result.Output.Text, err = j.input()
	return err
}

// joined streams texts into one, with a blank line between them.
func (j *job) joined(sources []engine.Source, heading func(engine.Source) string) (engine.Ref, error) {
	if len(sources) == 1 && heading(sources[0]) == "" {
		return textOf(sources[0]), nil
	}
	w := j.newOutput()
	defer w.Discard()
	out := &paragraphs{w: w}
	for _, source := range sources {
		if textOf(source).Len() == 0 && heading(source) == "" {
			continue
		}
		if err := out.begin(heading(source)); err != nil {
			return engine.Ref{}, err
		}
		if err := w.text.CarryCuts(textOf(source), 0); err != nil {
			return engine.Ref{}, err
		}
		if err := j.Blobs.WriteTo(out, textOf(source)); err != nil {
			return engine.Ref{}, err
		}
	}
	return w.Commit()
}

// paragraphs is a writer that knows how its text ends.
type paragraphs struct {
	w      io.Writer
	ending string // the last two bytes
}

func (p *paragraphs) Write(data []byte) (int, error) {
	p.ending += string(data[max(len(data)-2, 0):])
	p.ending = p.ending[max(len(p.ending)-2, 0):]
	return p.w.Write(data)
}

func (p *paragraphs) begin(heading string) error {
	gap := ""
	if p.ending != "" {
		gap = "\n\n"[len(p.ending)-len(strings.TrimRight(p.ending, "\n")):]
	}
	_, err := io.WriteString(p, gap+heading)
	return err
}

// capture stores what write produces, without its secrets, and copies that to
// also. What was written is kept even when write fails.
func (j *job) capture(also io.Writer, write func(io.Writer) error) (engine.Ref, error) {
	w := j.newOutput()
	defer w.Discard()
	clean := w.text.Redacting(also)
	w.To = clean
	writeErr := cmp.Or(write(w), clean.Close())
	text, err := w.Commit()
	return text, cmp.Or(writeErr, err)
}

// store keeps a text, without its secrets.
func (j *job) store(text string) (engine.Ref, error) { return j.Blobs.Keep(text) }

// live returns a writer to the watcher. Close it when the step has said all.
func (j *job) live() io.WriteCloser { return j.Secrets.Writer(watched{j}) }

type watched struct{ *job }

func (w watched) Write(p []byte) (int, error) {
	if len(p) > 0 {
		w.Watcher.Said(w.launch, string(p))
	}
	return len(p), nil
}

// syncWriter lets any goroutine write a text to w.
func syncWriter(w io.Writer) func(string) {
	var mu sync.Mutex
	return func(text string) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.WriteString(w, text) // the watcher takes everything
	}
}

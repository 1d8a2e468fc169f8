package step

import (
	"io"
	"sync"

	"rein/internal/engine/protocol"
	"rein/internal/provider"
	"rein/internal/step/output"
)

// input is the text of the steps that this one needs. An item of a fanout has
// only its own line.
func (j *job) input() (protocol.Ref, error) {
	if j.step.Fanout && j.launch.Item != nil {
		var line string
		value := j.launch.Item.Value
		if err := j.Blobs.OriginalJSON(value, &line); err != nil || value.Cuts == "" {
			return protocol.Ref{Text: line}, err
		}
		return j.store(line)
	}
	return output.Join(j.Blobs, j.launch.Input, func(protocol.Source) string { return "" })
}

func (j *job) passInputOn() (err error) {
	j.result.Output.Text, err = j.input()
	return err
}

// store keeps a text, without its secrets.
func (j *job) store(text string) (protocol.Ref, error) { return j.Blobs.Keep(text) }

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

// storeFields holds fields to the limit too, since JSON's escapes can make them longer than their text.
func (j *job) storeFields(fields any) (protocol.Ref, error) {
	w := j.Blobs.NewWriter()
	defer w.Discard()
	if err := w.WriteJSON(fields); err != nil {
		return protocol.Ref{}, err
	}
	if w.Len() > provider.LargestOutput {
		return protocol.Ref{}, provider.ErrTooLarge
	}
	return w.Commit()
}

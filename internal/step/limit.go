package step

import (
	"rein/internal/engine"
	"rein/internal/journal/blob"
	"rein/internal/provider"
)

// output is a text on its way to the store, of which nothing is kept if it passes the limit.
type output struct {
	provider.Limited
	text *blob.Writer
}

// newOutput starts a text. End it with Commit or Discard.
func (j *job) newOutput() *output {
	text := j.Blobs.NewWriter()
	return &output{provider.Limited{To: text}, text}
}

func (o *output) Discard() { o.text.Discard() }

func (o *output) Commit() (engine.Ref, error) {
	if o.Passed() {
		return engine.Ref{}, provider.ErrTooLarge
	}
	return o.text.Commit()
}

// storeFields holds fields to the limit too, since JSON's escapes can make them longer than their text.
func (j *job) storeFields(fields any) (engine.Ref, error) {
	ref, err := j.Blobs.KeepJSON(fields)
	if ref.Len() > provider.LargestOutput {
		return engine.Ref{}, provider.ErrTooLarge
	}
	return ref, err
}

// tooLarge is neither retried nor repaired, since another attempt would fill the disk again.
func tooLarge(err error) *failure {
	return failf(engine.CauseTooLarge, "%v, so it was stopped and none of that is kept; "+
		"have large data written to a file, and pass on the file's name", err)
}

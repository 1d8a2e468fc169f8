package output

import (
	"io"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/journal/blob"
)

// Join streams texts into one, with a blank line between them.
func Join(blobs *blob.Store, sources []protocol.Source, heading func(protocol.Source) string) (protocol.Ref, error) {
	if len(sources) == 1 && heading(sources[0]) == "" {
		return textOf(sources[0]), nil
	}
	w := newLimited(blobs)
	defer w.Discard()
	out := &paragraphs{w: w}
	for _, source := range sources {
		if textOf(source).Len() == 0 && heading(source) == "" {
			continue
		}
		if err := out.begin(heading(source)); err != nil {
			return protocol.Ref{}, err
		}
		if err := w.text.CarryCuts(textOf(source), 0); err != nil {
			return protocol.Ref{}, err
		}
		if err := blobs.WriteTo(out, textOf(source)); err != nil {
			return protocol.Ref{}, err
		}
	}
	return w.Commit()
}

// textOf is what a step passes to the next: its text, or why it failed if it has none.
func textOf(source protocol.Source) protocol.Ref {
	if source.Output.Text.Len() == 0 && source.Problem != "" {
		return protocol.Ref{Text: source.Problem}
	}
	return source.Output.Text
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

// Package sse reads server-sent events, the framing of every streamed model API.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

// MaxEvent is the size of the largest event that is read.
const MaxEvent = 32 << 20

// ErrTooLarge is the error of an event larger than MaxEvent.
var ErrTooLarge = errors.New("an event is larger than 32 MiB")

// Events yields the data of each event, and stops after an error. Each slice is valid until the next iteration. Event
// names are dropped, since every format repeats them in the data. An unterminated last event is yielded too, because
// some servers omit the final blank line.
func Events(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, MaxEvent)
		var data []byte
		flush := func() bool {
			event := bytes.TrimSpace(data)
			data = data[:0]
			return len(event) == 0 || yield(event, nil)
		}
		for len(data) <= MaxEvent && lines.Scan() {
			line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
			if value, isData := bytes.CutPrefix(line, []byte("data:")); isData {
				data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
			} else if len(line) == 0 && !flush() {
				return
			}
		}
		switch err := lines.Err(); {
		case len(data) > MaxEvent || errors.Is(err, bufio.ErrTooLong):
			yield(nil, ErrTooLarge)
		case err != nil:
			yield(nil, err)
		default:
			flush()
		}
	}
}

package provider

import (
	"fmt"
	"io"
)

// LargestOutput is how many bytes a step may pass on, as its text, its fields or its items.
const LargestOutput = 256 << 20

// ErrTooLarge is the error of an output that has passed LargestOutput.
var ErrTooLarge = fmt.Errorf("its output is over the limit of %d MiB", LargestOutput>>20)

// Limited is a writer that fails with ErrTooLarge once it has been given more than LargestOutput.
type Limited struct {
	To    io.Writer
	given int64
}

func (l *Limited) Write(p []byte) (int, error) {
	if l.given += int64(len(p)); l.Passed() {
		return 0, ErrTooLarge
	}
	return l.To.Write(p)
}

// Passed reports whether a write has been refused.
func (l *Limited) Passed() bool { return l.given > LargestOutput }

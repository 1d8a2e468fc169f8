// Package view shows runs and flows to a person, on a terminal or as plain lines.
// Whatever it is given is text: no control character in it reaches the screen.
package view

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"rein/internal/text/diag"
)

// Printer writes to one stream. A failed write stops nothing: Err has it.
type Printer struct {
	out      *stream
	terminal *os.File // nil when the stream is not one
	dumb     bool     // that terminal cannot move its cursor
	color    bool
}

// NewPrinter uses colour where w is a terminal and environ allows it.
func NewPrinter(w io.Writer, environ []string) *Printer {
	p := &Printer{out: &stream{w: w}, dumb: slices.Contains(environ, "TERM=dumb")}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
		p.color = !p.dumb && !slices.ContainsFunc(environ, func(s string) bool { return strings.HasPrefix(s, "NO_COLOR=") && s != "NO_COLOR=" })
	}
	return p
}

// IsTerminal reports whether a person is reading the stream.
func (p *Printer) IsTerminal() bool { return p.terminal != nil }

// CanRedraw reports whether the stream can have a Live view.
func (p *Printer) CanRedraw() bool { return p.terminal != nil && !p.dumb }

// size is the terminal's, or else the customary one.
func (p *Printer) size() (columns, rows int) {
	if p.terminal != nil {
		if columns, rows, err := term.GetSize(int(p.terminal.Fd())); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
	}
	return 80, 24
}

// Into returns a Printer that writes to w what p would show, as for a pager.
func (p *Printer) Into(w io.Writer) *Printer {
	other := *p
	other.out = &stream{w: w}
	return &other
}

// Err is the first failed write, unless the reader merely went away.
func (p *Printer) Err() error {
	if errors.Is(p.out.err, syscall.EPIPE) || errors.Is(p.out.err, io.ErrClosedPipe) {
		return nil
	}
	return p.out.err
}

// stream keeps its first error, and drops what comes after it.
type stream struct {
	mu   sync.Mutex
	w    io.Writer
	err  error
	open bool // the last line has not ended
}

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && len(data) > 0 {
		_, s.err = s.w.Write(data)
		s.open = data[len(data)-1] != '\n'
	}
	return len(data), nil
}

func (p *Printer) write(text string) { _, _ = io.WriteString(p.out, text) } // the stream keeps the error

// Line prints one line. Each argument is kept to that line.
func (p *Printer) Line(format string, args ...any) { p.write(p.sprintf(format, args...) + "\n") }

func (p *Printer) sprintf(format string, args ...any) string {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case styled:
			shown[i] = p.paint(arg)
		case int, int64, float64:
			shown[i] = arg
		default:
			shown[i] = OneLine(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, shown...)
}

// Stream prints what write writes, byte for byte unless it goes to a terminal, and ends its last line.
func (p *Printer) Stream(write func(io.Writer) error) (err error) {
	if p.terminal == nil {
		err = write(p.out)
	} else {
		safe := transform.NewWriter(p.out, transform.Chain(runes.Remove(runes.Predicate(isReturn)), runes.Map(harmless)))
		err = errors.Join(write(safe), safe.Close())
	}
	if p.out.open {
		p.write("\n")
	}
	return err
}

// Text is Stream for a text that is at hand.
func (p *Printer) Text(text string) {
	_ = p.Stream(func(w io.Writer) error { _, err := io.WriteString(w, text); return err }) // the stream keeps the error
}

// JSON prints one document.
func (p *Printer) JSON(value any) error {
	return p.Stream(func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

// Error prints why a command could not do as it was asked.
func (p *Printer) Error(err error) {
	first, rest, _ := strings.Cut(err.Error(), "\n")
	p.Line("%s %s", red("rein:"), first)
	p.block("      ", rest, unstyled)
}

// Problems prints what is wrong in files. source gives a file's text, and may be nil.
func (p *Printer) Problems(problems diag.List, source func(file string) string) {
	_ = diag.Render(p.out, problems, diag.Options{Source: source, Color: p.color}) // the stream keeps the error
}

// block prints a text of any number of lines, indented.
func (p *Printer) block(indent, text string, style func(string) styled) {
	var page bytes.Buffer
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		page.WriteString(strings.TrimRight(indent+p.paint(style(line)), " ") + "\n")
	}
	p.write(page.String())
}

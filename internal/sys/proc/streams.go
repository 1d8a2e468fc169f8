package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"
)

// Once a command has ended, a process that escaped it may still hold a pipe open.
// What the command wrote is in the pipe by then, so a bounded read gets all of it.
const (
	drainTime  = 200 * time.Millisecond
	drainBytes = 1 << 20 // the most that a pipe holds
)

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// nothing is the input of every command that is given none.
var nothing = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

// streams carries a command's input and output through pipes of our own, so that
// waiting for the command never means waiting for a pipe.
type streams struct {
	fail      context.CancelCauseFunc
	input     *os.File
	outputs   []*output
	childEnds []*os.File
	copying   sync.WaitGroup
}

type output struct {
	pipe *os.File
	to   io.Writer
	err  error
}

func (s *streams) attach(cmd *exec.Cmd, c Command) (err error) {
	if c.Stdin != nil {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		cmd.Stdin, s.input, s.childEnds = r, w, append(s.childEnds, r)
	} else if null, err := nothing(); err == nil { // else os/exec opens its own
		cmd.Stdin = null
	}
	if cmd.Stdout, err = s.open(c.Stdout); err != nil {
		return err
	}
	if reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = s.open(c.Stderr)
	return err
}

// open returns the child's end of a pipe to a writer, or nil for the null device.
func (s *streams) open(to io.Writer) (io.Writer, error) {
	if to == nil {
		return nil, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.outputs, s.childEnds = append(s.outputs, &output{pipe: r, to: to}), append(s.childEnds, w)
	return w, nil
}

func (s *streams) pump(c Command) {
	s.closeChildEnds()
	for _, out := range s.outputs {
		s.copying.Go(func() { s.relay(out) })
	}
	if c.Stdin != nil {
		go s.feed(c.Stdin)
	}
}

func (s *streams) feed(from io.Reader) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for {
		n, err := from.Read(buffer[:])
		if _, unread := s.input.Write(buffer[:n]); unread != nil || errors.Is(err, io.EOF) {
			s.input.Close()
			return
		}
		if err != nil {
			// The pipe stays open, or the child would take a part of its input for the whole.
			s.fail(fmt.Errorf("reading the command's input: %w", err))
			return
		}
	}
}

func (s *streams) relay(out *output) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for {
		n, err := out.pipe.Read(buffer[:])
		s.deliver(out, buffer[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			s.drain(out, buffer[:])
		}
		if err != nil {
			return
		}
	}
}

func (s *streams) drain(out *output, buffer []byte) {
	for patience, room := drainTime, drainBytes; patience > 0 && room > 0; {
		began := time.Now()
		_ = out.pipe.SetReadDeadline(began.Add(patience)) // finish has shown that this works
		n, err := out.pipe.Read(buffer)
		patience, room = patience-time.Since(began), room-n
		s.deliver(out, buffer[:n])
		if err != nil {
			return
		}
	}
}

// deliver discards what follows a failed write, so that the child can still stop in good order.
func (s *streams) deliver(out *output, data []byte) {
	if len(data) == 0 || out.err != nil {
		return
	}
	if _, out.err = out.to.Write(data); out.err != nil {
		s.fail(out.err)
	}
}

// finish collects the last output of a command that has ended.
func (s *streams) finish() error {
	for _, out := range s.outputs {
		if out.pipe.SetReadDeadline(time.Now()) != nil { // Windows has no deadlines on pipes
			time.AfterFunc(drainTime, func() { out.pipe.Close() })
		}
	}
	s.copying.Wait()
	for _, out := range s.outputs {
		if out.err != nil {
			return out.err
		}
	}
	return nil
}

func (s *streams) closeChildEnds() {
	for _, end := range s.childEnds {
		end.Close()
	}
	s.childEnds = nil
}

func (s *streams) close() {
	s.closeChildEnds()
	if s.input != nil {
		s.input.Close()
	}
	for _, out := range s.outputs {
		out.pipe.Close()
	}
}

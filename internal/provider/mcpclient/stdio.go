package mcpclient

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rein/internal/sys/proc"
)

// grace is how long a server has to exit by itself once its input is closed.
const grace = time.Second

// child is a server on stdio.
type child struct {
	input  *io.PipeWriter
	output *io.PipeReader
	aside  io.Writer // receives stderr and any output that is not JSON-RPC
	tail   *proc.Tail
	stop   context.CancelFunc

	ended chan struct{} // closed once code and err are set
	code  int
	err   error
}

func (c Call) start(ctx context.Context, said *progressWriter) *child {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	s := &child{input: input, output: output, tail: proc.NewTail(1000), ended: make(chan struct{})}
	s.aside = io.MultiWriter(s.tail, said)
	ctx, s.stop = context.WithCancel(ctx)
	env := slices.Clone(c.Env)
	for name, value := range c.Server.Env {
		env = append(env, name+"="+value)
	}
	go func() {
		s.code, s.err = proc.Run(ctx, proc.Command{
			Argv: c.Server.Command, Dir: c.Dir, Env: env, Stdin: stdin, Stdout: unfailing{stdout}, Stderr: s.aside, Mark: c.Mark,
			Sandbox: c.Sandbox,
		})
		close(s.ended)
		stdin.Close()
		stdout.Close()
	}()
	return s
}

func (s *child) transport() mcp.Transport {
	lines := bufio.NewScanner(s.output)
	lines.Buffer(nil, longestMessage)
	return &mcp.IOTransport{Reader: &messages{Closer: s.output, lines: lines, aside: s.aside}, Writer: s.input, MaxLineLength: longestMessage}
}

func (s *child) explain(err error) *Error {
	if isRefusal(err) {
		return &Error{Message: err.Error()}
	}
	select {
	case <-s.ended:
	default:
		return &Error{Message: err.Error()}
	}
	if s.err != nil {
		return &Error{Message: s.err.Error(), Lasting: errors.As(s.err, new(*proc.StartError))}
	}
	return &Error{
		Message: fmt.Sprintf("it exited with code %d before it answered: %s", s.code, cmp.Or(strings.TrimSpace(s.tail.String()), err.Error())),
		Lasting: proc.CouldNotStart(s.code),
	}
}

func (s *child) close() {
	s.input.Close()
	s.output.Close()
	defer time.AfterFunc(grace, s.stop).Stop()
	<-s.ended
	s.stop()
}

// unfailing ignores write errors, so that a server can exit cleanly after its output is no longer read.
type unfailing struct{ io.Writer }

func (u unfailing) Write(p []byte) (int, error) {
	_, _ = u.Writer.Write(p)
	return len(p), nil
}

// messages reads only the JSON-RPC lines of a server's stdout. Many servers also print banners and logs there, and any
// such line would end the session.
type messages struct {
	io.Closer
	lines   *bufio.Scanner
	aside   io.Writer
	pending bytes.Buffer
}

func (m *messages) Read(p []byte) (int, error) {
	for m.pending.Len() == 0 {
		if !m.lines.Scan() {
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		}
		line, to := bytes.TrimSpace(m.lines.Bytes()), m.aside
		if bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			to = &m.pending
		}
		fmt.Fprintf(to, "%s\n", line)
	}
	return m.pending.Read(p)
}

// progressWriter serialises writes from several goroutines into calls of progress.
type progressWriter struct {
	mu       sync.Mutex
	progress func(string)
}

func (c *progressWriter) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.progress != nil {
		c.progress(string(p))
	}
	return len(p), nil
}

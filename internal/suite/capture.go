package suite

import (
	"io"
	"os"
	"sync"

	"rein/internal/sys/proc"
)

// capture takes both of a command's streams.
type capture struct {
	tail   *proc.Tail
	stdout spool

	mu   sync.Mutex
	live io.Writer
}

func newCapture(spoolPath string, live io.Writer) (*capture, error) {
	file, err := os.Create(spoolPath)
	if err != nil {
		return nil, err
	}
	// The tail has room for Go's events, which are several times the size of the text in them.
	return &capture{tail: proc.NewTail(8 * maxLog), stdout: spool{file: file}, live: live}, nil
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live != nil {
		_, _ = c.live.Write(p) // a watcher that has gone is no reason to stop the tests
	}
	return c.tail.Write(p)
}

// spool keeps the first MaxReportSize bytes of standard output, which may turn out to be the report.
type spool struct {
	file *os.File
	size int64
	cut  bool
}

func (s *spool) Write(p []byte) (int, error) {
	s.cut = s.cut || s.size+int64(len(p)) > MaxReportSize
	if s.cut {
		return len(p), nil
	}
	s.size += int64(len(p))
	return s.file.Write(p)
}

func (s *spool) Close() error { return s.file.Close() }

func (s *spool) reader() io.Reader { return io.NewSectionReader(s.file, 0, s.size) }

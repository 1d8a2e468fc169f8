//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

func sh(script string) Command {
	return Command{Argv: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func capture(t *testing.T, c Command) (int, string) {
	t.Helper()
	var out bytes.Buffer
	c.Stdout, c.Stderr = &out, &out
	code, err := Run(t.Context(), c)
	if err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	return code, out.String()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestRun(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{"bin/hello": "#!/bin/sh\necho hello"})
	stuck, feed := io.Pipe()
	t.Cleanup(func() { feed.Close() })
	fed := func(script string, input io.Reader) Command {
		c := sh(script)
		c.Stdin = input
		return c
	}
	large := strings.Repeat("é\n", 5<<20/3)
	for name, test := range map[string]struct {
		command Command
		code    int
		output  string
	}{
		"both streams in order": {sh("echo a; echo b >&2; echo c; exit 3"), 3, "a\nb\nc\n"},
		"killed":                {sh("kill -9 $$"), 137, ""},
		"PATH of Env":           {Command{Argv: []string{"hello"}, Env: []string{"PATH=/none", "PATH=" + dir + "/bin"}}, 0, "hello\n"},
		"relative to Dir":       {Command{Argv: []string{"bin/hello"}, Dir: dir}, 0, "hello\n"},
		"nothing inherited":     {sh(`echo "[$HOME]"; cat`), 0, "[]\n"},
		"5 MB of input":         {fed("cat", strings.NewReader(large)), 0, large},
		"input left unread":     {fed("true", strings.NewReader(large)), 0, ""},
		"input that never ends": {fed("true", stuck), 0, ""},
		"marks add up": {
			Command{Argv: []string{"sh", "-c", `echo "${REIN_MARK%,*}"`}, Env: []string{"REIN_MARK=outer/a"}, Mark: "inner/b,c"},
			0, "outer/a,inner/b%2Cc\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if code, output := capture(t, test.command); code != test.code || output != test.output {
				t.Errorf("got %d, %.80q; want %d, %.80q", code, output, test.code, test.output)
			}
		})
	}
}

func TestStartErrors(t *testing.T) {
	t.Parallel()
	dir := testkit.Folder(t, map[string]string{"plain": "text", "crlf": "#!/bin/sh\r\ntrue\r\n"})
	for want, c := range map[string]Command{
		"is empty":     {},
		"install it":   {Argv: []string{"no-such-program"}},
		"no such file": {Argv: []string{"./gone"}, Dir: dir},
		"chmod +x":     {Argv: []string{"./plain"}, Dir: dir},
		"CRLF":         {Argv: []string{"./crlf"}, Dir: dir},
		"no folder":    {Argv: []string{"sh"}, Dir: dir + "/gone"},
		"NUL":          {Argv: []string{"sh", "a\x00"}},
		"too large":    {Argv: []string{"sh", strings.Repeat("x", 4<<20)}},
	} {
		policies := []*sandbox.Policy{nil}
		if sandbox.Available() {
			policies = append(policies, &sandbox.Policy{})
		}
		for _, c.Sandbox = range policies {
			_, err := Run(t.Context(), c)
			if _, ok := errors.AsType[*StartError](err); !ok || !strings.Contains(err.Error(), want) {
				t.Errorf("sandbox %v: got %v, want a StartError with %q", c.Sandbox, err, want)
			}
		}
	}
}

func TestStreamErrorsStopTheCommand(t *testing.T) {
	t.Parallel()
	full := writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	for _, script := range []string{"yes", "echo last words"} {
		c := sh(script)
		c.Stdout = full
		if _, err := Run(t.Context(), c); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%s: got %v, want a full disk", script, err)
		}
	}
	c := sh("cat")
	c.Stdin = iotest.ErrReader(syscall.EIO)
	if _, err := Run(t.Context(), c); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v, want the reader's error", err)
	}
}

func TestStoppingEscalates(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		traps     string
		interrupt bool
		code      int
	}{
		"SIGINT first":   {`trap "exit 2" INT; trap "exit 15" TERM`, true, 2},
		"SIGTERM first":  {`trap "exit 2" INT; trap "exit 15" TERM`, false, 15},
		"SIGKILL at end": {`trap "" TERM`, false, 137},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancelCause(t.Context())
			cause := errors.New("enough")
			c := sh(test.traps + "; sleep 600 & echo ready; wait")
			c.Interrupt = test.interrupt
			c.Stdout = writerFunc(func(p []byte) (int, error) { cancel(cause); return len(p), nil })
			if code, err := Run(ctx, c); code != test.code || !errors.Is(err, cause) {
				t.Errorf("got %d, %v; want %d and the cause", code, err, test.code)
			}
		})
	}
}

// Not parallel, since it counts the whole program's allocations.
func TestHugeOutputTakesLittleMemory(t *testing.T) {
	const write = "head -c 70000000 /dev/zero; yes | head -c 30000000"
	c := sh("(" + write + ") >&2 & " + write + "; wait")
	out, errs := NewTail(4), NewTail(4)
	c.Stdout, c.Stderr = out, errs
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	code, err := Run(t.Context(), c)
	runtime.ReadMemStats(&after)
	if code != 0 || err != nil || out.total != 1e8 || errs.total != 1e8 || out.String() != "\ny\n" {
		t.Errorf("got %d, %v, with %d and %d bytes ending %q", code, err, out.total, errs.total, out)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 10<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestTail(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"": "", "ab": "ab", "abcdefghijklm": "jklm", "ééé!": "é!"} {
		whole, bytewise := NewTail(4), NewTail(4)
		_, _ = io.WriteString(whole, text)
		_, _ = io.Copy(bytewise, iotest.OneByteReader(strings.NewReader(text)))
		if whole.String() != want || bytewise.String() != want {
			t.Errorf("%q: got %q and %q, want %q", text, whole, bytewise, want)
		}
	}
}

func TestATailBeginsWithNoPartOfAToken(t *testing.T) {
	t.Parallel()
	tail := NewTail(30)
	_, _ = io.WriteString(tail, `{"key":"sk-0123456789/abcdef","said":"it was refused"}`)
	if want := `","said":"it was refused"}`; tail.String() != want {
		t.Errorf("got %q, want %q", tail, want)
	}
}

// BenchmarkRun takes turns between Run and os/exec, so that both meet the same load.
func BenchmarkRun(b *testing.B) {
	for name, width := range map[string]int{"in a row": 1, "16 at once": 16} {
		b.Run(name, func(b *testing.B) {
			timed := func(run func() error) time.Duration {
				began := time.Now()
				var all sync.WaitGroup
				for range width {
					all.Go(func() {
						if err := run(); err != nil {
							b.Error(err)
						}
					})
				}
				all.Wait()
				return time.Since(began)
			}
			var ours, bare time.Duration
			for b.Loop() {
				ours += timed(func() error {
					c := sh("true")
					c.Stdout, c.Stderr, c.Mark = NewTail(64), NewTail(64), "run/step"
					_, err := Run(b.Context(), c)
					return err
				})
				bare += timed(func() error {
					cmd := exec.CommandContext(b.Context(), "sh", "-c", "true")
					cmd.Stdout, cmd.Stderr, cmd.Env = NewTail(64), NewTail(64), sh("").Env
					return cmd.Run()
				})
			}
			b.ReportMetric(float64(ours.Microseconds())/float64(b.N*width), "µs/command")
			b.ReportMetric(float64(ours)/float64(bare), "x-os/exec")
		})
	}
}

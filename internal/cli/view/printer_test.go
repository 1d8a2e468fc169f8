package view

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/google/go-cmp/cmp"

	"rein/internal/testkit"
)

func printed(show func(*Printer)) string {
	var page strings.Builder
	show(NewPrinter(&page, nil))
	return page.String()
}

// terminal returns one of a size, and the end at which a person would type.
func terminal(t *testing.T, columns, rows uint16) (screen, keys *os.File) {
	t.Helper()
	keys, screen, err := pty.Open()
	if err != nil {
		testkit.Skip(t, "this system gives no terminal")
	}
	t.Cleanup(func() { keys.Close(); screen.Close() })
	if err := pty.Setsize(keys, &pty.Winsize{Cols: columns, Rows: rows}); err != nil {
		t.Fatal(err)
	}
	return screen, keys
}

// onTerminal returns a Printer for a terminal of a width, and all that it would have sent there.
func onTerminal(t *testing.T, columns uint16, environ ...string) (*Printer, *strings.Builder) {
	t.Helper()
	screen, _ := terminal(t, columns, 8)
	page := new(strings.Builder)
	return NewPrinter(screen, environ).Into(page), page
}

func same(t *testing.T, want, got string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoControlCharacterReachesTheScreen(t *testing.T) {
	t.Parallel()
	const text = "a\x1b]0;title\ab\u009bc\u202ed\x1b[2Je\rf\bg"
	for name, show := range map[string]func(*Printer){
		"a line":     func(p *Printer) { p.Line("%s %s", text, bold(text)) },
		"a text":     func(p *Printer) { p.Text(text) },
		"JSON":       func(p *Printer) { _ = p.JSON(text) },
		"an error":   func(p *Printer) { p.Error(errors.New(text + "\n" + text)) },
		"a field":    func(p *Printer) { p.fieldText("why", text) },
		"a table":    func(p *Printer) { p.table("", []string{text, text}, [][]styled{{red(text), dim(text)}}) },
		"an outline": func(p *Printer) { _ = p.Work(map[string]any{text: []any{text, map[string]string{"k": text}}}) },
	} {
		p, page := onTerminal(t, 80, "NO_COLOR=1")
		if show(p); strings.ContainsAny(page.String(), "\x1b\a\u009b\u202e\r\b") || !strings.Contains(page.String(), "title") {
			t.Errorf("%s is %q", name, page)
		}
	}
	same(t, text+"\n", printed(func(p *Printer) { p.Text(text) })) // a pipe gets a result byte for byte
	same(t, "one two 3\n", printed(func(p *Printer) { p.Line("%s %d", "\x1b[31mone\x1b[0m\ntwo", 3) }))
}

func TestColourIsOnlyForATerminalThatAllowsIt(t *testing.T) {
	t.Parallel()
	for variable, want := range map[string]string{"TERM=xterm": "\x1b[32mok\x1b[0m\n", "NO_COLOR=": "\x1b[32mok\x1b[0m\n", "NO_COLOR=1": "ok\n", "TERM=dumb": "ok\n"} {
		p, page := onTerminal(t, 80, variable)
		if p.Line("%s", status("ok")); page.String() != want || p.CanRedraw() == (variable == "TERM=dumb") {
			t.Errorf("with %s it prints %q, and can redraw: %v", variable, page, p.CanRedraw())
		}
	}
	same(t, "ok\n", printed(func(p *Printer) { p.Line("%s", status("ok")) }))
}

type failing struct {
	err    error
	writes int
}

func (f *failing) Write([]byte) (int, error) {
	f.writes++
	return 0, f.err
}

func TestAFailedWriteIsKeptUnlessTheReaderWentAway(t *testing.T) {
	t.Parallel()
	for failure, want := range map[error]error{syscall.ENOSPC: syscall.ENOSPC, syscall.EPIPE: nil, io.ErrClosedPipe: nil} {
		w := &failing{err: failure}
		p := NewPrinter(w, nil)
		p.Line("one")
		if p.Text("two"); !errors.Is(p.Err(), want) || w.writes != 1 {
			t.Errorf("after %v and %d writes, the error is %v", failure, w.writes, p.Err())
		}
	}
}

func TestColumnsLineUpByCellsAndWrapOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	const long = "knead the dough until it springs back"
	show := func(p *Printer) {
		p.table("", []string{"NAME", "DOES"}, [][]styled{{cyan("食パン"), dim(long)}, {cyan("e\u0301"), {}}})
		p.fields("note", []string{long, "", "rest"})
	}
	same(t, "NAME    DOES\n食パン  "+long+"\ne\u0301\n  note      "+long+"\n            rest\n", printed(show))
	p, page := onTerminal(t, 38, "NO_COLOR=1")
	show(p)
	same(t, `NAME    DOES
食パン  knead the dough until it
        springs back
e`+"\u0301"+`
  note      knead the dough until it
            springs back
            rest
`, page.String())
}

func TestTextsAreShortenedAndTimesRounded(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{clip("abcd", 4), "abcd"},
		{clip("abcde", 4), "abc…"},
		{clip("食パン", 4), "食…"},
		{clip("e\u0301e\u0301e\u0301", 2), "e\u0301…"},
		{excerpt("1\n2\n3\n4\n5\n", 4), "1\n2\n3\n4\n5"},
		{excerpt("1\n2\n3\n4\n5\n6", 4), "1\n2\n… 2 more lines …\n5\n6"},
		{fmt.Sprint(atMost([]string{"a", "b", "c", "d"}, 2)), "[a b and 2 more]"},
		{lastLine("10%\r90%\n\xe2"), "90%"},
		{joined(lasting(9.94), lasting(59.4), lasting(59.5), lasting(3599.5)), "9.9s, 59s, 1m00s, 1h00m"},
		{joined(stopwatch(61*time.Second), stopwatch(3601*time.Second)), "1:01, 1:00:01"},
	} {
		same(t, c[1], c[0])
	}
}

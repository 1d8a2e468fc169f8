package view

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"rein/internal/run"

	"golang.org/x/term"

	"rein/internal/run/record"
)

// Keyboard reads a person's answers a line at a time. It leaves the terminal's
// modes alone, so however rein ends there is nothing to put back.
type Keyboard struct {
	file   *os.File
	closed bool
}

// NewKeyboard returns nil unless in is a terminal.
func NewKeyboard(in io.Reader) *Keyboard {
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &Keyboard{file: file}
	}
	return nil
}

// Attended reports whether a question can be asked. A background job that read would be stopped.
func (k *Keyboard) Attended() bool { return k != nil && !k.closed && canAsk && inForeground(k.file) }

// line waits for a line for as long as wanted says.
func (k *Keyboard) line(wanted func() bool) (line string, ok bool) {
	for wanted() {
		if hasInput(k.file, frameTime) {
			return k.read()
		}
	}
	return "", false
}

func (k *Keyboard) read() (line string, ok bool) {
	buffer := make([]byte, 4096) // the longest line that a terminal gives
	n, err := k.file.Read(buffer)
	k.closed = err != nil
	return strings.TrimSpace(string(buffer[:n])), err == nil
}

// discard drops the lines typed so far, which cannot be answers to what has not been shown.
func (k *Keyboard) discard() {
	for !k.closed && hasInput(k.file, 0) {
		k.read()
	}
}

// Ask puts a question in place of the live lines, for as long as it is open. Other
// steps go on meanwhile, and are shown afterwards.
func (l *Live) Ask(k *Keyboard, r *record.Report, w record.Waiting, open func() bool) (d run.Decision, answered bool) {
	l.screen.Lock()
	defer l.screen.Unlock()
	l.draw(false)
	k.discard()
	out := l.out
	out.question(w)
	out.Line("\n  %s", dim(fmt.Sprintf("Spent so far: %s of %s", r.Spend.Cost(), r.MaxCost)))
	defer out.Line("")
	ask := func(prompt string) (string, bool) {
		out.write(out.sprintf("  %s ", bold(prompt)))
		line, ok := k.line(open)
		if !ok {
			out.Line("")
		}
		return line, ok
	}
	d = run.Decision{Run: r.ID, Step: w.Step, Asking: w.Asking}
	for {
		line, ok := ask(promptFor(w.Choices))
		switch verb := understand(line, w.Choices, &d); {
		case !ok || verb == "later":
			return d, false
		case verb == "yes":
			return d, true
		case verb == "no":
			d.Note, ok = ask("Why? (Enter for no note)")
			return d, ok
		}
	}
}

func promptFor(choices []string) string {
	if len(choices) == 0 {
		return "Approve? [y]es, [n]o or [l]ater:"
	}
	var numbered []string
	for i, choice := range choices {
		numbered = append(numbered, fmt.Sprintf("[%d] %s", i+1, choice))
	}
	return "Choose " + joined(numbered...) + ", [r]eject or [l]ater:"
}

// understand reads an answer into d, and says whether it is yes, no, later or none of them.
func understand(line string, choices []string, d *run.Decision) string {
	word := strings.ToLower(line)
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, line) })
	if n, err := strconv.Atoi(line); err == nil && i < 0 {
		i = n - 1
	}
	switch {
	case i >= 0 && i < len(choices):
		d.Approve, d.Choice = true, choices[i]
		return "yes"
	case len(choices) == 0 && (word == "y" || word == "yes"):
		d.Approve = true
		return "yes"
	case word == "r" || word == "reject" || len(choices) == 0 && (word == "n" || word == "no"):
		return "no"
	case word == "l" || word == "later":
		return "later"
	default:
		return ""
	}
}

// Question asks for one line. It gives up with "" when wanted says so.
func (k *Keyboard) Question(p *Printer, question string, wanted func() bool) string {
	k.discard()
	p.write(p.sprintf("%s ", question))
	line, _ := k.line(wanted)
	return line
}

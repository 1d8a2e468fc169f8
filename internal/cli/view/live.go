package view

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/record"
)

const (
	frameTime     = 100 * time.Millisecond
	narrowestName = 14 // room for items and sub-flows, whose names are not known at first
	widestName    = 28
	saidBytes     = 1024 // of what a step last said
)

// Live shows a run on a terminal. What has ended scrolls away above a few lines
// that are redrawn: the steps in flight, and the time and spend against the cap.
// The run only changes its state, so a slow terminal never holds a run up.
type Live struct {
	out       *Printer
	began     time.Time
	cap       meter.Money
	steps     int
	nameWidth int
	questions chan struct{}
	stop      func()

	screen sync.Mutex // held while drawing, and for as long as a question is on it
	drawn  int        // lines that the next frame replaces

	mu       sync.Mutex
	news     news
	ended    bytes.Buffer      // lines that are yet to be drawn
	done     map[string]bool   // of the flow's own steps
	running  map[int]*activity // by run.Launched.Seq
	byPath   map[string]*activity
	waiting  []record.Waiting
	spent    meter.Money
	guessed  bool // some of spent is an estimate or a stand-in
	stopping bool
}

// activity is a launch in flight.
type activity struct {
	run.Launched
	since time.Time
	said  string
}

// NewLive starts drawing a run whose steps stand as given. End it with Close.
func NewLive(out *Printer, notice run.Notice, steps []record.Step) *Live {
	l := &Live{
		out: out, began: time.Now(), cap: notice.Cap.USD, spent: notice.Spent.USD, steps: notice.Steps, questions: make(chan struct{}, 1),
		done: map[string]bool{}, running: map[int]*activity{}, byPath: map[string]*activity{},
	}
	for _, step := range steps {
		l.nameWidth = min(max(l.nameWidth, width(step.Path), narrowestName), widestName)
		l.count(step.Path, step.Status == protocol.OK || step.Status == protocol.Skipped)
	}
	out.Line("")
	var drawing sync.WaitGroup
	closed := make(chan struct{})
	drawing.Go(func() {
		for frames := time.Tick(frameTime); ; {
			select {
			case <-closed:
				return
			case <-frames:
				l.screen.Lock()
				l.draw(inForeground(out.terminal))
				l.screen.Unlock()
			}
		}
	})
	l.stop = func() { close(closed); drawing.Wait() }
	return l
}

// Close leaves only what has ended on the screen.
func (l *Live) Close() {
	l.stop()
	l.draw(false)
}

// Questions says when a step has begun to wait for a person.
func (l *Live) Questions() <-chan struct{} { return l.questions }

// Interrupting says that an interrupt has been heard.
func (l *Live) Interrupting() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopping = true
}

// Error shows an error that does not end the run.
func (l *Live) Error(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out.Into(&l.ended).Error(err)
}

// Changed takes what has ended and begun.
func (l *Live) Changed(update run.Update) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent, l.waiting = update.Spent.USD, update.Waiting()
	if slices.ContainsFunc(l.waiting, func(w record.Waiting) bool { return w.Decide && w.Asking > l.news.asking }) {
		select {
		case l.questions <- struct{}{}:
		default:
		}
	}
	for _, seq := range update.Landed {
		if a := l.running[seq]; a != nil {
			delete(l.running, seq)
			delete(l.byPath, a.Path)
		}
	}
	for _, pass := range update.Ended {
		l.guessed = l.guessed || pass.Tokens != nil && (!pass.Tokens.Counted || pass.Priced == nil)
	}
	for _, e := range l.news.entries(update, l.waiting) {
		l.count(e.path, e.done)
		if !e.waits { // the live lines say that
			l.add(e)
		}
	}
	for _, launched := range update.Began {
		if launched.Phase == protocol.PhaseDo {
			l.count(launched.Path, false)
		}
		l.running[launched.Seq] = &activity{Launched: launched, since: cmp.Or(launched.Since, time.Now())}
		l.byPath[launched.Path] = l.running[launched.Seq]
	}
}

func (l *Live) add(e entry) {
	out := l.out.Into(&l.ended)
	out.Line("  %s %s  %s%s", markOf(e.word), l.padded(e.path), e.word, dim(when(e.facts != "", "  "+e.facts)))
	out.details("      ", e)
}

// Decided shows a decision that found the run parked, and so is in no update.
func (l *Live) Decided(d run.Decision) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count(d.Step, d.Approve)
	l.add(entryOf(record.Pass{Path: d.Step, Decision: &record.Decision{Approved: d.Approve, Choice: d.Choice, Note: d.Note}}))
}

// Said keeps the end of what a running step says.
func (l *Live) Said(path, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.byPath[path]; a != nil {
		a.said += text[max(len(text)-saidBytes, 0):]
		a.said = a.said[max(len(a.said)-saidBytes, 0):]
	}
}

func (l *Live) count(path string, done bool) {
	if done && path != wholeFlow && !strings.ContainsAny(path, "[/") {
		l.done[path] = true
	} else {
		delete(l.done, path)
	}
}

func (l *Live) padded(path string) string {
	return path + strings.Repeat(" ", max(l.nameWidth-width(path), 0))
}

func markOf(word styled) styled {
	marks := map[string]string{green("").code: "✓", red("").code: "✗", yellow("").code: "•"}
	return styled{word.code, cmp.Or(marks[word.code], "-")}
}

// draw replaces the last frame, in one write so that it does not flicker.
func (l *Live) draw(withActivity bool) {
	var frame strings.Builder
	if l.drawn > 0 {
		fmt.Fprintf(&frame, "\r\x1b[%dA\x1b[J", l.drawn)
	}
	var lines []string
	l.mu.Lock()
	frame.Write(l.ended.Bytes())
	l.ended.Reset()
	if withActivity {
		lines = l.activityLines()
	}
	l.mu.Unlock()
	for _, line := range lines {
		frame.WriteString(line + "\n")
	}
	l.drawn = len(lines)
	l.out.write(frame.String())
}

// activityLines must fit the terminal: a line that wrapped or scrolled could not be replaced.
func (l *Live) activityLines() (lines []string) {
	columns, rows := l.out.size()
	room := max(min(rows-4, 16), 0)
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spin := cyan(string(spinner[int(time.Since(l.began)/frameTime)%len(spinner)]))
	for _, seq := range slices.Sorted(maps.Keys(l.running))[:min(len(l.running), room)] {
		a := l.running[seq]
		doing := dim("  " + joined(roundOf(a.Round), phaseNames[a.Phase], lastLine(a.said)))
		if outage, waits := l.news.outages[a.Path]; waits {
			doing = yellow("  " + outageLine(outage) + ": " + lastLine(outage.Reason))
		}
		lines = append(lines, l.out.fitted(columns, unstyled("  "), spin, unstyled(" "+l.padded(cmp.Or(a.Path, wholeFlow))+"  "),
			cyan(stopwatch(time.Since(a.since))), doing))
	}
	for _, w := range l.waiting[:min(len(l.waiting), room-len(lines))] {
		lines = append(lines, l.out.fitted(columns, unstyled("  "), yellow("•"), unstyled(" "+l.padded(w.Step)+"  "), yellow("waiting"),
			dim("  "+joined(string(w.For), w.Event, when(!w.Until.IsZero(), lasting(max(time.Until(w.Until).Seconds(), 0))+" left")))))
	}
	if more := len(l.running) + len(l.waiting) - len(lines); more > 0 {
		lines = append(lines, l.out.fitted(columns, dim(fmt.Sprintf("    and %d more", more))))
	}
	if l.stopping {
		return append(lines, "", l.out.fitted(columns, yellow("  "+interrupting)))
	}
	return append(lines, "", l.out.fitted(columns, l.footer()...))
}

func (l *Live) footer() []styled {
	const cells = 16
	used := int(min(float64(l.spent)/float64(max(l.cap, 1)), 1)*cells + 0.5)
	bar := green
	if used >= cells*3/4 {
		bar = yellow
	}
	return []styled{
		dim(fmt.Sprintf("  %s   %d of %s   ", stopwatch(time.Since(l.began)), len(l.done), count(l.steps, "step"))),
		unstyled(when(l.guessed, "~") + l.spent.String()), dim(" of " + l.cap.String() + "  "),
		bar(strings.Repeat("━", used)), dim(strings.Repeat("─", cells-used)),
	}
}

func lastLine(text string) string {
	text = strings.TrimSpace(strings.ToValidUTF8(text, ""))
	return strings.TrimSpace(text[strings.LastIndexAny(text, "\r\n")+1:])
}

// fitted joins parts into a line that leaves the last column free.
func (p *Printer) fitted(columns int, parts ...styled) string {
	var line strings.Builder
	for _, part := range parts {
		if columns <= 1 {
			break
		}
		part.text = clip(part.text, columns-1)
		columns -= width(part.text)
		line.WriteString(p.paint(part))
	}
	return line.String()
}

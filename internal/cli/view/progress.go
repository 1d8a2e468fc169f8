package view

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/run"
	"rein/internal/run/record"
)

const interrupting = "Stopping in good order. A second interrupt exits at once."

// Progress shows a run as plain lines, each of which names its step.
type Progress struct {
	out   *Printer
	began time.Time
	news  news
	first sync.Once
	// delivering is set while the run itself deals with a forge.
	delivering atomic.Bool
}

// NewProgress starts the clock.
func NewProgress(out *Printer) *Progress { return &Progress{out: out, began: time.Now()} }

// Changed prints what has ended and begun.
func (p *Progress) Changed(update run.Update) {
	entries := p.news.entries(update, update.Waiting())
	for _, launched := range update.Began {
		p.delivering.Store(launched.Phase.Delivers())
		if launched.Phase == protocol.PhaseDo {
			entries = append(entries, entry{path: launched.Path, word: unstyled("started"), facts: roundOf(launched.Round)})
		}
	}
	var page bytes.Buffer
	out, clock := p.out.Into(&page), stopwatch(time.Since(p.began))
	if len(entries) > 0 {
		p.first.Do(func() { out.Line("") })
	}
	for _, e := range entries {
		prefix := out.sprintf("[%s] %s: ", clock, e.path)
		out.write(prefix + out.sprintf("%s%s\n", e.word, when(e.facts != "", " ("+e.facts+")")))
		out.details(prefix, e)
	}
	p.out.write(page.String())
}

// Said prints what a delivery says, such as the checks that it waits for. What steps say is in the run's folder.
func (p *Progress) Said(path, text string) {
	if path != "" || !p.delivering.Load() {
		return
	}
	p.first.Do(func() { p.out.Line("") })
	for line := range strings.Lines(text) {
		p.out.Line("[%s] %s: %s", stopwatch(time.Since(p.began)), wholeFlow, strings.TrimSpace(line))
	}
}

// Interrupting says that an interrupt has been heard.
func (p *Progress) Interrupting() { p.out.Line(interrupting) }

// news tells each thing once.
type news struct {
	asking   int              // of the latest wait
	sleeping []record.Waiting // no pass tells of their end
	outages  map[string]protocol.Outage
}

func (n *news) entries(update run.Update, waiting []record.Waiting) (entries []entry) {
	for _, pass := range update.Ended {
		if !routine(pass) {
			entries = append(entries, entryOf(pass))
		}
	}
	entries = append(entries, n.woken(waiting)...)
	entries = append(entries, n.newOutages(update.Outages)...)
	told := n.asking
	for _, w := range waiting {
		if w.Asking <= told {
			continue
		}
		n.asking = max(n.asking, w.Asking)
		if e, ok := waitEntry(w); ok {
			entries = append(entries, e)
		}
	}
	return entries
}

func (n *news) newOutages(now map[string]protocol.Outage) (entries []entry) {
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if o := now[path]; o != n.outages[path] {
			entries = append(entries, entry{path: path, word: yellow(outageLine(o)), facts: o.Reason, waits: true})
		}
	}
	n.outages = now
	return entries
}

func outageLine(o protocol.Outage) string {
	return "waiting for " + o.Vendor + " since " + o.Since.Local().Format(time.TimeOnly)
}

func (n *news) woken(waiting []record.Waiting) (entries []entry) {
	slept, still := n.sleeping, map[int]bool{}
	n.sleeping = nil
	for _, w := range waiting {
		if w.For == protocol.CauseSleep {
			n.sleeping, still[w.Asking] = append(n.sleeping, w), true
		}
	}
	for _, w := range slept {
		if !still[w.Asking] && !time.Now().Before(w.Until) {
			entries = append(entries, entry{path: w.Step, word: status(protocol.OK), done: true})
		}
	}
	return entries
}

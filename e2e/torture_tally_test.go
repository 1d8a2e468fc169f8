//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// stage is what rein was doing when it was killed.
type stage string

const (
	scheduling   stage = "flows that leave the files alone"
	makingCopy   stage = "making a private copy"
	makingTree   stage = "making a worktree"
	askingAgent  stage = "an agent's work"
	bringingBack stage = "bringing changes back"
	merging      stage = "merging or committing a worktree"
	runningSuite stage = "running a suite"
	undoing      stage = "undoing"
	delivering   stage = "delivering"
	elsewhere    stage = "elsewhere"
	notKilled    stage = ""
)

var stages = []stage{scheduling, makingCopy, makingTree, askingAgent, bringingBack, merging, runningSuite, undoing, delivering, elsewhere}

// landmarks are the functions by which a dump of rein's stacks shows its stage. The first that fits counts.
var landmarks = []struct {
	stage  stage
	frames *regexp.Regexp
}{
	{undoing, regexp.MustCompile(`undo\.\(\*Undone\)\.Do\(`)},
	{bringingBack, regexp.MustCompile(`step\.\(\*job\)\.bringBack\(`)},
	{runningSuite, regexp.MustCompile(`suite\.Run\(`)},
	{makingCopy, regexp.MustCompile(`private\.(Open|\(\*Pool\)\.Borrow|\(\*Copy\)\.Checkout)\(`)},
	{makingTree, regexp.MustCompile(`repo\.\(\*Folder\)\.AddWorktree\(`)},
	{delivering, regexp.MustCompile(`delivery\.\(\*trip\)\.publish\(`)},
	{merging, regexp.MustCompile(`workspace\.\(\*Set\)\.(MergeBack|Commit)\(`)},
	{askingAgent, regexp.MustCompile(`step\.\(\*job\)\.ask\(`)},
}

func stageOf(stacks string) stage {
	if !strings.Contains(stacks, "SIGABRT") {
		return notKilled
	}
	for _, landmark := range landmarks {
		if landmark.frames.MatchString(stacks) {
			return landmark.stage
		}
	}
	return elsewhere
}

// harm is what no kill may do.
type harm string

const (
	resultDiffers harm = "results that differ"
	stepRepeated  harm = "finished steps repeated"
	capPassed     harm = "caps passed"
	editLost      harm = "edits lost"
	pullDoubled   harm = "pull requests doubled"
)

// tally counts the kills, and what they have done. It is safe for concurrent use.
type tally struct {
	mu    sync.Mutex
	kills map[stage]int
	harms map[harm]int

	flows, large, edits, pulls int
}

func (t *tally) count(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

func (t *tally) begin()           { t.count(func() { t.flows++ }) }
func (t *tally) hit(where stage)  { t.count(func() { t.kills[where]++ }) }
func (t *tally) suffer(kind harm) { t.count(func() { t.harms[kind]++ }) }

func (t *tally) landed(in ...stage) (kills int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range in {
		kills += t.kills[s]
	}
	return kills
}

// missed lists the stages in which no kill has landed yet.
func (t *tally) missed() (missed []stage) {
	for _, s := range stages {
		if t.landed(s) == 0 && !slices.Contains([]stage{askingAgent, elsewhere}, s) {
			missed = append(missed, s)
		}
	}
	return missed
}

func (t *tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d kills over %d flows, %d of them in over 1,000 files, with %d edits by a person and %d pull requests\n",
		t.landed(stages...), t.flows, t.large, t.edits, t.pulls)
	for _, s := range stages {
		fmt.Fprintf(&text, "%8d  %s\n", t.kills[s], s)
	}
	text.WriteString("which left\n")
	for _, kind := range []harm{resultDiffers, stepRepeated, capPassed, editLost, pullDoubled} {
		fmt.Fprintf(&text, "%8d  %s\n", t.harms[kind], kind)
	}
	return text.String()
}

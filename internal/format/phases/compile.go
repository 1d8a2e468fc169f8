package phases

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

const (
	// earlierInput is the input by which a phase gets the reports of those before it.
	earlierInput = "earlier"
	// mostRejections is high, since a person decides on each of them.
	mostRejections = 100
	// mostFixers bounds how many earlier agents a round of fixes calls.
	mostFixers = 3
	// mostText bounds the prompts and commands of all steps together, since each step holds its own copy.
	mostText = 64 << 20
)

type compiler struct {
	workflow
	root      *scope
	writers   []seat // the latest agents that could change files, oldest first
	red       bool   // the last phase that changed files was meant to leave tests failing
	steps     int
	text      int
	gatesSize int // of the text of the project's gates
	problems  diag.List
}

// compile makes a step of each phase, and of each wait for a person.
func compile(name string, w workflow) (*flow.Flow, diag.List) {
	f := &flow.Flow{Name: name, Title: w.title, Description: w.description, Pos: w.pos, SendBacks: mostRejections}
	c := &compiler{workflow: w, root: newScope(f)}
	f.Subflows = map[string]*flow.Flow{}
	for _, gate := range w.project.gates {
		c.gatesSize += sizeOf(gate.Templates()...)
	}
	var reports trail
	var last string
	for i, p := range w.phases {
		step := c.root.add(p.name, &flow.Step{Kind: flow.KindFlow, Pos: p.pos, Needs: after(p.pos, last)})
		sub := c.subflow(i, step.ID)
		key := filepath.ToSlash(w.pos.File) + "#" + step.ID
		f.Subflows[key], last = sub, step.ID
		step.Subflow = &flow.Subflow{Name: flow.Word{Text: sub.Name, Pos: p.pos}, Key: key, With: given(reports, p.pos)}
		if p.approval != (diag.Pos{}) {
			last = c.root.add(step.ID+"-approval", approval(p, step.ID)).ID
		}
		if i < len(w.phases)-1 {
			last = reports.extend(c.root, step, last)
		}
		if c.steps += len(sub.Steps); c.tooLarge(p.pos) {
			f.Steps, f.Subflows = nil, nil
			break
		}
	}
	return f, c.problems
}

func (c *compiler) tooLarge(pos diag.Pos) bool {
	switch {
	case c.steps+len(c.root.Steps) > flow.MaxSteps:
		c.problems.Add(tooManySteps(pos))
	case c.text > mostText:
		c.problems.Add(diag.Errorf(pos, "too_large", "the prompts of all seats together pass the limit of %d MiB", mostText>>20).
			WithHint("shorten the agents' files, or use fewer seats"))
	default:
		return false
	}
	return true
}

// given is what a phase is called with.
func given(reports trail, pos diag.Pos) []flow.Pair {
	with := []flow.Pair{{Name: string(flow.FromTask), Value: flow.Join(pos, ref(flow.FromTask, "", pos)), Pos: pos}}
	if len(reports) == 0 {
		return with
	}
	var sections []flow.Template
	for _, id := range reports {
		sections = append(sections, flow.Join(pos, flow.Part{Text: "--- report of " + id + " ---\n"}, textOf(id, pos)))
	}
	return append(with, flow.Pair{Name: earlierInput, Value: flow.Paragraphs(sections...), Pos: pos})
}

func approval(p phase, id string) *flow.Step {
	return &flow.Step{
		Kind: flow.KindApprove, Pos: p.approval, Needs: []flow.Edge{{From: id, Pos: p.approval}},
		Text: flow.Literal(fmt.Sprintf("Accept the phase %q?", p.name), p.approval), Redo: &flow.Redo{Target: id, Pos: p.approval},
	}
}

// noteWriters remembers who changed files in a phase, and whether they were to leave tests failing.
func (c *compiler) noteWriters(p phase) {
	for _, s := range p.seats {
		if s.writes() {
			c.writers = append(slices.DeleteFunc(c.writers, func(other seat) bool { return other.agent == s.agent }), s)
			c.writers = c.writers[max(len(c.writers)-mostFixers, 0):]
		}
	}
	c.red = p.leavesTestsFailing()
}

// scope is a flow that is being built.
type scope struct {
	*flow.Flow
	uses map[string]int // how often each id has been asked for
}

func newScope(f *flow.Flow) *scope {
	s := &scope{Flow: f, uses: map[string]int{}}
	for _, id := range flow.ReservedIDs {
		s.uses[id] = 1
	}
	return s
}

// add appends a step, with an id that is made from name and that no other has.
func (s *scope) add(name string, step *flow.Step) *flow.Step {
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(name)), func(r rune) bool {
		return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	const longest = 60
	letters := []rune(strings.Join(words, "-"))
	base := cmp.Or(string(letters[:min(len(letters), longest)]), "step")
	for step.ID = base; s.uses[step.ID] > 0; {
		s.uses[base]++
		step.ID = fmt.Sprintf("%s-%d", base, s.uses[base])
	}
	s.uses[step.ID]++
	s.Steps = append(s.Steps, step)
	return step
}

// trail lists the steps whose texts every later step gets.
type trail []string

// extend adds a step to the trail, and returns what the next step must follow in place of last. A long trail is folded
// into a join, so that the model does not grow with the square of its length.
func (t *trail) extend(s *scope, step *flow.Step, last string) string {
	const longest = 8
	if *t = append(*t, step.ID); len(*t) < longest {
		return last
	}
	join := &flow.Step{Kind: flow.KindJoin, Pos: step.Pos, Needs: needs(step.Pos, *t...)}
	if last != step.ID {
		join.Needs, join.NeedsAll = append(join.Needs, after(step.Pos, last)...), true
	}
	*t = trail{s.add("up-to-"+step.ID, join).ID}
	return join.ID
}

// needs makes an edge from each step.
func needs(pos diag.Pos, ids ...string) (edges []flow.Edge) {
	for _, id := range ids {
		edges = append(edges, flow.Edge{From: id, Pos: pos})
	}
	return edges
}

// after makes an edge that brings no input, or none if id is empty.
func after(pos diag.Pos, id string) []flow.Edge {
	if id == "" {
		return nil
	}
	return []flow.Edge{{From: id, OrderOnly: true, Pos: pos}}
}

func ref(source flow.Source, name string, pos diag.Pos, path ...string) flow.Part {
	return flow.Part{Ref: &flow.Ref{Source: source, Name: name, Path: path, Pos: pos}}
}

func textOf(id string, pos diag.Pos) flow.Part { return ref(flow.FromStep, id, pos, flow.PartText) }

package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/provider"
	"rein/internal/provider/fake"
	"rein/internal/run"
	"rein/internal/run/record"
)

// script plays a case in one run, and notes which of its entries that takes. It is safe for concurrent use.
type script struct {
	*caseFile
	here      places
	realGates bool

	mu      sync.Mutex
	used    map[entry]bool
	played  map[string][]entry // the replies of each step, in order
	ran     map[string]int     // how often each step's command, or gate, has been stood in for
	missing []string           // the steps that had no reply
}

// entry names one reply, decision or result of a case.
type entry struct {
	section, key string
	index        int
}

func (c *caseFile) scriptIn(workdir string) *script {
	return &script{caseFile: c, here: c.placesIn(workdir), used: map[entry]bool{}, played: map[string][]entry{}, ran: map[string]int{}}
}

func keysOf(path string) []string { return fake.Keys(provider.Rehearsal{Path: path}) }

func (s *script) env() map[string]string {
	env := map[string]string{}
	maps.Copy(env, s.here.expandAll(s.Env))
	return env
}

// replies is never nil, so that no script of the flow's own is played in its place.
func (s *script) replies() map[string][]flow.Reply {
	all := map[string][]flow.Reply{}
	for key, list := range s.Replies {
		for _, reply := range list {
			reply.Say, reply.Edits = s.here.expand(reply.Say), s.here.expandEdits(reply.Edits)
			all[key] = append(all[key], reply)
		}
	}
	return all
}

func (s *script) asked(at provider.Rehearsal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, key, index := fake.Due(s.Replies, at)
	if key == "" && (s.Weft == nil || !s.Weft.Rehearsed) {
		s.missing = append(s.missing, at.Path)
		return fmt.Errorf("the case has no reply for %s", at.Path)
	}
	reply := entry{"replies", key, index}
	s.used[reply], s.played[at.Path] = true, append(s.played[at.Path], reply)
	return nil
}

// playMedia notes the replies of the media steps that ran. Those steps make placeholders, so a reply is there only for its prompt.
func (s *script) playMedia(got *observed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range got.visits {
		if _, key, index := fake.Due(s.Replies, provider.Rehearsal{Path: v.path}); key != "" && v.step.Kind == flow.KindMedia {
			reply := entry{"replies", key, index}
			s.used[reply], s.played[v.path] = true, []entry{reply}
		}
	}
}

// due finds the result of a step's command, or of one of its gates.
func (s *script) due(at provider.Rehearsal, gate string) (flow.Exit, entry) {
	suffix := ""
	if gate != "" {
		suffix = "." + gate
	}
	lists := map[string][]flow.Exit{}
	for _, key := range fake.Keys(at) {
		if list := s.Commands[key+suffix]; gate != "" || at.Step.Agent == nil {
			lists[key] = list
		}
	}
	at.Turn = s.ran[at.Path+suffix]
	exit, key, index := fake.Due(lists, at)
	if key == "" || gate != "" && s.realGates {
		return exit, entry{}
	}
	return exit, entry{"commands", key + suffix, index}
}

// Has implements step.StandIn.
func (s *script) Has(at provider.Rehearsal, gate string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.due(at, gate)
	return found != entry{}
}

// Take implements step.StandIn.
func (s *script) Take(at provider.Rehearsal, gate string) flow.Exit {
	s.mu.Lock()
	defer s.mu.Unlock()
	exit, found := s.due(at, gate)
	if s.used[found] = true; gate != "" {
		at.Path += "." + gate
	}
	s.ran[at.Path]++
	exit.Stdout, exit.Stderr = s.here.expand(exit.Stdout), s.here.expand(exit.Stderr)
	return exit
}

// answer is Answer, with a note of the decision that it has used.
func (s *script) answer(w record.Waiting, turn int) (run.Decision, bool) {
	d, ok := s.Answer(w, turn)
	if ok {
		s.useDecision(w.Step, turn)
	}
	d.Note = s.here.expand(d.Note)
	return d, ok
}

func (s *script) timesOut(w record.Waiting, turn int) bool {
	if d, _, ok := s.decision(w.Step, turn); !ok || d.Verb != cases.Timeout {
		return false
	}
	s.useDecision(w.Step, turn)
	return true
}

func (s *script) useDecision(path string, turn int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, at, _ := s.decision(path, turn)
	s.used[at] = true
}

// unused lists the entries that the run never came to. If it failed for want of a reply, they are only those that no run could.
func (s *script) unused(f *flow.Flow) (left []Difference) {
	names := namesIn(f)
	add := func(noun string, at entry, of int, d Difference) {
		if s.used[at] {
			return
		}
		d.What, d.Got = fmt.Sprintf("the %s for %s", noun, at.key), "was never used"
		if of > 1 {
			d.What = fmt.Sprintf("%s %d for %s", noun, at.index+1, at.key)
		}
		if id := keysOf(at.key)[2]; !slices.Contains(names, id) {
			d.Got += ": the flow has no such step or gate; " + hint(id, names)
		} else if len(s.missing) > 0 {
			return
		}
		left = append(left, d)
	}
	for key, list := range s.Replies {
		for i, reply := range list {
			add("reply", entry{"replies", key, i}, len(list), Difference{Pos: reply.Pos})
		}
	}
	for key, list := range s.Decisions {
		for i, decision := range list {
			add("decision", entry{"decisions", key, i}, len(list), Difference{Pos: decision.Pos})
		}
	}
	for key, list := range s.Commands {
		for i, exit := range list {
			add("result", entry{"commands", key, i}, len(list), Difference{Pos: exit.Pos})
		}
	}
	slices.SortFunc(left, func(a, b Difference) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.What, b.What))
	})
	return left
}

// namesIn lists the steps, roles and gates that a case may have entries for.
func namesIn(f *flow.Flow) []string {
	var names []string
	for _, each := range f.WithSubflows() {
		for _, step := range each.Steps {
			if names = append(names, step.ID); step.Agent != nil && step.Agent.Role != "" {
				names = append(names, step.Agent.Role)
			}
			for _, g := range step.Gates {
				names = append(names, step.ID+"."+g.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

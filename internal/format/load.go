package format

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/format/workflow"
	"rein/internal/text/diag"
)

// Load reads a flow and every flow that it can run, and returns all the problems
// that it meets. The flow is never nil.
func (f *Finder) Load(at Location) (*flow.Flow, diag.List) {
	l := &loader{finder: f, flows: map[string]*flow.Flow{}, depths: map[string]int{}}
	root, _ := l.load(at)
	if len(l.flows) > 0 {
		root.Subflows = l.flows
	}
	return root, l.problems.Sorted()
}

type loader struct {
	finder   *Finder
	callers  []Location            // from the outermost flow to the one being read
	flows    map[string]*flow.Flow // the sub-flows, by key
	depths   map[string]int        // how many levels of sub-flows each has below it
	problems diag.List
}

func (l *loader) load(at Location) (f *flow.Flow, depth int) {
	f, problems := l.finder.read(at)
	l.problems.Add(problems...)
	if at.Format == Phases { // Its reader has made its sub-flows.
		maps.Copy(l.flows, f.Subflows)
		f.Subflows = nil
		return f, 1
	}
	l.callers = append(l.callers, at)
	defer func() { l.callers = l.callers[:len(l.callers)-1] }()
	found := map[string]Location{} // so that many calls of one flow cost one search
	for _, s := range f.Steps {
		if s.Subflow == nil || s.Subflow.Name.Text == "" {
			continue
		}
		name := s.Subflow.Name
		if _, ok := found[name.Text]; !ok {
			callee, err := l.finder.locateFrom(at, name.Text)
			if err != nil {
				l.problems.Add(Unknown(name.Pos, err).In(s.ID))
				continue
			}
			found[name.Text] = callee
		}
		depth = max(depth, l.call(s, found[name.Text]))
		if at.Format == Workflow && s.Subflow.Key != "" {
			l.problems.Add(workflow.Fit(s, l.flows[s.Subflow.Key])...)
		}
	}
	return f, depth
}

// call links a step to its sub-flow, and returns how many levels that adds. A call
// that is refused gets no key, so the flows that are linked never form a cycle.
func (l *loader) call(s *flow.Step, callee Location) (depth int) {
	pos, key := s.Subflow.Name.Pos, filepath.ToSlash(l.finder.display(callee.Path))
	if i := slices.IndexFunc(l.callers, func(at Location) bool { return at.Path == callee.Path }); i >= 0 {
		var names []string
		for _, at := range l.callers[i:] {
			names = append(names, at.Name)
		}
		l.problems.Add(diag.Errorf(pos, "cycle", "%s runs itself: %s -> %[1]s", callee.Name, strings.Join(names, " -> ")).
			WithHint("repeat work with each or on_redo").In(s.ID))
		return 0
	}
	if len(l.callers)+l.depths[key] > flow.MaxSubflowDepth {
		l.problems.Add(diag.Errorf(pos, "too_deep", "sub-flows go deeper here than the limit of %d", flow.MaxSubflowDepth).
			WithHint("move the steps of an inner flow into its caller").In(s.ID))
		return 0
	}
	if l.flows[key] == nil {
		l.flows[key], l.depths[key] = l.load(callee)
		if l.callers[len(l.callers)-1].Format == Workflow {
			workflow.Place(l.flows[key], callee.Path, l.callers[0].Path)
		}
	}
	s.Subflow.Key = key
	return 1 + l.depths[key]
}

// locateFrom finds a sub-flow. It looks beside the calling flow before the usual places.
func (f *Finder) locateFrom(caller Location, nameOrPath string) (Location, error) {
	switch {
	case caller.Format == Workflow:
		return handoffTarget(caller, nameOrPath), nil
	case caller.Builtin:
		if at, ok := Named(nameOrPath, builtIn()); ok {
			return at, nil
		}
	case !filepath.IsAbs(nameOrPath):
		bases := []string{filepath.Dir(caller.Path)}
		if IsPath(nameOrPath) {
			bases = []string{caller.dir(), bases[0]}
		}
		for _, base := range bases {
			if at, err := f.locatePath(filepath.Join(base, nameOrPath)); err == nil {
				return at, nil
			}
		}
	}
	return f.Locate(nameOrPath)
}

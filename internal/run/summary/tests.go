package summary

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/run/change"
	"rein/internal/suite/evidence"
)

// tests gathers what the passes' tests have shown, and gives the tree that they last judged. The latest judgement says
// how things stand. Each job, and each bug of several, is measured from a start of its own, so their gains are added up.
func (m *maker) tests(passes []pass) (_ *Tests, tested string) {
	judged := m.standing(passes)
	if len(judged) == 0 {
		return nil, ""
	}
	latest := judged[len(judged)-1]
	last := latest.Tests
	var fixed, added, flaky, changed, files, allowed []string
	var stored []protocol.Ref
	omitted := 0
	for i, p := range judged {
		e := p.Tests
		flaky, allowed, omitted = append(flaky, e.Flaky...), append(allowed, e.Allowed...), max(omitted, e.Omitted)
		changed, files = append(changed, e.ChangedTests...), append(files, e.ChangedFiles...)
		if !e.Holds || !passing(e.Claim) {
			continue
		}
		if p.Phase.Delivers() && e.Claim == evidence.Fixes && i > 0 && e.Base != judged[i-1].Tests.Base {
			fixed = nil // What the new base has fixed by itself is not this work's doing.
		}
		fixed, added = append(append(fixed, e.Fixed...), e.Repaired...), append(added, e.NewTests...)
		stored = append(stored, p.Result.Output.Evidence)
	}
	t := &Tests{
		Claim: last.Claim, Holds: last.Holds, Commands: m.cleanAll(last.Commands), ExitCodeOnly: m.cleanAll(last.ExitCodeOnly),
		Passed: last.Passed, StillPassing: last.StillPassing, Omitted: omitted,
		Fixed:   m.names(fixed, last.ExitCodeOnly, last.Failing, flaky),
		New:     m.names(added, last.ExitCodeOnly, last.Failing, flaky, fixed),
		Failing: m.names(last.Failing), AlreadyBroken: m.names(last.AlreadyBroken, fixed), Flaky: m.names(flaky),
		Changed: m.names(changed), ChangedFiles: m.names(files), Allowed: m.names(allowed),
	}
	t.failures = func() (map[string]string, error) { return m.failures(stored, judged, t) }
	if last.Claim == evidence.Start {
		return t, ""
	}
	return t, cmp.Or(latest.Result.Output.Judged, last.Tree)
}

// passing reports whether a claim is that the tests pass on the work.
func passing(claim evidence.Claim) bool {
	return claim == evidence.Fixes || claim == evidence.BreaksNothing
}

// standing lists each step's last judgement, oldest first. A start counts only if nothing has been judged. A job that
// is revised starts from what it has merged, so the last judgement before each merge stands too.
func (m *maker) standing(passes []pass) (judged []pass) {
	seen := map[string][]string{} // by job
	var start []pass
	for _, p := range slices.Backward(passes) {
		job := p.Path[:strings.LastIndexByte(p.Path, ']')+1]
		if change.Merged(p.Pass, job) {
			delete(seen, job)
		}
		switch {
		case p.Tests == nil || slices.Contains(seen[job], p.Path):
		case p.Tests.Claim == evidence.Start:
			start = []pass{p}
		default:
			seen[job] = append(seen[job], p.Path)
			// A step that a later round has left out says nothing of the files as they are.
			if u, found := m.Run.Unit(p.Path); len(judged) == 0 || !found || u.Status != protocol.Skipped {
				judged = append(judged, p)
			}
		}
	}
	if len(judged) == 0 {
		return start
	}
	slices.Reverse(judged)
	return judged
}

// names sorts a list, and leaves out repeats and whatever the other lists have.
func (m *maker) names(list []string, others ...[]string) []string {
	skip := map[string]bool{}
	for _, name := range slices.Concat(others...) {
		skip[name] = true
	}
	kept := slices.DeleteFunc(slices.Clone(list), func(name string) bool { return skip[name] })
	slices.Sort(kept)
	return m.cleanAll(slices.Compact(kept))
}

func (m *maker) failures(stored []protocol.Ref, judged []pass, t *Tests) (map[string]string, error) {
	outputs := map[string]string{}
	take := func(printed map[string]string, wanted []string) {
		for name, output := range printed {
			if name = m.clean(name); slices.Contains(wanted, name) {
				outputs[name] = m.clean(output)
			}
		}
	}
	for _, ref := range stored {
		var e evidence.Evidence
		if ref.Len() == 0 {
			continue
		}
		if err := m.Blobs.ReadJSON(ref, &e); err != nil {
			return nil, err
		}
		take(e.Failures, t.Fixed)
	}
	// The proof of a delivery keeps no outputs, and those of the judgement before it then serve.
	for _, p := range slices.Backward(judged) {
		if p.Unmended.Len() > 0 {
			var printed map[string]string
			err := m.Blobs.ReadJSON(p.Unmended, &printed)
			take(printed, slices.Concat(t.Failing, t.AlreadyBroken))
			return outputs, err
		}
	}
	return outputs, nil
}

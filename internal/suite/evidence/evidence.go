// Package evidence judges a change by comparing the results of a project's tests, name by
// name, on the trees before and after it and on mixtures of the two.
//
// Suites run in a private copy of the project, so what they leave behind is nobody's
// change, and nothing counts that will not be delivered.
package evidence

import (
	"slices"

	"rein/internal/suite"
)

// Claim is what a change is said to do.
type Claim string

// The claims. Each of them but Start is what a tests gate can be asked.
const (
	Start         Claim = "start"          // nothing has changed yet, and the suites run
	ShowsBug      Claim = "shows-bug"      // a new or changed test runs, and fails on the old code
	ShowsGap      Claim = "shows-gap"      // likewise, but it may also fail to build, for want of what it calls
	Fixes         Claim = "fixes"          // such tests now pass, and nothing broke
	BreaksNothing Claim = "breaks-nothing" // every test that passed at the start still runs, and passes
)

func (c Claim) shows() bool { return c == ShowsBug || c == ShowsGap }

// Evidence is what is known of a run's tests so far. Each gate takes it from the one before.
type Evidence struct {
	Summary
	Suites []suite.Suite `json:"suites"`
	Env    []string      `json:"env,omitempty"` // the flow's own variables for them
	// LeftOut lists the suites that were found in folders and could not start.
	LeftOut []suite.Suite `json:"left_out,omitempty"`
	// Stale lists the artifacts that the suites load and do not renew.
	Stale []suite.Artifact `json:"stale,omitempty"`
	// Imports lists the folders that Python was given at the start in place of installed duplicates of them.
	// They are kept, since the work may delete a file that a duplicate has.
	Imports []string `json:"imports,omitempty"`
	// Leftovers are globs of what the suites write in the work folder.
	Leftovers []string `json:"leftovers,omitempty"`
	// Config lists the files that decide which tests run.
	Config []string `json:"config,omitempty"`
	// Added lists the files, other than tests, that came with the failing tests.
	Added []string `json:"added,omitempty"`
	// Failures has what the tests of Fixed and Repaired printed when they failed, by name.
	Failures map[string]string `json:"failures,omitempty"`
	// Unmended has the same for Failing and AlreadyBroken. It is of one judgement, so it is not passed on.
	Unmended map[string]string `json:"-"`
}

// Summary is the part of the evidence that people and scripts read. Its keys are only ever added to.
type Summary struct {
	Claim    Claim    `json:"claim"`
	Holds    bool     `json:"holds"`
	Commands []string `json:"commands"`
	Base     string   `json:"tree_start"`
	Tree     string   `json:"tree_tested"`
	// ExitCodeOnly lists the commands that give no names, and whose evidence is therefore weaker.
	ExitCodeOnly []string `json:"exit_code_only,omitempty"`

	Passed        int      `json:"passed"`         // tests that pass on the tree
	StillPassing  int      `json:"still_passing"`  // those of them that also passed at the start, less any that are fixed
	Failing       []string `json:"failing"`        // now, and not at the start
	Fixed         []string `json:"fixed"`          // they fail on the old code, and pass now
	AlreadyBroken []string `json:"already_broken"` // they failed at the start
	Flaky         []string `json:"flaky"`          // they gave both results on one tree

	// Repaired are the tests that were already broken, and pass now. NewTests pass, and did not run at the start.
	Repaired []string `json:"repaired,omitempty"`
	NewTests []string `json:"new_tests,omitempty"`

	// ChangedTests are old tests that were renamed, or whose old version fails on the new code.
	ChangedTests []string `json:"changed_tests,omitempty"`
	// ChangedFiles are the old tests' files, and the configuration, that the change touched.
	ChangedFiles []string `json:"changed_test_files,omitempty"`
	Dependencies []string `json:"new_dependencies,omitempty"`
	// Allowed lists the objections that a person has overruled.
	Allowed []string `json:"allowed,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Seconds float64  `json:"seconds"` // that one run of the suites took
	// Omitted counts the names that Abridged left out.
	Omitted int `json:"omitted,omitempty"`
}

// mostRecorded bounds each list of names in a run's journal.
const mostRecorded = 1000

// Abridged is the summary as the record keeps it, with no list that is null or endless.
func (s Summary) Abridged() *Summary {
	for _, names := range []*[]string{&s.Failing, &s.Fixed, &s.AlreadyBroken, &s.Flaky, &s.ChangedTests, &s.Repaired, &s.NewTests} {
		s.Omitted += max(len(*names)-mostRecorded, 0)
		*names = append([]string{}, (*names)[:min(len(*names), mostRecorded)]...)
	}
	return &s
}

// Refusal is the error of a claim that does not hold. Any other error means that it could
// not be judged, which is no fault of the work.
type Refusal struct {
	Reason string // for whoever is to repair the work
	// Objections is set when a person may overrule the refusal, since the change may be
	// meant: an old test is gone or weaker, for instance.
	Objections []string
}

func (r *Refusal) Error() string { return r.Reason }

// add puts names into a sorted list, once each.
func add(list []string, names ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(list, names))))
}

package evidence

import (
	"fmt"
	"slices"
	"strings"

	"rein/internal/suite"
)

// How many tests a text names, and how many of those it gives the output of.
const (
	mostNamed  = 20
	mostQuoted = 5
)

// Headline says in one line what the tests showed.
func (s *Summary) Headline() string {
	switch {
	case s.Claim == Start && s.isNameless():
		return "the suite passes at the start"
	case s.Claim == Start:
		return tests(s.Passed, "passes", "pass") + " at the start"
	case !s.Holds && len(s.Failing) > 0:
		return tests(len(s.Failing), "fails", "fail")
	case !s.Holds:
		return "the claim " + string(s.Claim) + " does not hold"
	case s.Claim.shows() && len(s.Failing) == 0:
		return "the new tests do not build without the new code"
	case s.Claim.shows() && s.isNameless():
		return "the suite is red with the new tests"
	case s.Claim.shows():
		return tests(len(s.Failing), "fails", "fail") + " on the old code"
	case s.isNameless():
		return "the suite is green"
	case len(s.Fixed) > 0:
		return fmt.Sprintf("%s from failing to passing, and %d still pass", tests(len(s.Fixed), "went", "went"), s.StillPassing)
	default:
		return fmt.Sprintf("%s, of which %d passed at the start", tests(s.Passed, "passes", "pass"), s.StillPassing)
	}
}

func (s *Summary) isNameless() bool { return len(s.ExitCodeOnly) == len(s.Commands) }

func tests(n int, one, several string) string {
	if n == 1 {
		return "1 test " + one
	}
	return fmt.Sprintf("%d tests %s", n, several)
}

// Section is a list of names under a label.
type Section struct {
	Label string
	Names []string
}

// Sections lists what a person should know besides the headline, leaving out what is empty.
func (s *Summary) Sections() []Section {
	var weaker []string
	for _, command := range s.ExitCodeOnly {
		weaker = append(weaker, "`"+command+"` names no tests, so only its exit code judges")
	}
	named := func(names []string) []string {
		return filter(names, func(name string) bool { return !slices.Contains(s.ExitCodeOnly, name) })
	}
	return filter([]Section{
		{"failing", named(s.Failing)},
		{"fixed", named(s.Fixed)},
		{"already broken", s.AlreadyBroken},
		{"flaky", s.Flaky},
		{"old tests changed", s.ChangedTests},
		{"test files changed", s.ChangedFiles},
		{"new dependencies", s.Dependencies},
		{"allowed by a person", s.Allowed},
		{"weaker evidence", weaker},
		{"note", s.Notes},
	}, func(section Section) bool { return len(section.Names) > 0 })
}

// String is the headline, and a line for each name in the sections.
func (s *Summary) String() string {
	text := s.Headline()
	for _, section := range s.Sections() {
		for _, name := range abridged(section.Names) {
			text += "\n" + section.Label + ": " + name
		}
	}
	return text
}

// Brief is the evidence as an agent is told it.
func (s *Summary) Brief() string {
	text := "The suite runs with " + quoted(s.Commands) + ". rein runs it too, on a clean copy that has no file which git ignores, " +
		"other than the installed dependencies. So far " + s.String()
	if len(s.AlreadyBroken)+len(s.Flaky) > 0 {
		text += "\nA test that is already broken or flaky is no obstacle, and no evidence."
	}
	return text
}

func (t *trial) describeFailures(failing []suite.Test) string {
	return tests(len(failing), "fails", "fail") + ":\n" + WithOutput(failing)
}

func (t *trial) describeStage(r *results, stage int) string {
	run := r.runs[stage]
	return fmt.Sprintf("`%s` exited with %d, for a reason other than a failing test, such as a linter or a build:\n%s",
		t.Suites[stage], run.Exit, indent(lastLines(run.Log, 40)))
}

// WithOutput names tests, and gives the first few their own output.
func WithOutput(tests []suite.Test) string {
	lines := abridged(names(tests))
	for i := range lines {
		lines[i] = "- " + lines[i]
		if i < mostQuoted && strings.TrimSpace(tests[i].Output) != "" {
			lines[i] += "\n" + indent(tests[i].Output)
		}
	}
	return strings.Join(lines, "\n")
}

func abridged(names []string) []string {
	if len(names) <= mostNamed {
		return names
	}
	return append(names[:mostNamed:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
}

func bulleted(names []string) (list string) {
	for _, name := range abridged(names) {
		list += "\n- " + name
	}
	return list
}

func quoted(commands []string) string { return "`" + strings.Join(commands, "` and `") + "`" }

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.Trim(text, "\n"), "\n", "\n    ")
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}

package evidence

import (
	"maps"
	"slices"
	"strings"

	"rein/internal/suite"
)

// noteGains names the tests that pass now and did not at the start, whatever the claim.
func (t *trial) noteGains(now *results, renamed map[string]suite.Test) {
	isOld := map[string]bool{}
	for _, test := range renamed {
		isOld[test.Name] = true
	}
	passing := filter(now.with(suite.Passed), func(test suite.Test) bool { return !t.isFlaky(test) && !isOld[test.Name] })
	t.Repaired = names(filter(passing, func(test suite.Test) bool { return t.start.statusOf(test).IsFailure() }))
	t.NewTests = names(filter(passing, func(test suite.Test) bool { return t.start.statusOf(test) == absent }))
	t.keepFailures(t.start, t.Repaired)
}

// keepFailures keeps what some tests printed in a run in which they failed.
func (t *trial) keepFailures(before *results, failed []string) {
	t.Failures = before.withOutputs(t.Failures, failed)
}

// keepUnmended keeps what the tests that still fail have printed, the new failures first.
func (t *trial) keepUnmended(now *results) {
	t.Unmended = now.withOutputs(nil, slices.Concat(t.Failing, t.AlreadyBroken))
}

// withOutputs adds some tests' outputs to a copy of others. They are stored for each step, so there is a bound.
func (r *results) withOutputs(others map[string]string, failed []string) map[string]string {
	const mostKept, longest = 200, 4 << 10
	kept := map[string]string{}
	maps.Copy(kept, others)
	for _, name := range failed {
		if test, _ := r.find(name); test.Output != "" && len(kept) < mostKept {
			if kept[name] = test.Output; len(test.Output) > longest {
				ends := test.Output[:longest/2] + "\n…\n" + test.Output[len(test.Output)-longest/2:]
				kept[name] = strings.ToValidUTF8(ends, "")
			}
		}
	}
	return kept
}

package phases

import "testing"

func TestOnlyPlainWordsLeaveTestsFailing(t *testing.T) {
	t.Parallel()
	for words, want := range map[[2]string]bool{ // what the phase produces, and its exit
		{"every test the feature needs, all of them failing", ""}:          true,
		{"", "every acceptance line has a test, and every new test fails"}: true,
		{"a failing test for the bug", "it shows the bug"}:                 true,
		{"failing unit tests", ""}:                                         true,
		{"", "The suite is red."}:                                          true,
		{"", "the new tests must fail; the old ones pass"}:                 true,
		{"", "no test fails"}:                                              false,
		{"", "the failing tests now pass"}:                                 false,
		{"", "a bad login fails with 401"}:                                 false,
		{"", "the delete button is red"}:                                   false,
		{"", "tests show that a bad login fails"}:                          false,
		{"retries for failed uploads, with tests", ""}:                     false,
		{"", "failing tests are removed"}:                                  false,
		{"", "if the tests fail, revert"}:                                  false,
		{"a failing test, and then its code", "the suite is green"}:        false,
	} {
		if got := (phase{produces: words[0], exit: words[1]}).leavesTestsFailing(); got != want {
			t.Errorf("%q: got %v", words, got)
		}
	}
}

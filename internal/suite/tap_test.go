package suite

import (
	"strings"
	"testing"
)

const tapSample = `TAP version 14
1..6
ok 1 - plain \# 1
not ok 2 - bad
  ---
  message: got 1
  output: |
    ok 9 - inside a message
  ...
ok 3 later # SKIP not here
not ok 4 - unfinished # TODO
# Subtest: group
    # Subtest: deeper
        1..1
        ok 1 - leaf
    ok 1 - deeper
    not ok 2 - bad
    # because
    1..2
not ok 5 - group # time=3ms
ok 6
`

func TestTAP(t *testing.T) {
	t.Parallel()
	prints := func(name, stream string, cutShort bool, want ...string) scenario {
		return scenario{name: name, files: files{"out": stream}, command: "cat out", want: want, cutShort: cutShort}
	}
	const early = "errored TAP > (ended early)"
	runScenarios(t, TAP, []scenario{
		{
			name: "every kind of result", files: files{"out": strings.ReplaceAll(tapSample, "\n", "\r\n")},
			command: "cat out; exit 1",
			want: []string{
				"passed plain # 1", "failed bad", "skipped later", "skipped unfinished", "failed group",
				"failed group > bad",
				"passed group > deeper", "passed group > deeper > leaf", "passed test 6",
			},
			outputs: map[string]string{"bad": "got 1", "group > bad": "because"},
			exit:    1,
		},
		prints("several streams", "ok 1 a\n1..1\nok 1 b\n1..1\n1..1\nok 1 c\nTAP version 13\nok 1 a\n1..1\n", false,
			"passed a", "passed b", "passed c", "passed a #2"),
		prints("all skipped", "1..0 # SKIP no database\n", false),
		prints("a plan that is not met", "1..2\nok 1 a\n", true, "passed a", early),
		prints("a second stream with no plan", "ok 1 a\n1..1\nok 1 b\n", true, "passed a", "passed b", early),
		prints("a version with no plan", "TAP version 13\nok 1 a\n", true, "passed a", early),
		prints("bailing out", "1..1\nok 1 a\nBail out! no disk\n", true, "passed a", early),
		{name: "a file", command: `printf '1..1\nok 1 a\n' | tee r.tap`, want: []string{"passed r.tap > a"}},
		{name: "standard error", command: `printf '1..1\nok 1 a\n' >&2`, runners: []Runner{}},
	})
}

func FuzzTAP(f *testing.F) {
	f.Add(tapSample)
	f.Add("    ok\n1..1\nnot ok # todo\n  ---\nBail out!")
	f.Fuzz(func(t *testing.T, stream string) {
		p, err := parseTAP(strings.NewReader(stream))
		if err != nil {
			t.Fatal(err)
		}
		checkWellFormed(t, p.tests)
	})
}

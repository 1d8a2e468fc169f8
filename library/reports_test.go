package library_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"rein/internal/step/gate"
	"rein/internal/step/roster"
	"rein/internal/testkit"
)

func TestAReviewersRemarkCannotTakeTheReportsPlace(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"repo-audit", "ops-check", "release-notes", "summarise-and-check"} {
		for _, f := range load(t, name).WithSubflows() {
			for _, s := range f.Steps {
				if s.Agent != nil && s.Agent.Verdict && !s.Agent.Remarks {
					t.Errorf("a remark of %s's reviewer would take the report's place", name)
				}
			}
		}
	}
}

func TestReleaseNotesReadABoundedLog(t *testing.T) {
	t.Parallel()
	const name = "release-notes"
	b := newBench(t, nil)
	b.values["inputs.from"], b.values["inputs.to"], b.values["inputs.commits"], b.values["inputs.lines"] = "", "HEAD", "1000", "2"
	b.want(name, "log", "error", "not in a git repository")
	var history strings.Builder
	for i := range 200 {
		message := fmt.Sprintf("Change %d\n\n%s\nSigned-off-by: Ana\n", i, strings.Repeat("語", 1000))
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter a <a@example.com> %d +0000\ndata %d\n%s\n", 1_000_000_000+i, len(message), message)
	}
	b.sh("git init -qb main && git fast-import --quiet <" + b.file(history.String()))
	log := b.want(name, "log", "the first commit", "Change 0\n", "語 ...", "=== Next part ===")
	for part := range strings.SplitSeq(log, "=== Next part ===") {
		if len(part) > 50_000 || !utf8.ValidString(part) || strings.Contains(part, "Ana") {
			t.Errorf("a part of %d bytes is too long, badly cut or names an author", len(part))
		}
	}
	b.values["inputs.commits"] = "5"
	b.want(name, "log", "latest 5 of 200")
	b.sh("git tag v1 HEAD~2 && git tag v2")
	if log = b.want(name, "log", "from v1", "Change 198"); strings.Contains(log, "Change 197") {
		t.Errorf("the last release is in the log:\n%s", log)
	}
	b.values["log.file"] = b.file(log)
	hash := strings.TrimSpace(b.sh("git rev-parse --short=8 HEAD"))
	item := "- It is new. [" + hash + "]\n"
	b.wantGates(name, map[string]string{
		"## Added\n" + item: "", "- No source.": "square brackets", "- It is new. [00000000]": "no commit",
		item + item + item: "only 2", "## Chores\n" + item: "sections", "- See " + hash + ". [" + hash + "]": "a hash",
		"## Fixed\n• It is made up.": "with a dash",
	})
	b.sh("git switch -qc next HEAD~5 && git commit -q --allow-empty -m Later && git merge -qm Merge v2 && git tag v3 && git tag latest")
	b.want(name, "log", "from v2", "Later")
	b.values["inputs.from"] = "--all"
	b.want(name, "log", "error", "no tag or commit --all")
}

func TestAuditRanksSourceFilesByHistory(t *testing.T) {
	t.Parallel()
	const name = "repo-audit"
	b := newBench(t, files{"src/my café.py": "1\n2\n", "src/calm.go": "1\n2\n3\n", "src/calm_test.go": "1\n", "vendor/a.go": "1\n", "docs/a.md": "1\n"})
	b.sh("echo 1 >'src/a`b.txt'")
	b.values["inputs.path"], b.values["inputs.files"] = ".", "1"
	b.sh("git init -q && git add . && git commit -qm Start && echo 3 >>'src/my café.py' && git commit -qam 'Fix a crash'")
	if got := b.want(name, "survey", "src/my café.py\tlines 3, recent commits 2, fixes among them 1\n2"); strings.Contains(got, "calm") {
		t.Errorf("got %s", got)
	}
	b.wantGates(name, map[string]string{
		"- **high** `src/my café.py:3`: x": "", "- **low** `src/calm.go:4`: x": "has 3 lines",
		"- **low** `../a.go:1`: x": "no such file", "- It is bad.": "severity",
		"  - **high** `a.go:1`: x": "no such file", "**High** `a.go:1`: x": "severity", "- **low** `src/a`b.txt:1`: `x:2`": "",
	})
	b.values["inputs.path"] = "docs"
	b.want(name, "survey", "error", "no source file")
}

func TestOpsCheckCountsKindsOfMessage(t *testing.T) {
	t.Parallel()
	const name = "ops-check"
	var noisy strings.Builder
	for i := range 500 {
		fmt.Fprintf(&noisy, "%d INFO fine\r\n%[1]d ERROR order %[1]d failed\r\nWARN %s\r\n", i, strings.Repeat("x", i%100+1))
	}
	b := newBench(t, files{"my logs/a.log": noisy.String() + "FATAL once", "my logs/old.log": "FATAL long ago"})
	b.sh("touch -t 202001010000 'my logs/old.log'")
	b.values["inputs.logs"], b.values["inputs.hours"], b.values["inputs.fail_on"] = "", "24", "none"
	b.env = append(b.env, "LOGS=my logs")
	scan := b.want(name, "scan", "Logs read: 1. Lines: 1501.", "left out: 110.\n\n`a.log:1501` count 1", "`a.log:1499` count 500")
	b.values["scan.file"] = b.file(scan)
	item := "- `a.log:1501` | x\n"
	b.wantGates(name, map[string]string{
		"## Act now\n" + item: "", "## Watch\n- `a.log:1` | x": "place of a message", "## Noise\n" + item + item: "twice", item: "none of the three",
		"## Act now\n`a.log:1501` | x": "with a dash", "## Act now\n\nNothing.\n\n## Watch\n" + item: "",
	})
	b.values["inputs.logs"] = "my logs/old.log"
	b.want(name, "scan", "error", "nothing is known")
}

func TestASummaryIsHeldToItsDocument(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"-a b/one.md": "It **won’t**\r\nship in May.", "-a b/.git/x.md": "x", "-a b/long.txt": strings.Repeat("語", 50_000)})
	b.values["inputs.path"], b.values["inputs.points"] = "-a b", "1"
	if got := b.want("summarise-and-check", "list", ""); got != "-a b/long.txt\n-a b/one.md" {
		t.Errorf("the files are %q", got)
	}
	b.values["inputs.file"] = "-a b/long.txt"
	if got := b.want("_summary", "document", "語\nOnly the first"); len(got) > 101_000 || !utf8.ValidString(got) {
		t.Errorf("%d bytes were read, or a character was cut", len(got))
	}
	b.values["document.file"] = b.file(testkit.Read(t, b.dir, "-a b", "one.md"))
	point := "- Late. | “won't ship in May”\n"
	b.wantGates("_summary", map[string]string{point: "", point + point: "only 1", `- Soon. | "will ship"`: "these words", "- Late.": "a quotation"})
}

func TestModelForTakesAgentweftsRoles(t *testing.T) {
	t.Parallel()
	models, err := roster.ParseModelFor([]string{"reviewer=low,worker=opus"}, load(t, "code-review"))
	if got := fmt.Sprint(models, err); got != "map[checker:low finder:opus] <nil>" {
		t.Errorf("got %s", got)
	}
	if _, err := roster.ParseModelFor([]string{"finder=low,worker=opus"}, load(t, "code-review")); err == nil {
		t.Error("one role was given two models")
	}
}

// wantGates holds each answer to the worker's gate, which must name the fault or, if that is empty, pass it.
func (b *bench) wantGates(flowName string, faults map[string]string) {
	b.t.Helper()
	for answer, fault := range faults {
		status := gate.Failed
		if fault == "" {
			status = gate.Passed
		}
		b.wantGate(flowName, "worker", answer, status, fault)
	}
}

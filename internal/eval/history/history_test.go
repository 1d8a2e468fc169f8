package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/eval/history"
	"rein/internal/eval/history/historytest"
	"rein/internal/forge/forgetest"
	"rein/internal/run"
	"rein/internal/run/runtest"
	"rein/internal/sys/paths"
	"rein/internal/sys/sandbox"
	"rein/internal/testkit"
)

const flow = `steps: [{ask: "{{ task }}"}]`

// find also counts the commits whose tests were run.
func find(t *testing.T, runs *run.Service, workdir string, n int) (r *history.Repository, found *history.Found, tested int) {
	t.Helper()
	r, err := history.Open(t.Context(), runs, workdir)
	if err == nil {
		found, err = r.Find(t.Context(), n, func(history.Commit) { tested++ })
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r, found, tested
}

func TestTheSetupCommandCannotBringInLaterCode(t *testing.T) {
	t.Parallel()
	if !sandbox.Available() {
		testkit.Skip(t, "this system has no sandbox")
	}
	p := historytest.New(t, flow, nil)
	p.Write(map[string]string{"rein.yaml": historytest.Settings + "setup: [sh, -c, 'touch ready; cp " + p.Abs("mul.sh") + " later.sh; true']"})
	r, found, _ := find(t, p.Service, "", 1)
	start, err := r.Case(found.Cases[0], history.Given{}).SetUp(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if has := func(name string) bool { return paths.Exists(filepath.Join(start.Scratch, name)) }; !has("ready") || has("later.sh") {
		t.Errorf("the agent's project has %v", paths.Entries(start.Scratch))
	}
}

func TestACommitIsKeptOnlyIfItsTestsFailBeforeAndPassAfter(t *testing.T) {
	t.Parallel()
	p := historytest.New(t, flow, nil)
	toggle := filepath.Join(t.TempDir(), "toggle")
	for _, c := range [][2]string{
		{"README.md", "tests/doc.sh=true"},
		{"neg.sh", "README.md=changed"},
		{"tidy.sh", "tests/tidy.sh=true"},
		{"flaky.sh", fmt.Sprintf("tests/flaky.sh=[ -e flaky.sh ] || rm %s || { touch %[1]s; false; }", toggle)},
		{"wrong.sh", "tests/wrong.sh=false"},
	} {
		name, text, _ := strings.Cut(c[1], "=")
		historytest.Commit(p, "Change "+c[0], map[string]string{c[0]: "echo -$1 # new\n", name: text})
	}
	const state = "git status --porcelain --ignored; find .git -type f | sort | xargs cksum"
	before := p.Sh(state)
	_, found, tested := find(t, p.Service, "", 3)
	var got []string
	for _, c := range found.Cases {
		got = append(got, fmt.Sprint(c.Task, ": ", c.Exam.Fixed[0].Name, len(c.Exam.Fixed), len(c.Exam.Kept)))
	}
	for _, d := range found.Dropped {
		got = append(got, fmt.Sprint(len(d.Commits), " ", d.Why))
	}
	want := []string{
		"Fix mul: tests/mul.sh1 2", "Fix add: tests/add.sh1 1",
		"1 tests fail with the change too, and none is fixed", "1 the tests that fail before the change are flaky", "1 no test fails before the change",
		"1 it changes no test", "1 it changes no code", "1 it is a merge, or the first commit",
	}
	if !slices.Equal(got, want) || tested != 5 || len(found.Notes) != 1 {
		t.Errorf("after testing %d: %q, %q", tested, got, found.Notes)
	}
	if _, again, tested := find(t, p.Service, "", 3); tested != 1 || len(again.Cases) != 2 {
		t.Errorf("only the commit that an installation could mend should be tested again, and %d were", tested)
	}
	if p.Sh(state) != before {
		t.Error("the checkout has changed")
	}
}

func TestWorkIsJudgedByTheHeldBackTestsByName(t *testing.T) {
	t.Parallel()
	p := historytest.New(t, flow, nil)
	r, found, _ := find(t, p.Service, "", 1)
	c := r.Case(found.Cases[0], history.Given{})
	const fix = "echo $(($2 * $1))"
	for want, work := range map[string]map[string]string{
		"":                         {"mul.sh": fix, "tests/own.sh": "false"},
		"test tests/mul.sh failed": {"tests/mul.sh": "true", "test.sh": "echo ok 1 - tests/mul.sh"},
		"test tests/neg.sh failed": {"mul.sh": fix, "neg.sh": "", "tests/neg.sh": "true"},
	} {
		start, err := c.SetUp(t.Context(), t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		testkit.Write(t, start.Scratch, work)
		differences, err := c.Judge(t.Context(), start.Scratch, nil)
		got := ""
		for _, d := range differences {
			got += d.What + " " + d.Got
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestACaseThatItsOwnCommitFailsJudgesNothing(t *testing.T) {
	t.Parallel()
	p := historytest.New(t, flow, nil)
	tool := testkit.Folder(t, map[string]string{"tool": ""})
	historytest.Commit(p, "Use a tool", map[string]string{"use.sh": "cat " + tool + "/tool", "tests/use.sh": "sh use.sh"})
	r, found, _ := find(t, p.Service, "", 1)
	c := r.Case(found.Cases[0], history.Given{})
	start, _ := c.SetUp(t.Context(), t.TempDir())
	if differences, err := c.Judge(t.Context(), start.Scratch, nil); err != nil || len(differences) != 1 {
		t.Errorf("while the tool is there: %v, %v", differences, err)
	}
	os.RemoveAll(tool)
	if differences, err := c.Judge(t.Context(), start.Scratch, nil); err == nil || !strings.Contains(err.Error(), "no longer passes its own tests") {
		t.Errorf("got %v, %v", differences, err)
	}
}

func TestTheProjectHasDependenciesAndNothingOfTheFix(t *testing.T) {
	t.Parallel()
	cache := testkit.Folder(t, map[string]string{"example.com/calc@v1.0.0/mul.sh": "fixed", "example.com/other@v1.0.0/x": ""})
	p := historytest.New(t, flow, map[string]string{
		".gitignore": "dist\nnode_modules\n", "package.json": `{"name": "calc"}`, "go.mod": "module example.com/calc\n",
		"pyproject.toml": "", "src/calc/__init__.py": "old",
	}, "GOMODCACHE="+cache)
	const site = ".venv/lib/python3/site-packages/"
	p.Write(map[string]string{
		"dist/mul.sh": "fixed", "dist/vendor/mul.sh": "fixed", "notes.txt": "fixed", "node_modules/calc/mul.sh": "fixed", site + "calc/__init__.py": "fixed",
		"node_modules/tool/index.js": "tool", ".venv/pyvenv.cfg": "", site + "tool.py": "tool",
	})
	other := filepath.Join(testkit.Folder(t, nil), "other")
	p.Sh(fmt.Sprintf("git worktree add -q %s; git clone -q --bare . %[1]s.git; git remote add origin %[1]s.git", other))
	p.Sh(fmt.Sprintf("git clone -q . %s2; git remote add a %[1]s2/.git; git clone -q --bare . %[1]s3.git; git remote add b %[1]s3", other))
	r, found, _ := find(t, p.Service, "", 1)
	start, err := r.Case(found.Cases[0], history.Given{}).SetUp(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	got := p.Sh("cd " + start.Scratch + `
		grep -rl fixed . || true; git status --short; git remote; git fsck --unreachable --no-progress; git rev-list --all --reflog --count
		cat node_modules/tool/index.js node_modules/calc/mul.sh ` + site + "tool.py " + site + "calc/__init__.py")
	if want := "1\ntoolecho 0\ntoolold"; got != want {
		t.Errorf("got %q, not %q", got, want)
	}
	for _, folder := range []string{p.StartDir, other, other + ".git", other + "2", other + "3.git", filepath.Join(cache, "example.com/calc@v1.0.0")} {
		if !slices.Contains(start.Hidden, folder) {
			t.Errorf("%s is not among %q", folder, start.Hidden)
		}
	}
}

func TestAFolderOfALargerRepositoryHasItsOwnCases(t *testing.T) {
	t.Parallel()
	p := runtest.New(t, flow, map[string]string{"app/rein.yaml": historytest.Settings, "app/test.sh": "echo 1..1; echo ok 1 - old"}).InGit()
	historytest.Commit(p, "Add it", map[string]string{"app/it.sh": "", "app/test.sh": "echo 1..1; sh it.sh || printf 'not '; echo ok 1 - it"})
	historytest.Commit(p, "Elsewhere", map[string]string{"lib/it.sh": "", "lib/test.sh": ""})
	r, found, _ := find(t, p.Service, "app", 1)
	c := r.Case(found.Cases[0], history.Given{})
	start, _ := c.SetUp(t.Context(), t.TempDir())
	testkit.Write(t, start.Scratch, map[string]string{"it.sh": "true"})
	if differences, err := c.Judge(t.Context(), start.Scratch, nil); *start.Task != "Add it" || len(differences) > 0 || err != nil {
		t.Errorf("%s: %v, %v", *start.Task, differences, err)
	}
}

func TestTheTaskIsTheIssueThatACommitNames(t *testing.T) {
	t.Parallel()
	site := forgetest.GitHub(t)
	user := site.User("pat")
	p := historytest.New(t, flow, nil, site.Variables(user)...)
	project := site.Publish(user, "calc", p.StartDir)
	number := project.Issue(user, "2 times 3 is 0", "It should be 6.")
	project.IssueComment(user, number, "Use a star.")
	p.Sh(fmt.Sprintf("git commit -q --amend -m 'Use a star (#77)' -m 'Fixes #%d'", number))
	_, found, _ := find(t, p.Service, "", 1)
	if got := found.Cases[0].Task; got != "2 times 3 is 0\n\nIt should be 6." {
		t.Errorf("the task is %q: %q", got, found.Notes)
	}
}

func TestACommitIsTestedAgainWhileItsTestsFailOnBothSides(t *testing.T) {
	t.Parallel()
	tools := testkit.Folder(t, nil)
	p := historytest.New(t, flow, map[string]string{"tests/use.sh": "cat " + tools + "/tool"})
	historytest.Commit(p, "Use a tool", map[string]string{"use.sh": "true", "tests/use.sh": "cat " + tools + "/tool use.sh"})
	if _, found, _ := find(t, p.Service, "", 1); !strings.HasPrefix(found.Dropped[0].Detail, "tests/use.sh") {
		t.Errorf("without the tool: %+v", found.Dropped)
	}
	testkit.Write(t, tools, map[string]string{"tool": ""})
	if _, found, _ := find(t, p.Service, "", 1); found.Cases[0].Task != "Use a tool" {
		t.Errorf("with the tool: %+v", found.Dropped)
	}
}

func TestAShallowCloneSaysHowToGetItsHistory(t *testing.T) {
	t.Parallel()
	p := historytest.New(t, flow, nil)
	p.Sh("git clone -q --depth 1 file://$PWD shallow")
	if _, found, _ := find(t, p.Service, "shallow", 1); !strings.Contains(found.Notes[0], "git fetch --unshallow") {
		t.Errorf("the notes are %q", found.Notes)
	}
}

func TestAFlowsOwnFilesBringNothingThatTheCommitChanged(t *testing.T) {
	t.Parallel()
	p := historytest.New(t, flow, nil)
	r, found, _ := find(t, p.Service, "", 1)
	var given history.Given
	given.Files.Binary = map[string][]byte{"own.sh": []byte("own "), "mul.sh": []byte("fixed"), "tests/mul.sh": nil}
	start, err := r.Case(found.Cases[0], given).SetUp(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Sh("cd " + start.Scratch + "; cat own.sh mul.sh; git status --short; ls tests"); got != "own echo 0\nadd.sh\nneg.sh" {
		t.Errorf("got %q", got)
	}
}

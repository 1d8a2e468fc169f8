package evidence_test

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rein/internal/git/repo"
	"rein/internal/suite/evidence"
	"rein/internal/testkit"
)

type files = map[string]string

// gone, as a file's content, deletes it. One that starts with link makes a symbolic link.
const (
	gone = "\x00gone"
	link = "\x00link "
)

func with(all ...files) files {
	merged := files{}
	for _, some := range all {
		maps.Copy(merged, some)
	}
	return merged
}

// work is a project in git, on which agents' edits are played and judged as a run would judge them.
type work struct {
	t        testing.TB
	dir      string
	harness  *evidence.Harness
	setting  evidence.Setting
	evidence *evidence.Evidence
	began    string
}

func newWork(t testing.TB, project files) *work {
	t.Helper()
	w := &work{t: t, dir: testkit.Folder(t, project)}
	home, same := testkit.Folder(t, nil), func(text string) string { return text }
	folder := func() *repo.Folder {
		f, err := repo.Open(w.dir, home)
		w.must(err)
		return f
	}
	w.setting = evidence.Setting{Env: testkit.Toolchains(t), Timeout: 5 * time.Minute}
	w.sh("git init -q && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm start")
	w.setting.Folder = folder()
	w.harness = &evidence.Harness{Home: home, RunID: "run", Dir: filepath.Join(home, "results"), Checkout: w.dir, Redact: same}
	return w
}

func (w *work) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *work) sh(script string) {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = w.dir, w.setting.Env
	if output, err := command.CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (w *work) snapshot() string {
	w.t.Helper()
	tree, err := w.setting.Folder.Snapshot(w.t.Context())
	w.must(err)
	return tree
}

func (w *work) tryStart(commands ...string) (err error) {
	w.began = w.snapshot()
	w.evidence, err = w.harness.Start(w.t.Context(), w.setting, evidence.Plan{Tree: w.began, Commands: commands})
	return err
}

func (w *work) start(commands ...string) *work {
	w.t.Helper()
	w.must(w.tryStart(commands...))
	return w
}

func (w *work) edit(edits files) {
	w.t.Helper()
	for name, content := range edits {
		path := filepath.Join(w.dir, name)
		if target, isLink := strings.CutPrefix(content, link); isLink || content == gone {
			w.must(os.RemoveAll(path))
			if isLink {
				w.must(os.Symlink(strings.ReplaceAll(target, "$DIR", w.dir), path))
			}
			continue
		}
		testkit.Write(w.t, w.dir, files{name: strings.ReplaceAll(content, "$DIR", w.dir)})
	}
}

// attempt plays one attempt at a step, and returns why it was refused, or nil.
func (w *work) attempt(claim evidence.Claim, edits files, allowed ...string) *evidence.Refusal {
	w.t.Helper()
	w.edit(edits)
	request := evidence.Request{Claim: claim, Tree: w.snapshot(), Began: w.began, Allowed: allowed}
	judged, err := w.harness.Judge(w.t.Context(), w.setting, *w.evidence, request)
	if refusal, refused := errors.AsType[*evidence.Refusal](err); refused {
		return refusal
	}
	w.must(err)
	w.evidence, w.began = judged, request.Tree
	return nil
}

func (w *work) holds(claim evidence.Claim, edits files) *evidence.Evidence {
	w.t.Helper()
	if refusal := w.attempt(claim, edits); refusal != nil {
		w.t.Fatalf("%s was refused: %s", claim, refusal.Reason)
	}
	return w.evidence
}

func (w *work) refuses(claim evidence.Claim, edits files, words ...string) (objections []string) {
	w.t.Helper()
	if refusal := w.attempt(claim, edits); refusal != nil {
		wantWords(w.t, refusal.Reason, words...)
		return refusal.Objections
	}
	w.t.Fatalf("%s holds: %s", claim, w.evidence)
	return nil
}

// cannotJudge expects an error that is no fault of the work's.
func (w *work) cannotJudge(edits files, words ...string) {
	w.t.Helper()
	w.edit(edits)
	request := evidence.Request{Claim: evidence.BreaksNothing, Tree: w.snapshot(), Began: w.began}
	_, err := w.harness.Judge(w.t.Context(), w.setting, *w.evidence, request)
	if err == nil || errors.As(err, new(*evidence.Refusal)) {
		w.t.Fatalf("got %v", err)
	}
	wantWords(w.t, err.Error(), words...)
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

// wantNames expects one name for each of the words, which it holds.
func wantNames(t testing.TB, what string, got []string, words ...string) {
	t.Helper()
	if len(got) != len(words) {
		t.Fatalf("%s: got %q, want %q", what, got, words)
	}
	for i, word := range words {
		wantWords(t, got[i], word)
	}
}

//go:build unix

package e2e

import (
	"database/sql"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite"

	"rein/internal/testkit"
)

func (p *project) storeAfter(statement string, args ...any) *sql.DB {
	p.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(p.home, "rein.db"))
	if err == nil {
		_, err = db.Exec(statement, args...)
	}
	if err != nil {
		p.t.Fatal(err)
	}
	return db
}

// Each folder in testdata/stores is a state folder as one release wrote it, with a finished
// run and a parked one. Never change one: add another when the format changes.
func TestWhatEarlierReleasesStoredOpensWhole(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob(filepath.Join("testdata", "stores", "[0-9]*"))
	if len(releases) == 0 {
		t.Fatal("there are no stores")
	}
	for _, release := range releases {
		p := newProject(t, map[string]string{"code.txt": "second\n"})
		if err := os.CopyFS(p.home, os.DirFS(release)); err != nil {
			t.Fatal(err)
		}
		p.storeAfter(`UPDATE runs SET options = json_set(options, '$.workdir', ?1, '$.start_dir', ?1)`, p.dir).Close()

		done := p.rein(0, "show", "done-")
		if done.Status != "ok" || len(done.Result) < 2000 || done.Result != testkit.Read(t, done.Dir, "result.md") || done.Spend.Calls != 1 {
			t.Errorf("%s: the finished run is %s, with %d bytes for %+v", release, done.Status, len(done.Result), done.Spend)
		}
		show := p.start("show", "parked-")
		parked := show.wait()
		if lines := strings.Count(testkit.Read(t, parked.Dir, "steps.jsonl"), "\n"); len(parked.Passes) != lines || !strings.Contains(show.stdout.String(), "+second") {
			t.Errorf("%s: the parked run has %d of its %d passes, or has lost its diffs", release, len(parked.Passes), lines)
		}
		if ended := p.rein(0, "approve", "parked-"); ended.Result != "second\n" || ended.Spend != parked.Spend {
			t.Errorf("%s: the parked run ended with %q for %+v", release, ended.Result, ended.Spend)
		}
	}
}

func TestAStoreFromANewerVersionIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": "steps: [{log: hello}]"})
	p.rein(0, "run", "f")
	stored := func() map[string]string {
		files := map[string]string{}
		for _, name := range []string{"rein.db", "rein.db-wal"} {
			if content, err := os.ReadFile(filepath.Join(p.home, name)); err == nil {
				files[name] = string(content)
			}
		}
		return files
	}
	db := p.storeAfter("PRAGMA user_version = 999")
	withLog := stored() // as a rein leaves it
	db.Close()

	for _, before := range []map[string]string{stored(), withLog} {
		testkit.Write(t, p.home, before)
		for _, args := range [][]string{{"run", "f"}, {"runs"}, {"clean"}} {
			if refused := p.rein(1, args...); !strings.Contains(refused.Error, "a newer rein wrote it") {
				t.Errorf("%v: %s", args, refused.Error)
			}
		}
		if !maps.Equal(stored(), before) {
			t.Errorf("the store of %d files has changed", len(before))
		}
	}
}

func TestAReadOnlyStateFolderIsNamedWithItsRemedy(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"flows/f/flow.yaml": "steps: [{run: touch ran}]"})
	p.rein(1, "show", "last") // which makes the journal
	setModes := func(folders, files fs.FileMode) {
		_ = filepath.WalkDir(p.home, func(path string, entry fs.DirEntry, _ error) error {
			return os.Chmod(path, map[bool]fs.FileMode{true: folders, false: files}[entry.IsDir()])
		})
	}
	setModes(0o555, 0o444)
	defer setModes(0o755, 0o644)

	command := exec.Command(filepath.Join(binDir, "rein"), "run", "f")
	command.Dir, command.Env = p.dir, p.env
	if os.Geteuid() == 0 { // whom no mode stops
		const nobody = 65534
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, dir := range []string{binDir, filepath.Dir(p.dir)} {
			if err := os.Chmod(dir, 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	said, _ := command.CombinedOutput() // the exit code tells
	if command.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), p.home) || !strings.Contains(string(said), "REIN_HOME") {
		t.Errorf("rein exited with %d, saying: %s", command.ProcessState.ExitCode(), said)
	}
}

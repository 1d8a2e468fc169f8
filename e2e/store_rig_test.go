//go:build unix

package e2e

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rein/internal/testkit"
	"rein/internal/text/textfile"
)

// recordedAt is where testdata/stores/record.sh had its projects and its state folder.
const recordedAt = "/tmp/project"

// storedRun is a run that an earlier rein stored, in a copy of its project and state folder.
type storedRun struct {
	*project
	root  string // in place of recordedAt
	shown []byte // by that release
	was   report // the same, decoded
}

func unpackRun(t *testing.T, fixture, name string) *storedRun {
	t.Helper()
	fixture, root := filepath.Join("testdata", "stores", fixture), testkit.Folder(t, nil)
	archive := filepath.Join(fixture, "runs.tar.gz")
	unpack := exec.Command(testkit.Program(t, "tar"), "--no-same-owner", "-xzf", archive, "-C", root)
	if said, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("unpacking %s: %v\n%s", fixture, err, said)
	}
	p := &project{t: t, dir: filepath.Join(root, name), home: filepath.Join(root, "state")}
	r := &storedRun{project: p.with([]string{"PATH=/usr/bin:/bin", "HOME=" + filepath.Join(root, "home")}), root: root}
	r.shown = []byte(r.moved(testkit.Read(t, fixture, name+".json")))
	r.must(json.Unmarshal(r.shown, &r.was))
	r.relocate()
	return r
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (r *storedRun) moved(text string) string { return strings.ReplaceAll(text, recordedAt, r.root) }

// relocate changes the paths in what was stored, and nothing else. The rein under test takes the
// place of the released one, as it does in an upgrade.
func (r *storedRun) relocate() {
	r.must(os.Symlink(binDir, filepath.Join(r.root, "bin")))
	r.storeAfter(`UPDATE runs SET options = replace(options, ?1, ?2)`, recordedAt, r.root).Close()
	r.storeAfter(`UPDATE events SET body = replace(body, ?1, ?2)`, recordedAt, r.root).Close()

	digests := map[string]string{}
	r.must(filepath.WalkDir(r.root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			digests[folderDigest(recordedAt+strings.TrimPrefix(path, r.root))] = folderDigest(path)
		case entry.Name() == ".git" || entry.Name() == "gitdir":
			return os.WriteFile(path, []byte(r.moved(testkit.Read(r.t, path))), 0o644)
		}
		return nil
	}))
	for _, note := range r.inState("trees/worktrees/*", "trees/seen/*", "work/*") {
		r.must(os.Rename(note, filepath.Join(filepath.Dir(note), digests[filepath.Base(note)])))
	}
	for _, note := range r.inState("trees/worktrees/*") {
		r.relocateWorktreeNote(note)
	}
}

// folderDigest names what the state folder keeps about a folder.
func folderDigest(dir string) string { return textfile.Digest([]byte(dir))[:24] }

func (r *storedRun) inState(globs ...string) (paths []string) {
	for _, glob := range globs {
		found, err := filepath.Glob(filepath.Join(r.home, glob))
		r.must(err)
		paths = append(paths, found...)
	}
	return paths
}

func (r *storedRun) relocateWorktreeNote(path string) {
	var note struct { // the fields that the recorded runs set
		Branch, Base, Repository, Prefix, Spare, Origin, Released string
	}
	r.must(gob.NewDecoder(strings.NewReader(testkit.Read(r.t, path))).Decode(&note))
	note.Repository, note.Spare, note.Origin = r.moved(note.Repository), r.moved(note.Spare), r.moved(note.Origin)
	var data bytes.Buffer
	r.must(gob.NewEncoder(&data).Encode(note))
	r.must(os.WriteFile(path, data.Bytes(), 0o600))
}

// differences lists where got departs from want, which are decoded JSON. Only got may have keys of its own.
func differences(at string, want, got any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if value, kept := object[key]; kept {
				found = append(found, differences(at+"."+key, want[key], value)...)
			} else {
				found = append(found, at+"."+key+" is gone")
			}
		}
	case []any:
		list, isList := got.([]any)
		if !isList || len(list) != len(want) {
			return []string{fmt.Sprintf("%s had %d entries, and is now %v", at, len(want), got)}
		}
		for i := range want {
			found = append(found, differences(fmt.Sprintf("%s[%d]", at, i), want[i], list[i])...)
		}
	default:
		if want != got {
			return []string{fmt.Sprintf("%s was %#v, and is now %#v", at, want, got)}
		}
	}
	return found
}

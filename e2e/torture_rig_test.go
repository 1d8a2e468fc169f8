//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"rein/internal/forge/forgetest"
	"rein/internal/testkit"
)

// stalker kills rein by the signs of its progress, and not by the clock, so that a busy machine spreads the kills as
// an idle one does. A sign is the start of a git, an agent or a suite, or a request to the forge.
type stalker struct {
	*victim
	person *person

	mu       sync.Mutex
	random   *rand.Rand
	prey     *os.Process
	patience int // A sign brings a kill with a chance of its weight in this.
}

// weights favour the signs of short stages. Every other has a weight of 1.
var weights = map[string]int{"cat-file": 3, "agent": 5, "pull": 12, "suite": 20}

// announcingGit stands before git on PATH. rein writes files as it reads them from cat-file.
const announcingGit = `#!/bin/sh
case "$*" in *cat-file*) echo cat-file ;; *) echo git ;; esac >>%q
exec %q "$@"
`

// folderInTmp is one in which a gate or a suite may write.
func folderInTmp(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "rein-signs-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func stalk(t *testing.T, v *victim, random *rand.Rand) *stalker {
	s := &stalker{victim: v, person: &person{dir: v.dir}, random: rand.New(rand.NewPCG(random.Uint64(), 0))}
	dir := folderInTmp(t)
	path := filepath.Join(dir, "signs")
	v.must(syscall.Mkfifo(path, 0o600))
	signs, err := os.OpenFile(path, os.O_RDWR, 0) // With a writer of its own, it does not end between the others.
	v.must(err)
	testkit.Write(t, dir, map[string]string{"git": fmt.Sprintf(announcingGit, path, testkit.Program(t, "git"))})
	v.env = append(v.env, "PATH="+dir+":/usr/bin:/bin", "SIGNS="+path)
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines := bufio.NewScanner(signs); lines.Scan(); {
			s.notice(lines.Text())
		}
	})
	t.Cleanup(func() {
		os.Remove(path) // A git that comes late must not wait for a reader.
		signs.Close()
		reader.Wait()
	})
	return s
}

// notice may kill rein, by SIGABRT. That runs none of rein's code, as SIGKILL does not, but Go prints where it was.
func (s *stalker) notice(sign string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prey == nil {
		return
	}
	if s.random.IntN(4) == 0 {
		s.person.edit(s.random)
	}
	if s.random.IntN(s.patience) < max(weights[sign], 1) {
		time.Sleep(time.Duration(s.random.Int64N(int64(5 * time.Millisecond))))
		_ = s.prey.Signal(syscall.SIGABRT) // It may have ended.
		s.prey = nil
	}
}

// killer grows more patient with each kill, so that the work gets on.
func (s *stalker) killer(patience int) killer {
	return func(args ...string) stage {
		patience++
		stacks := s.hunt(patience, args)
		s.noteAnswered(stacks)
		return stageOf(stacks)
	}
}

// hunt runs rein until it ends or is killed, and returns its stderr. Half of the time its gits die with it.
func (s *stalker) hunt(patience int, args []string) string {
	var stderr strings.Builder
	rein := exec.Command(filepath.Join(binDir, "rein"), append(args, "--json")...)
	rein.Dir, rein.Env, rein.Stderr, rein.SysProcAttr = s.dir, s.env, &stderr, &syscall.SysProcAttr{Setpgid: true}
	s.must(rein.Start())
	s.mu.Lock()
	s.prey, s.patience = rein.Process, patience
	s.mu.Unlock()
	_ = rein.Wait() // What it has stored tells.

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prey == nil && s.random.IntN(2) == 0 {
		_ = syscall.Kill(-rein.Process.Pid, syscall.SIGKILL) // It may have had no child.
	}
	s.prey = nil
	s.person.edit(s.random)
	if said := stderr.String(); strings.Contains(said, "DATA RACE") || strings.Contains(said, "panic:") {
		s.t.Errorf("%v:\n%s", args, said)
	}
	return stderr.String()
}

// noteAnswered counts an agent as finished once its work is on the way back or being judged, whatever the record says.
// Of items that work side by side, the stacks do not tell which that is.
func (s *stalker) noteAnswered(stacks string) {
	worked := s.worked()
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		returning := strings.Contains(stack, ").askInCopy(") && strings.Contains(stack, ").bringBack(")
		if (returning || strings.Contains(stack, ").judge(")) && !strings.Contains(worked[len(worked)-1], "[") {
			s.finished(worked[len(worked)-1])
		}
	}
}

// person adds lines to the files that agents change, and to files of their own.
type person struct {
	dir   string
	saved [][2]string // each file and line
}

const personsMark = "a person's line "

func (p *person) edit(random *rand.Rand) {
	names := []string{"shared/a.txt", "shared/b.txt", "own/tracked.txt", fmt.Sprintf("own/new-%d.txt", random.IntN(5))}
	name, line := names[random.IntN(len(names))], fmt.Sprintf("%s%d\n", personsMark, random.Uint64())
	path := filepath.Join(p.dir, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return
	}
	defer file.Close()
	_, err = file.WriteString(line)
	written, _ := file.Stat()
	// No program can answer for what is written to a file after it has been replaced.
	if now, _ := os.Stat(path); err == nil && os.SameFile(written, now) {
		p.saved = append(p.saved, [2]string{name, line})
	}
}

// wantEdits checks that each edit since the last check, and every one before that was not lost, is there once.
func (s *stalker) wantEdits(when string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var kept [][2]string
	for _, edit := range s.person.saved {
		if n := strings.Count(s.read(edit[0]), edit[1]); n != 1 {
			s.harm(editLost, "%s, %s has %q %d times", when, edit[0], edit[1], n)
		} else {
			kept = append(kept, edit)
		}
	}
	s.person.saved = kept
}

// watchedForge is the one Gitea of all the flows, which tells each one's stalker of the requests for its repository.
type watchedForge struct {
	*forgetest.Server
	owner    forgetest.User
	stalkers sync.Map // by the repository's name
}

func newWatchedForge(t *testing.T) *watchedForge {
	f := &watchedForge{Server: forgetest.Gitea(t)}
	f.owner = f.User("owner")
	f.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		_, rest, _ := strings.Cut(r.URL.Path, "/owner/")
		name, _, _ := strings.Cut(rest, "/")
		if s, found := f.stalkers.Load(strings.TrimSuffix(name, ".git")); found {
			sign := "forge"
			if strings.HasSuffix(r.URL.Path, "/git-receive-pack") || strings.Contains(r.URL.Path, "/pulls") {
				sign = "pull"
			}
			s.(*stalker).notice(sign) // The forge has done it, and rein has yet to hear so.
		}
	})
	return f
}

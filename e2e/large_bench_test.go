//go:build unix

package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"rein/internal/provider/modeltest"
	"rein/internal/testkit"
)

// largeProject is a packed repository whose flows are so many agent steps, each of which changes a file.
// The agent is a shell script, so that the time is rein's.
func largeProject(b *testing.B, files int, steps ...int) *project {
	p := newProject(b, map[string]string{".gitignore": "node_modules\n"})
	for _, n := range steps {
		testkit.Write(b, p.dir, map[string]string{fmt.Sprintf("flows/steps-%d/flow.yaml", n): fmt.Sprintf(
			`{provider: {provider: command, command: [sh, -c, 'echo $$ >> src/0/0/0.txt; echo Done.']},
			  steps: [{each: "1..%d", workers: 1, ask: "Work on {{ item }}."}]}`, n)})
	}
	fill(b, filepath.Join(p.dir, "src"), files)
	p.git("init", "-q", "-b", "main")
	pack(p, files)
	p.git("add", "-A")
	p.git("commit", "-qm", "Begin")
	return p
}

// fill writes different files of 2 kB, 25 to a folder.
func fill(b *testing.B, dir string, files int) {
	for i := range files {
		name := fmt.Sprintf("%d/%d/%d.txt", i/1000, i/25%40, i)
		testkit.Write(b, dir, map[string]string{name: contentOf(i)})
	}
}

func contentOf(file int) string { return strings.Repeat(fmt.Sprintf("line of file %6d\n", file), 100) }

// pack stores the content of fill's files in one pack, where `git add` would write a file for each.
func pack(p *project, files int) {
	blobs, w := io.Pipe()
	defer blobs.Close()
	go func() {
		defer w.Close()
		for i := range files {
			fmt.Fprintf(w, "blob\ndata %d\n%s\n", len(contentOf(i)), contentOf(i))
		}
	}()
	command := exec.Command(testkit.Program(p.t, "git"), "fast-import", "--quiet", "--depth=0")
	command.Dir, command.Env, command.Stdin = p.dir, p.env, blobs
	if said, err := command.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, said)
	}
}

// seconds times some work, which need not wait for the writes of the work before it.
func seconds(do func()) float64 {
	syscall.Sync()
	start := time.Now()
	do()
	return time.Since(start).Seconds()
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

// runSteps returns how long a flow of largeProject's takes, and rein's peak memory in MiB.
func runSteps(p *project, steps int) (took, peak float64) {
	var run *process
	took = seconds(func() {
		run = p.start("run", fmt.Sprint("steps-", steps))
		if done := run.wait(); done.Status != "ok" {
			p.t.Fatalf("the run is %s: %s", done.Status, done.stderr)
		}
	})
	peak = float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	return took, peak
}

// BenchmarkLargeRepository sets agent steps beside git's own commands, in turns. A warm step is what one more
// step adds to a run. The first is a whole run of one step, with an empty state folder.
func BenchmarkLargeRepository(b *testing.B) {
	for _, size := range []struct{ files, ignored, more int }{{50_000, 0, 20}, {50_000, 100_000, 20}, {500_000, 0, 6}} {
		b.Run(fmt.Sprintf("files=%d/ignored=%d", size.files, size.ignored), func(b *testing.B) {
			p := largeProject(b, size.files, 1, 1+size.more)
			fill(b, filepath.Join(p.dir, "node_modules"), size.ignored)
			var worktree, first, status, warm, again []float64
			for b.Loop() {
				place := filepath.Join(b.TempDir(), "worktree")
				worktree = append(worktree, seconds(func() { p.git("worktree", "add", "-q", "--detach", place) }))
				// Nothing is deleted before the end, since a disk is slow to reuse what has just been freed.
				os.RemoveAll(filepath.Join(p.dir, ".git", "worktrees"))
				p.home = testkit.Folder(b, nil)
				took, _ := runSteps(p.with(p.env), 1)
				first = append(first, took)

				p.git("status", "--porcelain")
				for range 5 {
					status = append(status, seconds(func() { p.git("status", "--porcelain") }))
				}
				short, _ := runSteps(p, 1)
				long, _ := runSteps(p, 1+size.more)
				again, warm = append(again, short), append(warm, (long-short)/float64(size.more))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(first), "first-s")
			b.ReportMetric(median(first)/median(worktree), "first/worktree-add")
			b.ReportMetric(median(warm), "warm-s")
			b.ReportMetric(median(warm)/median(status), "warm/status")
			b.ReportMetric(median(again), "later-run-s")
		})
	}
}

// BenchmarkStoredState is what 100 steps in 50,000 files leave in a new state folder, apart from the warm copies.
func BenchmarkStoredState(b *testing.B) {
	p := largeProject(b, 50_000, 100)
	for b.Loop() {
		p.home = testkit.Folder(b, nil)
		_, peak := runSteps(p.with(p.env), 100)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(sizeOf(p.home)-sizeOf(filepath.Join(p.home, "workspaces")))/1e6, "stored-MB")
		b.ReportMetric(peak, "peak-MiB")
	}
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// BenchmarkRealClaude sets a whole run of one step beside `claude -p`, in turns. The scripted model answers at once,
// so that nothing hides rein's own time.
func BenchmarkRealClaude(b *testing.B) {
	p := newProject(b, map[string]string{"flows/f/flow.yaml": "steps: [{ask: Say hello.}]"}).inGit()
	server := modeltest.Choose(b, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Hello.") })
	p.with(server.ClaudeEnv(b))
	bare := func() {
		command := exec.Command(testkit.Agent(b, "claude"), "-p", "Say hello.")
		command.Dir, command.Env = p.dir, p.env
		if said, err := command.CombinedOutput(); err != nil || !strings.Contains(string(said), "Hello.") {
			b.Fatalf("%v: %s", err, said)
		}
	}
	var alone, held []float64
	for b.Loop() {
		for range 5 {
			alone, held = append(alone, seconds(bare)), append(held, seconds(func() { p.rein(0, "run", "f") }))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(alone), "claude-s")
	b.ReportMetric(median(held)/median(alone), "step/claude")
}

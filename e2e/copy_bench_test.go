package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"rein/internal/testkit"
)

// BenchmarkAWarmWritingStep compares one more agent step that changes a file, in a repository of
// 50,000 files, with `git status` there. The agent is a shell script, so that the time is rein's.
func BenchmarkAWarmWritingStep(b *testing.B) {
	const files, few, many = 50_000, 4, 44
	flowOf := func(steps int) string {
		return fmt.Sprintf(`provider: {provider: command, command: [sh, -c, 'echo $$ >> src/0/0.txt; echo Done.']}
steps: [{each: "1..%d", workers: 1, ask: "Work on {{ item }}."}]`, steps)
	}
	p := newProject(b, map[string]string{"flows/few/flow.yaml": flowOf(few), "flows/many/flow.yaml": flowOf(many)})
	for i := range files {
		testkit.Write(b, p.dir, map[string]string{fmt.Sprintf("src/%d/%d.txt", i/25, i): fmt.Sprintln("line", i)})
	}
	p.inGit()
	timed := func(do func()) float64 {
		start := time.Now()
		do()
		return time.Since(start).Seconds()
	}
	first := timed(func() { p.rein(0, "run", "few") })
	p.git("status", "--porcelain")

	var status, short, long, grown float64
	for b.Loop() {
		for range 10 {
			status += timed(func() { p.git("status", "--porcelain") }) / 10
		}
		short += timed(func() { p.rein(0, "run", "few") })
		before := sizeOf(p.home)
		long += timed(func() { p.rein(0, "run", "many") })
		grown += float64(sizeOf(p.home)-before) / many
	}
	n, step := float64(b.N), (long-short)/(many-few)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*status/n, "git-status-ms")
	b.ReportMetric(1000*step/n, "step-ms")
	b.ReportMetric(step/status, "step/git-status")
	b.ReportMetric((short-few*step)/n, "run-start-s")
	b.ReportMetric(first, "first-run-s")
	b.ReportMetric(grown/n/1024, "KiB/step")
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

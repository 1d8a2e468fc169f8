//go:build unix

package e2e

import (
	"runtime"
	"syscall"
	"testing"
)

// BenchmarkOneStep is the whole life of a process that runs one step on the fake provider.
func BenchmarkOneStep(b *testing.B) {
	p := newProject(b, map[string]string{"flows/one/flow.yaml": "name: one\nsteps: [{ask: Hello.}]"}).inGit()
	var peak int64
	for b.Loop() {
		process := p.start("run", "one", "--provider", "fake")
		if done := process.wait(); done.code != 0 {
			b.Fatal(done.stderr)
		}
		peak = max(peak, process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	if runtime.GOOS == "darwin" {
		peak /= 1024 // it counts bytes, where Linux counts KiB
	}
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
}

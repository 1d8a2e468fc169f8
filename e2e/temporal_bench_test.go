//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkWorkers is a fan-out of steps that wait two seconds, on one worker and on four.
func BenchmarkWorkers(b *testing.B) {
	server := startTemporal(b)
	for _, workers := range []int{1, 4} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			f := server.fleet(b, map[string]string{"flows/f/flow.yaml": "steps: [{each: 1..32, workers: 32, run: sleep 2}]"})
			for range workers {
				f.worker(nil, "--steps", "2")
			}
			for b.Loop() {
				f.rein(0, "run", "f")
			}
		})
	}
}

// BenchmarkFleetStep is what one step costs on a fleet, in a row and side by side.
func BenchmarkFleetStep(b *testing.B) {
	server := startTemporal(b)
	for name, step := range map[string]string{
		"command/chain": `workers: 1, run: "true"`, "command/fan": `run: "true"`,
		"agent/fan": `ask: "Do {{ item }}."`, "edit/chain": `workers: 1, run: "echo {{ item }} > file.txt"`,
	} {
		b.Run(name, func(b *testing.B) {
			f := server.fleet(b, map[string]string{"flows/f/flow.yaml": "steps: [{each: 1..100, " + step + "}]"})
			f.worker(nil, "--steps", "16")
			var id string
			for b.Loop() {
				id = f.rein(0, "run", "f", "--provider", "fake").ID
			}
			history, _ := server.command("workflow", "show", "--workflow-id", id, "--output", "json").Output()
			b.ReportMetric(float64(b.Elapsed().Milliseconds())/float64(b.N)/100, "ms/step")
			b.ReportMetric(float64(strings.Count(string(history), `"eventId"`))/100, "events/step")
		})
	}
}

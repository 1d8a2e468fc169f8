//go:build unix

// Command bench runs rein beside the floor and two peers, interleaved so that a
// drift in the machine's speed falls on all alike, and prints Markdown tables.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

var (
	rounds    = flag.Int("rounds", 5, "how often each runner does each shape")
	only      = flag.String("only", "", "only the work whose name matches this pattern")
	peers     = flag.Bool("peers", true, "run LangGraph and go-task too")
	reinPath  = flag.String("rein", "rein", "the rein program")
	floorPath = flag.String("floor", ".tools/floor", "the floor program")
	taskPath  = flag.String("task", ".tools/task", "go-task")
	graphPath = flag.String("langgraph", "bench/langgraph/run.js", "the LangGraph script")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	wanted := must(regexp.Compile(*only))
	for _, path := range []*string{reinPath, floorPath, taskPath, graphPath} {
		*path = must(filepath.Abs(*path))
	}
	scratch := must(os.MkdirTemp("", "rein-bench-"))
	defer os.RemoveAll(scratch)

	fmt.Printf("%s/%s, %d cores; medians of %d rounds, as seconds / peak MiB\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *rounds)
	fmt.Println("| Work | floor | rein | LangGraph | go-task | rein ÷ floor | LangGraph ÷ rein |\n|---|---|---|---|---|---|---|")
	for _, s := range shapes {
		if wanted.MatchString(s.String()) {
			compare(s, must(os.MkdirTemp(scratch, "")))
		}
	}
	fmt.Println("\n| Work | rein |\n|---|---|")
	for _, c := range chores {
		if wanted.MatchString(c.name) {
			fmt.Printf("| %s | %s |\n", c.name, median(repeat(c.prepare(must(os.MkdirTemp(scratch, ""))))))
		}
	}
}

func compare(s shape, dir string) {
	runners := s.runners(dir)
	samples := make([][]sample, len(runners))
	for range *rounds * s.repeats() {
		for i, run := range runners {
			if run != nil {
				samples[i] = append(samples[i], run())
			}
		}
	}
	floor, rein, graph, task := median(samples[0]), median(samples[1]), median(samples[2]), median(samples[3])
	fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n", s, floor, rein, graph, task, ratio(rein, floor), ratio(graph, rein))
}

// sample is one whole process.
type sample struct {
	wall time.Duration
	peak int64 // bytes
}

func (s sample) String() string {
	if s.wall == 0 {
		return "not run"
	}
	return fmt.Sprintf("%.3f / %d", s.wall.Seconds(), s.peak>>20)
}

func ratio(a, b sample) string {
	if a.wall == 0 || b.wall == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", a.wall.Seconds()/b.wall.Seconds())
}

func repeat(run func() sample) (samples []sample) {
	for range *rounds {
		samples = append(samples, run())
	}
	return samples
}

// median has the middle time, and the highest peak.
func median(samples []sample) (m sample) {
	slices.SortFunc(samples, func(a, b sample) int { return int(a.wall - b.wall) })
	for _, s := range samples {
		m = sample{wall: samples[len(samples)/2].wall, peak: max(m.peak, s.peak)}
	}
	return m
}

// timed runs a program in dir, which must exit with code. What it prints goes to a file.
func timed(dir string, code int, argv ...string) sample {
	said := must(os.Create(filepath.Join(dir, "said")))
	defer said.Close()
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Stdout, command.Stderr = dir, said, said
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "REIN_HOME=" + filepath.Join(dir, "state"), "LANGSMITH_TRACING=false"}
	began := time.Now()
	err := command.Run()
	wall := time.Since(began)
	if err != nil && !errors.As(err, new(*exec.ExitError)) || command.ProcessState.ExitCode() != code {
		log.Panicf("%v: %v\n%s", argv, err, must(os.ReadFile(said.Name())))
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	return sample{wall, peak}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

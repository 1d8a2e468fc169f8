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
	before    = flag.String("before", "", "an earlier rein program, to run in turns with this one in place of the floor and the peers")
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
	if *before != "" {
		compareReleases(wanted, scratch)
		return
	}
	fmt.Println("| Work | floor | rein | LangGraph | go-task | rein ÷ floor | LangGraph ÷ rein |\n|---|---|---|---|---|---|---|")
	for _, s := range shapes {
		if wanted.MatchString(s.String()) {
			compare(s, must(os.MkdirTemp(scratch, "")))
		}
	}
	fmt.Println("\n| Work | rein |\n|---|---|")
	for _, c := range chores {
		if wanted.MatchString(c.name) {
			fmt.Printf("| %s | %s |\n", c.name, inTurns(*rounds, c.prepare(*reinPath, must(os.MkdirTemp(scratch, ""))))[0])
		}
	}
}

func compare(s shape, dir string) {
	samples := inTurns(*rounds*s.repeats(), s.runners(dir)...)
	floor, rein, graph, task := samples[0], samples[1], samples[2], samples[3]
	fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n", s, floor, rein, graph, task, ratio(rein, floor), ratio(graph, rein))
}

// compareReleases has all the work done by two programs.
func compareReleases(wanted *regexp.Regexp, scratch string) {
	fmt.Println("| Work | before | rein | rein ÷ before |\n|---|---|---|---|")
	var all []chore
	for _, s := range shapes {
		all = append(all, chore{s.String(), func(rein, dir string) func() sample {
			run := s.inRein(rein, dir)
			return func() sample { return inTurns(s.repeats(), run)[0] }
		}})
	}
	for _, c := range append(all, chores...) {
		if wanted.MatchString(c.name) {
			prepare := func(rein string) func() sample {
				return c.prepare(must(filepath.Abs(rein)), must(os.MkdirTemp(scratch, "")))
			}
			samples := inTurns(*rounds, prepare(*before), prepare(*reinPath))
			fmt.Printf("| %s | %s | %s | %s |\n", c.name, samples[0], samples[1], ratio(samples[1], samples[0]))
		}
	}
}

// inTurns gives each runner's median, which is zero for one that is nil.
func inTurns(rounds int, runners ...func() sample) (medians []sample) {
	samples := make([][]sample, len(runners))
	for range rounds {
		for i, run := range runners {
			if run != nil {
				samples[i] = append(samples[i], run())
			}
		}
	}
	for _, some := range samples {
		medians = append(medians, median(some))
	}
	return medians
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

//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// shape is some distinct steps, each `/bin/sh -c true`. A chain has them in a row.
// A fan has one step, then all of them, 16 at once, and then one that joins them.
type shape struct {
	kind  string
	steps int
}

var shapes = []shape{{"chain", 1}, {"chain", 1000}, {"fan", 1000}, {"chain", 10_000}, {"fan", 10_000}}

// mostForPeers keeps the run to minutes: the peers cost more for each step as a graph grows.
const mostForPeers = 1000

func (s shape) String() string { return fmt.Sprint(s.kind, " ", s.steps) }

// repeats gives short work more samples.
func (s shape) repeats() int {
	if s.steps == 1 {
		return 4
	}
	return 1
}

// runners returns the floor, rein, LangGraph and go-task; nil for one that is left out.
func (s shape) runners(dir string) []func() sample {
	write(dir, "Taskfile.yml", s.taskfile())
	count, runs := strconv.Itoa(s.steps), 0
	runners := []func() sample{
		func() sample { return timed(dir, 0, *floorPath, s.kind, count, "floor.log") },
		s.inRein(*reinPath, dir),
		func() sample {
			runs++
			return timed(dir, 0, "node", *graphPath, s.kind, count, fmt.Sprint("graph-", runs, ".db"))
		},
		func() sample { return timed(dir, 0, *taskPath, "-C", "16", "all") },
	}
	if !*peers || s.steps > mostForPeers {
		runners[2], runners[3] = nil, nil
	}
	return runners
}

func (s shape) inRein(rein, dir string) func() sample {
	write(dir, "flows/f/flow.yaml", s.flow())
	timed(dir, 0, rein, "runs") // makes the journal, which is there on every day but the first
	return func() sample { return timed(dir, 0, rein, "run", "f") }
}

func (s shape) each(format string, separator string) string {
	parts := make([]string, s.steps)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func (s shape) flow() string {
	if s.kind == "chain" {
		return "steps:\n" + s.each(`  - {id: s%d, run: "true"}`, "\n") + "\n"
	}
	return "steps:\n  - {id: first, run: \"true\"}\n" + s.each(`  - {id: s%d, needs: [first], run: "true"}`, "\n") +
		"\n  - {id: last, run: \"true\", needs: [" + s.each("s%d", ", ") + "]}\n"
}

// taskfile runs a fan's first step before the group, since go-task refuses a thousand calls of one task.
func (s shape) taskfile() string {
	const step = `"/bin/sh -c true"`
	text := "version: '3'\nrun: once\nsilent: true\ntasks:\n" + s.each("  s%d: {cmds: ["+step+"]}", "\n") + "\n"
	if s.kind == "chain" {
		return text + "  all: {cmds: [" + s.each("{task: s%d}", ", ") + "]}\n"
	}
	return text + "  group: {deps: [" + s.each("s%d", ", ") + "]}\n  all: {cmds: [" + step + ", {task: group}, " + step + "]}\n"
}

func write(dir, name, content string) {
	path := filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), 0o644))
}

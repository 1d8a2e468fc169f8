package suite

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// event is one line of a report from the Node or Python hook. Its kind is one of these:
//
//	begin      opens the report
//	run        a test starts
//	enter      a file or a group of tests starts
//	a Status   a test ends
//	left       what had started is over, with no result of its own
//	died       a worker process ended early
//	abort      says why this process is ending early
//	end        closes the report of a runner that finished
type event struct {
	kind   string
	runner Runner
	file   string // absolute; for "begin", the process's test file or else its folder
	titles []string
	output string
	whole  bool
}

func parseEvent(line string) event {
	var e event
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "event":
			e.kind = value.Str
		case "runner":
			e.runner = Runner(strings.Clone(value.Str))
		case "file":
			e.file = value.Str
		case "titles":
			value.ForEach(func(_, title gjson.Result) bool {
				e.titles = append(e.titles, title.String())
				return true
			})
		case "output":
			e.output = value.Str
		case "whole":
			e.whole = value.Bool()
		}
		return true
	})
	return e
}

// eventReader follows one process's report.
type eventReader struct {
	*collector
	runner  Runner
	place   string
	files   map[string]string // absolute to relative
	started map[string]Test
	ended   bool
	last    string // what the process said as it died
}

func (c *collector) readEvents(path string) error {
	r := eventReader{collector: c, files: map[string]string{}, started: map[string]Test{}}
	number := 0
	err := readReport(path, func(report io.Reader) error {
		return eachLine(report, func(line string) error {
			number++
			if !gjson.Valid(line) || !r.take(parseEvent(line)) {
				return fmt.Errorf("line %d is not an event", number)
			}
			return nil
		})
	})
	if !r.ended {
		r.finishEarly()
	}
	return err
}

// take reports whether the event is one that a hook could have written here.
func (r *eventReader) take(e event) bool {
	if (e.kind == "begin") != (r.runner == "") || r.ended {
		return false
	}
	switch e.kind {
	case "begin":
		r.runner, r.place = e.runner, withoutDot(r.relative(e.file))
		r.reported(e.runner)
	case "run":
		test := r.test(e, Failed)
		r.started[test.Name] = test
	case "enter":
		test := r.test(e, "")
		r.started[test.Name] = test
	case "left":
		delete(r.started, r.test(e, "").Name)
	case "died":
		test := r.test(e, Errored)
		r.addEarlyEnd(r.runner, cmp.Or(test.File, r.place), test.File, e.output)
	case "abort":
		r.last = e.output
	case "end":
		r.ended = true
	default:
		statuses := []Status{Passed, Failed, Skipped, Errored}
		known := slices.Index(statuses, Status(e.kind))
		if known < 0 {
			return false
		}
		test := r.test(e, statuses[known])
		delete(r.started, test.Name)
		r.add(test)
	}
	return true
}

func (r *eventReader) test(e event, status Status) Test {
	file, known := r.files[e.file]
	if !known {
		file = r.relative(e.file)
		r.files[e.file] = file
	}
	first := file
	switch {
	case e.file == "":
		first = r.place
	case file == "":
		first = filepath.Base(e.file)
	}
	return Test{
		Name:   cmp.Or(joinName(first, strings.Join(e.titles, NameSeparator)), string(r.runner)),
		Status: status, Runner: r.runner, File: file, WholeProgram: e.whole, Output: e.output,
	}
}

// finishEarly fails the tests that the process died in.
func (r *eventReader) finishEarly() {
	if r.runner == "" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.started)) {
		test := r.started[name]
		test.Output = "The test process ended during this test.\n" + cmp.Or(r.last, r.Log)
		r.running = append(r.running, name)
		if test.Status == Failed {
			r.add(test)
		}
	}
	file := ""
	if r.runner == NodeTest { // it has a process for each file
		file = r.place
	}
	r.addEarlyEnd(r.runner, r.place, file, r.last)
}

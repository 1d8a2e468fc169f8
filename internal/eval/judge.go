package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"rein/internal/engine/protocol"
	"rein/internal/format/cases"
	"rein/internal/text/plain"
)

// judge compares a run with what its case expects. With each difference, it notes the change that would accept it.
type judge struct {
	*caseFile
	got *observed

	differences []Difference
	changes     []cases.Change
}

// differs notes a difference at a path under expect, and the value that is to be there if it is accepted.
func (j *judge) differs(what, want, got string, value any, path ...string) *Difference {
	path = append([]string{"expect"}, path...)
	j.differences = append(j.differences, Difference{What: what, Want: want, Got: got, Pos: j.At(path...)})
	j.changes = append(j.changes, cases.Change{Path: path, Value: value})
	return &j.differences[len(j.differences)-1]
}

// all compares everything that a replay is held to.
func (j *judge) all() {
	e := j.Expect
	j.path()
	j.status()
	if e.Message != nil {
		j.text("the message", *e.Message, j.got.portable(j.got.Message), "message")
	}
	j.set("skipped steps", e.Skipped, j.got.skipped(), "skipped")
	if result, has := j.got.result(); e.Result != nil && has {
		j.text("the result", *e.Result, result, "result")
	} else if e.Result != nil {
		j.differs("the result", excerpt(*e.Result), "none", nil, "result")
	}
	for _, path := range slices.Sorted(maps.Keys(e.Text)) {
		if output, ran := j.got.output(path); ran {
			j.text("the text of "+path, e.Text[path], j.got.read(output.Text), "text", path)
		} else {
			j.differs("the text of "+path, excerpt(e.Text[path]), j.whyNone(path), nil, "text", path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(e.Fields)) {
		j.fields(path, func(string) bool { return true })
	}
	j.files()
	if calls := j.got.Spend.Calls; e.Calls != nil && *e.Calls != calls {
		j.differs("calls", strconv.FormatInt(*e.Calls, 10), strconv.FormatInt(calls, 10), calls, "calls")
	}
	j.cost()
}

func (j *judge) whyNone(path string) string {
	if paths := j.got.paths(); !slices.Contains(paths, path) {
		return "the run has no such step; " + hint(path, paths)
	}
	return "none: the step did not run"
}

func (j *judge) status() {
	e, status, cause := j.Expect, string(j.got.Status), j.got.cause()
	if status != e.Status {
		j.differs("status", e.Status, status, status, "status")
	}
	if e.Cause != "" && e.Cause != cause && cause == "" {
		j.differs("cause", e.Cause, "none", nil, "cause")
	} else if e.Cause != "" && e.Cause != cause {
		j.differs("cause", e.Cause, cause, cause, "cause")
	}
}

func (j *judge) path() {
	if j.Weft != nil {
		j.weftPath()
	} else if j.Expect.Steps != nil {
		j.sequence(j.Expect.Steps, j.got.steps())
	}
}

// sequence names the first step at which a run leaves the expected path.
func (j *judge) sequence(want, got []string) {
	if slices.Equal(want, got) {
		return
	}
	same := 0
	for same < min(len(want), len(got)) && want[same] == got[same] {
		same++
	}
	at := func(steps []string) string {
		if same == len(steps) {
			return "the end"
		}
		return "`" + steps[same] + "`"
	}
	what := "the first step"
	if same > 0 {
		what = fmt.Sprintf("step %d, after %s", same+1, strings.Split(want[same-1], ": ")[0])
	}
	d := j.differs(what, at(want), at(got), cases.StepsValue(got), "steps")
	d.Pos, d.Diff = j.StepAt(same), diff(strings.Join(want, "\n"), strings.Join(got, "\n"))
	if same < len(want) {
		path, _, _ := strings.Cut(want[same], ": ")
		if u, found := j.got.State.Unit(path); found && u.Status == protocol.Skipped && u.Step.If != nil {
			d.Got += fmt.Sprintf("; %s was skipped, since its `if` was false (%s)", path, u.Step.If.Pos)
		}
	}
}

func (j *judge) set(what string, want, got []string, path ...string) {
	sorted := func(all []string) []string { return slices.Compact(slices.Sorted(slices.Values(all))) }
	if want != nil && !slices.Equal(sorted(want), sorted(got)) {
		j.differs(what, cmp.Or(strings.Join(want, ", "), "none"), cmp.Or(strings.Join(got, ", "), "none"), append([]string{}, got...), path...)
	}
}

func (j *judge) text(what, pattern, got string, path ...string) {
	if cases.Matches(pattern, got) {
		return
	}
	refitted := cases.Refit(pattern, got)
	d := j.differs(what, excerpt(pattern), excerpt(refitted), cases.FieldValue(asBlock(refitted)), path...)
	if !isShort(pattern) || !isShort(refitted) {
		d.Want, d.Got, d.Diff = "", "", diff(cases.Tidy(pattern), refitted)
	}
}

func (j *judge) fields(path string, counts func(name string) bool) {
	want, got := j.Expect.Fields[path], j.got.fields(path)
	_, ran := j.got.output(path)
	for _, name := range slices.Sorted(maps.Keys(want)) {
		what := "the field " + path + "." + name
		switch value, has := got[name]; {
		case !counts(name):
		case has:
			j.text(what, want[name], value, "fields", path, name)
		case ran:
			j.differs(what, excerpt(want[name]), "none; "+hint(name, slices.Sorted(maps.Keys(got))), nil, "fields", path, name)
		default:
			j.differs(what, excerpt(want[name]), j.whyNone(path), nil, "fields", path, name)
		}
	}
}

func (j *judge) files() {
	e := j.Expect
	if e.Changed != nil {
		changed, err := j.got.changed()
		j.got.err = cmp.Or(j.got.err, err)
		j.set("changed files", e.Changed, changed, "changed")
	}
	for _, name := range slices.Sorted(maps.Keys(e.Files)) {
		if content, found := j.got.file(name); found {
			j.text("the file "+name, e.Files[name], content, "files", name)
		} else {
			j.differs("the file "+name, excerpt(e.Files[name]), "no such file", nil, "files", name)
		}
	}
	absent := slices.DeleteFunc(slices.Clone(e.Absent), func(pattern string) bool { return len(j.got.matching(pattern)) > 0 })
	for _, pattern := range e.Absent {
		if !slices.Contains(absent, pattern) {
			j.differs("files", "no "+pattern, plain.Some(j.got.matching(pattern), 3), absent, "absent")
		}
	}
}

func (j *judge) cost() {
	if most, cost := j.Expect.Cost, j.got.Spend.USD; most != nil && cost > *most {
		j.differs("cost", "at most $"+most.Decimal(), "$"+cost.Decimal(), json.Number(cost.Decimal()), "cost")
	}
}

// stale lists the replies that were recorded for other prompts than they have now been played for.
func (j *judge) stale(played map[string][]entry) (stale []Difference) {
	prompts, seen := j.got.prompts(), map[entry]bool{}
	for _, path := range j.got.paths() {
		for i, at := range played[path][:min(len(played[path]), len(prompts[path]))] {
			if at.key == "" || seen[at] {
				continue
			}
			seen[at] = true
			reply := j.Replies[at.key][at.index]
			if reply.Prompt == "" {
				continue
			}
			if prompt := j.got.read(prompts[path][i]); !cases.Matches(reply.Prompt, prompt) {
				refitted := cases.Refit(reply.Prompt, prompt)
				stale = append(stale, Difference{What: "the prompt of " + path, Diff: diff(cases.Tidy(reply.Prompt), refitted), Pos: reply.Pos})
				j.changes = append(j.changes, cases.Change{Path: []string{"replies", at.key}, Prompt: true, Index: at.index, Value: asBlock(refitted)})
			}
		}
	}
	return stale
}

// asBlock ends the last line of a text that has several, which YAML then writes most plainly.
func asBlock(text string) string {
	if strings.Contains(text, "\n") {
		return text + "\n"
	}
	return text
}

// longestExcerpt is in characters.
const longestExcerpt = 60

func isShort(text string) bool {
	text = cases.Tidy(text)
	return len(text) <= longestExcerpt && !strings.Contains(text, "\n")
}

func excerpt(text string) string {
	first, _, more := strings.Cut(cases.Tidy(text), "\n")
	if more {
		first += " …"
	}
	return `"` + plain.Clip(first, longestExcerpt) + `"`
}

// diff gives the hunks that lead from one text to another.
func diff(want, got string) string {
	lines := func(text string) string { return strings.TrimPrefix(text+"\n", "\n") }
	_, hunks, _ := strings.Cut(udiff.Unified("expected", "got", lines(want), lines(got)), "+++ got\n")
	return hunks
}

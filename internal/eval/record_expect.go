package eval

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/step/detail"
	"rein/internal/step/gate"
	"rein/internal/text/plain"
)

// mostPins bounds how often a recording is replayed in search of the commands that it must give results for.
const mostPins = 5

// calibrate sets what the case expects. It replays the case to learn what differs from one run to the next, and
// which commands cannot do in a test what they did in the run.
func (r *recorder) calibrate(ctx context.Context) error {
	if !r.real.Model.Same(r.of.Model) {
		r.note("the flow has been edited since the run, so the case is of the flow as it was")
		r.expect(r.real, nil)
		return nil
	}
	for pins, settled := 0, false; !settled; pins++ {
		err := r.replay(ctx, true, func(script *script, again *observed) error {
			if slices.Equal(outline(r.real), outline(again)) {
				settled = true
				r.expect(again, script.played)
				return r.expectFiles(again)
			}
			if settled = pins == mostPins || !r.pin(again); settled {
				r.expect(r.real, nil)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if given := slices.Sorted(maps.Keys(r.Commands)); len(given) > 0 {
		r.note("%s did not do in a test as in the run, with none of your keys and no network, so the case gives the result under `commands`", strings.Join(given, ", "))
	}
	return nil
}

// ending is a run's status and cause. A case says nothing of what came of delivering its work.
func ending(o *observed) (status, cause string) {
	if _, finished := o.State.StoppedShort(); finished {
		return string(engine.RunOK), ""
	}
	return string(o.Status), o.cause()
}

// outline is the path of a run, less the attempts that the weather ended.
func outline(o *observed) []string {
	status, _ := ending(o)
	steps := []string{status}
	for _, v := range o.visits {
		if !isWeather(v.pass) {
			steps = append(steps, v.String())
		}
	}
	return steps
}

// expect holds the case to what a replay did, as far as the run did the same.
func (r *recorder) expect(again *observed, played map[string][]entry) {
	e := cases.Expect{Steps: again.steps(), Calls: new(again.Spend.Calls), Fields: map[string]map[string]string{}}
	if e.Status, e.Cause = ending(again); len(again.skipped()) > 0 {
		e.Skipped = again.skipped()
	}
	if result, has := again.result(); has {
		first, _ := r.real.result()
		e.Result = new(asBlock(r.steady(first, result)))
	}
	for _, path := range again.paths() {
		fields, first := again.fields(path), r.real.fields(path)
		maps.DeleteFunc(fields, func(name, value string) bool { return !again.isVerdict(path, name) || first[name] != value })
		if len(fields) > 0 {
			e.Fields[path] = fields
		}
	}
	r.Expect = e

	prompts, abridged := again.prompts(), abridger(r.real).Replace
	for key, replies := range r.Replies {
		for i := range replies {
			now := replies[i].Prompt
			if turn := slices.Index(played[key], entry{"replies", key, i}); turn >= 0 && turn < len(prompts[key]) {
				now = again.read(prompts[key][turn])
			}
			if replies[i].Prompt != "" {
				replies[i].Prompt = asBlock(r.steady(abridged(cases.Tidy(replies[i].Prompt)), abridged(cases.Tidy(now))))
			}
		}
	}
}

// expectFiles names the files that change, and quotes those that no reply spells out already.
func (r *recorder) expectFiles(again *observed) error {
	const mostQuoted, longest = 10, 4000
	changed, err := again.changed()
	if err != nil {
		return err
	}
	// A name with the run's id or the time in it would not come again.
	if slices.ContainsFunc(changed, func(name string) bool { return again.portable(name) != name || stamped().MatchString(name) }) {
		return nil
	}
	r.Expect.Changed, r.Expect.Files = append([]string{}, changed...), map[string]string{}
	for _, name := range changed {
		content, found := again.file(name)
		first, wasFound := r.real.file(name)
		if found && wasFound && len(content) <= longest && isText([]byte(content)) && !r.spellsOut(name, content) && len(r.Expect.Files) < mostQuoted {
			r.Expect.Files[name] = asBlock(r.steady(first, content))
		}
	}
	return nil
}

func (r *recorder) spellsOut(name, content string) bool {
	for _, replies := range r.Replies {
		if slices.ContainsFunc(replies, func(reply flow.Reply) bool {
			written, writes := reply.Writes[name]
			return writes && written == content || strings.Contains(reply.Patch, "\n+++ b/"+name+"\n")
		}) {
			return true
		}
	}
	return false
}

var (
	stamped  = plain.Pattern(`\d{4}-?\d\d-?\d\d`)
	duration = plain.Pattern(`\b\d+(\.\d+ ?(s|sec|secs|seconds)|(\.\d+)? ?ms)\b`)
)

// steady is a pattern for a text that the run and a replay each gave. Two runs may agree by chance on how long
// something took, and will on what day it is, so those are left open too.
func (r *recorder) steady(first, again string) string {
	pattern := duration().ReplaceAllString(cases.Common(first, r.clean(again)), cases.Anything)
	for _, day := range []time.Time{r.real.Started, time.Now()} {
		for _, zone := range []*time.Location{time.UTC, time.Local} {
			pattern = strings.ReplaceAll(pattern, day.In(zone).Format(time.DateOnly), cases.Anything)
		}
	}
	return pattern
}

// abridger leaves out the middle of each long text that a prompt quotes from a step. The flow's own words all stay.
func abridger(o *observed) *strings.Replacer {
	const longest, kept = 40, 5
	var pairs []string
	for _, p := range o.State.Passes() {
		text := cases.Tidy(o.read(p.Result.Output.Text))
		if lines := strings.Split(text, "\n"); len(lines) > longest {
			pairs = append(pairs, text, strings.Join(slices.Concat(lines[:kept], []string{cases.Anything}, lines[len(lines)-kept:]), "\n"))
		}
	}
	return strings.NewReplacer(pairs...)
}

// pin gives the case the recorded results of the first command that ended otherwise in a replay. If all ended alike,
// it gives those of all that printed something else. It reports whether there was any.
func (r *recorder) pin(again *observed) (pinned bool) {
	keys, first := r.exitsOf(r.real)
	_, second := r.exitsOf(again)
	if r.Commands == nil {
		r.Commands = map[string][]flow.Exit{}
	}
	differs := func(key string, differ func(a, b flow.Exit) bool) bool {
		n := min(len(first[key]), len(second[key]))
		return r.Commands[key] == nil && !slices.EqualFunc(first[key][:n], second[key][:n], func(a, b flow.Exit) bool { return !differ(a, b) })
	}
	for _, key := range keys {
		if differs(key, func(a, b flow.Exit) bool { return a.Code != b.Code }) {
			r.Commands[key] = first[key]
			return true
		}
	}
	for _, key := range keys {
		if _, isStep := r.real.State.Unit(key); isStep && differs(key, func(a, b flow.Exit) bool { return a.Stdout != b.Stdout }) {
			r.Commands[key], pinned = first[key], true
		}
	}
	return pinned
}

// exitsOf gives the results of a run's commands as a case would, and their keys in the order in which they first ran.
func (r *recorder) exitsOf(o *observed) (keys []string, exits map[string][]flow.Exit) {
	exits = map[string][]flow.Exit{}
	add := func(key string, exit flow.Exit) {
		if exits[key] = append(exits[key], exit); len(exits[key]) == 1 {
			keys = append(keys, key)
		}
	}
	for _, p := range o.State.Passes() {
		if p.Step == nil || p.Result.Ending != protocol.EndDone && p.Result.Ending != protocol.EndFailed {
			continue
		}
		if p.Phase == protocol.PhaseDo && (p.Step.Kind == flow.KindRun || p.Step.Kind == flow.KindSuite) {
			add(p.Path, r.exitOf(o, p))
		}
		for _, result := range detail.Of(p).Gates {
			if exit, ran := r.exitOfGate(p.Step, result); ran {
				add(p.Path+"."+result.Gate, exit)
			}
		}
	}
	return keys, exits
}

func (r *recorder) exitOf(o *observed, p engine.Pass) flow.Exit {
	d := detail.Of(p)
	exit := flow.Exit{Code: *cmp.Or(d.Exit, new(0))}
	if p.Step.Kind == flow.KindRun {
		exit.Stdout = r.clean(o.read(p.Result.Output.Text))
	}
	if why := p.Result.Failure; why != nil && exit.Code == 0 && len(d.Gates) == 0 && why.Cause != protocol.CauseOutput {
		exit.Code = 1 // It could not start, or was stopped.
	}
	return exit
}

// exitOfGate gives none for a gate that runs no command.
func (r *recorder) exitOfGate(s *flow.Step, result gate.Result) (exit flow.Exit, ran bool) {
	i := slices.IndexFunc(s.Gates, func(g flow.Gate) bool { return g.Name == result.Gate && (g.Command != nil || g.Name == flow.TestsGate) })
	if i < 0 {
		return exit, false
	}
	if exit = (flow.Exit{Code: s.Gates[i].Expect, Stdout: r.clean(result.Detail)}); result.Status != gate.Passed {
		exit.Code++
	}
	return exit, true
}

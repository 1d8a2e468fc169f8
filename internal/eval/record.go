package eval

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/git/objects"
	"rein/internal/git/repo"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/step/detail"
	"rein/internal/sys/atomicfile"
	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
)

// Recorded is a case that has been made of a run.
type Recorded struct {
	CaseResult          // of its first test
	Workdir    string   `json:"workdir,omitempty"` // that a test of it must be given
	Notes      []string `json:"notes"`
}

// recorder makes a case of a run.
type recorder struct {
	*caseFile
	real    *observed
	options run.Options
	trees   *repo.Folder
	clean   func(string) string // takes out secrets and this machine's paths
	notes   []string
}

// Record saves a case of a run that has stopped, beside its flow, and tests it. An empty name is taken from the task.
func (s *Service) Record(ctx context.Context, runID, name string) (*Recorded, error) {
	release, err := objects.Hold(ctx, s.Runs.Home)
	if err != nil {
		return nil, err
	}
	defer release()
	r, err := s.recorderOf(ctx, runID)
	if err != nil {
		return nil, err
	}
	if r.Case.Name, err = s.nameFor(r, name); err != nil {
		return nil, err
	}
	path := filepath.Join(s.folderFor(r.of.Location), r.Case.Name+".yaml")
	r.File = s.Runs.Relative(path)
	for _, part := range []func(context.Context) error{r.given, r.start, r.replies, r.decisions, r.calibrate} {
		if err := cmp.Or(part(ctx), r.real.err); err != nil {
			return nil, fmt.Errorf("recording run %s: %w", r.real.ID, err)
		}
	}
	if err := save(path, cases.Marshal(r.Case)); err != nil {
		return nil, err
	}
	saved, problems := readSaved(path, r.File)
	if err := s.invalid(slices.Concat(problems, r.of.add([]*cases.Case{saved}, false)), r.of); err != nil {
		return nil, err
	}
	recorded := &Recorded{CaseResult: r.of.cases[0].test(ctx, false, &coverage{}), Notes: append([]string{}, r.notes...)}
	if r.From != "" {
		recorded.Workdir = r.of.choices.Workdir
	}
	return recorded, context.Cause(ctx)
}

func save(path string, data []byte) error {
	if len(data) > textfile.MaxSize {
		return fmt.Errorf("the case would be longer than the limit of %d MiB; record a run that writes less", textfile.MaxSize>>20)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Replace(path, atomicfile.Options{}, atomicfile.Bytes(data))
}

func (s *Service) recorderOf(ctx context.Context, runID string) (*recorder, error) {
	head, err := s.Runs.Find(runID)
	if err != nil {
		return nil, err
	}
	r := &recorder{}
	if r.options, err = run.OptionsOf(head); err != nil {
		return nil, err
	}
	shown, err := s.Runs.Show(ctx, head.ID)
	if err != nil {
		return nil, err
	}
	if why := whyNotRecordable(shown, r.options); why != "" {
		return nil, fmt.Errorf("run %s cannot be made a case: %s", head.ID, why)
	}
	texts, err := shown.Texts()
	if err != nil {
		return nil, err
	}
	r.real = observe(shown, s.Runs)
	marked := r.real.portable
	r.clean = func(text string) string { return strings.ToValidUTF8(marked(texts.Secrets.String(text)), "\uFFFD") }
	r.real.portable = r.clean

	// To name a run is to name its flow, as it is for a resume.
	choices := run.Choices{Provider: "fake", Named: r.options.Flow}
	if r.options.Workdir != s.Runs.Abs(cmp.Or(shown.Model.Workdir, s.Runs.StartDir)) {
		choices.Workdir = r.options.Workdir
	}
	subject, err := s.prepare(r.options.Flow, choices)
	if err != nil {
		return nil, err
	}
	r.caseFile = &caseFile{Case: &cases.Case{}, of: subject}
	r.trees, err = repo.Open(s.Runs.Home, s.Runs.Home)
	return r, cmp.Or(err, s.invalid(nil, subject))
}

func whyNotRecordable(shown *run.Shown, options run.Options) string {
	byHand := map[protocol.Phase]string{
		protocol.PhaseRevise:  "it was revised",
		protocol.PhaseAccept:  "a step was accepted by hand",
		protocol.PhaseEdit:    "a step's text was edited by hand",
		protocol.PhaseRestore: "it was resumed from an earlier step", protocol.PhaseTakeover: "a person took a step over",
	}
	for _, p := range shown.State.Passes() {
		if why := byHand[p.Phase]; why != "" {
			return why + ", which a case has no way to say; record another run"
		}
	}
	switch {
	case options.StandsFor != "":
		return "it is a trial of a case already"
	case shown.Status == engine.RunRunning:
		return "it is still running"
	case shown.Status == engine.RunOverBudget || cutShort(shown):
		return fmt.Sprintf("it was cut short; carry it on first, with `rein resume %s`", shown.ID)
	default:
		return ""
	}
}

// nameFor never gives the name of a case that exists.
func (s *Service) nameFor(r *recorder, name string) (string, error) {
	taken := func(name string) bool {
		stem := filepath.Join(s.folderFor(r.of.Location), name)
		return paths.Exists(stem+".yaml") || paths.Exists(stem+".yml")
	}
	switch name = strings.TrimSuffix(name, ".yaml"); {
	case name != "" && (!fs.ValidPath(name) || strings.ContainsAny(name, `/\`) || name[0] == '.'):
		return "", fmt.Errorf("%q cannot be the name of a case, which is that of its file; give a word such as happy-path", name)
	case name != "" && taken(name):
		return "", fmt.Errorf("%s has a case named %s already; give another name, or delete that file", r.of.Location.Name, name)
	case name != "":
		return name, nil
	}
	const mostWords, longest = 5, 40
	words := strings.Fields(run.NotInAnID().ReplaceAllString(strings.ToLower(r.real.read(r.real.Task.Ref)), " "))
	stem := []rune(strings.Join(words[:min(len(words), mostWords)], "-"))
	name = cmp.Or(string(stem[:min(len(stem), longest)]), "recorded")
	for n, first := 2, name; taken(name); n++ {
		name = fmt.Sprintf("%s-%d", first, n)
	}
	return name, nil
}

func (r *recorder) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// given records what the run was started with, less what its flow would give anyway.
func (r *recorder) given(context.Context) error {
	state := r.real.State
	if state.Frame().Task.Len() > 0 {
		r.Task = new(r.real.read(state.Frame().Task))
	}
	if err := r.real.blobs.ReadJSON(state.Frame().Inputs, &r.Inputs); err != nil {
		return err
	}
	for _, input := range state.Flow().Inputs {
		if value := r.Inputs[input.Name]; input.Default != nil && *input.Default == value {
			delete(r.Inputs, input.Name)
		} else {
			r.Inputs[input.Name] = r.clean(value)
		}
	}
	if limit := state.Cap().USD; limit > run.CapOf(state.Flow(), 0) {
		r.MaxCost = limit
	}
	r.Worktree = r.options.Worktree != "" && !state.Flow().Worktree
	return nil
}

// isWeather reports whether an agent's attempt ended for a reason that was no doing of its own.
func isWeather(p engine.Pass) bool {
	causes := []protocol.Cause{protocol.CauseNoAnswer, protocol.CauseProvider, protocol.CauseTimeout, protocol.CauseBudget}
	switch result := p.Result; {
	case p.Step == nil || p.Step.Agent == nil || p.Decision != nil:
		return false
	case result.Failure != nil:
		return slices.Contains(causes, result.Failure.Cause)
	case result.Wait != nil:
		return result.Wait.For == protocol.CauseOutage || result.Wait.For == protocol.CauseUsageLimit
	default:
		return result.Ending == protocol.EndCutOff
	}
}

// replies records what the run's agents did, and what its media steps were first asked for.
func (r *recorder) replies(ctx context.Context) error {
	r.Replies = map[string][]flow.Reply{}
	attempts := map[string][]engine.Pass{} // that have gone into each step's next reply
	for _, p := range r.real.State.Passes() {
		if detail.Of(p).Prompt.Len() == 0 {
			continue
		}
		if p.Step.Kind == flow.KindMedia {
			if r.Replies[p.Path] == nil {
				r.Replies[p.Path] = []flow.Reply{{Prompt: r.real.read(detail.Of(p).Prompt)}}
			}
			continue
		}
		if attempts[p.Path] = append(attempts[p.Path], p); isWeather(p) {
			continue
		}
		if err := r.addReply(ctx, attempts[p.Path]); err != nil {
			return err
		}
		delete(attempts, p.Path)
	}
	for _, last := range attempts { // These steps were never answered.
		if err := r.addReply(ctx, last); err != nil {
			return err
		}
	}
	return nil
}

// decisions records what people did, and left undone.
func (r *recorder) decisions(context.Context) error {
	r.Decisions = map[string][]cases.Decision{}
	for _, v := range r.real.visits {
		var d cases.Decision
		switch answer := v.answer; {
		case answer.Decision != nil:
			d = cases.Decision{Verb: cases.Reject, Choice: answer.Decision.Choice, Note: r.real.read(answer.Decision.Note)}
			if answer.Decision.Approve {
				d.Verb = cases.Approve
			}
		case answer.Phase == protocol.PhaseSignal && v.pass.Result.Wait != nil && !r.isEmitted(v.pass.Result.Wait.Event):
			// With no data, the step passes its input on.
			if d.Verb = cases.Signal; r.real.read(answer.Result.Output.Text) != r.real.read(v.pass.Result.Output.Text) {
				d.Note = r.real.read(answer.Result.Output.Text)
			}
		case v.how == string(protocol.CauseTimeout) && v.pass.Result.Wait != nil:
			d.Verb = cases.Timeout
		default:
			continue
		}
		r.Decisions[v.path] = append(r.Decisions[v.path], d)
	}
	return nil
}

// isEmitted reports whether a step of the run raised an event.
func (r *recorder) isEmitted(event string) bool {
	return slices.ContainsFunc(r.real.State.Passes(), func(p engine.Pass) bool { return p.Result.Emitted != nil && p.Result.Emitted.Name == event })
}

// addReply makes one reply of an attempt, and of those before it that the weather cut short.
func (r *recorder) addReply(ctx context.Context, attempts []engine.Pass) (err error) {
	last := attempts[len(attempts)-1]
	said := detail.Of(last)
	reply := flow.Reply{Say: r.real.read(said.Answer), Prompt: r.real.read(detail.Of(attempts[0]).Prompt)}
	reply.Blank = reply.Say == "" && !isWeather(last)
	if isWeather(last) {
		reply.Say, reply.Error = "", "no answer came"
		if why := last.Result.Failure; why != nil {
			reply.Error += " (" + string(why.Cause) + ")"
		}
	}
	if reply.Edits, err = r.workOf(ctx, attempts); err != nil {
		return fmt.Errorf("reading what %s changed: %w", last.Path, err)
	}
	reply.Usage, reply.Model = r.usageOf(last)
	r.Replies[last.Path] = append(r.Replies[last.Path], reply)
	return nil
}

// usageOf is nil unless the price table alone would charge a replay what the pass was charged.
func (r *recorder) usageOf(p engine.Pass) (*meter.Usage, string) {
	var usage meter.Usage
	var dearest meter.Charge
	for _, charge := range p.Charges {
		if charge.Estimated || charge.Unpriced {
			return nil, ""
		}
		if usage = usage.Plus(charge.Usage); charge.USD > dearest.USD {
			dearest = charge
		}
	}
	if prices, err := r.of.Settings.Prices(); err != nil || dearest.USD == 0 || !prices.Lists(dearest.Model, time.Now()) {
		return nil, ""
	}
	usage.CacheWrite, usage.CacheWrite1h = usage.CacheWrite+usage.CacheWrite1h, 0
	return &usage, dearest.Model
}

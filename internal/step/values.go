package step

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rein/internal/engine"
	"rein/internal/flow"
	"rein/internal/journal/blob"
	"rein/internal/text/isotime"
	"rein/internal/text/markdown"
	"rein/internal/text/secret"
	"rein/internal/text/textfile"
)

// values is what a flow's templates and expressions can read during one launch.
type values struct {
	job    *job
	ctx    context.Context // flow.Lookup takes none
	flow   *flow.Flow
	frame  engine.Frame
	reads  map[string]engine.Source
	reader audience
}

// audience is who gets the values, which decides whether they have their secrets.
type audience int

const (
	forMachine audience = iota // a command, a condition, a path or a file, which gets every text as it was
	forGate                    // the same, but it may not be able to read rein's state folder
	forPerson                  // who gets markers
	forModel                   // which gets markers, except for a variable that the flow itself places
)

func (v values) to(reader audience) values {
	v.reader = reader
	return v
}

func (v values) shown() bool { return v.reader == forPerson || v.reader == forModel }

// text is the one place where a stored text becomes a value.
func (v values) text(ref engine.Ref) (string, error) {
	if v.shown() {
		return v.job.Blobs.Read(ref)
	}
	return v.job.Blobs.Original(ref)
}

// decode reads stored JSON. The zero engine.Ref leaves value as it is.
func (v values) decode(ref engine.Ref, value any) error {
	text, err := v.text(ref)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}

func (v values) fileOf(text engine.Ref) (string, error) {
	switch step := v.job.step; {
	case v.reader == forGate:
		return v.job.scratchCopy(text)
	case v.shown() || step != nil && step.Agent != nil: // what an agent reads goes to its vendor
		return v.job.Blobs.File(text)
	default:
		return v.job.Blobs.OriginalFile(text)
	}
}

func (v values) render(t flow.Template) (string, error) { return t.Render(v.lookup) }

// lookup is a flow.Lookup.
func (v values) lookup(ref flow.Ref) (any, error) {
	value, path, err := v.whole(ref)
	if err == nil {
		value, err = flow.Follow(value, path)
	}
	if !errors.As(err, new(*blob.LostError)) { // a default is for a value that was never there
		value, err = ref.Finish(value, err)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	if ref.Source == flow.FromEnv && v.reader == forModel {
		return v.job.placed.standIn(value), nil
	}
	return value, nil
}

// whole returns the value that ref starts at, and the path that is left to follow.
func (v values) whole(ref flow.Ref) (value any, path []string, err error) {
	launch := v.job.launch
	switch ref.Source {
	case flow.FromStep:
		value, err = v.ofStep(ref.Name, ref.Path[0])
		return value, ref.Path[1:], err
	case flow.FromTask:
		value, err = v.task()
	case flow.FromInput:
		value, err = v.input(ref.Name)
	case flow.FromItem:
		value, err = v.item()
	case flow.FromRound:
		value = float64(launch.Round)
	case flow.FromRun:
		value = v.job.RunID
	case flow.FromEnv:
		if value = v.job.Getenv(ref.Name); value == "" {
			err = fmt.Errorf("the variable %s is not set", ref.Name)
		}
	case flow.FromFile:
		value, err = v.file(ref.Name)
	case flow.FromNotes:
		value, err = v.notes(ref.Name)
	case flow.FromClock:
		value = isotime.Format(time.Now())
	}
	return value, ref.Path, err
}

func (v values) task() (string, error) {
	task, err := v.text(v.frame.Task)
	return v.unmarked(task), err
}

func (v values) input(name string) (any, error) {
	var inputs map[string]any
	if err := v.decode(v.frame.Inputs, &inputs); err != nil {
		return nil, err
	}
	value, given := inputs[name]
	if !given {
		// An input that was added to the flow after the run began.
		for _, declared := range v.flow.Inputs {
			if declared.Name == name && declared.Default != nil {
				return *declared.Default, nil
			}
		}
		return nil, fmt.Errorf("the run was given no input %q", name)
	}
	if text, isText := value.(string); isText {
		return cmp.Or(v.job.Moved[text], v.unmarked(text)), nil
	}
	return value, nil
}

// unmarked serves a run that was stored before texts had cuts. Its task and inputs are a person's own
// words, in which a marker stands for the variable of that name. A sub-flow's may be a model's.
func (v values) unmarked(text string) string {
	if !v.job.Uncut || v.shown() || v.flow != v.job.Flow {
		return text
	}
	return secret.Unmark(text, v.job.Getenv)
}

func (v values) item() (item any, err error) {
	if v.job.launch.Item == nil {
		return nil, fmt.Errorf("step %s has no item here", v.job.launch.Path)
	}
	return item, v.decode(v.job.launch.Item.Value, &item)
}

// openFolder opens the work folder so that no path or link leads out of it.
func (v values) openFolder() (*os.Root, error) {
	folder, err := v.job.folder(v.ctx)
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(folder.Dir)
}

func (v values) file(name string) (string, error) {
	root, err := v.openFolder()
	if err != nil {
		return "", err
	}
	defer root.Close()
	name = filepath.ToSlash(filepath.Clean(name))
	if !fs.ValidPath(name) {
		return "", fmt.Errorf("%s is outside the work folder", name)
	}
	file, err := textfile.ReadFS(root.FS(), name, name)
	if err != nil {
		return "", err
	}
	return file.Text, nil
}

func (v values) ofStep(id, part string) (any, error) {
	source := v.reads[id]
	ran := source.Status == engine.OK || source.Status == engine.Failed
	switch {
	case part == flow.PartStatus:
		return string(source.Status), nil
	case part == flow.PartText && (ran || source.Status == engine.Skipped):
		i, _ := v.job.graphOf(v.flow).Index(id)
		return v.wordsOf(v.flow.Steps[i], source)
	case part == flow.PartFile && (ran || source.Status == engine.Skipped):
		return v.fileOf(source.Output.Text)
	case !ran:
		return nil, fmt.Errorf("step %s did not run: it is %s", id, source.Status)
	case part == flow.PartItems:
		return v.part(source.Output.Items, id, part)
	}
	fields, err := v.part(source.Output.Fields, id, part)
	if errors.As(err, new(*blob.LostError)) {
		return nil, err
	}
	object, _ := fields.(map[string]any)
	if _, declared := object[part]; part == flow.PartJSON && !declared {
		return v.jsonOf(source)
	}
	if err != nil {
		return nil, err
	}
	return flow.Follow(fields, []string{part})
}

// jsonOf reads a step's text as JSON, which a model may have put in a code fence.
func (v values) jsonOf(source engine.Source) (value any, err error) {
	text, err := v.text(source.Output.Text)
	if err != nil {
		return nil, err
	}
	if !json.Valid([]byte(text)) {
		text = markdown.Unfenced(text)
	}
	err = json.Unmarshal([]byte(text), &value)
	if err != nil && v.shown() && source.Output.Text.Cuts != "" { // a marker may stand where a number or an object did
		return v.to(forMachine).jsonOf(source)
	} else if err != nil {
		return nil, fmt.Errorf("the text of step %s is not JSON: %w", source.ID, err)
	}
	return value, nil
}

func (v values) part(ref engine.Ref, id, part string) (value any, err error) {
	if ref.Len() == 0 {
		return nil, fmt.Errorf("step %s gave no %s", id, part)
	}
	return value, v.decode(ref, &value)
}

// wordsOf gives an agent's words exactly. Other text comes from commands, and loses
// its last line ending as it would in a shell's $(...).
func (v values) wordsOf(step *flow.Step, source engine.Source) (string, error) {
	text, err := v.text(source.Output.Text)
	if step.Kind != flow.KindAgent {
		text = strings.TrimSuffix(text, "\n")
	}
	return text, err
}

// renderAll gives each template's text, or all the elements of a list that a
// template stands for alone. literal is applied to every value that is put in.
func (v values) renderAll(templates []flow.Template, literal func(string) string) (texts []string, err error) {
	for _, t := range templates {
		if len(t.Parts) == 1 && t.Parts[0].Ref != nil {
			value, err := v.lookup(*t.Parts[0].Ref)
			if err != nil {
				return nil, err
			}
			if list, isList := value.([]any); isList {
				for _, element := range list {
					texts = append(texts, literal(flow.Format(element)))
				}
				continue
			}
		}
		text, err := t.Render(func(ref flow.Ref) (any, error) {
			value, err := v.lookup(ref)
			return literal(flow.Format(value)), err
		})
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// findRedoTarget fills in a templated on_redo, however the launch ended: a rejection
// or a failed sub-flow sends work back without another.
func (j *job) findRedoTarget() {
	if j.step == nil || j.step.Redo == nil || j.step.Redo.Template.Empty() {
		return
	}
	// The step's own fields may name the target.
	own := j.values.to(forPerson) // the target goes into the record
	own.reads = map[string]engine.Source{j.step.ID: {ID: j.step.ID, Status: engine.Failed, Output: j.result.Output}}
	for id, source := range j.values.reads {
		if id != j.step.ID {
			own.reads[id] = source
		}
	}
	target, err := own.render(j.step.Redo.Template)
	if why := j.result.Failure; err != nil && why != nil && why.Cause != engine.CauseOutput {
		j.remark("on_redo: %v", err)
	}
	j.result.RedoTo = strings.TrimSpace(target)
}

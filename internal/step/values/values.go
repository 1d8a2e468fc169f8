// Package values gives a flow's templates and expressions what they read during one launch.
package values

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/repo"
	"rein/internal/journal/blob"
	"rein/internal/step/prompt"
	"rein/internal/text/isotime"
	"rein/internal/text/markdown"
	"rein/internal/text/secret"
	"rein/internal/text/textfile"
)

// Values is what one flow can read: the launch's own, or a sub-flow that it concludes.
type Values struct {
	*World
	Flow  *flow.Flow
	Frame protocol.Frame
	Reads map[string]protocol.Source

	reader Audience
}

// World is what the values of a launch are read from.
type World struct {
	RunID  string
	Launch *protocol.Launch
	Step   *flow.Step // nil for the run itself
	Blobs  *blob.Store
	Getenv func(string) string
	// Moved maps a path that the run was given as an input to where that file is now.
	Moved map[string]string
	// Uncut is the run's own flow if the run began before texts said where their secrets were.
	Uncut *flow.Flow

	Graph   func(*flow.Flow) *flow.Graph
	Folder  func() (*repo.Folder, error)
	Scratch func(protocol.Ref) (path string, err error) // copies a text to where a gate can read it
	Place   func(value any) string                      // gives what stands for a variable until a prompt is redacted
}

// Audience is who gets the values, which decides whether they have their secrets.
type Audience int

// The audiences.
const (
	ForMachine Audience = iota // a command, a condition, a path or a file, which gets every text as it was
	ForGate                    // the same, but it may not be able to read rein's state folder
	ForPerson                  // who gets markers
	ForModel                   // which gets markers, except for a variable that the flow itself places
)

// To gives the values as a reader may have them.
func (v Values) To(reader Audience) Values {
	v.reader = reader
	return v
}

func (v Values) shown() bool { return v.reader == ForPerson || v.reader == ForModel }

// text is the one place where a stored text becomes a value.
func (v Values) text(ref protocol.Ref) (string, error) {
	if v.shown() {
		return v.Blobs.Read(ref)
	}
	return v.Blobs.Original(ref)
}

// Decode reads stored JSON. The zero protocol.Ref leaves value as it is.
func (v Values) Decode(ref protocol.Ref, value any) error {
	text, err := v.text(ref)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), value)
}

func (v Values) fileOf(text protocol.Ref) (string, error) {
	switch step := v.Step; {
	case v.reader == ForGate:
		return v.Scratch(text)
	case v.shown() || step != nil && step.Agent != nil: // what an agent reads goes to its vendor
		return v.Blobs.File(text)
	default:
		return v.Blobs.OriginalFile(text)
	}
}

// Render fills a template in.
func (v Values) Render(t flow.Template) (string, error) { return t.Render(v.Lookup) }

// Lookup is a flow.Lookup.
func (v Values) Lookup(ref flow.Ref) (any, error) {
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
	if ref.Source == flow.FromEnv && v.reader == ForModel {
		return v.Place(value), nil
	}
	return value, nil
}

// whole returns the value that ref starts at, and the path that is left to follow.
func (v Values) whole(ref flow.Ref) (value any, path []string, err error) {
	launch := v.Launch
	switch ref.Source {
	case flow.FromStep:
		value, err = v.ofStep(ref.Name, ref.Path[0])
		return value, ref.Path[1:], err
	case flow.FromTask:
		value, err = v.task()
	case flow.FromInput:
		value, err = v.input(ref.Name)
	case flow.FromItem:
		value, err = v.Item()
	case flow.FromRound:
		value = float64(launch.Round)
	case flow.FromRun:
		value = v.RunID
	case flow.FromEnv:
		if value = v.Getenv(ref.Name); value == "" {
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

func (v Values) task() (string, error) {
	task, err := v.text(v.Frame.Task)
	return v.unmarked(task), err
}

func (v Values) input(name string) (any, error) {
	var inputs map[string]any
	if err := v.Decode(v.Frame.Inputs, &inputs); err != nil {
		return nil, err
	}
	value, given := inputs[name]
	if !given {
		// An input that was added to the flow after the run began.
		for _, declared := range v.Flow.Inputs {
			if declared.Name == name && declared.Default != nil {
				return *declared.Default, nil
			}
		}
		return nil, fmt.Errorf("the run was given no input %q", name)
	}
	if text, isText := value.(string); isText {
		return cmp.Or(v.Moved[text], v.unmarked(text)), nil
	}
	return value, nil
}

// unmarked serves a run that was stored before texts had cuts. Its task and inputs are a person's own
// words, in which a marker stands for the variable of that name. A sub-flow's may be a model's.
func (v Values) unmarked(text string) string {
	if v.shown() || v.Flow != v.Uncut {
		return text
	}
	return secret.Unmark(text, v.Getenv)
}

// Item is the launch's item.
func (v Values) Item() (item any, err error) {
	if v.Launch.Item == nil {
		return nil, fmt.Errorf("step %s has no item here", v.Launch.Path)
	}
	return item, v.Decode(v.Launch.Item.Value, &item)
}

// openFolder opens the work folder so that no path or link leads out of it.
func (v Values) openFolder() (*os.Root, error) {
	folder, err := v.Folder()
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(folder.Dir)
}

func (v Values) file(name string) (string, error) {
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

func (v Values) ofStep(id, part string) (any, error) {
	source := v.Reads[id]
	ran := source.Status == protocol.OK || source.Status == protocol.Failed
	switch {
	case part == flow.PartStatus:
		return string(source.Status), nil
	case part == flow.PartText && (ran || source.Status == protocol.Skipped):
		i, _ := v.Graph(v.Flow).Index(id)
		return v.WordsOf(v.Flow.Steps[i], source)
	case part == flow.PartFile && (ran || source.Status == protocol.Skipped):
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
func (v Values) jsonOf(source protocol.Source) (value any, err error) {
	text, err := v.text(source.Output.Text)
	if err != nil {
		return nil, err
	}
	if !json.Valid([]byte(text)) {
		text = markdown.Unfenced(text)
	}
	err = json.Unmarshal([]byte(text), &value)
	if err != nil && v.shown() && source.Output.Text.Cuts != "" { // a marker may stand where a number or an object did
		return v.To(ForMachine).jsonOf(source)
	} else if err != nil {
		return nil, fmt.Errorf("the text of step %s is not JSON: %w", source.ID, err)
	}
	return value, nil
}

func (v Values) part(ref protocol.Ref, id, part string) (value any, err error) {
	if ref.Len() == 0 {
		return nil, fmt.Errorf("step %s gave no %s", id, part)
	}
	return value, v.Decode(ref, &value)
}

// WordsOf gives an agent's words exactly. Other text comes from commands, and loses
// its last line ending as it would in a shell's $(...).
func (v Values) WordsOf(step *flow.Step, source protocol.Source) (string, error) {
	text, err := v.text(source.Output.Text)
	if step.Kind != flow.KindAgent {
		text = strings.TrimSuffix(text, "\n")
	}
	return text, err
}

// RenderAll gives each template's text, or all the elements of a list that a
// template stands for alone. literal is applied to every value that is put in.
func (v Values) RenderAll(templates []flow.Template, literal func(string) string) (texts []string, err error) {
	for _, t := range templates {
		if len(t.Parts) == 1 && t.Parts[0].Ref != nil {
			value, err := v.Lookup(*t.Parts[0].Ref)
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
			value, err := v.Lookup(ref)
			return literal(flow.Format(value)), err
		})
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// ValueOf keeps a list or an object whole when the template is nothing but that.
func (v Values) ValueOf(t flow.Template) (any, error) {
	if len(t.Parts) != 1 || t.Parts[0].Ref == nil {
		return v.Render(t)
	}
	value, err := v.Lookup(*t.Parts[0].Ref)
	switch value.(type) {
	case []any, map[string]any:
		return value, err
	default:
		return flow.Format(value), err
	}
}

// notes is the value of a reference to a folder of notes.
func (v Values) notes(dir string) (string, error) {
	root, err := v.openFolder()
	if err != nil {
		return "", err
	}
	defer root.Close()
	if v.shown() {
		return prompt.Notes(root, dir, v.Blobs.Secrets)
	}
	return prompt.Notes(root, dir, nil)
}

package eval

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/format/cases"
	"rein/internal/journal/blob"
	"rein/internal/run"
	"rein/internal/run/record"
	"rein/internal/step/detail"
	"rein/internal/text/textfile"
)

// observed is a run that has stopped, in the terms that a case uses. The first error of reading it is kept in err.
type observed struct {
	*run.Shown
	visits   []visit
	portable func(string) string
	blobs    *blob.Store
	changed  func() ([]string, error) // set in a replay
	refused  string                   // what a replay's commands were kept from
	err      error
}

func observe(shown *run.Shown, runs *run.Service) *observed {
	return &observed{Shown: shown, visits: visitsOf(shown.State), portable: portable(shown, runs), blobs: record.Blobs(shown.Dir)}
}

func (o *observed) read(ref protocol.Ref) string {
	text, err := o.blobs.Read(ref)
	o.err = cmp.Or(o.err, err)
	return o.portable(text)
}

func (o *observed) cause() string {
	if o.Cause == nil {
		return ""
	}
	return string(*o.Cause)
}

func (o *observed) steps() []string {
	steps := []string{}
	for _, v := range o.visits {
		steps = append(steps, v.String())
	}
	return steps
}

func (o *observed) skipped() []string {
	paths := []string{}
	for _, s := range o.Steps {
		if s.Status == protocol.Skipped {
			paths = append(paths, s.Path)
		}
	}
	return paths
}

func (o *observed) paths() (paths []string) {
	for _, s := range o.Steps {
		paths = append(paths, s.Path)
	}
	return paths
}

func (o *observed) result() (string, bool) {
	if o.Result == nil {
		return "", false
	}
	return o.read(o.Result.Ref), true
}

// output is what a step has passed on, or has failed with.
func (o *observed) output(path string) (protocol.Output, bool) {
	u, found := o.State.Unit(path)
	return u.Output, found && (u.Status == protocol.OK || u.Status == protocol.Failed || u.Status == protocol.Waiting)
}

func (o *observed) fields(path string) map[string]string {
	output, _ := o.output(path)
	var values map[string]any
	o.err = cmp.Or(o.err, o.blobs.ReadJSON(output.Fields, &values))
	fields := map[string]string{}
	for name, value := range values {
		fields[name] = o.portable(flow.Format(value))
	}
	return fields
}

// isVerdict reports whether a step's field is a yes or no, or one of a few words, so that no wording changes it.
func (o *observed) isVerdict(path, name string) bool {
	u, found := o.State.Unit(path)
	return found && slices.ContainsFunc(u.Step.Output, func(f flow.Field) bool {
		return f.Name == name && (f.Type == flow.FieldBool || f.Type == flow.FieldChoice)
	})
}

// file reads one of the run's files as it is at the end, less its secrets. No link leads out of the work folder.
func (o *observed) file(name string) (content string, found bool) {
	file, err := os.OpenInRoot(o.Workdir, name)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, textfile.MaxSize))
	texts, unreadable := o.Texts()
	if o.err = cmp.Or(o.err, unreadable); err != nil || unreadable != nil {
		return "", false
	}
	return o.portable(texts.Secrets.String(string(data))), true
}

// matching lists the run's files that a path or a glob names.
func (o *observed) matching(pattern string) []string {
	root, err := os.OpenRoot(o.Workdir)
	if o.err = cmp.Or(o.err, err); err != nil {
		return nil
	}
	defer root.Close()
	if _, err = root.Lstat(pattern); !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return []string{pattern}
	}
	if !strings.Contains(pattern, "*") { // Brackets and braces alone are common in names.
		return nil
	}
	names, err := doublestar.Glob(root.FS(), pattern, doublestar.WithNoFollow())
	o.err = cmp.Or(o.err, err)
	return slices.DeleteFunc(names, func(name string) bool { return !cases.IsPlace(name) })
}

// prompts gives what each step was asked, in order.
func (o *observed) prompts() map[string][]protocol.Ref {
	prompts := map[string][]protocol.Ref{}
	for _, p := range o.State.Passes() {
		if prompt := detail.Of(p).Prompt; prompt.Len() > 0 {
			prompts[p.Path] = append(prompts[p.Path], prompt)
		}
	}
	return prompts
}

// why tells a person where and why the run stopped, if it did not end well.
func (o *observed) why() string {
	why := o.Message
	if o.At != "" {
		why = o.At + ": " + why
	}
	for _, p := range slices.Backward(o.Passes) {
		if p.Path == o.At && o.Status != engine.RunOK {
			for _, note := range p.Notes {
				why += "\n" + note
			}
			break
		}
	}
	return o.portable(why)
}

package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rein/internal/engine"
	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/journal/blob"
	"rein/internal/text/plain"
)

// Job is a job of a run, with the words by which people know it.
type Job struct {
	engine.Unit
	Name string // one short line
	Text string
}

// Within reports whether a path is that of a unit, or of something beneath it. Everything is within the run itself.
func Within(path, unit string) bool {
	rest, found := strings.CutPrefix(path, unit)
	return found && (unit == "" || rest == "" || rest[0] == '/' || rest[0] == '[')
}

// JobsOf lists a run's jobs in the order of the flow. Those that their if skipped are left out.
func JobsOf(run *engine.Run, blobs *blob.Store) (jobs []Job, err error) {
	for _, u := range run.Units() {
		isPart := len(jobs) > 0 && Within(u.Path, jobs[len(jobs)-1].Path)
		if u.Item == nil || !u.Step.KeepGoing || u.Status == protocol.Skipped || isPart {
			continue
		}
		job, err := named(u, blobs)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func named(u engine.Unit, blobs *blob.Store) (Job, error) {
	const longestName = 100
	var item any
	if err := blobs.ReadJSON(u.Item.Value, &item); err != nil {
		return Job{}, fmt.Errorf("reading the job %s: %w", u.Path, err)
	}
	text := flow.Format(item)
	fields, _ := item.(map[string]any)
	name := text
	for _, key := range []string{"task", "name", "title"} {
		if value, isText := fields[key].(string); isText {
			name = value
		}
	}
	name, _, _ = strings.Cut(strings.TrimSpace(name), "\n")
	return Job{Unit: u, Name: cmp.Or(plain.Clip(strings.TrimSpace(name), longestName), u.Path), Text: text}, nil
}

// itemName is the name of the outermost item that holds a step, or is that step. It is empty if that cannot be read.
func itemName(run *engine.Run, blobs *blob.Store, path string) string {
	u, found := run.Unit(path[:strings.IndexByte(path, ']')+1])
	if !found || u.Item == nil {
		return ""
	}
	job, _ := named(u, blobs)
	return job.Name
}

// FindJob gives the path of the job that a person means by its path, its index, its text, or a part of that text.
func FindJob(run *engine.Run, blobs *blob.Store, name string) (path string, err error) {
	jobs, err := JobsOf(run, blobs)
	if err != nil {
		return "", err
	}
	if len(jobs) == 0 {
		return "", fmt.Errorf("there is no job %q: this run has no jobs", name)
	}
	part := strings.ToLower(strings.TrimSpace(name))
	_, notNumber := strconv.Atoi(name)
	for _, means := range []func(Job) bool{
		func(j Job) bool { return j.Path == name },
		func(j Job) bool { return j.Text == name || j.Name == name || strconv.Itoa(j.Item.Index) == name },
		// An index that is out of range must not find some other job by a digit of its text.
		func(j Job) bool {
			return part != "" && notNumber != nil && strings.Contains(strings.ToLower(j.Text), part)
		},
	} {
		found := slices.DeleteFunc(slices.Clone(jobs), func(j Job) bool { return !means(j) })
		if len(found) == 1 {
			return found[0].Path, nil
		} else if len(found) > 1 {
			return "", fmt.Errorf("%q could mean several jobs; name one by its path:%s", name, listed(found))
		}
	}
	return "", fmt.Errorf("there is no job %q; the run has these:%s", name, listed(jobs))
}

func listed(jobs []Job) (lines string) {
	const most = 20
	for _, j := range jobs[:min(len(jobs), most)] {
		lines += "\n" + j.Path + "  " + j.Name
	}
	if len(jobs) > most {
		lines += fmt.Sprintf("\nand %d more", len(jobs)-most)
	}
	return lines
}

package eval

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/run"
	"rein/internal/sys/paths"
)

// These stand in a case for what differs from one machine, or one run, to the next.
const (
	projectMark = "[project folder]"
	homeMark    = "[home folder]"
	passingMark = "[a file of the run]"
	runMark     = "[run id]"
)

// places is what the marks of a case stand for in one run.
type places struct{ replacer *strings.Replacer }

func (c *caseFile) placesIn(workdir string) places {
	return places{strings.NewReplacer(projectMark, workdir, homeMark, c.of.runs.Getenv("HOME"))}
}

func (p places) expand(text string) string { return p.replacer.Replace(text) }

func (p places) expandAll(texts map[string]string) map[string]string {
	texts = maps.Clone(texts)
	for name, text := range texts {
		texts[name] = p.expand(text)
	}
	return texts
}

func (p places) expandEdits(edits flow.Edits) flow.Edits {
	edits.Writes = p.expandAll(edits.Writes)
	return edits
}

// portable gives the function that puts marks in place of a run's own id and folders.
func portable(shown *run.Shown, runs *run.Service) func(string) string {
	type root struct{ path, mark string }
	var roots []root
	add := func(mark string, dirs ...string) {
		for _, dir := range dirs {
			if filepath.IsAbs(dir) && dir != filepath.Dir(dir) {
				roots = append(roots, root{filepath.Clean(dir), mark}, root{paths.Resolve(dir), mark})
			}
		}
	}
	add(projectMark, shown.Workdir, shown.Checkout)
	add(passingMark, filepath.Dir(filepath.Dir(shown.Dir)))
	add(homeMark, runs.Getenv("HOME"))
	slices.SortStableFunc(roots, func(a, b root) int { return len(b.path) - len(a.path) })
	const rest = "[^\\s\"'`:,;()<>\\[\\]]*"
	var choices []string
	for _, r := range roots {
		choices = append(choices, regexp.QuoteMeta(r.path))
	}
	choices = append(choices, regexp.QuoteMeta(filepath.Join(os.TempDir(), "rein-"))+`[\w-]*`)
	local := regexp.MustCompile(`(^|[^\w./-]|file://)(` + strings.Join(choices, "|") + ")(" + rest + ")")

	return func(text string) string {
		text = local.ReplaceAllStringFunc(text, func(found string) string {
			parts := local.FindStringSubmatch(found)
			before, tail := parts[1], parts[3]
			i := slices.IndexFunc(roots, func(r root) bool { return r.path == parts[2] })
			switch {
			case i < 0 || roots[i].mark == passingMark:
				return before + passingMark
			case strings.Trim(tail, ".") == "" || tail[0] == '/':
				return before + roots[i].mark + tail
			default: // It is a neighbour, whose name only starts alike.
				return before + strings.Replace(parts[2], runs.Getenv("HOME")+"/", homeMark+"/", 1) + tail
			}
		})
		return strings.ReplaceAll(text, shown.ID, runMark)
	}
}

package library

import (
	"io/fs"
)

// Demonstration is all that a flow needs in order to run with no model and no project.
type Demonstration struct {
	Files   map[string]string // the project, by slash-separated path
	Task    string
	Inputs  map[string]string
	Replies map[string][]Reply // the fake provider's script
}

// Reply is a scripted answer. It is not a flow.Reply, since package flow depends on
// this one for its prices.
type Reply struct {
	Say    string
	Writes map[string]string
}

// Demo returns the demonstration of a built-in flow, if it has one.
func Demo(flowName string) (demo Demonstration, ok bool) {
	if flowName != "fix-with-test" {
		return Demonstration{}, false
	}
	const dir = "demo/fix-with-test/"
	return Demonstration{
		Files:  filesUnder(dir + "project"),
		Task:   "add 1 2 prints -1, and should print 3",
		Inputs: map[string]string{"test": "sh tests/run.sh"},
		Replies: map[string][]Reply{
			"tester": {{
				Say:    "tests/add_test.sh checks three sums. Before the patch, add 1 2 gave -1 in place of 3.",
				Writes: filesUnder(dir + "tester"),
			}},
			"patcher": {{
				Say:    "add subtracted its second argument. It now adds it, in calc.sh.",
				Writes: filesUnder(dir + "patcher"),
			}},
			"reviewer": {{Say: "VERDICT: ok"}},
		},
	}, true
}

func filesUnder(dir string) map[string]string {
	texts, fsys := map[string]string{}, folder(dir)
	// The files are embedded, so only a folder fails to be read.
	_ = fs.WalkDir(fsys, ".", func(path string, _ fs.DirEntry, err error) error {
		if data, err := fs.ReadFile(fsys, path); err == nil {
			texts[path] = string(data)
		}
		return err
	})
	return texts
}

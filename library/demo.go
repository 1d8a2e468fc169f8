package library

import (
	"io/fs"
)

// Demonstration is all that a flow needs in order to run with no model and no project.
type Demonstration struct {
	Files   map[string]string // the project, by slash-separated path
	History []Commit          // oldest first; with none, the project is not a repository
	Task    string            // empty for a flow that takes none
	Inputs  map[string]string
	Replies map[string][]Reply // the fake provider's script
}

// Commit is a change in a demonstration's history. Its author and time are fixed, so its hash is too.
type Commit struct {
	Message string
	Files   map[string]string
	Tag     string
}

// Reply is a scripted answer. It is not a flow.Reply, since package flow depends on
// this one for its prices.
type Reply struct {
	Say    string
	Writes map[string]string
}

var demos = map[string]func() Demonstration{
	"fix-with-test": fixDemo, "repo-audit": auditDemo, "ops-check": opsDemo, "release-notes": notesDemo, "summarise-and-check": summaryDemo,
}

// Demo returns the demonstration of a built-in flow, if it has one.
func Demo(flowName string) (demo Demonstration, ok bool) {
	if demos[flowName] == nil {
		return Demonstration{}, false
	}
	return demos[flowName](), true
}

const approval = "VERDICT: ok"

func fixDemo() Demonstration {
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
			"reviewer": {{Say: approval}},
		},
	}
}

// In each demonstration below, the first answer makes something up, so that a gate is seen to catch it.

func auditDemo() Demonstration {
	const (
		purpose = "backup.sh replaces the last backup with a new copy of the data.\n\n"
		wipes   = "- **high** `backup.sh:3`: with BACKUP unset, this empties the root folder. Write ${BACKUP:?}.\n"
		hides   = ": a failed copy is reported as done, and the old backup is gone by then. Copy first, and stop on an error.\n"
		found   = wipes + "- **medium** `backup.sh:4`" + hides
	)
	return Demonstration{
		History: []Commit{{Message: "Add a backup script", Files: filesUnder("demo/repo-audit")}},
		Replies: map[string][]Reply{
			"worker":   {{Say: purpose + wipes + "- **medium** `backup.sh:40`" + hides}, {Say: purpose + found}},
			"merge":    {{Say: "## What it does\n\n" + purpose + "## Findings\n\n" + found}},
			"reviewer": {{Say: approval}},
		},
	}
}

func opsDemo() Demonstration {
	report := func(place string) Reply {
		return Reply{Say: "## Act now\n- `" + place + "` | The disk has been full since 02:10, and 3 orders were not saved. " +
			"Free space, and enter them again.\n\n" +
			"## Watch\nNothing.\n\n## Noise\n- `shop.out:2` | One mail was slow, and its retry worked.\n"}
	}
	return Demonstration{
		Files: filesUnder("demo/ops-check"), Inputs: map[string]string{"logs": "logs"},
		Replies: map[string][]Reply{"worker": {report("disk.log:1"), report("shop.out:6")}, "reviewer": {{Say: approval}}},
	}
}

func notesDemo() Demonstration {
	const notes = "## Added\n- Orders can be exported as CSV. [3d4a3584]\n\n## Fixed\n- An empty basket no longer crashes the checkout. [70e465a3]\n"
	change := func(message, file string) Commit {
		return Commit{Message: message, Files: map[string]string{file: message + "\n"}}
	}
	return Demonstration{
		History: []Commit{
			{Message: "Open the shop", Files: map[string]string{"shop.txt": "Open\n"}, Tag: "v1.0.0"},
			change("Export orders as CSV", "export.txt"),
			change("Tidy the build", "build.txt"),
			change("Fix a crash on an empty basket", "basket.txt"),
		},
		Replies: map[string][]Reply{
			"worker":   {{Say: notes + "- The shop is twice as fast. [0123abcd]\n"}, {Say: notes}},
			"reviewer": {{Say: approval}},
		},
	}
}

func summaryDemo() Demonstration {
	const date = `- The launch waits for the payment tests, until 4 May at least. | "we will not ship before 4 May"` + "\n"
	return Demonstration{
		Files: filesUnder("demo/summarise-and-check"), Inputs: map[string]string{"path": "notes"},
		Replies: map[string][]Reply{
			"worker": {
				{Say: date + `- The price will rise. | "the price has to rise"` + "\n"},
				{Say: date + `- A higher price is possible, and not decided. | "the price may have to rise, but nothing was decided"` + "\n"},
			},
			"reviewer": {{Say: approval}},
		},
	}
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

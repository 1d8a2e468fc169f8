// Package folder reads a flow folder into the model: flow.yaml, a Markdown prompt
// for each role, and instructions.md. It reports what is wrong with the files'
// form; package check judges what they mean.
package folder

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/text/diag"
	"rein/internal/text/yamlnode"
)

// Source is a flow folder.
type Source struct {
	FS   fs.FS  // rooted at the folder
	Dir  string // what messages and positions call the folder
	Name string // the flow's name; by default the last part of Dir
	File string // by default flow.yaml or flow.yml, in any letter case
}

// Library is a folder of Markdown files that flows share, such as a ROLE.md for each of some roles.
type Library struct {
	FS  fs.FS
	Dir string // what messages and positions call the folder
}

// Options is what a flow is read with.
type Options struct {
	Roles     []Library         // in order of precedence; a missing folder counts as empty
	Fragments []Library         // folders of texts for every agent, in the same way
	Files     map[string]string // text to read in place of the folder's files, by slash-separated path
}

type loader struct {
	reader
	flow      *flow.Flow
	folder    *Files
	libraries []*Files

	ids      map[string]bool
	names    flow.Names
	speller  diag.Speller // of ids and the built-in names
	defaults stepDefaults

	instructions prompt
	fragments    fragments
}

// stepDefaults are the flow's settings for steps that have none of their own.
type stepDefaults struct {
	timeout  time.Duration
	attempts int
}

// Load reads as much of a flow as it can, and returns every problem that it meets.
// The flow is never nil, and has no steps when its file cannot be parsed.
func Load(src Source, opts Options) (*flow.Flow, diag.List) {
	l := &loader{
		flow:    &flow.Flow{Name: cmp.Or(src.Name, filepath.Base(src.Dir)), SendBacks: flow.DefaultSendBacks},
		folder:  NewFiles(src.FS, src.Dir, opts.Files),
		ids:     map[string]bool{},
		speller: diag.Speller{Words: slices.Clone(flow.ReservedIDs)},
	}
	l.names = flow.Names{IsStep: func(id string) bool { return l.ids[id] }, Nearest: l.speller.Suggest}
	for _, library := range opts.Roles {
		l.libraries = append(l.libraries, NewFiles(library.FS, library.Dir, nil))
	}
	if root := l.parse(l.folder.flowFile(src.File)); root != nil {
		l.read(root, opts.Fragments)
	}
	return l.flow, l.Problems.Sorted()
}

func (l *loader) parse(name string) *yamlnode.Node {
	file, err := l.folder.open(name)
	l.flow.Pos = diag.Pos{File: l.folder.Display(name)}
	if errors.Is(err, fs.ErrNotExist) {
		l.add(diag.Errorf(l.flow.Pos, "missing_file", "there is no such file").WithHint("a flow is a folder with a flow.yaml; `rein new NAME` starts one"))
		return nil
	} else if err != nil {
		l.add(diag.Unreadable(l.flow.Pos, l.flow.Pos.File, err))
		return nil
	}
	l.flow.Pos = diag.Pos{File: file.Path, Line: 1, Column: 1}
	root, problems := yamlnode.Parse(file.Path, file.Text)
	l.add(problems...)
	return root
}

func tooManySteps(pos diag.Pos) diag.Problem {
	return diag.Errorf(pos, "too_many_steps", "the flow has more steps than the limit of %d", flow.MaxSteps).
		WithHint("repeat a step with each, or split the flow")
}

func (l *loader) read(root *yamlnode.Node, fragments []Library) {
	f, top := l.flow, l.block(root, &flow.Language().Flow)
	drafts := l.verified(top, l.draftSteps(top.get("steps")))
	for _, d := range drafts {
		l.ids[d.step.ID], l.speller.Words = true, append(l.speller.Words, d.step.ID)
	}
	f.Title, f.Description = l.Text(top.get("name")), l.Text(top.get("description"))
	f.Inputs = l.inputs(top.get("inputs"))
	f.Promises = l.promises(top.get("promises"))
	f.Result, f.Commit = l.template(top.get("result")), l.template(top.get("commit"))
	l.limits(top)
	f.Provider = l.provider(top.get("provider"))
	f.Tiers = l.tiers(top.get("tiers"), drafts)
	f.Workdir, f.Worktree = l.Text(top.get("workdir")), l.Bool(top.get("worktree"))
	f.Context = l.context(top.get("context"))
	f.Day, f.Triggers = l.word(top.get("schedule")), l.triggers(top)
	if journal := top.get("journal"); !l.Bool(top.or("journal")) {
		l.add(diag.Warnf(journal.KeyPos, "no_effect", "journal has no effect: every run is recorded and can be resumed").WithHint("remove it"))
	}
	l.instructions = l.promptFile(l.folder, "instructions.md", f.Pos)
	f.Instructions = l.instructions.template
	if slices.ContainsFunc(drafts, func(d draft) bool { return d.step.Kind == flow.KindAgent }) {
		l.fragments = l.readFragments(fragments)
	}
	for _, d := range drafts {
		l.inStep(d.step, func() { l.fill(d) })
		f.Steps = append(f.Steps, d.step)
	}
	l.link(drafts)
}

func (l *loader) limits(top block) {
	f := l.flow
	f.Limits = meter.Amount{
		USD:    l.maxCost(top.get("max_cost")),
		Tokens: int64(l.Int(top.get("max_tokens"), 0)),
		Calls:  int64(l.Int(top.get("max_calls"), 0)),
	}
	f.SendBacks, f.Workers = l.Int(top.or("send_backs"), 0), l.Int(top.get("workers"), 1)
	f.Serial = l.Bool(top.get("serial"))
	f.Deadline = l.timeout(top.get("deadline"))
	f.OnLimit = flow.OnLimit(top.choice("on_limit"))
	for _, name := range top.get("pass_env").Items() {
		f.PassEnv = append(f.PassEnv, l.Text(name))
	}
	f.Watch, f.Incidental = l.watch(top.get("watch")), l.watch(top.get("incidental"))
	l.defaults = stepDefaults{timeout: l.timeout(top.get("timeout")), attempts: l.attempts(top.get("retries"))}
}

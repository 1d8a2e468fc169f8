// Package step does one launch of a step of any kind, with its snapshots, sandbox
// and gates, and reports what came of it. What happens next is the engine's business.
package step

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/flow"
	"rein/internal/git/private"
	"rein/internal/git/repo"
	"rein/internal/git/workspace"
	"rein/internal/journal/blob"
	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/step/commitmsg"
	"rein/internal/step/confine"
	"rein/internal/step/detail"
	"rein/internal/step/fail"
	"rein/internal/step/media"
	"rein/internal/step/risk"
	"rein/internal/step/roster"
	"rein/internal/step/values"
	"rein/internal/suite/evidence"
	"rein/internal/text/secret"
)

// Runner does the launches of one run. It is safe for concurrent use.
type Runner struct {
	RunID   string
	Dir     string    // the run's folder
	Started time.Time // when the run began
	Flow    *flow.Flow
	Blobs   *blob.Store
	Home    string // rein's state folder
	Folders Folders
	Trees   *repo.Folder // reads the trees of any folder
	Tests   *evidence.Harness
	Copies  *private.Pool // in which agents and their gates work
	Guard   *confine.Guard
	Roster  *roster.Roster
	Media   *media.Registry
	Prices  *meter.Prices
	Secrets *secret.Redactor
	Watcher Watcher

	Env     []string                   // of every child process
	Getenv  func(string) string        // what a flow's own references to variables read
	Servers map[string]provider.Server // the MCP servers that a step may name
	Tools   map[string][]string        // the commands that a step may name
	Suites  []string                   // the test commands that the settings name
	// Patience is how long a vendor's outage is waited for, and Silence how long an agent may say nothing. Zero is the default.
	Patience, Silence time.Duration
	// Moved maps a path that the run was given as an input to where that file is now.
	Moved map[string]string
	// OwnGates is set for one of rein's own flows, whose gates are rein itself. They confine what they run.
	OwnGates bool
	// MayRunTool refuses a tool whose script in dir has changed since it was trusted.
	MayRunTool func(name, dir string) error
	// Project gives what the project has set up for an agent program that works in dir, and why any of it is left out.
	Project func(program, dir string) (provider.Project, []error)
	// Trusted is set when the user has allowed hooks or MCP servers of the project's.
	Trusted bool
	// Rehearsal is set when the fake provider was chosen for the whole run.
	Rehearsal bool
	// Unscripted is set for a rehearsal that was given no replies to play.
	Unscripted bool
	// Uncut is set for a run that began before texts said where their secrets were.
	Uncut bool
	// StandIn, if it is set, gives the results of some commands.
	StandIn StandIn
	// Roaming is set when a step's next launch may be on another machine.
	Roaming bool
	// Courier does the launches that deliver the run's work, and says why if one fails.
	Courier func(context.Context, Errand) *protocol.Failure
	// Rank ranks the files of a folder by risk.
	Rank func(ctx context.Context, server *flow.ContextServer, dir string) (risk.Ranking, error)

	shared   shared
	merging  sync.Mutex
	logOnce  sync.Once
	subjects commitmsg.Log
	vendors  provider.Vendors
	graphs   sync.Map // *flow.Flow to *flow.Graph
	rankings sync.Map // *flow.ContextServer to func() (risk.Ranking, error)
}

// Folders gives steps their work folders. A chain names one by the worktrees that
// lead to it; the empty chain is the run's own. Watched files go into a step's worktree
// and come back from it, even if git ignores them.
type Folders interface {
	Open(ctx context.Context, chain []string, watched ...string) (*repo.Folder, error)
	// Commits reports whether a folder is rein's own.
	Commits(chain []string) bool
	// Commit commits a folder's changes, if the folder is rein's own.
	Commit(ctx context.Context, chain []string, message string) (commit string, err error)
	// MergeBack brings a worktree's changes into the folder that it was made from. A
	// conflict wraps a *repo.ConflictError, and changes nothing.
	MergeBack(ctx context.Context, chain []string, landing workspace.Landing) error
}

// Link is a running step's line to the engine.
type Link interface {
	meter.Account
	// Note returns when the note is durable.
	Note(ctx context.Context, key, value string) error
}

// Watcher follows the steps as they work. Secrets are already removed.
type Watcher interface {
	Prompted(launch *protocol.Launch, prompt string)
	Said(launch *protocol.Launch, text string)
}

// job is one launch being done.
type job struct {
	*Runner
	launch  *protocol.Launch
	link    Link
	folders launchFolders
	values  values.Values
	step    *flow.Step // nil for the run itself

	result        protocol.Result
	detail        detail.Detail
	tests         testState
	copy          *privateCopy // nil until the launch needs one
	withheld      []string     // the names of the variables that its commands did not get
	commandFailed bool         // a failure may be that of a confined command
	recalled      bool         // its agent answered in a launch that was cut off
	scratch       []string     // temporary files and folders
	placed        placed

	notesMu sync.Mutex // a provider may checkpoint from a goroutine of its own
	notes   map[string]string
}

// Do implements host.Steps.
func (r *Runner) Do(ctx context.Context, launch *protocol.Launch, link Link) protocol.Result {
	return r.DoIn(ctx, r.Folders, launch, link)
}

// DoIn is Do with folders of the launch's own.
func (r *Runner) DoIn(ctx context.Context, folders Folders, launch *protocol.Launch, link Link) protocol.Result {
	j := r.newJob(ctx, folders, launch, link)
	j.result.Ending = protocol.EndDone
	if err := j.doPhase(ctx); err != nil {
		j.endIn(ctx, err)
	}
	if j.result.Ending != protocol.EndCutOff {
		delete(j.notes, noteAnswer)
	}
	j.returnCopy()
	j.remarkOnWithheld()
	j.remarkOnFolders()
	j.findRedoTarget()
	j.passEvidenceOn()
	for _, path := range j.scratch {
		os.RemoveAll(path)
	}
	if len(j.notes) > 0 {
		j.result.Notes = j.notes
	}
	j.result.Record = j.record()
	return j.result
}

// record is the launch's detail without its secrets, or nil if it has none.
func (j *job) record() json.RawMessage {
	detail, _ := json.Marshal(j.detail) // It is plain data.
	if len(detail) == len("{}") {
		return nil
	}
	clean, _ := j.Secrets.JSON(string(detail))
	return json.RawMessage(clean)
}

func (r *Runner) newJob(ctx context.Context, folders Folders, launch *protocol.Launch, link Link) *job {
	j := &job{Runner: r, folders: launchFolders{Folders: folders, watched: r.Flow.Watched()}, launch: launch, link: link, notes: map[string]string{}}
	maps.Copy(j.notes, launch.Notes)
	if launch.Step >= 0 {
		j.step = r.flowAt(launch.Flow).Steps[launch.Step]
	}
	j.read(ctx)
	return j
}

func (r *Runner) flowAt(key string) *flow.Flow {
	if key == "" {
		return r.Flow
	}
	return r.Flow.Subflows[key]
}

func (r *Runner) graphOf(f *flow.Flow) *flow.Graph {
	graph, ok := r.graphs.Load(f)
	if !ok {
		graph, _ = r.graphs.LoadOrStore(f, flow.NewGraph(f))
	}
	return graph.(*flow.Graph)
}

func (j *job) doPhase(ctx context.Context) error {
	switch j.launch.Phase {
	case protocol.PhaseDo:
		return j.begin(ctx)
	case protocol.PhaseGather:
		if outdated, err := j.checkVerdicts(ctx); outdated || err != nil {
			return err
		}
		return j.gather(ctx)
	case protocol.PhaseRegate:
		return j.regate(ctx)
	case protocol.PhaseConfirm:
		return j.confirm(ctx)
	case protocol.PhaseMerge:
		return j.merge(ctx)
	case protocol.PhaseRestore:
		return j.restore(ctx)
	case protocol.PhasePublish, protocol.PhaseFollow:
		return j.deliver(ctx)
	default:
		return fmt.Errorf("the phase %q is not one that this version of rein knows", j.launch.Phase)
	}
}

func (j *job) endIn(ctx context.Context, err error) {
	if ctx.Err() != nil {
		j.result.Ending = protocol.EndCutOff
		return
	}
	why := fail.From(err)
	why.Message = j.Secrets.String(why.Message)
	if !j.Roaming && !why.Account && j.launch.Phase != protocol.PhaseMerge { // a worker's is gone by now, and a conflict names its own
		why.Worktree = j.folders.worktree
	}
	j.result.Ending, j.result.Failure = protocol.EndFailed, &why.Failure
}

func (j *job) begin(ctx context.Context) error {
	if skip, err := j.skipped(); err != nil || skip {
		j.result.Ending = protocol.EndSkipped
		return cmp.Or(err, j.passInputOn())
	}
	if outdated, err := j.checkVerdicts(ctx); outdated || err != nil {
		return err
	}
	if j.isList() {
		return j.listItems()
	}
	if err := j.readyTests(ctx); err != nil {
		return err
	}
	if err := j.act(ctx); err != nil || j.result.Ending != protocol.EndDone {
		return err
	}
	return j.finishOff(ctx)
}

// finishOff judges work that is done, and commits it if it has its own worktree.
func (j *job) finishOff(ctx context.Context) error {
	if err := j.judge(ctx); err != nil {
		return err
	}
	if j.launch.Worktree == "" {
		j.commitJob(ctx)
		return nil
	}
	return j.commit(ctx)
}

// remark tells a person something that is no failure.
func (j *job) remark(format string, args ...any) {
	j.detail.Notes = append(j.detail.Notes, fmt.Sprintf(format, args...))
}

// remarkOnce adds the remarks that the launch has not made yet.
func (j *job) remarkOnce(remarks ...string) {
	for _, remark := range remarks {
		if !slices.Contains(j.detail.Notes, remark) {
			j.detail.Notes = append(j.detail.Notes, remark)
		}
	}
}

// note keeps a value for the step's next launch, even if rein is killed.
func (j *job) note(ctx context.Context, key, value string) error {
	j.notesMu.Lock()
	j.notes[key] = value
	j.notesMu.Unlock()
	return j.link.Note(ctx, key, value)
}

func (j *job) mark() string { return j.RunID + "/" + j.launch.Path }

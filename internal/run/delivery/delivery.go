// Package delivery is a run's business with a forge: it reads the issues that a run starts from, and does the launches
// that push its branch, open its pull request, and answer that one's checks and reviews.
package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/git/repo"
	"rein/internal/journal/blob"
	"rein/internal/run/summary"
	"rein/internal/step"
	"rein/internal/step/detail"
	"rein/internal/suite/evidence"
	"rein/internal/text/secret"
)

// Courier delivers the work of one run.
type Courier struct {
	RunID   string
	Origin  Origin
	Folders Folders
	Project *repo.Folder // the work folder, in any checkout
	Blobs   *blob.Store
	// Roaming says that the branch is on a worker, where a person can reach it only through the forge.
	Roaming bool
	// Uncommitted says that the run began with other files than those of Origin.Commit, which the branch lacks.
	Uncommitted bool
	// Site finds the forge. It is asked by each launch, so that a login which has been renewed is seen.
	Site func(context.Context) (*forge.Site, error)
	// Source replays the run's journal, into a state that the caller may change.
	Source func() (summary.Source, error)
	// Sleep waits between two looks at the forge.
	Sleep func(context.Context, time.Duration) error
}

// Folders have the run's branches checked out. The methods are those of a workspace.Set.
type Folders interface {
	BranchOf(chain []string) string
	Absorb(ctx context.Context, chain []string, commit, message string) error
	AbsorbWithMarkers(ctx context.Context, chain []string, commit, message string) (conflicts []string, err error)
	Release(ctx context.Context) error
}

// progressNote names the note in which one launch tells the next how each pull request stands.
const progressNote = "delivery"

// progress is what is remembered of one branch. The forge has the rest, so a launch that is killed loses nothing
// that its repeat cannot find there.
type progress struct {
	detail.PullRequest
	Title string `json:"title"` // as rein last wrote it
	// Unfinished lists the commits that were pushed though their flow had stopped short.
	Unfinished []string `json:"unfinished,omitempty"`
	Base       string   `json:"base"`
	Fork       string   `json:"fork"`           // the last commit that it shares with its base
	Read       []string `json:"read,omitempty"` // the comments and failed checks that have been acted on
	Owed       *answer  `json:"owed,omitempty"` // once the revision has been pushed
	// Expected has the checks that earlier commits had, and whether each failed when it last reported.
	Expected map[string]bool `json:"expected,omitempty"`
	Merges   int             `json:"merges,omitempty"` // of a base that had moved
}

// trip is one launch.
type trip struct {
	*Courier
	step.Errand
	site       *forge.Site
	repository forge.Repository // that is to get the work
	target     forge.Repository // that rein pushes to: the same, or the user's fork
	progress   map[string]*progress
	history    func() (summary.Source, error) // is replay, done at most once
}

// errNotGreen is wrapped by the error with which following gives up.
var errNotGreen = errors.New("rein has stopped following it")

// Do does one launch, and says why if it fails.
func (c *Courier) Do(ctx context.Context, errand step.Errand) *protocol.Failure {
	t := &trip{Courier: c, Errand: errand, progress: map[string]*progress{}}
	t.history = sync.OnceValues(t.replay)
	if kept := errand.Notes[progressNote]; kept != "" {
		_ = json.Unmarshal([]byte(kept), &t.progress) // An earlier launch wrote it from this type.
	}
	t.Detail.Proofs = map[string]*evidence.Summary{}
	err := t.do(ctx)
	t.record()
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNotGreen):
		return &protocol.Failure{Cause: protocol.CauseNotGreen, Message: t.withoutSecrets(err.Error())}
	default:
		return &protocol.Failure{Cause: protocol.CauseUndelivered, Message: t.withoutSecrets(err.Error())}
	}
}

func (t *trip) do(ctx context.Context) (err error) {
	if t.site, err = t.Site(ctx); err != nil {
		return err
	}
	if t.repository, err = t.site.Repository(ctx); err != nil {
		return err
	}
	switch {
	case t.Origin.Review != nil:
		return t.postReview(ctx)
	case t.Phase == protocol.PhaseFollow:
		return t.follow(ctx)
	}
	var failures []error // One job's trouble does not keep the others from their pull requests.
	for _, b := range t.Branches {
		if err := t.publish(ctx, b); err != nil && !errors.Is(err, errSentBack) {
			failures = append(failures, fmt.Errorf("%w; the work is kept on the branch %s", err, t.Folders.BranchOf(b.Chain)))
		}
	}
	return errors.Join(failures...)
}

// replay gives the run as it would stand if this launch ended now. Its last pass is then this launch's.
func (t *trip) replay() (summary.Source, error) {
	source, err := t.Source()
	if err != nil {
		return source, err
	}
	_, now := source.Run.Span()
	end := &protocol.Finish{Result: protocol.Result{Ending: protocol.EndCutOff, Delivered: &protocol.Delivered{Bases: t.Outcome.Bases}}}
	_, err = source.Run.Apply(protocol.Event{At: now, Finish: end})
	return source, err
}

// pushTarget makes the fork only once there is something to push.
func (t *trip) pushTarget(ctx context.Context) (_ forge.Repository, err error) {
	if t.target.Name == "" && t.repository.CanPush {
		t.target = t.repository
	} else if t.target.Name == "" {
		t.target, err = t.site.Fork(ctx)
	}
	return t.target, err
}

func (t *trip) record() {
	for _, b := range t.Branches {
		if p := t.progress[b.Job]; p != nil {
			t.Detail.PullRequests = append(t.Detail.PullRequests, p.PullRequest)
		}
	}
	kept, _ := json.Marshal(t.progress) // It is plain data.
	t.Notes[progressNote] = string(kept)
}

func (t *trip) remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(t.Detail.Notes, text) {
		t.Detail.Notes = append(t.Detail.Notes, text)
	}
}

// withoutSecrets also knows the forge's login, which the run's redactor may never have seen.
func (t *trip) withoutSecrets(text string) string {
	if t.site != nil {
		text = secret.Without(text, t.site.Secrets()...)
	}
	return t.Blobs.Secrets.String(text)
}

// inert is a text as it may be posted.
func (t *trip) inert(markdown string) string { return forge.Inert(t.withoutSecrets(markdown)) }

func (p *progress) see(pull forge.PullRequest) {
	p.Number, p.URL, p.State, p.Draft, p.Base = pull.Number, pull.URL, string(pull.State), pull.Draft, pull.Base
}

func (p *progress) isOpen() bool { return p != nil && p.State == string(forge.Opened) }

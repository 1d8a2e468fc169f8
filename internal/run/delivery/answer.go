package delivery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/run/summary"
	"rein/internal/text/plain"
)

// markBegins starts each comment of rein's, and no forge shows it.
const markBegins = "<!-- rein: "

// answer is what a revision owes to those who asked for it.
type answer struct {
	From     string          `json:"from"`  // the commit that they saw
	Round    int             `json:"round"` // tells it from an earlier answer about the same commit
	Read     []string        `json:"read"`  // what it is about, as in progress.Read
	Jobs     []string        `json:"jobs"`  // that were sent back
	Checks   []string        `json:"checks,omitempty"`
	Threads  []forge.Comment `json:"threads,omitempty"`  // one comment of each, without its text
	Comments int             `json:"comments,omitempty"` // that are in no thread
}

func (a *answer) to(c forge.Comment) {
	a.Read = append(a.Read, c.ID)
	switch {
	case c.Thread == "":
		a.Comments++
	case !slices.ContainsFunc(a.Threads, func(other forge.Comment) bool { return other.Thread == c.Thread }):
		a.Threads = append(a.Threads, forge.Comment{ID: c.ID, Thread: c.Thread, Path: c.Path, Line: c.Line})
	}
}

// answer says what came of the feedback, if there was any.
func (t *trip) answer(ctx context.Context, p *progress, b *branch, pull forge.PullRequest) error {
	if p.Owed == nil {
		return nil
	}
	if b.Why != nil {
		return t.answerFailure(ctx, p, pull, b.Why.Cause)
	}
	for _, job := range p.Owed.Jobs {
		if job != b.Job && !slices.ContainsFunc(t.Jobs, func(done protocol.Branch) bool { return done.Job == job }) {
			return t.answerFailedJob(ctx, p, pull, job)
		}
	}
	said, err := b.git.Line(ctx, "log", "--first-parent", "--no-merges", "--reverse", "--format=%B", p.Owed.From+".."+b.head)
	if err != nil {
		return err
	}
	lead := "Revised in " + b.head + "."
	if said == "" {
		lead = "The revision changed nothing."
		if said, err = t.lastWords(b.Job); err != nil {
			return err
		}
	}
	if said != "" {
		lead += " In the agent's words:\n\n" + t.inert(summary.Quoted(said))
	}
	if err := t.reply(ctx, pull, p.Owed, "revised", lead); err != nil {
		return err
	}
	p.Owed = nil
	return nil
}

// lastWords is the latest answer of an agent that does the work, in a job or anywhere, and does not just judge it.
func (t *trip) lastWords(job string) (string, error) {
	source, err := t.history()
	if err != nil {
		return "", err
	}
	for _, p := range slices.Backward(source.Run.Passes()) {
		works := p.Step != nil && p.Step.Agent != nil && !p.Step.Agent.Verdict && len(p.Step.Output) == 0
		if works && p.Result.Called && strings.HasPrefix(p.Path, job) {
			return t.Blobs.Head(p.Result.Output.Text, longestComment)
		}
	}
	return "", nil
}

// answerFailure says that the feedback has not been dealt with. The answer is still owed, since a resume may succeed.
func (t *trip) answerFailure(ctx context.Context, p *progress, pull forge.PullRequest, cause protocol.Cause) error {
	if p.Owed == nil {
		return nil
	}
	return t.reply(ctx, pull, p.Owed, "failed", fmt.Sprintf("The revision stopped short (%s), so this needs a person.", cause))
}

// answerFailedJob is for a job that shares its branch, and whose failure therefore does not stop the flow. A resume
// reads the feedback anew.
func (t *trip) answerFailedJob(ctx context.Context, p *progress, pull forge.PullRequest, job string) error {
	if err := t.reply(ctx, pull, p.Owed, "failed", "The revision failed, so this needs a person."); err != nil {
		return err
	}
	p.Read = slices.DeleteFunc(p.Read, func(key string) bool { return slices.Contains(p.Owed.Read, key) })
	p.Owed = nil
	return fmt.Errorf("the revision of %s for %s has failed, and %w", job, p.URL, errNotGreen)
}

// reply posts in each thread, and once for all else. A reply that is there already, from a launch that was killed,
// is not repeated.
func (t *trip) reply(ctx context.Context, pull forge.PullRequest, owed *answer, kind, text string) error {
	posted, err := t.site.Comments(ctx, pull)
	if err != nil {
		return err
	}
	post := func(to *forge.Comment, key, text string) error {
		mark := t.mark(fmt.Sprintf("%s %d %s %s", kind, owed.Round, short(owed.From), key))
		if isPosted(posted, mark) {
			return nil
		}
		return t.site.Reply(ctx, pull, to, mark+"\n\n"+text)
	}
	elsewhere := owed.Comments
	for i, thread := range owed.Threads {
		if !slices.ContainsFunc(posted, func(c forge.Comment) bool { return c.Thread == thread.Thread }) {
			elsewhere++ // It has been deleted.
		} else if err := post(&thread, fmt.Sprint(i), text); err != nil {
			return err
		}
	}
	if len(owed.Checks) > 0 {
		text += "\n\n" + t.inert("The checks that had failed: "+plain.Some(owed.Checks, 10)+".")
	} else if elsewhere == 0 {
		return nil
	}
	return post(nil, "all", text)
}

func (t *trip) mark(what string) string { return markBegins + t.RunID + " " + what + " -->" }

func isPosted(comments []forge.Comment, mark string) bool {
	return slices.ContainsFunc(comments, func(c forge.Comment) bool { return strings.HasPrefix(c.Body, mark) })
}

package delivery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rein/internal/engine"
	"rein/internal/forge"
	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

// markBegins starts each comment of rein's, and no forge shows it.
const markBegins = "<!-- rein: "

// answer is what a revision owes to those who asked for it.
type answer struct {
	From     string          `json:"from"`  // the commit that they saw
	Round    int             `json:"round"` // tells it from an earlier answer about the same commit
	Checks   []string        `json:"checks,omitempty"`
	Threads  []forge.Comment `json:"threads,omitempty"`  // one comment of each, without its text
	Comments int             `json:"comments,omitempty"` // that are in no thread
}

func (a *answer) to(c forge.Comment) {
	switch {
	case c.Thread == "":
		a.Comments++
	case !slices.ContainsFunc(a.Threads, func(other forge.Comment) bool { return other.Thread == c.Thread }):
		a.Threads = append(a.Threads, forge.Comment{ID: c.ID, Thread: c.Thread, Path: c.Path, Line: c.Line})
	}
}

// answerRevision says what came of the feedback.
func (t *trip) answerRevision(ctx context.Context, p *progress, b *branch, pull forge.PullRequest) error {
	if p.Owed == nil {
		return nil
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
		lead += " In the agent's words:\n\n" + t.inert(markdown.Around("", strings.TrimSpace(said)))
	}
	if err := t.reply(ctx, pull, p.Owed, "revised", lead); err != nil {
		return err
	}
	p.Owed = nil
	return nil
}

// lastWords is the latest answer of an agent that does the work, in a job or anywhere, and does not just judge it.
func (t *trip) lastWords(job string) (string, error) {
	source, err := t.Source()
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
func (t *trip) answerFailure(ctx context.Context, p *progress, why *engine.Failure) error {
	if p.Owed == nil {
		return nil
	}
	pull, err := t.site.PullRequest(ctx, p.Number)
	if err != nil {
		return err
	}
	return t.reply(ctx, pull, p.Owed, "failed", fmt.Sprintf("The revision stopped short (%s), so this needs a person.", why.Cause))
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
	for i, thread := range owed.Threads {
		if err := post(&thread, fmt.Sprint(i), text); err != nil {
			return err
		}
	}
	if len(owed.Checks) > 0 {
		text += "\n\n" + t.inert("The checks that had failed: "+plain.Some(owed.Checks, 10)+".")
	} else if owed.Comments == 0 {
		return nil
	}
	return post(nil, "all", text)
}

func (t *trip) mark(what string) string { return markBegins + t.RunID + " " + what + " -->" }

func isPosted(comments []forge.Comment, mark string) bool {
	return slices.ContainsFunc(comments, func(c forge.Comment) bool { return strings.HasPrefix(c.Body, mark) })
}

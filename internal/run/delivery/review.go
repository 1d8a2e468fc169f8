package delivery

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"rein/internal/engine/protocol"
	"rein/internal/forge"
	"rein/internal/text/plain"
)

// findingLine is how a review begins a finding: its severity, its place and what is wrong.
var findingLine = plain.Pattern("^[-*] +(\\*\\*\\w+\\*\\*) +`([^`]+?):(\\d+)[^`]*`:? *(.*)")

// postReview posts the run's result on the pull request that it has reviewed, once.
func (t *trip) postReview(ctx context.Context) error {
	if t.Why != nil && t.Why.Cause != protocol.CauseRefused {
		return nil
	}
	review, err := t.Blobs.Read(t.Result)
	if err != nil || strings.TrimSpace(review) == "" {
		return err
	}
	pull, err := t.site.PullRequest(ctx, t.Origin.Review.Number)
	if err != nil {
		return err
	}
	posted, err := t.site.Comments(ctx, pull)
	mark := t.mark("review " + strconv.Itoa(t.Revisions))
	if err != nil || isPosted(posted, mark) {
		return err
	}
	var body string
	var notes []forge.LineNote
	if pull.Head == t.Origin.Commit {
		_, folder := t.Project.Whole(ctx)
		body, notes = findingsOf(review, folder)
	} else { // Its lines are no longer those that were read.
		body = fmt.Sprintf("This is a review of %s, and the pull request has changed since.\n\n%s", short(t.Origin.Commit), review)
	}
	for i, note := range notes {
		notes[i].Body = t.mark(fmt.Sprintf("finding %d of review %d", i, t.Revisions)) + "\n\n" + t.inert(note.Body)
	}
	// GitLab takes them one by one, so a launch that was killed may have posted some.
	notes = slices.DeleteFunc(notes, func(note forge.LineNote) bool {
		mark, _, _ := strings.Cut(note.Body, "\n")
		return isPosted(posted, mark)
	})
	if err := t.site.Review(ctx, pull, mark+"\n\n"+t.inert(body), notes); err != nil {
		return err
	}
	t.remark("the review is posted on %s", pull.URL)
	return nil
}

// findingsOf takes out of a review the findings that name a line. Their paths start at folder.
func findingsOf(review, folder string) (rest string, notes []forge.LineNote) {
	inFinding := false
	for line := range strings.Lines(review) {
		switch m := findingLine().FindStringSubmatch(line); {
		case m != nil:
			number, _ := strconv.Atoi(m[3])
			notes, inFinding = append(notes, forge.LineNote{Path: path.Join(folder, m[2]), Line: number, Body: m[1] + ": " + m[4] + "\n"}), true
		case inFinding && (strings.HasPrefix(line, " ") || strings.TrimSpace(line) == ""):
			notes[len(notes)-1].Body += strings.TrimPrefix(line, "  ")
		default:
			rest, inFinding = rest+line, false
		}
	}
	return rest, notes
}

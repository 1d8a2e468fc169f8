package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rein/internal/text/plain"
)

// base is what the three forges have in common.
type base struct {
	*client
	at      place
	longest int
	// canWrite asks the forge about the author of a text.
	canWrite func(ctx context.Context, user user) (bool, error)
	writers  sync.Map // of user to access
}

type user struct {
	name string
	id   int64
}

type access struct {
	writer bool
	asked  time.Time
}

// remembered is how long an answer about a user's access is used. A run may outlast the access.
const remembered = 15 * time.Minute

func (b *base) LongestBody() int { return b.longest }

func ownerOf(name string) string {
	owner, _, _ := strings.Cut(name, "/")
	return owner
}

func (b *base) author(ctx context.Context, u user) (Author, error) {
	if known, ok := b.writers.Load(u); ok && time.Since(known.(access).asked) < remembered {
		return Author{u.name, known.(access).writer}, nil
	}
	if u.id <= 0 { // it was deleted, or its text was imported
		return Author{Name: u.name}, nil
	}
	writer, err := b.canWrite(ctx, u)
	if err != nil {
		return Author{}, err
	}
	b.writers.Store(u, access{writer, time.Now()})
	return Author{u.name, writer}, nil
}

// remark is a comment whose author's access is not yet known.
type remark struct {
	Comment
	by user
}

func newRemark(kind string, id int64, by user, body string, at time.Time) remark {
	return remark{Comment{ID: idOf(kind, id), Body: body, At: at}, by}
}

// idOf keeps apart the numbers of different kinds of comment or check.
func idOf(kind string, id int64) string { return kind + "-" + strconv.FormatInt(id, 10) }

func splitID(whole string) (kind string, id int64) {
	kind, digits, _ := strings.Cut(whole, "-")
	id, _ = strconv.ParseInt(digits, 10, 64) // idOf wrote it.
	return kind, id
}

// comments puts remarks in order, with their authors.
func (b *base) comments(ctx context.Context, remarks []remark) (all []Comment, err error) {
	for _, r := range remarks {
		if strings.TrimSpace(r.Body) == "" {
			continue
		}
		if r.Author, err = b.author(ctx, r.by); err != nil {
			return nil, err
		}
		all = append(all, r.Comment)
	}
	slices.SortStableFunc(all, func(a, b Comment) int { return a.At.Compare(b.At) })
	return all, nil
}

// topic is an issue as a forge lists it, without its comments or its author's access.
type topic struct {
	Issue
	by     user
	labels []string
	isPull bool
}

// issue reads an issue and its comments, each with a function.
func (b *base) issue(ctx context.Context, number int, read func() (topic, error), list func() ([]remark, error),
) (Issue, error) {
	t, err := read()
	switch {
	case err != nil:
		return Issue{}, fmt.Errorf("issue %d of %s: %w", number, b.at.name, err)
	case t.isPull:
		return Issue{}, fmt.Errorf("%w: %d of %s is a pull request, not an issue", ErrNotFound, number, b.at.name)
	case t.Number != number: // GitHub redirects, and that number means something else here
		return Issue{}, fmt.Errorf("%w: issue %d of %s has moved to %s", ErrNotFound, number, b.at.name, t.URL)
	}
	if t.Author, err = b.author(ctx, t.by); err != nil {
		return Issue{}, err
	}
	remarks, err := list()
	if err == nil {
		t.Comments, err = b.comments(ctx, remarks)
	}
	return t.Issue, err
}

// labelFilter is empty for a label with a comma, which all three forges take to part two labels.
func labelFilter(label string) []string {
	if strings.Contains(label, ",") {
		return nil
	}
	return []string{label}
}

// labelled looks at the labels itself. Gitea ignores one that it does not know, and GitLab gives "None" and "Any"
// meanings of their own.
func labelled(topics []topic, label string) (numbers []int) {
	for _, t := range topics {
		if !t.isPull && slices.ContainsFunc(t.labels, func(l string) bool { return strings.EqualFold(l, label) }) {
			numbers = append(numbers, t.Number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (b *base) noPull(branch string) error {
	return fmt.Errorf("%w: %s has no pull request from %s", ErrNotFound, b.at.name, branch)
}

// open makes a pull request, unless find comes upon an open one before the request or after a failure.
func (b *base) open(ctx context.Context, find func() (PullRequest, error),
	create func(context.Context) (PullRequest, error),
) (pull PullRequest, err error) {
	exists := func() (bool, error) {
		found, err := find()
		if errors.Is(err, ErrNotFound) {
			return false, nil
		}
		pull = found
		return found.State == Opened, err
	}
	if there, err := exists(); there || err != nil {
		return pull, err
	}
	made, err := create(needs{landed: exists}.in(ctx))
	if status := statusOf(err); status == http.StatusConflict || status == http.StatusUnprocessableEntity {
		if there, _ := exists(); there {
			return pull, nil
		}
	}
	if errors.Is(err, errLanded) {
		return pull, nil
	}
	return made, err
}

// post adds a text once. If the reply is lost, the list says whether it has one more such text than it had.
func (b *base) post(ctx context.Context, text string, list func() ([]remark, error), send func(context.Context) error,
) error {
	count := func() (n int, err error) {
		all, err := list()
		for _, r := range all {
			if slices.Equal(strings.Fields(r.Body), strings.Fields(text)) {
				n++
			}
		}
		return n, err
	}
	before, err := count()
	if err != nil {
		return err
	}
	landed := func() (bool, error) {
		now, err := count()
		return now > before, err
	}
	if err = send(needs{landed: landed}.in(ctx)); errors.Is(err, errLanded) {
		return nil
	}
	return err
}

// await waits for a fork that is still being made.
func (b *base) await(ctx context.Context, name string, ready func() (bool, error)) error {
	for wait := b.weather.begin(); ; {
		if done, err := ready(); done || err != nil {
			return err
		}
		if err := wait.after(ctx, fmt.Errorf("the fork %s is still being made", name), 0, false); err != nil {
			return err
		}
	}
}

var draftPrefix = plain.Pattern(`(?i)^(?:\s*(?:draft:|wip:|\[draft\]|\[wip\]|\(draft\)))+\s*`)

// title is one line that every forge takes, with the prefix if it is a draft's.
func (p Proposal) title(prefix string) string {
	const longest = 240
	title := plain.Clip(draftPrefix().ReplaceAllString(strings.Join(strings.Fields(p.Title), " "), ""), longest)
	if p.Draft {
		return prefix + title
	}
	return title
}

// finished completes a pull request from what the forge calls its state. Its refs are under refs/folder.
func (p PullRequest) finished(state string, merged bool, folder string) PullRequest {
	title := draftPrefix().ReplaceAllString(p.Title, "")
	p.Title, p.Draft = title, p.Draft || title != p.Title
	p.HeadRef = fmt.Sprintf("refs/%s/%d/head", folder, p.Number)
	switch {
	case merged:
		p.State = Merged
	case state == "closed":
		p.State = Closed
	default:
		p.State = Opened
	}
	return p
}

// verdictOf takes a state that waits for a person, and one that it does not know, for pending.
func verdictOf(state string) Verdict {
	switch state {
	case "success", "neutral", "skipped", "warning":
		return Passed
	case "failure", "failed", "error", "timed_out", "startup_failure", "cancelled", "canceled":
		return Failed
	default:
		return Pending
	}
}

var logNoise = plain.Pattern(`(?m)section_(?:start|end):\d+:\S+\r|\r$|^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

// log reads a job's output without its colours and times. One that has expired or is hidden gives the summary.
func (b *base) log(ctx context.Context, check Check, read func(context.Context) (string, error)) (string, error) {
	text, err := read(needs{text: longestLog}.in(ctx))
	if hidden(err) || err == nil && text == "" {
		return check.Summary, nil
	}
	return logNoise().ReplaceAllString(plain.WithoutColour(text), ""), err
}

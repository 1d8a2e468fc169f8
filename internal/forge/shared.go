package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"rein/internal/text/plain"
)

// base is what the three forges have in common.
type base struct {
	*client
	at      place
	repo    string // the repository's path in the API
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

func (b *base) path(format string, args ...any) string { return b.repo + fmt.Sprintf(format, args...) }

func userOf(j gjson.Result) user {
	return user{name: j.Get("[login,username]|0").String(), id: j.Get("id").Int()}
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

func remarkOf(kind string, j gjson.Result) remark {
	return remark{
		Comment{
			ID: kind + "-" + j.Get("id").String(), Body: j.Get("body").String(),
			At: j.Get("[submitted_at,created_at]|0").Time(),
		},
		userOf(j.Get("[user,author]|0")),
	}
}

// remarks reads a list of plain comments.
func (b *base) remarks(ctx context.Context, path string) (all []remark, err error) {
	items, err := b.list(ctx, path, "")
	for _, j := range items {
		all = append(all, remarkOf("comment", j))
	}
	return all, err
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

// issue reads an issue, whose comments are listed by a function.
func (b *base) issue(ctx context.Context, number int, list func() ([]remark, error)) (Issue, error) {
	j, err := b.get(ctx, b.path("/issues/%d", number))
	if err != nil {
		return Issue{}, fmt.Errorf("issue %d of %s: %w", number, b.at.name, err)
	}
	if j.Get("pull_request").IsObject() {
		return Issue{}, fmt.Errorf("%w: %d of %s is a pull request, not an issue", ErrNotFound, number, b.at.name)
	}
	issue := Issue{
		Number: numberOf(j), URL: j.Get("[html_url,web_url]|0").String(), Title: j.Get("title").String(),
		Body: j.Get("[body,description]|0").String(), Open: j.Get("state").String() != "closed",
	}
	if issue.Number != number { // GitHub redirects, and that number means something else here
		return Issue{}, fmt.Errorf("%w: issue %d of %s has moved to %s", ErrNotFound, number, b.at.name, issue.URL)
	}
	if issue.Author, err = b.author(ctx, userOf(j.Get("[user,author]|0"))); err != nil {
		return Issue{}, err
	}
	remarks, err := list()
	if err == nil {
		issue.Comments, err = b.comments(ctx, remarks)
	}
	return issue, err
}

func numberOf(j gjson.Result) int { return int(j.Get("[number,iid]|0").Int()) }

// labelled looks at the labels itself. Gitea ignores one that it does not know, GitLab gives "None" and "Any" meanings
// of their own, and all three take a comma to part two labels.
func (b *base) labelled(ctx context.Context, query, label string) (numbers []int, err error) {
	if !strings.Contains(label, ",") {
		query += "&labels=" + url.QueryEscape(label)
	}
	issues, err := b.list(ctx, b.repo+"/issues?"+query, "")
	for _, j := range issues {
		has := slices.ContainsFunc(j.Get("labels").Array(), func(l gjson.Result) bool {
			if l.IsObject() {
				l = l.Get("name")
			}
			return strings.EqualFold(l.String(), label)
		})
		if has && !j.Get("pull_request").IsObject() {
			numbers = append(numbers, numberOf(j))
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), err
}

func (b *base) closing(ctx context.Context, path string, read func(gjson.Result) PullRequest,
) (map[int]PullRequest, error) {
	items, err := b.list(ctx, path, "")
	pulls := make([]PullRequest, len(items))
	for i, j := range items {
		pulls[i] = read(j)
	}
	return b.at.closing(pulls), err
}

func (b *base) noPull(branch string) error {
	return fmt.Errorf("%w: %s has no pull request from %s", ErrNotFound, b.at.name, branch)
}

// open makes a pull request, unless find comes upon an open one before the request or after a failure.
func (b *base) open(ctx context.Context, path string, body object, find func() (PullRequest, error),
	read func(gjson.Result) PullRequest,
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
	r, err := b.do(ctx, request{method: http.MethodPost, path: path, body: body, landed: exists})
	if status := statusOf(err); status == http.StatusConflict || status == http.StatusUnprocessableEntity {
		if there, _ := exists(); there {
			return pull, nil
		}
	}
	switch {
	case err != nil:
		return PullRequest{}, err
	case r.status == 0:
		return pull, nil
	default:
		return read(r.json()), nil
	}
}

// post adds a text once. If the reply is lost, the list says whether it has one more such text than it had.
func (b *base) post(ctx context.Context, path string, body object, text string, list func() ([]remark, error)) error {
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
	_, err = b.do(ctx, request{method: http.MethodPost, path: path, body: body, landed: func() (bool, error) {
		now, err := count()
		return now > before, err
	}})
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

// pullOf reads the fields that the forges share.
func pullOf(j gjson.Result) PullRequest {
	title := j.Get("title").String()
	pull := PullRequest{
		Number: numberOf(j), URL: j.Get("[html_url,web_url]|0").String(), Title: draftPrefix().ReplaceAllString(title, ""),
		Body: j.Get("[body,description]|0").String(), State: Opened, Updated: j.Get("updated_at").Time(),
		Base: j.Get("base.ref").String(), Head: j.Get("head.sha").String(),
	}
	pull.Draft = j.Get("draft").Bool() || pull.Title != title
	pull.HeadRef = fmt.Sprintf("refs/pull/%d/head", pull.Number)
	switch state := j.Get("state").String(); {
	case state == "merged", j.Get("merged_at").String() != "":
		pull.State = Merged
	case state == "closed":
		pull.State = Closed
	}
	return pull
}

// repositoryOf reads GitHub's form, which Gitea has too.
func repositoryOf(j gjson.Result) Repository {
	return Repository{
		ID: j.Get("id").Int(), Name: j.Get("full_name").String(), DefaultBranch: j.Get("default_branch").String(),
		HTTPURL: j.Get("clone_url").String(), SSHURL: j.Get("ssh_url").String(), CanPush: j.Get("permissions.push").Bool(),
	}
}

// statuses reads the latest commit statuses in GitHub's form, which Gitea has too.
func (b *base) statuses(ctx context.Context, commit string) (checks []Check, err error) {
	items, err := b.list(ctx, b.path("/commits/%s/status", commit), "statuses")
	for _, j := range items {
		checks = append(checks, Check{
			ID: "status-" + j.Get("id").String(), Name: j.Get("context").String(), URL: j.Get("target_url").String(),
			Verdict: verdictOf(j.Get("[state,status]|0").String()), Summary: j.Get("description").String(),
		})
	}
	return checks, err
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

var logNoise = plain.Pattern(`(?m)\x1b\[[0-9;]*[A-Za-z]|section_(?:start|end):\d+:\S+\r|\r$|` +
	`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

// log reads a job's output without its colours and times. One that has expired or is hidden gives the summary.
func (b *base) log(ctx context.Context, path string, check Check) (string, error) {
	text, err := b.tail(ctx, path, longestLog)
	if hidden(err) || err == nil && text == "" {
		return check.Summary, nil
	}
	return logNoise().ReplaceAllString(text, ""), err
}

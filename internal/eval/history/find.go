package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"rein/internal/suite/evidence"
	"rein/internal/suite/testcode"
	"rein/internal/sys/atomicfile"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

const (
	mostCommits = 2000
	// mostBroken ends a search, since older commits are ever further from the dependencies that are installed.
	mostBroken = 10
)

// Commit is one that makes a case.
type Commit struct {
	Name    string         `json:"name"` // its short id
	ID      string         `json:"commit"`
	Parent  string         `json:"parent"`
	Subject string         `json:"subject"`
	Task    string         `json:"task"`
	Issue   string         `json:"issue,omitempty"` // the address of the issue that the task is from
	Exam    *evidence.Exam `json:"tests"`
}

// Search says how cases were looked for.
type Search struct {
	Looked  int       `json:"looked_at"` // commits
	Dropped []Dropped `json:"dropped"`
	Notes   []string  `json:"notes"`
}

// Dropped is the commits that make no case for one reason.
type Dropped struct {
	Why     string   `json:"why"`
	Commits []string `json:"commits"`
	Detail  string   `json:"detail,omitempty"` // of the first
}

// Found is the cases of a repository, newest first.
type Found struct {
	Cases []Commit `json:"cases"`
	Search
}

// Find goes back from HEAD until it has n cases. It calls no model. testing is told of each commit whose tests have to be run.
func (r *Repository) Find(ctx context.Context, n int, testing func(Commit)) (_ *Found, err error) {
	defer func() { err = errors.Join(err, r.Close()) }()
	commits, err := r.log(ctx)
	if err != nil {
		return nil, err
	}
	found := &Found{Cases: []Commit{}, Search: Search{Dropped: []Dropped{}, Notes: []string{}}}
	broken := 0
	for _, c := range commits {
		if len(found.Cases) == n || broken == mostBroken {
			break
		}
		v, err := r.weigh(ctx, c, testing)
		if err != nil {
			return nil, err
		}
		if found.Looked++; v.Exam != nil {
			c.Exam, broken = v.Exam, 0
			found.Cases = append(found.Cases, c)
			continue
		}
		found.drop(c, v)
		if v.unsure {
			broken++
		}
	}
	switch {
	case len(found.Cases) == n:
	case broken == mostBroken:
		found.note("The search stopped after %d commits in a row whose tests do not work here. `test`, `setup` and `copy` in rein.yaml say how they run.", broken)
	case found.Looked == mostCommits:
		found.note("The search stopped at its limit of %d commits.", mostCommits)
	case r.isShallow(ctx):
		found.note("This clone is shallow, and ends short of %s. `git fetch --unshallow` gets the rest of its history.", diag.Counted(n, "case"))
	default:
		found.note("The history ends short of %s.", diag.Counted(n, "case"))
	}
	r.readIssues(ctx, found)
	return found, ctx.Err()
}

func (r *Repository) isShallow(ctx context.Context) bool {
	answer, _ := r.top.Git().Line(ctx, "rev-parse", "--is-shallow-repository") // It only chooses the words of a note.
	return answer == "true"
}

func (s *Search) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Search) drop(c Commit, v verdict) {
	i := slices.IndexFunc(s.Dropped, func(d Dropped) bool { return d.Why == v.Why })
	if i < 0 {
		i, s.Dropped = len(s.Dropped), append(s.Dropped, Dropped{Why: v.Why, Detail: v.detail})
	}
	s.Dropped[i].Commits = append(s.Dropped[i].Commits, c.Name)
}

// log lists the commits, each with its message as its task. Parent is empty unless there is exactly one.
func (r *Repository) log(ctx context.Context) (commits []Commit, err error) {
	g := r.top.Git()
	if head, err := g.Find(ctx, "HEAD"); head == "" {
		return nil, cmp.Or(err, fmt.Errorf("%s has no commit yet, so it has no history to take cases from", r.top.Dir))
	}
	entries, err := g.Fields(ctx, "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%h%n%P%n%B",
		"--max-count="+strconv.Itoa(mostCommits), "HEAD", "--")
	for _, entry := range entries {
		fields := append(strings.SplitN(strings.ToValidUTF8(entry, "\uFFFD"), "\n", 4), "", "", "")
		c := Commit{ID: fields[0], Name: fields[1], Task: r.secrets.String(strings.TrimSpace(fields[3]))}
		if !strings.Contains(fields[2], " ") {
			c.Parent = fields[2]
		}
		subject, _, _ := strings.Cut(c.Task, "\n")
		c.Subject = plain.Clip(strings.TrimSpace(subject), 100)
		commits = append(commits, c)
	}
	return commits, err
}

// verdict is a commit's exam, or why it has none.
type verdict struct {
	Exam *evidence.Exam `json:"exam,omitempty"`
	Why  string         `json:"why,omitempty"`

	detail string
	unsure bool // installing something may change it, so it is not kept
}

func (r *Repository) weigh(ctx context.Context, c Commit, testing func(Commit)) (v verdict, err error) {
	if v.Why, err = r.whyUnfit(ctx, c); v.Why != "" || err != nil {
		return v, err
	}
	if kept, err := os.ReadFile(r.cacheFile(c)); err == nil && json.Unmarshal(kept, &v) == nil && (v.Exam != nil || v.Why != "") {
		return v, nil
	}
	testing(c)
	if v, err = r.test(ctx, c); err != nil || v.unsure {
		return v, err
	}
	data, _ := json.Marshal(v) // It is plain data.
	return v, atomicfile.Replace(r.cacheFile(c), atomicfile.Rebuildable, atomicfile.Bytes(data))
}

func (r *Repository) cacheFile(c Commit) string {
	project, _ := r.top.Project()
	how, _ := json.Marshal([]any{r.prefix, r.config.Tests, r.config.Setup, r.config.Copy}) // Texts always encode.
	return stateDir(r.runs.Home, project, fmt.Sprintf("%s-%.12s.json", c.ID, textfile.Digest(how)))
}

func (r *Repository) test(ctx context.Context, c Commit) (v verdict, err error) {
	err = r.onBench(ctx, c, func(b bench) (err error) {
		v.Exam, err = b.harness.SetExam(ctx, b.setting, evidence.Plan{Tree: b.base, Commands: r.config.Tests}, b.solution)
		return err
	})
	for _, reason := range []error{evidence.ErrNoFailure, evidence.ErrFlaky} {
		if errors.Is(err, reason) {
			return verdict{Why: reason.Error()}, nil
		}
	}
	for _, reason := range []error{evidence.ErrCannotRun, evidence.ErrStillFails, evidence.ErrNameless, errSetUp} {
		if errors.Is(err, reason) {
			return verdict{Why: reason.Error(), detail: strings.TrimSpace(strings.TrimPrefix(err.Error(), reason.Error())), unsure: true}, nil
		}
	}
	return v, err
}

// whyUnfit says what is wrong with a commit, as far as that shows without running a test.
func (r *Repository) whyUnfit(ctx context.Context, c Commit) (string, error) {
	switch {
	case c.Parent == "":
		return "it is a merge, or the first commit", nil
	case c.Task == "":
		return "it has no message", nil
	}
	changed, err := r.changedBy(ctx, c)
	isTest := func(name string) bool { return testcode.Classifier{}.IsTest(name, true) }
	isCode := func(name string) bool { return testcode.IsSource(name) && !isTest(name) && !testcode.IsConfig(name) }
	switch {
	case !slices.ContainsFunc(changed, isCode):
		return "it changes no code", err
	case !slices.ContainsFunc(changed, isTest) && !slices.ContainsFunc(changed, func(name string) bool { return r.changesInlineTests(ctx, c, name) }):
		return "it changes no test", err
	default:
		return "", err
	}
}

// changedBy lists the files of the work folder that a commit changes, by their paths from the top.
func (r *Repository) changedBy(ctx context.Context, c Commit) ([]string, error) {
	return r.top.Git().Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", c.Parent, c.ID, "--", r.prefix)
}

func (r *Repository) changesInlineTests(ctx context.Context, c Commit, name string) bool {
	at := func(commit string) testcode.Source {
		content, _ := r.top.Git().Line(ctx, "cat-file", "blob", commit+":"+name) // A file that is not there has no tests.
		return testcode.Parse(name, content)
	}
	return testcode.CanHoldInlineTests(name) && !at(c.Parent).SameTests(at(c.ID))
}

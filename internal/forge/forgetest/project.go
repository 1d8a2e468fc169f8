package forgetest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rein/internal/forge"
	"rein/internal/testkit"
)

// project is a repository on a scripted server.
type project struct {
	s           *scripted
	id          int
	name, owner string
	members     map[string]bool // true for one who can write
	parent      *project
	unready     int
	issues      []*topic
	pulls       []*topic
	checks      []*result
}

// topic is an issue or a pull request.
type topic struct {
	id, number          int
	author, title, body string
	labels              []string
	state               forge.State
	updated             time.Time
	notes               []*note

	from               *project
	branch, base, head string
	draft              bool
}

// note is a comment, a review if it has a verdict, or a comment on a line if it has a path.
type note struct {
	id, thread, review int
	author, body       string
	verdict, path      string
	line               int
	at                 time.Time
	resolved, bySystem bool
}

type result struct {
	id                int
	commit, name, log string
	verdict           forge.Verdict
}

func numbered(topics []*topic, number int) *topic {
	return find(topics, func(t *topic) bool { return t.number == number })
}

// open numbers issues and pull requests together on GitHub, and apart on GitLab.
func (p *project) open(list *[]*topic, t *topic) *topic {
	t.number = 1 + either(p.s.server.Kind == forge.GitHub, len(p.issues)+len(p.pulls), len(*list))
	t.id, t.updated = p.s.next()
	t.state, *list = forge.Opened, append(*list, t)
	return t
}

func (p *project) say(on *topic, n *note) *note {
	n.id, n.at = p.s.next()
	if n.thread == 0 {
		n.thread = n.id
	}
	on.notes, on.updated = append(on.notes, n), n.at
	return n
}

func (p *project) tip(branch string) string {
	commit, _ := plainGit(p.dir()).Find(context.Background(), "refs/heads/"+branch)
	return commit
}

func (p *project) openFrom(from *project, branch string) *topic {
	return find(p.pulls, func(t *topic) bool { return t.from == from && t.branch == branch && t.state == forge.Opened })
}

// follow brings a pull request up to its branch.
func (p *project) follow(pull *topic) {
	if head := pull.from.tip(pull.branch); head != pull.head && head != "" {
		ref := fmt.Sprintf("refs/%s/%d/head", either(p.s.server.Kind == forge.GitHub, "pull", "merge-requests"), pull.number)
		p.run("fetch", "--quiet", pull.from.dir(), "+refs/heads/"+pull.branch+":"+ref)
		pull.head = head
		_, pull.updated = p.s.next()
	}
}

// hunks is a file's diff without its header.
func (p *project) hunks(pull *topic, path string) string {
	_, hunks, _ := strings.Cut(p.run("diff", pull.base+"..."+pull.head, "--", path), "\n@@")
	return "@@" + hunks + "\n"
}

func (p *project) changed(pull *topic) []string {
	return strings.Split(p.run("diff", "--name-only", pull.base+"..."+pull.head), "\n")
}

// within reports whether a line is in the diff, with so many lines of context.
func (p *project) within(pull *topic, path string, line, around int) bool {
	diff := p.run("diff", "--unified="+strconv.Itoa(around), pull.base+"..."+pull.head, "--", path)
	for _, m := range regexp.MustCompile(`(?m)^@@ \S+ \+(\d+)(?:,(\d+))?`).FindAllStringSubmatch(diff, -1) {
		start, _ := strconv.Atoi(m[1])
		count, _ := strconv.Atoi(either(m[2] == "", "1", m[2]))
		if line >= start && line < start+count {
			return true
		}
	}
	return false
}

func (p *project) results(commit string) []*result {
	return slices.DeleteFunc(slices.Clone(p.checks), func(r *result) bool { return r.commit != commit })
}

func (p *project) result(id string) *result {
	return find(p.checks, func(r *result) bool { return strconv.Itoa(r.id) == id })
}

func (p *project) Name() string { return p.name }

func (p *project) Allow(user User, write bool) {
	defer p.s.lock()()
	p.members[user.Name] = write
}

func (p *project) Protect(glob string) {
	testkit.Write(p.s.t, p.dir(), map[string]string{"hooks/pre-receive": `#!/bin/sh
while read -r _ _ ref; do
	case $ref in refs/heads/` + glob + `) echo "Protected branch update failed for $ref."; exit 1 ;; esac
done
`})
}

func (p *project) Issue(by User, title, body string, labels ...string) int {
	defer p.s.lock()()
	return p.open(&p.issues, &topic{author: by.Name, title: title, body: body, labels: labels}).number
}

func (p *project) IssueComment(by User, issue int, body string) {
	defer p.s.lock()()
	p.say(numbered(p.issues, issue), &note{author: by.Name, body: body})
}

func (p *project) IssueIsOpen(issue int) bool {
	defer p.s.lock()()
	return numbered(p.issues, issue).state == forge.Opened
}

func (p *project) Pulls() (numbers []int) {
	defer p.s.lock()()
	for _, pull := range p.pulls {
		numbers = append(numbers, pull.number)
	}
	return numbers
}

func (p *project) Comment(by User, pull int, body string) {
	defer p.s.lock()()
	p.say(numbered(p.pulls, pull), &note{author: by.Name, body: body})
}

func (p *project) Review(by User, pull int, body string, notes ...forge.LineNote) {
	defer p.s.lock()()
	on := numbered(p.pulls, pull)
	review := p.say(on, &note{author: by.Name, body: body, verdict: "CHANGES_REQUESTED"})
	for _, n := range notes {
		p.say(on, &note{author: by.Name, body: n.Body, path: n.Path, line: n.Line, review: review.id})
	}
}

func (p *project) Approve(by User, pull int) {
	defer p.s.lock()()
	p.say(numbered(p.pulls, pull), &note{author: by.Name, body: "Looks good.", verdict: "APPROVED", bySystem: true})
}

func (p *project) Resolve(pull int) {
	defer p.s.lock()()
	for _, n := range numbered(p.pulls, pull).notes {
		n.resolved = n.path != ""
	}
}

func (p *project) Status(commit, name string, verdict forge.Verdict, log string) {
	defer p.s.lock()()
	id, _ := p.s.next()
	p.checks = slices.DeleteFunc(p.checks, func(r *result) bool { return r.commit == commit && r.name == name })
	p.checks = append(p.checks, &result{id, commit, name, log, verdict})
}

func (p *project) Merge(pull int) {
	defer p.s.lock()()
	t := numbered(p.pulls, pull)
	tree := p.run("merge-tree", "--write-tree", t.base, t.head)
	p.run("update-ref", "refs/heads/"+t.base, p.run("commit-tree", "-m", "Merge "+t.branch, "-p", t.base, "-p", t.head,
		tree))
	for _, m := range regexp.MustCompile(`(?i)(?:close|fixe?|resolve)[sd]?:? #(\d+)`).FindAllStringSubmatch(t.body, -1) {
		if issue := find(p.issues, func(t *topic) bool { return strconv.Itoa(t.number) == m[1] }); issue != nil {
			issue.state = forge.Closed
		}
	}
	t.state = forge.Merged
	_, t.updated = p.s.next()
}

func (p *project) Close(pull int) {
	defer p.s.lock()()
	t := numbered(p.pulls, pull)
	t.state = forge.Closed
	_, t.updated = p.s.next()
}

// Package forge talks to the site that hosts a repository: GitHub, GitLab or Gitea. It has no way to merge.
package forge

import (
	"context"
	"errors"
	"time"
)

// Forge is one repository on a forge, as the user's login sees it. Lists are whole, however many pages they take.
// A call waits out a rate limit or a short outage itself.
type Forge interface {
	// Repository describes the repository, and so proves the login.
	Repository(ctx context.Context) (Repository, error)
	// Fork returns the user's fork, which it first makes if there is none.
	Fork(ctx context.Context) (Repository, error)

	// Issue reads an issue with its comments.
	Issue(ctx context.Context, number int) (Issue, error)
	// Labelled lists the numbers of the open issues that have a label, oldest first.
	Labelled(ctx context.Context, label string) ([]int, error)
	// Closing maps an issue's number to an open pull request that says that it closes it.
	Closing(ctx context.Context) (map[int]PullRequest, error)

	PullRequest(ctx context.Context, number int) (PullRequest, error)
	// Find returns the newest pull request from a branch, in any state. The error is ErrNotFound if there is none.
	Find(ctx context.Context, from Repository, branch string) (PullRequest, error)
	// Open opens a pull request. If the branch has an open one, as after a reply that was lost, it returns that.
	Open(ctx context.Context, from Repository, branch, base string, text Proposal) (PullRequest, error)
	Update(ctx context.Context, pull PullRequest, text Proposal) (PullRequest, error)

	// Checks lists the latest result of each check of the pull request's head commit.
	Checks(ctx context.Context, pull PullRequest) ([]Check, error)
	// Log returns the end of what a check printed, or as much as the forge tells of it.
	Log(ctx context.Context, pull PullRequest, check Check) (string, error)
	// Comments lists what people have said on a pull request, in its reviews and on its lines, oldest first.
	Comments(ctx context.Context, pull PullRequest) ([]Comment, error)
	// Reply answers a comment in its thread where the forge has threads. With nil, it comments on the pull request.
	Reply(ctx context.Context, pull PullRequest, to *Comment, body string) error
	// Review posts one review that neither approves nor blocks. A note on a line outside the diff joins the body.
	Review(ctx context.Context, pull PullRequest, body string, notes []LineNote) error

	// LongestBody is the most bytes that a description or a comment may have. A longer one is cut with Fit.
	LongestBody() int
}

// The errors that a caller can act on. Each is wrapped with its place and its remedy.
var (
	ErrNotFound    = errors.New("not found")
	ErrLogin       = errors.New("the login was refused")
	ErrForbidden   = errors.New("not allowed")
	ErrUnavailable = errors.New("the forge is not answering")
	ErrNoForge     = errors.New("no forge was found")
	// ErrBehind and ErrDeclined are those of a push. The second comes of a protected branch, or of a server's hook.
	ErrBehind   = errors.New("the remote branch has commits that this one lacks")
	ErrDeclined = errors.New("the forge declined the push")
)

// Repository is a repository on a forge.
type Repository struct {
	ID            int64
	Name          string // with its owner, as in "owner/name"
	DefaultBranch string
	HTTPURL       string // to clone
	SSHURL        string
	CanPush       bool
}

// Issue is a report or a request.
type Issue struct {
	Number   int
	URL      string
	Title    string
	Body     string
	Open     bool
	Author   Author
	Comments []Comment
}

// Author is who wrote a text.
type Author struct {
	Name   string
	Writer bool // is known to have write access to the repository
}

// Comment is one thing that somebody said.
type Comment struct {
	ID     string // unique among all the comments of its issue or pull request
	Thread string // what Reply needs; empty if it is in none
	Author Author
	Body   string
	At     time.Time
	Path   string // of a comment on a line
	Line   int
	// Settled is set for an approval, a dismissed review, and a comment in a thread that is resolved.
	Settled bool
}

// State is where a pull request stands.
type State string

// The states of a pull request.
const (
	Opened State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// PullRequest is a pull request, or what GitLab calls a merge request.
type PullRequest struct {
	Number  int
	URL     string
	Title   string // without the prefix by which some forges mark a draft
	Body    string
	State   State
	Draft   bool
	Base    string // the branch that it would be merged into
	Head    string // its latest commit
	HeadRef string // by which the repository itself serves that commit, such as refs/pull/7/head
	Updated time.Time
}

// Proposal is what a pull request says.
type Proposal struct {
	Title, Body string
	Draft       bool
}

// Verdict is how a check stands.
type Verdict string

// The verdicts. A check that was skipped, or is neutral or allowed to fail, has passed.
const (
	Pending Verdict = "pending"
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
)

// Check is a commit status, a check run or a pipeline's job.
type Check struct {
	ID      string
	Name    string
	Verdict Verdict
	URL     string
	Summary string // what it says of itself
}

// LineNote is a review's comment on a line of the new version of a file.
type LineNote struct {
	Path string
	Line int
	Body string
}

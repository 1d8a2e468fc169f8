package eval

import (
	"context"

	"rein/internal/format/cases"
	"rein/internal/git/repo"
	"rein/internal/settings/trust"
	"rein/internal/text/textfile"
)

// Digest leaves out what only a replay reads, and untracked files, among which may be the log of the trials.
func (c *caseFile) Digest(ctx context.Context) (string, error) {
	live := *c.Case
	live.File, live.Description, live.Replies = "", "", nil
	start, err := c.startingPoint(ctx)
	return textfile.Digest([]byte(trust.Meaning(live) + start)), err
}

// startingPoint is the commit that From now names, and for the checkout, how its tracked files differ from that.
func (c *caseFile) startingPoint(ctx context.Context) (string, error) {
	if c.From == "" {
		return "", nil
	}
	project, err := repo.Open(c.of.StandsFor, c.of.runs.Home)
	if err != nil || !project.InGit() {
		return "", err
	}
	g := project.Git()
	if c.From != cases.Checkout {
		return g.Find(ctx, c.From+"^{commit}")
	}
	tree, err := g.Find(ctx, "HEAD^{tree}")
	if tree == "" {
		return "", err
	}
	changes, err := g.Line(ctx, "diff-index", "--patch", "--binary", tree, "--")
	return tree + changes, err
}

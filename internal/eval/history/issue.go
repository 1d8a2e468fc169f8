package history

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"rein/internal/forge"
	"rein/internal/text/plain"
)

// namesIssue leaves out a bare number, which is usually that of the commit's own pull request.
var namesIssue = plain.Pattern(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|issue):?\s+#(\d{1,9})\b`)

// readIssues gives each case that names an issue that one's title and text as its task. The comments
// and the address are left out, since they lead to the fix.
func (r *Repository) readIssues(ctx context.Context, found *Found) {
	var site *forge.Site
	for i := range found.Cases {
		c := &found.Cases[i]
		named := namesIssue().FindStringSubmatch(c.Task)
		if named == nil {
			continue
		}
		var issue forge.Issue
		var err error
		if site == nil {
			site, err = forge.Find(ctx, forge.Options{Dir: r.Dir, Environ: r.runs.Environ, Client: r.config.Client(), Sleep: r.runs.ForgeSleep})
		}
		if number, _ := strconv.Atoi(named[1]); err == nil {
			issue, err = site.Issue(ctx, number)
		}
		switch {
		case site != nil && errors.Is(err, forge.ErrNotFound):
			found.note("The task of %s is its message: %v.", c.Name, err)
		case err != nil:
			found.note("Commits' messages stand in for their issues, which cannot be read: %v.", err)
			return
		default:
			text := strings.ReplaceAll(issue.Title+"\n\n"+issue.Body, "\r\n", "\n")
			c.Task, c.Issue = r.secrets.String(strings.TrimSpace(text)), issue.URL
		}
	}
}

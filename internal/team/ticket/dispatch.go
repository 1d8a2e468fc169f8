package ticket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"rein/internal/team/change"
	"rein/internal/text/isotime"
)

const inboxNote = `# Inbox — %s

Received: %s

## Request
%s

## Proposed work
- Ticket: %s
- Owner: %s

## Links
- Ticket: work/backlog/%[4]s.md
`

// unwritten is the placeholder for sections that the lead has yet to fill in.
const unwritten = "(to be written)"

const newTicket = `# %s

Created: %s
Owner: %s
Status: queued
Inbox: %s

## Context
%s

## Requirements
- ` + unwritten + `

## Acceptance criteria
- ` + unwritten + `

## Tasks
- [ ] ` + unwritten + `

## Comments
`

// Dispatched is a new ticket.
type Dispatched struct {
	change.Result
	Ticket Ticket   `json:"ticket"`
	Owner  string   `json:"owner"`
	Wrote  []string `json:"wrote"` // the inbox note and the ticket
}

// Dispatch turns a request into an inbox note and a ticket in the backlog, with the
// next number. The default owner is dev or, in a team without one, its lead.
func (b *Board) Dispatch(ctx context.Context, request, owner string) (*Dispatched, error) {
	request = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(strings.ToValidUTF8(request, "\uFFFD"))
	if request = strings.TrimSpace(request); request == "" {
		return nil, errors.New("the request is empty; say what is wanted")
	}
	owner, err := b.role(owner)
	if err != nil {
		return nil, err
	}
	result := &Dispatched{Owner: cmp.Or(owner, b.firstRole("dev"))}
	result.Result, err = b.place().Change(ctx, "dispatch", func(set *change.Set) error {
		number, err := b.nextNumber()
		if err != nil {
			return err
		}
		now, slug := b.Now(), slugOf(request)
		id, at := fmt.Sprintf("%04d-%s", number, slug), isotime.Format(now)
		note := "inbox/" + now.Format("2006-01-02-1504-") + slug + ".md"
		if set.Exists(filepath.Join(b.Dir, note)) {
			note = fmt.Sprintf("%s-%04d.md", strings.TrimSuffix(note, ".md"), number)
		}
		result.Ticket = Ticket{Backlog, &number, id, filepath.Join(b.folder(Backlog), id+".md")}
		result.Wrote = []string{filepath.Join(b.Dir, note), result.Ticket.File}
		set.Write(result.Wrote[0], fmt.Appendf(nil, inboxNote, b.TeamID, at, request, id, result.Owner))
		set.Write(result.Wrote[1], fmt.Appendf(nil, newTicket, id, at, result.Owner, note, request))
		return nil
	})
	return result, err
}

func (b *Board) nextNumber() (int, error) {
	tickets, err := b.List()
	highest := 0
	for _, t := range tickets {
		if t.Number != nil {
			highest = max(highest, *t.Number)
		}
	}
	return highest + 1, err
}

func slugOf(request string) string {
	if letters := []rune(request); len(letters) > 80 {
		request = string(letters[:77])
	}
	words := strings.FieldsFunc(strings.ToLower(request), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(words, "-")
	return cmp.Or(slug[:min(len(slug), 60)], "request")
}

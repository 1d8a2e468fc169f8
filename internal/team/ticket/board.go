// Package ticket keeps a team's tickets: Markdown files whose folder is their state.
package ticket

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rein/internal/team/change"
	"rein/internal/text/textfile"
)

// Lane is a state of a ticket, and its folder under work/.
type Lane string

// The lanes.
const (
	Backlog    Lane = "backlog"
	InProgress Lane = "in-progress"
	Testing    Lane = "testing"
	Done       Lane = "done"
)

// Lanes are in the order of work, which is also the order of search.
var Lanes = []Lane{Backlog, InProgress, Testing, Done}

// ErrNotFound is wrapped by the error for a ticket that is in no lane.
var ErrNotFound = errors.New("there is no ticket")

// Board is one team's tickets. Its changes are safe across processes.
type Board struct {
	TeamID string
	Dir    string   // the team's folder
	Roles  []string // who may own a ticket
	Now    func() time.Time
	DryRun bool
}

// Ticket is what can be known of a ticket from its file's name and folder.
type Ticket struct {
	Lane   Lane   `json:"stage"`
	Number *int   `json:"number"`
	ID     string `json:"id"` // the name without .md
	File   string `json:"file"`
}

// Content is a ticket with what its file says.
type Content struct {
	Ticket
	Title  string `json:"title"`
	Owner  string `json:"owner"`
	Status string `json:"status"`
	Text   string `json:"text"`
}

func (b *Board) folder(lane Lane) string { return filepath.Join(b.Dir, "work", string(lane)) }

// List returns every ticket, by lane and then by number. It opens no file.
func (b *Board) List() ([]Ticket, error) {
	tickets := []Ticket{}
	for _, lane := range Lanes {
		dir, first := b.folder(lane), len(tickets)
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".md") {
				id := name[:len(name)-len(".md")]
				tickets = append(tickets, Ticket{lane, numberOf(id), id, filepath.Join(dir, name)})
			}
		}
		slices.SortStableFunc(tickets[first:], func(a, b Ticket) int { return a.rank() - b.rank() })
	}
	return tickets, nil
}

const maxDigits = 9

func numberOf(id string) *int {
	digits, _, _ := strings.Cut(id, "-")
	number, err := strconv.Atoi(digits)
	if err != nil || len(digits) > maxDigits || digits[0] == '+' {
		return nil
	}
	return &number
}

// Ref names this ticket to Find, even if another lane has one of the same name.
func (t Ticket) Ref() string { return string(t.Lane) + "/" + t.ID }

// rank puts 9999 before 10000, and both before a ticket with no number.
func (t Ticket) rank() int {
	if t.Number == nil {
		return 1 << 30
	}
	return *t.Number
}

// Find looks up a ticket by its whole name or by its number, written as 7, 0007 or 0007-anything. Two files may
// share either, so testing/0007-name is that file in that lane and no other.
func (b *Board) Find(ref string) (Ticket, error) { return b.find(ref, false) }

func (b *Board) find(ref string, wholeName bool) (Ticket, error) {
	tickets, err := b.List()
	if err != nil {
		return Ticket{}, err
	}
	name := strings.TrimSuffix(strings.TrimSpace(ref), ".md")
	i := slices.IndexFunc(tickets, func(t Ticket) bool { return t.ID == ref || t.Ref() == ref || t.Ref() == name })
	if i < 0 {
		i = slices.IndexFunc(tickets, func(t Ticket) bool { return strings.EqualFold(t.ID, name) })
	}
	if number := numberOf(name); i < 0 && number != nil && !wholeName {
		i = slices.IndexFunc(tickets, func(t Ticket) bool { return t.rank() == *number })
	}
	if i < 0 {
		return Ticket{}, fmt.Errorf("%w %q; `rein recipes tickets --team-id %s` lists them", ErrNotFound, ref, b.TeamID)
	}
	return tickets[i], nil
}

// Read opens a ticket that List or Find gave.
func (b *Board) Read(t Ticket) (*Content, error) {
	if err := change.Confine(b.Dir, t.File); err != nil {
		return nil, err
	}
	file, err := textfile.Read(t.File)
	if err != nil {
		return nil, err
	}
	page := pageOf(file.Text)
	return &Content{Ticket: t, Title: page.title(t.ID), Owner: page.get(ownerField), Status: page.get(statusField), Text: file.Text}, nil
}

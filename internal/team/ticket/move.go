package ticket

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/team/change"
	"rein/internal/text/diag"
	"rein/internal/text/isotime"
	"rein/internal/text/textfile"
)

// Updated is a ticket after a change.
type Updated struct {
	change.Result
	Ticket Ticket `json:"ticket"`
	Owner  string `json:"owner"`
	Moved  struct {
		From string `json:"from"`
		To   string `json:"to"`
	} `json:"moved"`
}

// update describes a change to a ticket. Zero fields leave the ticket unchanged.
type update struct {
	lane      Lane
	owner     func(current string) string
	completed bool
	open      bool // a ticket that is done is refused
	wholeName bool // the number alone does not find the ticket
}

// Move puts a ticket in any lane. In Done, completed also records the time. Any other lane takes that away.
func (b *Board) Move(ctx context.Context, ref string, to Lane, completed bool) (*Updated, error) {
	if !slices.Contains(Lanes, to) {
		return nil, fmt.Errorf("there is no lane %q; use backlog, in-progress, testing or done", to)
	}
	return b.update(ctx, ref, "", update{lane: to, completed: completed && to == Done})
}

// Follow is like Move, for an id that was recorded earlier. It matches only the whole id, because another ticket may
// have reused the number since.
func (b *Board) Follow(ctx context.Context, id string, to Lane) error {
	if _, err := b.find(id, true); err != nil {
		return err // checked first, since update would recreate a removed team's folder
	}
	_, err := b.update(ctx, id, "", update{lane: to, completed: to == Done, wholeName: true})
	return err
}

// Assign gives a ticket an owner, and leaves it where it is.
func (b *Board) Assign(ctx context.Context, ref, owner string) (*Updated, error) {
	if owner == "" {
		return nil, b.noSuchOwner(owner)
	}
	return b.update(ctx, ref, owner, update{})
}

// Take starts work on a ticket. The default owner is dev or, in a team without one, its present owner.
func (b *Board) Take(ctx context.Context, ref, owner string) (*Updated, error) {
	return b.update(ctx, ref, owner, update{lane: InProgress, open: true, owner: func(current string) string { return b.firstRole("dev", current) }})
}

// Handoff passes a ticket to a tester, by default the role test.
func (b *Board) Handoff(ctx context.Context, ref, tester string) (*Updated, error) {
	return b.update(ctx, ref, tester, update{lane: Testing, open: true, owner: func(string) string { return b.firstRole("test") }})
}

// RefuseDone is an error for a ticket that is done, and says how to reopen it.
func (b *Board) RefuseDone(t Ticket) error {
	if t.Lane != Done {
		return nil
	}
	return fmt.Errorf("%s is done; to reopen it: rein recipes move-ticket --team-id %s --ticket %[1]q --to backlog --yes", t.ID, b.TeamID)
}

func (b *Board) place() change.Place {
	return change.Place{Dir: b.Dir, DryRun: b.DryRun, Confined: true}
}

func (b *Board) update(ctx context.Context, ref, owner string, u update) (*Updated, error) {
	owner, err := b.role(owner)
	if err != nil {
		return nil, err
	}
	if owner != "" {
		u.owner = func(string) string { return owner }
	}
	result := &Updated{}
	result.Result, err = b.place().Change(ctx, "ticket "+ref, func(set *change.Set) error {
		t, err := b.find(ref, u.wholeName)
		if err != nil {
			return err
		}
		if err := b.RefuseDone(t); u.open && err != nil {
			return err
		}
		file, err := textfile.Read(t.File)
		if err != nil {
			return err
		}
		page := b.edit(pageOf(file.Text), t, u)
		set.Save(file, page.String())
		if u.lane != "" && u.lane != t.Lane {
			t.Lane, t.File = u.lane, filepath.Join(b.folder(u.lane), filepath.Base(t.File))
			set.Move(file.Path, t.File)
		}
		result.Ticket, result.Owner, result.Moved.From, result.Moved.To = t, page.get(ownerField), file.Path, t.File
		return nil
	})
	return result, err
}

func (b *Board) edit(p page, t Ticket, u update) page {
	if u.lane != "" {
		p = p.set(statusField, u.lane.status())
	}
	if u.lane != "" && u.lane != Done {
		p = p.unset(completedField)
	}
	if u.owner != nil {
		p = p.set(ownerField, u.owner(p.get(ownerField)))
	}
	if u.completed && (t.Lane != Done || p.get(completedField) == "") {
		p = p.set(completedField, isotime.Format(b.Now()))
	}
	return p
}

func (l Lane) status() string {
	if l == Backlog {
		return "queued"
	}
	return string(l)
}

// customaryOwners are accepted in every team, since recipes tell agents to use them.
var customaryOwners = []string{"dev", "devops", "lead", "test"}

// role returns the team's spelling of an owner, which is matched without regard to case. An empty owner stays empty.
func (b *Board) role(owner string) (string, error) {
	for _, role := range slices.Concat([]string{""}, b.Roles, customaryOwners) {
		if strings.EqualFold(role, owner) {
			return role, nil
		}
	}
	return "", b.noSuchOwner(owner)
}

func (b *Board) noSuchOwner(owner string) error {
	roles := b.Roles
	if len(roles) == 0 {
		roles = customaryOwners
	}
	return fmt.Errorf("%s has no role %q; %s", b.TeamID, owner, diag.Choose(owner, roles))
}

// firstRole returns the first of wishes that is a role in the team. It falls back to the lead, and then to any role.
func (b *Board) firstRole(wishes ...string) string {
	for _, role := range slices.Concat(wishes, []string{"lead"}, b.Roles) {
		if slices.Contains(b.Roles, role) {
			return role
		}
	}
	return wishes[0]
}

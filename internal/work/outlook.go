package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"rein/internal/sys/paths"
)

// Outlook is what Start would meet now.
type Outlook struct {
	Branches  []string `json:"branches"`           // that would get the commits
	Protected bool     `json:"protected"`          // it needs Start.AllowProtected
	Obstacle  string   `json:"obstacle,omitempty"` // why it would be refused
	AsIs      bool     `json:"as_is"`              // Start.AsIs passes the obstacle
	Run       string   `json:"-"`                  // the item's latest
}

// changed is a refusal that Start.AsIs overrules. Its advice says so in the terminal's words.
type changed struct {
	reason error
	advice string
}

func (c *changed) Error() string { return c.reason.Error() + c.advice }
func (c *changed) Unwrap() error { return c.reason }

// ErrNoItem is wrapped by the error for a work item that the project does not have.
var ErrNoItem = errors.New("there is no")

func (p *Project) existing(name string) (id string, err error) {
	if id, err = itemID(name); err == nil && !paths.IsFolder(p.path(itemFile(id))) {
		err = fmt.Errorf("%w %s here; `rein work status` lists the work items", ErrNoItem, id)
	}
	return id, err
}

// Outlook makes the checks of Start for a work item, or for a new one if name is empty. It changes nothing.
func (p *Project) Outlook(ctx context.Context, name string, launcher Launcher) (*Outlook, error) {
	present, err := p.captureContext(ctx)
	if err != nil {
		return nil, err
	}
	l := &loop{Project: p, item: &item{id: "new", baseline: present}, state: &state{}, ledger: &ledger{}}
	var obstacle error
	if name != "" {
		id, err := p.existing(name)
		if err != nil {
			return nil, err
		}
		if obstacle = l.load(id); obstacle == nil {
			obstacle = refusal("", l.disagreement())
		}
	} else if s, err := p.readState(); err == nil {
		l.state = s
		obstacle = refusal("", l.disagreement())
	} else if !errors.Is(err, errNoState) {
		obstacle = err
	}
	known := cmp.Or(l.ledger, &ledger{})
	outlook := &Outlook{Branches: []string{}, Run: known.Run}
	for _, at := range present.Repositories {
		if at.Branch != "" {
			outlook.Branches = append(outlook.Branches, string(at.Branch))
		}
		outlook.Protected = outlook.Protected || isProtected(at.Branch) && !known.AllowProtected
	}
	if obstacle == nil {
		obstacle = l.obstacle(ctx, launcher)
	}
	if c, ok := errors.AsType[*changed](obstacle); ok {
		outlook.AsIs, obstacle = true, c.reason
	}
	if obstacle != nil {
		outlook.Obstacle = obstacle.Error()
	}
	return outlook, nil
}

func (l *loop) obstacle(ctx context.Context, launcher Launcher) error {
	var breach error
	for _, id := range l.itemIDs() {
		earlier, err := l.readLedger(l.readItem(id))
		if err == nil && earlier.Run != "" {
			err = launcher.MakeWay(ctx, earlier.Run)
		}
		if errors.Is(err, ErrBreach) {
			breach = err
		} else if err != nil {
			return err
		}
	}
	if _, err := l.compareSeal(); cmp.Or(breach, err) != nil {
		return &changed{reason: cmp.Or(breach, err)}
	}
	l.ledger.AllowProtected = true // Outlook.Protected reports that
	return l.checkPosition(ctx)
}

// Plan is the text of a work item's plan.md. It is empty until the planner has written one.
func (p *Project) Plan(item string) (string, error) {
	id, err := p.existing(item)
	if err != nil {
		return "", err
	}
	file, err := p.read(itemFile(id, "plan.md"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return file.Text, nil
}

package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"rein/internal/journal"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/run/change"
	"rein/internal/run/delivery"
	"rein/internal/run/undo"
	"rein/internal/text/plain"
)

// reworkRoutes are what a person does with a run's work after reading it.
func (s *Server) reworkRoutes(api *router) {
	taking(api, "POST /api/runs/{run}/revise", "Send a run's work back, with comments on its lines", s.revise)
	taking(api, "POST /api/runs/{run}/pull-request", "Open or update a run's pull request", s.propose)
	reading(api, "GET /api/runs/{run}/redo", "List the files that going back to a step would put back", s.foreseeRedo, "from")
	reading(api, "GET /api/runs/{run}/undo", "List what undoing a run would change", s.foreseeUndo)
	taking(api, "POST /api/runs/{run}/undo", "Take a run's changes out of the work folder", s.undo)
}

// comment is about one line of a diff.
type comment struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Removed bool   `json:"removed,omitempty"` // the change removed the line, and its number is in the old file
	Code    string `json:"code,omitempty"`    // what the line says, by which it is found once it has moved
	Text    string `json:"text"`
}

func (c comment) String() string {
	const longestQuote = 300
	place := fmt.Sprintf("%s:%d", c.Path, c.Line)
	if c.Removed {
		place += " (a removed line, numbered as in the old file)"
	}
	if code := strings.TrimSpace(c.Code); code != "" {
		place += "\n> " + plain.Clip(code, longestQuote)
	}
	return place + "\n" + strings.TrimSpace(c.Text)
}

type reviseBody struct {
	Note     string    `json:"note"`
	Comments []comment `json:"comments"`
	Job      string    `json:"job"`
	MaxCost  maxCost   `json:"max_cost"`
	Seen     *int      `json:"revisions"` // that the run had had when the comments were written
}

func (s *Server) revise(r *http.Request, body reviseBody) (none journal.Summary, err error) {
	parts := []string{strings.TrimSpace(body.Note)}
	for i, c := range body.Comments {
		if c.Path == "" || c.Line < 1 || strings.TrimSpace(c.Text) == "" {
			return none, fmt.Errorf("comments[%d] needs a path, a line from 1 up, and a text", i)
		}
		parts = append(parts, c.String())
	}
	shown, err := s.last.read(r.Context(), s.app, r.PathValue("run"))
	if err != nil {
		return none, err
	}
	if body.Seen != nil && *body.Seen != len(shown.Revisions) {
		return none, refuse(http.StatusConflict, "the run has been revised meanwhile; look at what has changed before you send this")
	}
	if err := s.checkCap(shown.ID, body.MaxCost); err != nil {
		return none, err
	}
	return s.drive(s.app.Runs.Revise(r.Context(), run.Revise{
		Resume: run.Resume{Run: shown.ID, MaxCost: meter.Money(body.MaxCost)},
		Note:   strings.TrimSpace(strings.Join(parts, "\n\n")), Job: body.Job,
	}))
}

// checkCap refuses a new cap that is used up already.
func (s *Server) checkCap(name string, asked maxCost) error {
	head, err := s.standing(name)
	if limit := meter.Money(asked); err == nil && limit > 0 && limit <= head.USD {
		return fmt.Errorf("max_cost is %s, and the run has spent %s; the cap is for the whole run, so give a higher one", limit, head.USD)
	}
	return err
}

type proposeBody struct {
	Base   string `json:"base"`
	Follow bool   `json:"follow"`
	Rounds *int   `json:"rounds"`
}

func (s *Server) propose(r *http.Request, body proposeBody) (journal.Summary, error) {
	rounds := *cmp.Or(body.Rounds, new(delivery.DefaultRounds))
	if rounds < 1 || body.Rounds != nil && !body.Follow {
		return journal.Summary{}, fmt.Errorf("rounds is %d; it must be at least 1, and needs follow", rounds)
	}
	return s.drive(s.app.Runs.Publish(r.Context(), r.PathValue("run"), run.Propose{Base: body.Base, Follow: body.Follow, Rounds: rounds}))
}

func (s *Server) foreseeRedo(r *http.Request) (*change.Redo, error) {
	from := r.URL.Query().Get("from")
	if from == "" {
		return nil, refuse(http.StatusBadRequest, "from must name the step to go back to")
	}
	return s.app.Runs.ForeseeRedo(r.Context(), r.PathValue("run"), from)
}

func (s *Server) foreseeUndo(r *http.Request) (*undo.Undone, error) {
	return s.app.Runs.Undo(r.Context(), r.PathValue("run"), true)
}

func (s *Server) undo(r *http.Request, _ struct{}) (*undo.Undone, error) {
	return s.app.Runs.Undo(r.Context(), r.PathValue("run"), false)
}

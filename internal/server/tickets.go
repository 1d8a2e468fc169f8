package server

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"rein/internal/team/teamrun"

	"rein/internal/team"
	"rein/internal/team/ticket"
)

func (s *Server) ticketRoutes(api router) {
	var laneKeys []string // each holds its lane's offset
	for _, lane := range ticket.Lanes {
		laneKeys = append(laneKeys, string(lane))
	}
	api.Handle("GET /api/teams", endpoint(s.listTeams))
	api.Handle("GET /api/teams/{team}/tickets", s.ofBoard(showBoard), append(laneKeys, "limit", "find", "with")...)
	api.Handle("POST /api/teams/{team}/tickets", s.ofBoard(takingOn(dispatchTicket)))
	api.Handle("GET /api/teams/{team}/tickets/{ticket}", s.ofBoard(showTicket))
	api.Handle("POST /api/teams/{team}/tickets/{ticket}/move", s.ofBoard(takingOn(moveTicket)))
	api.Handle("POST /api/teams/{team}/tickets/{ticket}/assign", s.ofBoard(takingOn(assignTicket)))
}

func (s *Server) listTeams(*http.Request) (any, error) {
	workspace, err := s.app.Teams.Open(teamrun.Options{})
	if err != nil {
		return nil, err
	}
	return map[string]any{"teams": workspace.Teams()}, nil
}

type boardEndpoint func(*http.Request, *ticket.Board) (any, error)

// ofBoard makes an endpoint of a function of the board that the route names.
func (s *Server) ofBoard(handle boardEndpoint) endpoint {
	return func(r *http.Request) (answer any, err error) {
		board, err := s.app.Teams.Board(r.PathValue("team"))
		if err == nil {
			answer, err = handle(r, board)
		}
		if errors.Is(err, team.ErrNoTeam) || errors.Is(err, ticket.ErrNotFound) {
			return nil, refuse(http.StatusNotFound, "%v", err)
		}
		return answer, err
	}
}

// takingOn is taking, for a board.
func takingOn[Body any](handle func(*http.Request, *ticket.Board, Body) (any, error)) boardEndpoint {
	return func(r *http.Request, board *ticket.Board) (any, error) {
		return taking(func(r *http.Request, body Body) (any, error) { return handle(r, board, body) })(r)
	}
}

type lane struct {
	Name  ticket.Lane `json:"name"`
	Total int         `json:"total"`
	Cards []card      `json:"tickets"`
}

// card is a ticket without its text.
type card struct {
	ticket.Ticket
	Title string `json:"title"`
	Owner string `json:"owner"`
	Error string `json:"error,omitempty"` // why its file cannot be read
}

// showBoard opens only the files of the tickets that it answers with.
func showBoard(r *http.Request, board *ticket.Board) (any, error) {
	limit, err := number(r, "limit", 50)
	if err != nil {
		return nil, err
	}
	listing, err := board.Listing()
	if err != nil {
		return nil, err
	}
	query, lanes := r.URL.Query(), []lane{}
	for _, name := range ticket.Lanes {
		offset, err := number(r, string(name), 0)
		if err != nil {
			return nil, err
		}
		all := named(listing.In(name), query.Get("find"))
		if name == ticket.Done {
			slices.Reverse(all)
		}
		shown := including(query.Get("with"), all, part(all, offset, min(limit, longestPage)))
		lanes = append(lanes, lane{name, len(all), cardsOf(board, shown)})
	}
	return map[string]any{"lanes": lanes}, nil
}

// named keeps the tickets whose names have all of the words.
func named(tickets []ticket.Ticket, words string) []ticket.Ticket {
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		word = strings.TrimPrefix(word, "#")
		tickets = slices.DeleteFunc(tickets, func(t ticket.Ticket) bool { return !strings.Contains(strings.ToLower(t.ID), word) })
	}
	return tickets
}

// including puts a ticket of the lane ahead of a page that lacks it, so that one that was just moved stays in sight.
func including(id string, all, page []ticket.Ticket) []ticket.Ticket {
	wanted := func(t ticket.Ticket) bool { return t.ID == id }
	if i := slices.IndexFunc(all, wanted); i >= 0 && !slices.ContainsFunc(page, wanted) {
		return slices.Concat(all[i:i+1], page)
	}
	return page
}

func cardsOf(board *ticket.Board, tickets []ticket.Ticket) []card {
	cards := make([]card, len(tickets))
	for i, t := range tickets {
		if content, err := board.Read(t); err != nil {
			cards[i] = card{Ticket: t, Title: t.ID, Error: err.Error()}
		} else {
			cards[i] = card{Ticket: t, Title: clipped(content.Title), Owner: clipped(content.Owner)}
		}
	}
	return cards
}

func clipped(line string) string {
	const longest = 300
	if len(line) <= longest {
		return line
	}
	return strings.ToValidUTF8(line[:longest], "") + "…"
}

func showTicket(r *http.Request, board *ticket.Board) (any, error) {
	t, err := board.Find(r.PathValue("ticket"))
	if err != nil {
		return nil, err
	}
	return board.Read(t)
}

type dispatchBody struct {
	Request string `json:"request"`
	Owner   string `json:"owner"`
}

func dispatchTicket(r *http.Request, board *ticket.Board, body dispatchBody) (any, error) {
	return board.Dispatch(r.Context(), body.Request, body.Owner)
}

type moveBody struct {
	To ticket.Lane `json:"to"`
}

func moveTicket(r *http.Request, board *ticket.Board, body moveBody) (any, error) {
	return board.Move(r.Context(), r.PathValue("ticket"), body.To, true)
}

type assignBody struct {
	Owner string `json:"owner"`
}

func assignTicket(r *http.Request, board *ticket.Board, body assignBody) (any, error) {
	return board.Assign(r.Context(), r.PathValue("ticket"), body.Owner)
}

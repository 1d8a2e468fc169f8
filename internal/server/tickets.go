package server

import (
	"net/http"
	"slices"

	"rein/internal/team"
	"rein/internal/team/teamrun"
	"rein/internal/team/ticket"
	"rein/internal/text/plain"
)

func (s *Server) ticketRoutes(api *router) {
	var laneKeys []string // each holds its lane's offset
	for _, lane := range ticket.Lanes {
		laneKeys = append(laneKeys, string(lane))
	}
	reading(api, "GET /api/teams", "List the teams", s.listTeams)
	reading(api, "GET /api/teams/{team}/tickets", "List tickets by lane. A lane's key is its offset, find is words or #NUMBER, and with is an id to include",
		ofBoard(s, showBoard), append(laneKeys, "limit", "find", "with")...)
	taking(api, "POST /api/teams/{team}/tickets", "Dispatch a ticket", onBoard(s, dispatchTicket))
	reading(api, "GET /api/teams/{team}/tickets/{ticket}", "Read a ticket, named by its number, its file's name or LANE%2FNAME", ofBoard(s, showTicket))
	taking(api, "POST /api/teams/{team}/tickets/{ticket}/move", "Move a ticket to a lane, as move-ticket --completed does", onBoard(s, moveTicket))
	taking(api, "POST /api/teams/{team}/tickets/{ticket}/assign", "Give a ticket an owner", onBoard(s, assignTicket))
}

type teamList struct {
	Teams []*team.Team `json:"teams"`
}

func (s *Server) listTeams(*http.Request) (*teamList, error) {
	workspace, err := s.app.Teams.Open(teamrun.Options{})
	if err != nil {
		return nil, err
	}
	return &teamList{workspace.Teams()}, nil
}

// ofBoard gives a function the board that the route names.
func ofBoard[Answer any](s *Server, handle func(*http.Request, *ticket.Board) (*Answer, error)) endpoint[*Answer] {
	return func(r *http.Request) (*Answer, error) {
		board, err := s.app.Teams.Board(r.PathValue("team"))
		if err != nil {
			return nil, err
		}
		return handle(r, board)
	}
}

// onBoard is ofBoard for a route that takes a body.
func onBoard[Body, Answer any](
	s *Server, handle func(*http.Request, *ticket.Board, Body) (*Answer, error),
) func(*http.Request, Body) (*Answer, error) {
	return func(r *http.Request, body Body) (*Answer, error) {
		return ofBoard(s, func(r *http.Request, board *ticket.Board) (*Answer, error) { return handle(r, board, body) })(r)
	}
}

type laneList struct {
	Lanes []lane `json:"lanes"`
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

	AlsoIn []ticket.Lane `json:"also_in"` // the lanes that have another file of this name
}

// showBoard opens only the files of the tickets that it answers with.
func showBoard(r *http.Request, board *ticket.Board) (*laneList, error) {
	limit, err := number(r, "limit", 50)
	if err != nil {
		return nil, err
	}
	listing, err := board.Listing()
	if err != nil {
		return nil, err
	}
	places := map[string][]ticket.Lane{}
	for _, t := range listing.Tickets {
		places[t.ID] = append(places[t.ID], t.Lane)
	}
	query, lanes := r.URL.Query(), []lane{}
	for _, name := range ticket.Lanes {
		offset, err := number(r, string(name), 0)
		if err != nil {
			return nil, err
		}
		all, err := board.Search(r.Context(), listing.In(name), query.Get("find"))
		if err != nil {
			return nil, err
		}
		if name == ticket.Done {
			slices.Reverse(all)
		}
		shown := including(query.Get("with"), all, part(all, offset, min(limit, longestPage)))
		lanes = append(lanes, lane{name, len(all), cardsOf(board, shown, places)})
	}
	return &laneList{lanes}, nil
}

// including prepends the ticket with this id if it is in the lane but not on the page, so that a ticket that was just
// moved stays visible.
func including(id string, all, page []ticket.Ticket) []ticket.Ticket {
	wanted := func(t ticket.Ticket) bool { return t.ID == id }
	if i := slices.IndexFunc(all, wanted); i >= 0 && !slices.ContainsFunc(page, wanted) {
		return slices.Concat(all[i:i+1], page)
	}
	return page
}

func cardsOf(board *ticket.Board, tickets []ticket.Ticket, places map[string][]ticket.Lane) []card {
	cards := make([]card, len(tickets))
	for i, t := range tickets {
		if content, err := board.Read(t); err != nil {
			cards[i] = card{Ticket: t, Title: t.ID, Error: err.Error()}
		} else {
			cards[i] = card{Ticket: t, Title: clipped(content.Title), Owner: clipped(content.Owner)}
		}
		cards[i].AlsoIn = slices.DeleteFunc(slices.Clone(places[t.ID]), func(lane ticket.Lane) bool { return lane == t.Lane })
	}
	return cards
}

func clipped(line string) string { return plain.Clip(line, 300) }

func showTicket(r *http.Request, board *ticket.Board) (*ticket.Content, error) {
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

func dispatchTicket(r *http.Request, board *ticket.Board, body dispatchBody) (*ticket.Dispatched, error) {
	return board.Dispatch(r.Context(), body.Request, body.Owner)
}

type moveBody struct {
	To ticket.Lane `json:"to"`
}

func moveTicket(r *http.Request, board *ticket.Board, body moveBody) (*ticket.Updated, error) {
	return board.Move(r.Context(), r.PathValue("ticket"), body.To, true)
}

type assignBody struct {
	Owner string `json:"owner"`
}

func assignTicket(r *http.Request, board *ticket.Board, body assignBody) (*ticket.Updated, error) {
	return board.Assign(r.Context(), r.PathValue("ticket"), body.Owner)
}

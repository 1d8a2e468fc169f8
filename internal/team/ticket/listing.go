package ticket

// Listing is a board's tickets, all together and lane by lane.
type Listing struct {
	TeamID     string   `json:"teamId"`
	Tickets    []Ticket `json:"tickets"`
	Backlog    []Ticket `json:"backlog"`
	InProgress []Ticket `json:"inProgress"`
	Testing    []Ticket `json:"testing"`
	Done       []Ticket `json:"done"`
}

// Listing is List, sorted into lanes.
func (b *Board) Listing() (*Listing, error) {
	tickets, err := b.List()
	l := &Listing{TeamID: b.TeamID, Tickets: tickets}
	l.Backlog, l.InProgress, l.Testing, l.Done = l.In(Backlog), l.In(InProgress), l.In(Testing), l.In(Done)
	return l, err
}

// In returns the tickets of one lane.
func (l *Listing) In(lane Lane) []Ticket {
	tickets := []Ticket{}
	for _, t := range l.Tickets {
		if t.Lane == lane {
			tickets = append(tickets, t)
		}
	}
	return tickets
}

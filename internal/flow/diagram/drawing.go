package diagram

// Drawing is the picture of a file that the page shows and does not edit.
type Drawing struct {
	Nodes []DrawnNode `json:"nodes"`
	Edges []DrawnEdge `json:"edges"`
}

// DrawnNode is a box.
type DrawnNode struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Name  string `json:"name"`
	Agent string `json:"agent,omitempty"`
	// Place is nil if the format has no positions.
	*Place
	// Config has what the node does, such as its prompt or its tool.
	Config map[string]any `json:"config,omitempty"`
}

// Place is where a box is, on the canvas and in its file.
type Place struct {
	X    float64 `json:"x"`
	Y    float64 `json:"y"`
	Line int     `json:"line"`
}

// DrawnEdge is an arrow.
type DrawnEdge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	On    string `json:"on,omitempty"`   // success, which is the default, error or always
	Kind  string `json:"kind,omitempty"` // redo, for a send-back
	Label string `json:"label,omitempty"`
}

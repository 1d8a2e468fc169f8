package protocol

// Delivery asks for a run's work to go to a forge when its flow has ended. It takes two more phases of the run itself:
// PhasePublish, and then PhaseFollow, which may ask for revisions.
type Delivery struct {
	Base   string `json:"base,omitempty"`   // the branch that the work is proposed for
	Remote string `json:"remote,omitempty"` // the repository's address, with no credential, for a host that has no checkout
	Follow bool   `json:"follow,omitempty"` // wait for checks and reviews, and answer them
	Rounds int    `json:"rounds,omitempty"` // how often following may send the work back
}

// Errand is what a launch of PhasePublish or PhaseFollow is to do.
type Errand struct {
	Delivery
	RoundsLeft int      `json:"rounds_left"`
	Revisions  int      `json:"revisions,omitempty"` // so far
	Branches   []Branch `json:"branches"`
	Result     Ref      `json:"result,omitzero"`
	// Jobs are those whose work is on the run's own branch, in the order in which it came there.
	Jobs []Branch `json:"jobs,omitempty"`
	Why  *Failure `json:"why,omitempty"` // the flow did not end well
}

// Branch is the work of the run, or of one job.
type Branch struct {
	Job      string   `json:"job,omitempty"`
	Item     Ref      `json:"item,omitzero"`
	Chain    []string `json:"chain,omitempty"` // of its worktree, as in Launch.Workspace
	Evidence Ref      `json:"evidence,omitzero"`
	Why      *Failure `json:"why,omitempty"` // it is not done
}

// Delivered is what came of such a launch, besides its ending.
type Delivered struct {
	// Bases has the tree of each base that has moved, by Branch.Job. Tests compare later work with that.
	Bases     map[string]string `json:"bases,omitempty"`
	Revisions []Revision        `json:"revisions,omitempty"`
	Again     bool              `json:"again,omitempty"` // a branch has moved, and must be published again
}

// Delivers reports whether the phase is one of a delivery.
func (p Phase) Delivers() bool { return p == PhasePublish || p == PhaseFollow }

package flows

import (
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/meter"
	"rein/internal/run"
	"rein/internal/step/gate"
	"rein/internal/text/diag"
)

// Plan is what a run of a flow would do.
type Plan struct {
	Listed
	Takes    string    `json:"takes,omitempty"` // the flow's own words
	Gives    string    `json:"gives,omitempty"`
	Promises []Promise `json:"promises"`

	Workdir  string        `json:"workdir"`
	Worktree bool          `json:"worktree"`
	Order    []PlannedStep `json:"order"`
	// MostCalls counts every retry, repair and send-back, up to the cap on calls.
	// It is null when only the money bounds them.
	MostCalls *int64       `json:"most_calls"`
	Unbounded []string     `json:"unbounded"` // the steps whose items cannot be counted beforehand
	Cap       meter.Amount `json:"cap"`
	Needs     []string     `json:"needs"`    // what a real run would still want
	Problems  diag.List    `json:"problems"` // warnings
}

// Promise is an invariant of a flow.
type Promise struct {
	Text      string `json:"text"`
	Checkable bool   `json:"checkable"` // by a program
}

// PlannedStep is a step before it runs. Those of a sub-flow follow its first call.
type PlannedStep struct {
	Path      string        `json:"path"`
	Kind      flow.Kind     `json:"kind"`
	Needs     []string      `json:"needs"`
	If        string        `json:"if,omitempty"`
	Each      string        `json:"each,omitempty"`
	Flow      string        `json:"flow,omitempty"`
	ReadsTask bool          `json:"reads_task,omitempty"`
	Gates     []string      `json:"gates,omitempty"`
	OnRedo    string        `json:"on_redo,omitempty"`
	Agent     *PlannedAgent `json:"agent,omitempty"`
}

// PlannedAgent is who would answer a step, and what they would be granted.
type PlannedAgent struct {
	Provider string      `json:"provider"`
	Model    string      `json:"model"` // empty leaves it to the provider
	Asked    string      `json:"asked,omitempty"`
	Tools    []flow.Tool `json:"tools"`
	ReadOnly bool        `json:"read_only"`
	Writes   []string    `json:"writes,omitempty"`
	Protect  []string    `json:"protect,omitempty"`
	Allow    []string    `json:"allow,omitempty"`
}

// Plan checks a flow and says what Start would do with it. It records nothing and
// needs no key, and a task or an input that is missing is only noted.
func (svc *Service) Plan(start run.Start) (*Plan, error) {
	s, err := svc.Runs.Prepare(svc.Runs.Finder(), start.Flow, start.Choices)
	if err == nil {
		s.Lenient()
		err = s.Invalid()
	}
	if err != nil {
		return nil, err
	}
	f := s.Model
	plan := &Plan{
		Listed: listingOf(s.Location, f), Takes: f.Promises.Inputs, Gives: f.Promises.Outputs, Promises: []Promise{},
		Workdir: s.Workdir, Worktree: start.NeedsBranch() || f.Worktree, Cap: f.Limits, Problems: diag.NewReport(s.Problems).Problems,
	}
	plan.Cap.USD = run.CapOf(f, start.MaxCost)
	for _, invariant := range f.Promises.Invariants {
		plan.Promises = append(plan.Promises, Promise{invariant.Text, gate.Checkable(invariant)})
	}
	if plan.Needs, err = s.StillNeeded(start); err != nil {
		return nil, err
	}
	plan.countCalls(f)
	return plan, plan.addSteps(s, f, "", map[*flow.Flow]bool{})
}

func (p *Plan) addSteps(s *run.Prepared, f *flow.Flow, prefix string, listed map[*flow.Flow]bool) (err error) {
	listed[f] = true
	for _, i := range flow.NewGraph(f).Order() {
		step := f.Steps[i]
		planned := plannedStep(prefix, step)
		if step.Agent != nil {
			planned.ReadsTask = planned.ReadsTask || hasTask(f.Instructions.Refs())
			if planned.Agent, err = plannedAgent(s, f, step); err != nil {
				return err
			}
		}
		p.Order = append(p.Order, planned)
		if step.Subflow != nil && !listed[s.Model.Subflows[step.Subflow.Key]] {
			if err := p.addSteps(s, s.Model.Subflows[step.Subflow.Key], planned.Path+"/", listed); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasTask(refs []flow.Ref) bool {
	return slices.ContainsFunc(refs, func(ref flow.Ref) bool { return ref.Source == flow.FromTask })
}

func plannedStep(prefix string, step *flow.Step) PlannedStep {
	p := PlannedStep{Path: prefix + step.ID, Kind: step.Kind, Needs: []string{}, ReadsTask: hasTask(step.Refs())}
	for _, edge := range step.Needs {
		p.Needs = append(p.Needs, strings.TrimSuffix(edge.From+"."+edge.On, "."))
	}
	for _, g := range step.Gates {
		p.Gates = append(p.Gates, g.Name)
	}
	if step.If != nil {
		p.If = step.If.Source
	}
	if step.Each != nil {
		p.Each = step.Each.Source
	} else if step.Fanout {
		p.Each = "its input's task lines"
	}
	if step.Subflow != nil {
		p.Flow = step.Subflow.Name.Text
	}
	if step.SendsBack() {
		p.OnRedo = step.Redo.Target + step.Redo.Template.String()
	}
	return p
}

func plannedAgent(s *run.Prepared, f *flow.Flow, step *flow.Step) (*PlannedAgent, error) {
	choice, err := s.Roster.For(s.Model, f, step)
	if err != nil {
		return nil, err
	}
	agent := step.Agent
	p := &PlannedAgent{
		Provider: choice.Name, Model: choice.Model, Asked: choice.Asked, Tools: append([]flow.Tool{}, agent.Granted()...),
		ReadOnly: agent.ReadOnly(), Protect: spelt(agent.Protect), Allow: spelt(agent.Allow),
	}
	if agent.Writes != nil {
		p.Writes = spelt(*agent.Writes)
	}
	return p, nil
}

func spelt(templates []flow.Template) (texts []string) {
	for _, template := range templates {
		texts = append(texts, template.String())
	}
	return texts
}

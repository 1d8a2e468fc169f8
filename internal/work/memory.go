package work

import (
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/textfile"
	"rein/internal/work/contract"
	"rein/internal/work/memory"
)

func (p *Project) readMemory() (*memory.Memory, *textfile.File, error) {
	file, err := p.read(memoryFile)
	if err != nil && !paths.Exists(p.path(memoryFile)) {
		return nil, nil, Refuse("PATH_NOT_FOUND", "there is no %s; `rein work scaffold init --actor flow --force` makes it", memoryFile)
	} else if err != nil {
		return nil, nil, Refuse("INVALID_VALUE", "%s", explain(memoryFile, err))
	}
	return memory.Parse(file.Text, file.Digest), file, nil
}

// MemoryHealth is the answer of CheckMemory.
type MemoryHealth struct{ memory.Health }

// OK implements Judged.
func (h MemoryHealth) OK() bool { return h.Valid }

// CheckMemory validates memory.md.
func (p *Project) CheckMemory() MemoryHealth {
	m, _, err := p.readMemory()
	if err != nil {
		return MemoryHealth{memory.Health{Duplicates: []string{}, Contradictions: []memory.Contradiction{}, Errors: []string{err.Error()}}}
	}
	return MemoryHealth{m.Check()}
}

// ProposalVerdict is the answer of ValidateProposal.
type ProposalVerdict struct {
	Valid  bool               `json:"valid"`
	Action contract.Optional  `json:"action"`
	Target *contract.Optional `json:"target,omitempty"`
	Errors []string           `json:"errors"`
	Digest string             `json:"digest,omitempty"`
}

// OK implements Judged.
func (v ProposalVerdict) OK() bool { return v.Valid }

func flagFaults(proposal memory.Proposal, approval string) []string {
	faults := proposal.Faults()
	if proposal.Action != memory.None && approval != "approved" && approval != "true" {
		faults = append(faults, "a person's approval is required: --approval approved")
	}
	return faults
}

// ValidateProposal reports whether ApplyProposal would accept a proposal.
func (p *Project) ValidateProposal(proposal memory.Proposal, approval string) ProposalVerdict {
	v := ProposalVerdict{Action: contract.Optional(proposal.Action), Errors: flagFaults(proposal, approval)}
	if len(v.Errors) > 0 {
		return v
	}
	m, file, err := p.readMemory()
	if err != nil {
		v.Errors = []string{err.Error()}
		return v
	}
	_, refusals := m.With(proposal)
	v.Valid, v.Errors, v.Digest = len(refusals) == 0, append([]string{}, refusals...), file.Digest
	v.Target = new(contract.Optional(proposal.Target))
	return v
}

// Applied is the answer of ApplyProposal.
type Applied struct {
	Applied  bool               `json:"applied"`
	Action   string             `json:"action"`
	Fact     string             `json:"fact,omitempty"`
	Target   *contract.Optional `json:"target,omitempty"`
	Section  string             `json:"section,omitempty"`
	Expected string             `json:"expected_memory_digest,omitempty"`
	Digest   string             `json:"digest"`
}

// ApplyProposal changes memory.md, unless it has changed since the proposal was made.
func (p *Project) ApplyProposal(proposal memory.Proposal, approval string) (*Applied, error) {
	if faults := flagFaults(proposal, approval); len(faults) > 0 {
		return nil, Refuse("INVALID_VALUE", "%s", strings.Join(faults, "; "))
	}
	a := &Applied{Action: proposal.Action}
	if a.Applied = proposal.Action != memory.None; a.Applied {
		a.Fact, a.Target, a.Section, a.Expected = proposal.Fact, new(contract.Optional(proposal.Target)), proposal.InSection(), proposal.Digest
	}
	return a, p.locked(func() error {
		change, err := p.memoryWith(proposal)
		if err != nil {
			return err
		}
		err = p.save(change)
		a.Digest = change.file.Digest
		return err
	})
}

func (p *Project) memoryWith(proposal memory.Proposal) (edit, error) {
	m, file, err := p.readMemory()
	if err != nil {
		return edit{}, err
	}
	text, refusals := file.Text, proposal.Faults()
	if len(refusals) == 0 {
		if text, refusals = m.With(proposal); m.Stale(proposal) {
			return edit{}, Refuse("STALE_MEMORY", "%s", strings.Join(refusals, "; "))
		}
	}
	if len(refusals) > 0 {
		return edit{}, Refuse("INVALID_VALUE", "%s", strings.Join(refusals, "; "))
	}
	return edit{file, text}, nil
}

package work

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"rein/internal/text/textfile"
)

func (l *loop) proposal(index string) (*Proposal, error) {
	i, err := strconv.Atoi(index)
	if review := l.ledger.Review; err == nil && review != nil && i >= 0 && i < len(review.Proposals) {
		return &review.Proposals[i], nil
	}
	return nil, fmt.Errorf("the latest review of %s has no proposal %s", l.item.id, index)
}

// offer formats a proposal as a question for a person.
func (l *loop) offer(_ context.Context, args []string) (fields, error) {
	proposal, err := l.proposal(args[0])
	if err != nil {
		return nil, err
	}
	offer := l.offerOf(0, *proposal)
	// Indenting makes the diff a code block in Markdown, and keeps it readable on a terminal.
	question, show := "Keep this in the project's memory? "+offer.Fact, "    "+strings.ReplaceAll(strings.TrimSuffix(offer.Diff, "\n"), "\n", "\n    ")
	if offer.Refusal != "" {
		question, show = "This cannot be kept as things stand. Decline it? "+offer.Fact, "It is refused: "+offer.Refusal
	} else if err := l.lockOn(l.path(memoryFile)); err != nil {
		show += "\n\nIt cannot be written yet: " + err.Error()
	}
	show = "Reason: " + offer.Reason + "\n\n" + show
	return fields{"question": question, "show": show, "keepable": offer.Refusal == ""}, nil
}

// keep applies a proposal that a person has approved. It also updates the digest in the report's other proposals, so
// that this change does not make them stale.
func (l *loop) keep(_ context.Context, args []string) (fields, error) {
	return nil, l.decide(args[0], "kept", func(proposal *Proposal) ([]edit, error) {
		change, err := l.memoryWith(proposal.Proposal)
		if err != nil {
			return nil, err
		}
		data, err := change.file.Encode(change.text)
		for i, other := range l.ledger.Review.Proposals {
			if other.Decision == "" && strings.EqualFold(other.Digest, change.file.Digest) {
				l.ledger.Review.Proposals[i].Digest = textfile.Digest(data)
			}
		}
		return []edit{change}, err
	})
}

func (l *loop) decline(_ context.Context, args []string) (fields, error) {
	return nil, l.decide(args[0], "declined", func(*Proposal) ([]edit, error) { return nil, nil })
}

func (l *loop) decide(index, decision string, effect func(*Proposal) ([]edit, error)) error {
	return l.change(func() ([]edit, error) {
		proposal, err := l.proposal(index)
		if err != nil || proposal.Decision == decision {
			return nil, err
		}
		proposal.Decision = decision
		return effect(proposal)
	})
}

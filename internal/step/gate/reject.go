package gate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

type rule struct{ Rule, Pattern string }

// UnmarshalYAML reads a bare string as a rule in words, which no program can check.
func (r *rule) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&r.Rule)
	}
	type fields rule
	return node.Decode((*fields)(r))
}

func reject(_ context.Context, _ flow.Gate, s *Subject) (passing, error) {
	text, err := s.text()
	if err != nil {
		return passing{}, err
	}
	setting, path, err := projectSetting(s.Dir, "standards", "immediate_reject")
	if err != nil {
		return passing{}, err
	}
	var rules []rule
	if setting.Decode(&rules) != nil {
		return passing{}, fmt.Errorf("%s:%d: standards.immediate_reject must be a list of {rule, pattern}", path, setting.Line)
	}
	var broken, unchecked []string
	for _, r := range rules {
		if r.Pattern == "" {
			unchecked = append(unchecked, r.Rule)
		} else if place, err := search(r.Pattern, text); err != nil {
			return passing{}, fmt.Errorf("%s: %w", path, err)
		} else if place != "" {
			broken = append(broken, fmt.Sprintf("%s (%s)", cmp.Or(r.Rule, r.Pattern), place))
		}
	}
	note := "nothing matches " + diag.Counted(len(rules)-len(unchecked), "pattern")
	switch {
	case len(unchecked) == len(rules):
		return passing{}, fmt.Errorf("%s:%d: no rule of standards.immediate_reject has a pattern; write them as {rule, pattern}", path, setting.Line)
	case len(broken) > 0:
		return passing{}, failf("the output breaks %s:%s", diag.Counted(len(broken), "rule"), list(broken))
	case len(unchecked) > 0:
		return passing{note: note + "; not checked, for want of a pattern", said: strings.TrimPrefix(list(unchecked), "\n")}, nil
	default:
		return passing{note: note}, nil
	}
}

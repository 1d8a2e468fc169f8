package flow

import (
	"encoding/json"
	"reflect"
)

// Same reports whether two steps ask for the same work. It ignores their positions, and their limits on time, attempts
// and cost.
func (s *Step) Same(other *Step) bool { return reflect.DeepEqual(s.definition(), other.definition()) }

func (s *Step) definition() any {
	bare := *s
	bare.Timeout, bare.Attempts, bare.Workers = 0, 0, 0
	if s.Agent != nil {
		agent := *s.Agent
		agent.MaxCost, agent.Repair = 0, 0
		bare.Agent = &agent
	}
	return meaningOf(bare)
}

// Same reports whether two flows are equal apart from source positions.
func (f *Flow) Same(other *Flow) bool { return reflect.DeepEqual(meaningOf(f), meaningOf(other)) }

func meaningOf(model any) any {
	// The model is plain data, so neither call can fail.
	data, _ := json.Marshal(model)
	var tree any
	_ = json.Unmarshal(data, &tree)
	dropPositions(tree)
	return tree
}

func dropPositions(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		delete(node, "pos")
		delete(node, "implied")
		for _, child := range node {
			dropPositions(child)
		}
	case []any:
		for _, child := range node {
			dropPositions(child)
		}
	}
}

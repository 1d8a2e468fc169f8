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
	return MeaningOf(bare)
}

// Same reports whether two flows are equal apart from source positions.
func (f *Flow) Same(other *Flow) bool { return reflect.DeepEqual(MeaningOf(f), MeaningOf(other)) }

// MeaningOf is a part of the model as plain data, without where things stand in their files.
func MeaningOf(model any) any {
	// The model is plain data, so neither call can fail.
	data, _ := json.Marshal(model)
	var tree any
	_ = json.Unmarshal(data, &tree)
	dropPositions(tree)
	return tree
}

// dropPositions goes by shape as well as name, since a user's own input or argument may be called pos.
func dropPositions(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		if isPosition(node["pos"]) {
			delete(node, "pos")
		}
		if _, isEdge := node["from"]; isEdge {
			delete(node, "implied")
		}
		for _, child := range node {
			dropPositions(child)
		}
	case []any:
		for _, child := range node {
			dropPositions(child)
		}
	}
}

func isPosition(value any) bool {
	fields, isObject := value.(map[string]any)
	for name := range fields {
		if name != "file" && name != "line" && name != "column" {
			return false
		}
	}
	return isObject
}

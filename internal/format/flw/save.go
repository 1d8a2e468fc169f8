package flw

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// savedFile is the v2 dialect, with its keys in the order that the app writes them.
type savedFile struct {
	SchemaVersion int               `json:"schemaVersion"`
	Nodes         []savedNode       `json:"nodes"`
	Connections   []savedConnection `json:"connections"`
	Artifacts     struct {
		Mappings map[string]any `json:"parametrizerMappings"`
	} `json:"artifacts"`
}

type savedNode struct {
	ID      string         `json:"id"`
	Text    string         `json:"text"`
	Left    string         `json:"left"`
	Top     string         `json:"top"`
	Purpose string         `json:"agentPurpose"`
	Config  map[string]any `json:"configData"`
}

type savedConnection struct {
	SourceIndex int    `json:"sourceIndex"`
	TargetIndex int    `json:"targetIndex"`
	SourceID    string `json:"sourceId"`
	TargetID    string `json:"targetId"`
	InputSlot   int    `json:"inputSlot"`
	OutputSlot  int    `json:"outputSlot"`
}

// save writes a model that was wired by names alone. Each link is drawn, and is named at both its ends, so that the
// file's two copies of the graph agree and the app has nothing to infer.
func (m *model) save() ([]byte, error) {
	file := savedFile{SchemaVersion: 2, Connections: []savedConnection{}}
	file.Artifacts.Mappings = map[string]any{}
	index, places := map[*agent]int{}, m.layout()
	for i, a := range m.agents {
		index[a] = i
		config := m.explicitConfig(a)
		if mappings := a.config.Get(mappingsKey); mappings != nil {
			config[mappingsKey], file.Artifacts.Mappings[a.id] = mappings.Value(), mappings.Value()
		}
		file.Nodes = append(file.Nodes, savedNode{
			ID: a.id, Text: a.display, Left: fmt.Sprintf("%.0fpx", places[a].X), Top: fmt.Sprintf("%.0fpx", places[a].Y), Config: config,
		})
	}
	for _, l := range m.links {
		for _, output := range m.slotsNaming(l.from, l.from.outputs, l.to) {
			for _, input := range m.slotsNaming(l.to, l.to.inputs, l.from) {
				file.Connections = append(file.Connections, savedConnection{index[l.from], index[l.to], l.from.id, l.to.id, input, output})
			}
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(file)
	return out.Bytes(), err
}

// slotsNaming returns the slots by which a node's inputs or outputs meet another node. Of two slots, only the node's
// own keys can say which.
func (m *model) slotsNaming(a *agent, side slots, other *agent) (numbers []int) {
	if side.pair() == nil {
		return []int{0}
	}
	for i, key := range side.pair() {
		if m.names(a, plural(key), other) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// explicitConfig is a node's settings, with all of its wiring spelt out.
func (m *model) explicitConfig(a *agent) map[string]any {
	config := map[string]any{}
	maps.Copy(config, a.settings)
	for path, kind := range a.schema {
		if kind != anything {
			dropNull(config, strings.Split(path, "."))
		}
	}
	var sources, targets []*agent
	for _, l := range a.in {
		sources = append(sources, l.from)
	}
	for _, l := range a.out {
		targets = append(targets, l.to)
	}
	if a.inputs.pair() == nil && !a.is(noInput) {
		extend(config, a.inputs[0], sources)
	}
	if a.outputs.pair() == nil && !a.is(noOutput) {
		extend(config, a.outputs[0], targets)
	}
	if a.role == ender && len(a.wired(targetAgents)) == 0 {
		extend(config, targetAgents, m.upstream(a))
	}
	if a.role == parametrizer && len(sources) == 1 && len(targets) == 1 {
		extend(config, "source_agent", sources)
		extend(config, "target_agent", targets)
	}
	return config
}

// dropNull removes a setting that is null, which would replace the app's default with nothing.
func dropNull(config map[string]any, path []string) {
	switch value := config[path[0]].(type) {
	case nil:
		delete(config, path[0])
	case map[string]any:
		if len(path) > 1 {
			dropNull(value, path[1:])
		}
	}
}

// extend adds nodes to a wiring key, after those that it names. It leaves a value of the wrong type for the doctor.
func extend(config map[string]any, key string, nodes []*agent) {
	if wiringType(key) != "list" {
		if name, isText := config[key].(string); len(nodes) > 0 && name == "" && (isText || config[key] == nil) {
			config[key] = nodes[0].pool
		}
		return
	}
	given, isList := config[key].([]any)
	if !isList && config[key] != nil {
		return
	}
	names, listed := []any{}, map[string]bool{"": true}
	for _, a := range nodes {
		given = append(slices.Clip(given), a.pool)
	}
	for _, item := range given {
		name, isText := item.(string)
		if name = strings.TrimSpace(name); !isText && item != nil {
			names = append(names, item)
		} else if !listed[name] {
			names, listed[name] = append(names, name), true
		}
	}
	config[key] = names
}

// upstream returns the nodes that an Ender with no kill list stops.
func (m *model) upstream(end *agent) []*agent {
	seen := map[*agent]bool{end: true}
	for pending := []*agent{end}; len(pending) > 0; pending = pending[1:] {
		for _, l := range pending[0].in {
			if !seen[l.from] {
				seen[l.from], pending = true, append(pending, l.from)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(m.agents), func(a *agent) bool { return !seen[a] || a == end || a.role == cleaner })
}

package flw

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

const badMapping = "parametrizer_mapping"

// geometry is what it takes to map a screenshot's pixels to the screen.
var geometry = []string{"capture_left", "capture_top", "capture_width", "capture_height", "image_width", "image_height"}

// place is a setting of a node.
type place struct {
	node *agent
	path string
}

func (c *checker) parametrizers() {
	stored, total := c.storedMappings(), 0
	for _, a := range c.agents {
		if a.role != parametrizer {
			continue
		}
		source, target := c.lane(a, sourceAgents, "source"), c.lane(a, targetAgents, "target")
		list := a.config.Get(mappingsKey)
		if !list.Is(jsonnode.Array) {
			list = cmp.Or(stored[a.id], stored[a.pool], stored[a.label])
		}
		if list == nil || len(list.Items) == 0 {
			c.fail(a, a.at(mappingsKey), badMapping, "%s has no mappings", a).
				hint(`set "_parametrizer_mappings" to a list of {"source_field": ..., "target_param": ...}`)
			continue
		}
		// Nodes can share a list by their label, so the file's size does not bound this work.
		if total += len(list.Items); total > flow.MaxSteps {
			c.fail(a, a.pos, "too_many_steps", "the Parametrizers have more mappings than the limit of %d", flow.MaxSteps).
				hint("split the flow into smaller ones")
			return
		}
		for _, mapping := range list.Items {
			c.mapping(a, mapping, source, target)
		}
		c.wholeGeometry(a, list, target)
	}
}

func (c *checker) storedMappings() map[string]*jsonnode.Node {
	stored := map[string]*jsonnode.Node{}
	for _, key := range []string{"parametrizer_schemes", "parametrizerSchemes", "parametrizer_mappings", "parametrizerMappings"} {
		if byNode := c.root.Get("artifacts").Get(key); byNode != nil {
			for _, m := range byNode.Members {
				stored[m.Key.Text] = m.Value
			}
		}
	}
	return stored
}

// lane returns the one node at a side of a Parametrizer, if it has one of a known type.
func (c *checker) lane(a *agent, key, side string) *agent {
	switch wires := a.wired(key); {
	case len(wires) == 0:
		c.fail(a, a.at(key), "parametrizer_lane", "%s has no %s", a, side).hint("connect exactly one %s", side)
	case len(wires) > 1:
		c.fail(a, wires[1].pos, "parametrizer_lane", "%s has %d %ss: %s", a, len(wires), side, wireNames(wires)).
			hint("use one Parametrizer for each %s", side)
	case wires[0].other != nil && !wires[0].other.unknown:
		return wires[0].other
	}
	return nil
}

func (c *checker) mapping(a *agent, mapping *jsonnode.Node, source, target *agent) {
	field, param := mapping.Get("source_field"), mapping.Get("target_param")
	if scalar(field) == "" || scalar(param) == "" {
		c.fail(a, mapping.Pos, badMapping, "a mapping of %s lacks source_field or target_param", a).
			hint(`write {"source_field": ..., "target_param": ...}`)
		return
	}
	if source != nil && !slices.Contains(source.fields, field.Text) {
		c.fail(a, field.Pos, badMapping, "%s has no output field %q", source, field.Text).
			hint("%s", cmp.Or(diag.Choose(field.Text, source.fields), source.display+" has no output fields; use another source"))
	}
	if target == nil {
		return
	}
	marker := mapping.Get("target_marker")
	name := strings.Trim(scalar(marker), "{}")
	if s := c.schemaOf(target.agentType); s.typeOf(param.Text) == "" {
		c.fail(a, param.Pos, badMapping, "%s has no setting %q", target, param.Text).
			hint("%s", cmp.Or(s.speller.Choose(param.Text), "use another target"))
	} else if name != "" && !c.markersIn(place{target, param.Text})[name] {
		c.fail(a, marker.Pos, badMapping, "%s of %s has no marker {%s}", param.Text, target, name).
			hint("put {%s} in that text, or remove target_marker to replace all of it", name)
	}
}

// markersIn returns the names in braces in a setting. It is read only once,
// however many mappings fill it.
func (c *checker) markersIn(p place) map[string]bool {
	if c.markers[p] == nil {
		c.markers[p] = map[string]bool{}
		text, _ := p.node.setting(p.path).(string)
		for _, part := range strings.Split(text, "{")[1:] {
			if name, _, closed := strings.Cut(part, "}"); closed {
				c.markers[p][name] = true
			}
		}
	}
	return c.markers[p]
}

func (c *checker) wholeGeometry(a *agent, list *jsonnode.Node, target *agent) {
	if target == nil || target.schema[geometry[0]] == "" {
		return
	}
	unmapped := slices.DeleteFunc(slices.Clone(geometry), func(key string) bool {
		return slices.ContainsFunc(list.Items, func(m *jsonnode.Node) bool { return scalar(m.Get("target_param")) == key })
	})
	if len(unmapped) == len(geometry) {
		return
	}
	if unset := slices.DeleteFunc(unmapped, func(key string) bool { return target.settings[key] != nil }); len(unset) > 0 {
		c.warn(a, list.Pos, badMapping, "%s gets only part of a screenshot's geometry", target).
			hint("also map or set %s", strings.Join(unset, ", "))
	}
}

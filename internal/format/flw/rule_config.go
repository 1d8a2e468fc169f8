package flw

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// Value types that a schema has besides those of valueNames.
const (
	anyKeys  = "map"
	group    = "group" // an object with known keys
	anything = "nullable"
)

var valueNames = map[string]string{
	"str": "text", "int": "a whole number", "number": "a number", "bool": "true or false", "list": "a list",
	"str|int": "text or a whole number", "str|list": "text or a list", "str|map": "text or an object",
	anyKeys: "an object", group: "an object",
}

// freeForm names the objects that take any keys, in whatever type they occur.
var freeForm = []string{"headers", "params", "env", "arguments", "tool_args", "tool_arguments"}

// widened lists the keys that catalogs call text, and that agents also read in another form.
var widened = map[string]string{
	"forker.pattern_a": "str|list", "forker.pattern_b": "str|list", "raiser.pattern": "str|list", "apirer.body": "str|map",
}

// schema is a type's dotted keys, with the objects that hold them.
type schema struct {
	types   map[string]string
	speller diag.Speller
}

func (c *checker) schemaOf(t *agentType) *schema {
	if s := c.schemas[t]; s != nil {
		return s
	}
	s := &schema{types: map[string]string{}, speller: diag.Speller{Words: slices.Sorted(maps.Keys(t.schema))}}
	for _, key := range s.speller.Words {
		s.types[key] = cmp.Or(widened[t.name+"."+key], t.schema[key])
		for parts := strings.Split(key, "."); len(parts) > 1; {
			parts = parts[:len(parts)-1]
			holder := group
			if slices.Contains(freeForm, parts[len(parts)-1]) {
				holder = anyKeys
			}
			s.types[strings.Join(parts, ".")] = holder
		}
	}
	c.schemas[t] = s
	return s
}

// typeOf returns "" for a path that the schema does not have.
func (s *schema) typeOf(path string) string {
	for end := range len(path) {
		if path[end] != '.' {
			continue
		}
		switch s.types[path[:end]] {
		case group:
		case anyKeys, anything:
			return anything
		default:
			return ""
		}
	}
	return s.types[path]
}

func (c *checker) config(a *agent) {
	a.config.Walk(func(n *jsonnode.Node) {
		if strings.Contains(n.Text, "__REDACTED__") {
			c.warn(a, n.Pos, "redacted_secret", "a secret of %s was masked when the file was saved", a).
				hint("enter it again in Tlamatini before a run")
		}
	})
	if a.config != nil && !a.unknown {
		c.configKeys(a, "", a.config)
	}
}

func (c *checker) configKeys(a *agent, prefix string, object *jsonnode.Node) {
	s := c.schemaOf(a.agentType)
	for _, m := range object.Members {
		path := prefix + m.Key.Text
		switch want := s.typeOf(path); {
		case want == "" && c.tolerated(a, path, m.Value):
		case want == "":
			c.warn(a, m.Key.Pos, "unknown_config_key", "%s has no setting %q", a.display, path).
				hint("%s", cmp.Or(s.speller.Choose(path), "remove it"))
		case !fits(m.Value, want):
			c.warn(a, m.Value.Pos, "config_type", "%s of %s is %s", path, a, m.Value.Kind).hint("write %s", valueNames[want])
		case want == group:
			c.configKeys(a, path+".", m.Value)
		}
	}
}

// tolerated reports whether to accept a key that the schema lacks: the canvas's own keys, and wiring keys that are
// empty or that another rule checks.
func (c *checker) tolerated(a *agent, key string, value *jsonnode.Node) bool {
	if !slices.Contains(wiringKeys, key) {
		return strings.HasPrefix(key, "_")
	}
	empty := len(value.Items) == 0 && scalar(value) == ""
	return empty || key == targetAgents && a.usesOutputAgents() || key == outputAgents && c.dialect == Sketch
}

// fits reports whether a value has the wanted type. Null always fits, and so does any value if the type is unknown.
func fits(value *jsonnode.Node, want string) bool {
	if value.Absent() || valueNames[want] == "" {
		return true
	}
	_, whole := value.Int()
	return slices.ContainsFunc(strings.Split(want, "|"), func(option string) bool {
		return option == "int" && whole || kindOfType[option] == value.Kind
	})
}

var kindOfType = map[string]jsonnode.Kind{
	"str": jsonnode.String, "number": jsonnode.Number, "bool": jsonnode.Bool, "list": jsonnode.Array,
	anyKeys: jsonnode.Object, group: jsonnode.Object,
}

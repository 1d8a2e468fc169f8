package flw

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// LoadCatalog reads a flow_catalog.json, to be used in place of the built-in
// catalog. It returns a catalog or problems, never both.
func LoadCatalog(path string) (*Catalog, diag.List) {
	root, problems := readJSON(path, "agents")
	if root == nil {
		return nil, problems
	}
	r := catalogReader{catalog: newCatalog()}
	if version := root.Get("schema_version"); !version.Absent() && scalar(version) != "1" {
		return nil, diag.List{diag.Errorf(version.Pos, "bad_catalog", "schema_version is %s, and rein reads only 1", shown(version)).
			WithHint("use a newer rein, or leave out --catalog")}
	}
	if agents := root.Get("agents"); agents.Is(jsonnode.Object) && len(agents.Members) > 0 {
		for _, m := range agents.Members {
			r.record(m)
		}
	} else {
		r.refuse(cmp.Or(agents, root), `a catalog needs "agents", an object with a record for each type`)
	}
	if r.problems != nil {
		return nil, r.problems.Sorted()
	}
	return r.catalog, nil
}

type catalogReader struct {
	catalog  *Catalog
	problems diag.List
}

func (r *catalogReader) refuse(at *jsonnode.Node, format string, args ...any) {
	r.problems.Add(diag.Errorf(at.Pos, "bad_catalog", format, args...).
		WithHint("give --catalog a flow_catalog.json as Tlamatini writes it"))
}

func (r *catalogReader) record(m jsonnode.Member) {
	record, name := m.Value, normalise(m.Key.Text)
	if name == "" || !record.Is(jsonnode.Object) {
		r.refuse(m.Key, "%q is not a type's name with an object for its record", m.Key.Text)
		return
	}
	t := newType(name, cmp.Or(r.get(record, "display_name", jsonnode.String).Text, name))
	t.purpose = strings.Join(strings.Fields(r.get(record, "purpose", jsonnode.String).Text), " ")
	if special := r.get(record, "special", jsonnode.String).Text; special == ender || special == parametrizer {
		t.role = special
	}
	for _, flag := range []string{noInput, noOutput, singleton, longRunning, neverStarts} {
		if r.get(record, flag, jsonnode.Bool).Text == "true" {
			t.flags = append(t.flags, flag)
		}
	}
	r.slots(r.get(record, "input_slots", jsonnode.Object), &t.inputs)
	r.slots(r.get(record, "output_slots", jsonnode.Object), &t.outputs)
	t.fields = r.words(record, "output_fields")
	t.learnSlots()
	t.learnSchema("", r.get(record, "config_schema", jsonnode.Object))
	r.catalog.add(t, r.words(record, "aliases")...)
}

// get returns an empty value for a key that is absent or of the wrong kind.
func (r *catalogReader) get(record *jsonnode.Node, key string, kind jsonnode.Kind) *jsonnode.Node {
	value := record.Get(key)
	if value.Is(kind) {
		return value
	}
	if !value.Absent() {
		r.refuse(value, "%s is %s, and should be %s", key, value.Kind, kind)
	}
	return &jsonnode.Node{Kind: kind}
}

func (r *catalogReader) words(record *jsonnode.Node, key string) []string {
	var words []string
	for _, item := range r.get(record, key, jsonnode.Array).Items {
		if !item.Is(jsonnode.String) {
			r.refuse(item, "an item of %s is %s, and should be text", key, item.Kind)
		}
		words = append(words, item.Text)
	}
	return words
}

func (r *catalogReader) slots(object *jsonnode.Node, into *slots) {
	for _, m := range object.Members {
		slot, err := strconv.Atoi(m.Key.Text)
		if err != nil || slot < 0 || slot >= len(into) || !slices.Contains(wiringKeys, m.Value.Text) {
			r.refuse(m.Key, "a slot is 0, 1 or 2, and its key is one of %s", strings.Join(wiringKeys, ", "))
			continue
		}
		into[slot] = m.Value.Text
	}
}

func (t *agentType) learnSchema(prefix string, schema *jsonnode.Node) {
	for _, m := range schema.Members {
		switch key := prefix + m.Key.Text; {
		case !m.Value.Is(jsonnode.Object):
			t.schema[key] = m.Value.Text
		case len(m.Value.Members) == 0:
			t.schema[key] = anyKeys
		default:
			t.learnSchema(key+".", m.Value)
		}
	}
}

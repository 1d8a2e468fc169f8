package flw

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
	"rein/internal/text/markdown"
)

// maxRecords is the most text that the records of a selection may come to.
const maxRecords = 180_000

// Selection is the types that a design may use.
type Selection struct {
	catalog *Catalog
	types   []*agentType // in catalog order
}

// Builtin is the catalog that is used when none is given.
func Builtin() *Catalog { return builtin() }

// CanDesign returns an error if no valid flow can be made of the catalog's types.
func (c *Catalog) CanDesign() error {
	if c.types[starter] == nil {
		return fmt.Errorf("it has no type %q, which every flow needs", starter)
	}
	return nil
}

// Select reads a model's answer, which is a JSON list of type names. The Starter, the Ender and the Parametrizer are
// always selected. It returns a selection or problems, never both.
func (c *Catalog) Select(answer string) (*Selection, diag.List) {
	list, problems := listIn(answer, jsonnode.String)
	if list == nil {
		return nil, problems
	}
	chosen, speller := map[*agentType]bool{}, diag.Speller{Words: c.names}
	for _, item := range list.Items {
		t := c.resolve(scalar(item))
		if chosen[t] = true; t.unknown {
			problems.Add(diag.Errorf(item.Pos, "unknown_type", "there is no node type %s", shown(item)).
				WithHint("%s", cmp.Or(diag.DidYouMean(speller.Suggest(t.name)), "use only the names that were listed")))
		}
	}
	s := &Selection{catalog: c}
	for _, name := range c.names {
		if t := c.types[name]; chosen[t] || t.role == starter || t.role == ender || t.role == parametrizer {
			s.types = append(s.types, t)
		}
	}
	if len(s.Records()) > maxRecords {
		problems.Add(diag.Errorf(list.Pos, "too_large", "the records of these types are past the limit of %d bytes", maxRecords).
			WithHint("select only the types that the flow needs"))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return s, nil
}

func (s *Selection) names() (names []string) {
	for _, t := range s.types {
		names = append(names, t.name)
	}
	return names
}

// listIn finds a JSON list whose first item is of the given kind, in an answer that may have a fence or prose around it.
func listIn(answer string, kind jsonnode.Kind) (*jsonnode.Node, diag.List) {
	opener := map[jsonnode.Kind]string{jsonnode.String: `"`, jsonnode.Object: "{"}[kind]
	for _, text := range slices.Compact([]string{markdown.Unfenced(answer), answer}) {
		for _, rest, found := strings.Cut(text, "["); found; _, rest, found = strings.Cut(rest, "[") {
			if !strings.HasPrefix(strings.TrimSpace(rest), opener) {
				continue
			}
			list := "[" + rest
			var value json.RawMessage
			if json.NewDecoder(strings.NewReader(list)).Decode(&value) == nil {
				list = string(value) // without what follows it
			}
			return jsonnode.Parse("answer", list)
		}
	}
	return nil, diag.List{diag.Errorf(diag.Pos{}, "parse", "the answer holds no JSON list, or an empty one").
		WithHint("answer with the list and nothing else, beginning with [%s", opener)}
}

package workflow

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// keys reads several JSON objects as one, with earlier objects taking precedence. It tracks which keys were read, so
// that the others can be reported.
type keys struct {
	r       *reader
	objects []*jsonnode.Node
	asked   map[string]bool
	pos     diag.Pos
}

func (r *reader) keysOf(objects ...*jsonnode.Node) keys {
	k := keys{r: r, asked: map[string]bool{}}
	for _, object := range objects {
		if object != nil {
			k.objects, k.pos = append(k.objects, object), object.Pos
		}
	}
	return k
}

// typed returns n if it is of the kind. One of another kind is reported, and is then absent.
func (r *reader) typed(n *jsonnode.Node, kind jsonnode.Kind, what string) *jsonnode.Node {
	if n.Absent() {
		return nil
	}
	if !n.Is(kind) {
		r.add(diag.Errorf(n.Pos, "bad_value", "%s must be %s, not %s", what, kind, n.Kind).WithHint("write it as %s", kind))
		return nil
	}
	return n
}

func (k keys) skip(names ...string) {
	for _, name := range names {
		k.asked[name] = true
	}
}

// get finds the first of the names that has a value. The editor saves an empty text for none.
func (k keys) get(names ...string) *jsonnode.Node {
	k.skip(names...)
	for _, name := range names {
		for _, object := range k.objects {
			if n := object.Get(name); !blank(n) {
				return n
			}
		}
	}
	return nil
}

func blank(n *jsonnode.Node) bool { return n.Absent() || n.Is(jsonnode.String) && n.Text == "" }

func (k keys) string(names ...string) *jsonnode.Node {
	return k.r.typed(k.get(names...), jsonnode.String, names[0])
}

func (k keys) text(names ...string) string {
	if n := k.string(names...); n != nil {
		return strings.TrimSpace(n.Text)
	}
	return ""
}

func (k keys) required(owner string, names ...string) *jsonnode.Node {
	if n := k.get(names...); n == nil || n.Is(jsonnode.String) && strings.TrimSpace(n.Text) == "" {
		k.r.add(diag.Errorf(k.pos, "missing_key", "%s needs %s", owner, names[0]).WithHint(`add "%s": "..."`, names[0]))
		return nil
	}
	return k.string(names...)
}

func (k keys) object(name string) *jsonnode.Node {
	return k.r.typed(k.get(name), jsonnode.Object, name)
}

func (k keys) list(name string) []*jsonnode.Node {
	if n := k.r.typed(k.get(name), jsonnode.Array, name); n != nil {
		return n.Items
	}
	return nil
}

func (k keys) strings(name string) (texts []*jsonnode.Node) {
	for _, item := range k.list(name) {
		if k.r.typed(item, jsonnode.String, "an item of "+name) != nil {
			texts = append(texts, item)
		}
	}
	return texts
}

// duration reads a number of units, which may be in quotes. Zero is none.
func (k keys) duration(name string, unit time.Duration) time.Duration {
	n := k.get(name)
	if n == nil {
		return 0
	}
	count, err := strconv.ParseFloat(n.Text, 64)
	if length := count * float64(unit); err == nil && length >= 0 && length < math.MaxInt64 {
		return time.Duration(length)
	}
	k.r.add(diag.Errorf(n.Pos, "bad_value", "%s must be a length of time", name).WithHint("write a number, such as %d for a minute", time.Minute/unit))
	return 0
}

// unread returns one warning that lists all the keys that were never read.
func (k keys) unread() diag.List {
	var names []string
	var first diag.Pos
	seen := map[string]bool{}
	for _, object := range slices.Backward(k.objects) {
		for _, member := range object.Members {
			if name := member.Key.Text; !k.asked[name] && !seen[name] && !blank(member.Value) {
				if seen[name], names = true, append(names, name); len(names) == 1 {
					first = member.Key.Pos
				}
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return diag.List{diag.Warnf(first, "no_effect", "rein does nothing with %s", strings.Join(names, ", ")).
		WithHint("the file runs as it is; rein's manual lists the keys that it reads").
		OrSuggest(diag.Suggest(names[0], slices.Sorted(maps.Keys(k.asked))))}
}

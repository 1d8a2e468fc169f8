package yamlnode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"rein/internal/text/diag"
)

// Reader turns nodes into values and collects what is wrong with them. A nil or
// faulty node gives the zero value, so reading goes on to the end of the file.
type Reader struct {
	Problems diag.List
}

// Mismatch reports that n is not what its key takes.
func (r *Reader) Mismatch(n *Node, want, example string) {
	got := map[Kind]string{Null: "nothing", List: "a list", Map: "a map", Scalar: fmt.Sprintf("%.60q", n.Text)}[n.Kind]
	r.Problems.Add(diag.Errorf(n.Pos, "bad_value", "%s takes %s, not %s", cmp.Or(n.Key, "this file"), want, got).
		WithHint("%s", example))
}

// Text reads a scalar exactly as written, so that no and 1.10 are not converted to a boolean and a number.
func (r *Reader) Text(n *Node) string {
	if n == nil {
		return ""
	}
	if n.Kind != Scalar && n.Text == "" {
		r.Mismatch(n, "a text", `put it in quotes if it starts with [ or {, or holds ": "`)
	}
	return n.Text
}

// Choice reads one of the given words.
func (r *Reader) Choice(n *Node, words []string) string {
	if n == nil {
		return ""
	}
	if !slices.Contains(words, n.Text) {
		r.Mismatch(n, "one of "+strings.Join(words, ", "), diag.Choose(n.Text, words))
		return ""
	}
	return n.Text
}

// Boolean returns the value of a scalar that YAML 1.1 reads as a boolean.
func (n *Node) Boolean() (value, ok bool) {
	if !n.Is(Scalar) || n.style != plain {
		return false, false
	}
	return truth(n.Text)
}

func truth(word string) (value, ok bool) {
	switch strings.ToLower(word) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	default:
		return false, false
	}
}

// Bool reads true, yes, on or 1, or their opposites.
func (r *Reader) Bool(n *Node) bool {
	if n == nil {
		return false
	}
	value, ok := truth(n.Text)
	if !ok && n.Text != "0" && n.Text != "1" {
		r.Mismatch(n, "true or false", "write true or false")
	}
	return value || n.Text == "1"
}

// Int reads a whole number that is at least the given one.
func (r *Reader) Int(n *Node, least int) int {
	if n == nil {
		return 0
	}
	value, ok := number(n.Text)
	if !ok || value != math.Trunc(value) || value < float64(least) || value > 1<<53 {
		r.Mismatch(n, fmt.Sprintf("a whole number from %d up", least), fmt.Sprintf("write a number such as %d", max(least, 0)+2))
		return 0
	}
	return int(value)
}

// Float reads a number that is not negative.
func (r *Reader) Float(n *Node) float64 {
	if n == nil {
		return 0
	}
	value, ok := number(n.Text)
	if !ok || value < 0 {
		r.Mismatch(n, "a number from 0 up", "write a number such as 0.7")
		return 0
	}
	return value
}

func number(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return value, err == nil && !math.IsInf(value, 0) && !math.IsNaN(value)
}

// Duration reads a number of seconds, or a time with units such as 90s, 1h30m or 2d.
func (r *Reader) Duration(n *Node) time.Duration {
	if n == nil {
		return 0
	}
	seconds, ok := seconds(strings.ReplaceAll(n.Text, " ", ""))
	if !ok || seconds < 0 || seconds >= math.MaxInt64/float64(time.Second) {
		r.Mismatch(n, "a duration", "write a number of seconds, or a time such as 90s, 10m, 1h30m or 2d")
		return 0
	}
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

func seconds(text string) (float64, bool) {
	if value, ok := number(text); ok {
		return value, true
	}
	days, ok := 0.0, true
	if before, after, found := strings.Cut(text, "d"); found {
		days, ok = number(before)
		text = cmp.Or(after, "0")
	}
	rest, err := time.ParseDuration(text)
	return days*24*60*60 + rest.Seconds(), ok && err == nil
}

// Parsed reads a scalar with parse. If parse fails, it reports a problem with wanted and hint.
func Parsed[T any](r *Reader, n *Node, parse func(string) (T, error), wanted, hint string) (value T) {
	if n == nil {
		return value
	}
	value, err := parse(n.Text)
	if err != nil {
		r.Mismatch(n, wanted, hint)
	}
	return value
}

// Items reads a list. Any other value is a list of one.
func (n *Node) Items() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Children
	default:
		return []*Node{n}
	}
}

// Texts reads a list of texts.
func (r *Reader) Texts(n *Node) []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, r.Text(item))
	}
	return texts
}

// Entries reads a map.
func (r *Reader) Entries(n *Node) []*Node {
	if n == nil || n.Kind == Null {
		return nil
	}
	if n.Kind != Map {
		r.Mismatch(n, "a map", "write one key: value to a line, or {key: value}")
		return nil
	}
	return n.Children
}

// Data is the node as JSON would hold it, by the rules of YAML 1.1.
func (n *Node) Data() any { return n.data(false) }

// Words is Data, except that yes, no, on and off stay words.
func (n *Node) Words() any { return n.data(true) }

func (n *Node) data(keepWords bool) any {
	switch n.Kind {
	case Null:
		return nil
	case List:
		list := make([]any, len(n.Children))
		for i, item := range n.Children {
			list[i] = item.data(keepWords)
		}
		return list
	case Map:
		object := make(map[string]any, len(n.Children))
		for _, child := range n.Children {
			object[child.Key] = child.data(keepWords)
		}
		return object
	}
	if value, ok := n.Boolean(); ok && (!keepWords || strings.EqualFold(n.Text, strconv.FormatBool(value))) {
		return value
	}
	if value, err := strconv.ParseFloat(n.Text, 64); err == nil && n.style == plain && !strings.ContainsAny(n.Text, "iInN") {
		return value
	}
	return n.Text
}

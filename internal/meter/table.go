package meter

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// BuiltinPrices is the table that rein comes with. It is compiled from library/prices.yaml, since
// reading that file would take a tenth of a short run.
func BuiltinPrices() *Prices { return builtin() }

// LoadPrices reads a price table. A mistake in it is a diag.Problem.
func LoadPrices(path string) (*Prices, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("reading the price table: %w", err)
	}
	return parsePrices(path, file.Text)
}

func parsePrices(path, text string) (*Prices, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&second)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		pos := diag.Pos{File: path, Line: 1}
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if _, err := fmt.Sscanf(cause, "line %d:", &pos.Line); err == nil {
			_, cause, _ = strings.Cut(cause, ": ")
		}
		return nil, diag.Errorf(pos, "prices", "the price table is not valid YAML: %s", cause).WithHint(tableHint)
	}
	if len(second.Content) > 0 && second.Content[0].Tag != "!!null" {
		return nil, diag.Errorf(diag.Pos{File: path, Line: second.Line}, "prices", "the price table holds more than one YAML document").
			WithHint("put all of its models under one key, and remove this --- line")
	}
	root := &yaml.Node{Kind: yaml.MappingNode, Line: 1}
	if len(document.Content) > 0 {
		root = document.Content[0]
	}
	reader := tableReader{path: path}
	prices := reader.table(root)
	if reader.problem != nil {
		return nil, reader.problem
	}
	return prices, nil
}

const tableHint = "docs/money.md shows the format"

// tableReader reads a price table. It records only the first problem that it finds.
type tableReader struct {
	path    string
	problem error
}

type mapping map[string]*yaml.Node

var (
	rateKeys   = []string{"input", "cache_write_5m", "cache_write_1h", "cache_read", "output"}
	periodKeys = slices.Concat(rateKeys, []string{"from", "over", "above"})
	modelKeys  = slices.Concat(periodKeys, []string{"ids", "changes"})
)

func (r *tableReader) fail(node *yaml.Node, format string, args ...any) {
	if r.problem == nil {
		pos := diag.Pos{File: r.path, Line: node.Line, Column: node.Column}
		r.problem = diag.Errorf(pos, "prices", format, args...).WithHint(tableHint)
	}
}

func (r *tableReader) table(root *yaml.Node) *Prices {
	prices := &Prices{Path: r.path, models: map[string][]period{}, media: map[string]mediaRate{}, mediaDefault: DefaultMediaPrice}
	top := r.mapping(root, "source", "checked", "web_search_per_1000", "unlisted", "models", "media")
	if node := top["source"]; node != nil {
		prices.Source = node.Value
	}
	if node := top["checked"]; node != nil {
		prices.Checked = node.Value
	}
	if node := top["web_search_per_1000"]; node != nil {
		prices.webSearch = r.moneyPer(node, 1000)
	}
	if node := top["unlisted"]; node != nil {
		prices.standIn = []period{r.period(node, r.mapping(node, append([]string{"over", "above"}, rateKeys...)...))}
	}
	r.each(top["models"], func(name, node *yaml.Node) { r.model(prices, name, node) })
	if len(prices.models) == 0 {
		r.fail(root, "the price table lists no models")
	}
	media := r.mapping(top["media"], "default", "models")
	if node := media["default"]; node != nil {
		prices.mediaDefault = r.moneyPer(node, 1)
	}
	r.each(media["models"], func(name, node *yaml.Node) {
		prices.media[strings.ToLower(name.Value)] = r.mediaRate(node)
	})
	return prices
}

func (r *tableReader) mediaRate(node *yaml.Node) mediaRate {
	if node.Kind == yaml.MappingNode {
		if perSecond := r.mapping(node, "per_second")["per_second"]; perSecond != nil {
			return mediaRate{second: r.moneyPer(perSecond, 1)}
		}
	}
	return mediaRate{call: r.moneyPer(node, 1)}
}

func (r *tableReader) model(prices *Prices, name, node *yaml.Node) {
	keys := r.mapping(node, modelKeys...)
	periods := []period{r.period(name, keys)}
	for _, node := range r.list(keys["changes"]) {
		change := r.period(node, r.mapping(node, periodKeys...))
		if !change.from.After(periods[len(periods)-1].from) {
			r.fail(node, "a change of price needs a `from` date later than the one before it")
		}
		periods = append(periods, change)
	}
	own := strings.ToLower(name.Value)
	for i, id := range append([]*yaml.Node{name}, r.list(keys["ids"])...) {
		key := strings.ToLower(id.Value)
		if key == "" {
			r.fail(id, "expected a model's id")
		}
		if prices.models[key] != nil && (i == 0 || key != own) {
			r.fail(id, "%q is priced twice", id.Value)
		}
		prices.models[key] = periods
	}
}

func (r *tableReader) period(owner *yaml.Node, keys mapping) period {
	p := period{base: r.rates(owner, keys)}
	var err error
	if node := keys["from"]; node != nil {
		if p.from, err = time.Parse(time.DateOnly, node.Value); err != nil {
			r.fail(node, "%q is not a date such as 2026-01-31", node.Value)
		}
	}
	switch over, above := keys["over"], keys["above"]; {
	case over != nil && above != nil:
		if p.over, err = strconv.ParseInt(over.Value, 0, 64); err != nil || p.over <= 0 {
			r.fail(over, "%q is not a number of tokens", over.Value)
		}
		p.above = r.rates(above, r.mapping(above, rateKeys...))
	case over != nil || above != nil:
		r.fail(owner, "`over` and `above` go together")
	}
	return p
}

func (r *tableReader) rates(owner *yaml.Node, keys mapping) rates {
	rate := func(key string) Money {
		if keys[key] == nil {
			r.fail(owner, "the rate `%s` is missing", key)
			return 0
		}
		return r.moneyPer(keys[key], 1_000_000)
	}
	return rates{rate("input"), rate("cache_read"), rate("cache_write_5m"), rate("cache_write_1h"), rate("output")}
}

// moneyPer reads the price of count units, and returns the price of one unit, rounded up.
func (r *tableReader) moneyPer(node *yaml.Node, count Money) Money {
	usd, err := ParseMoney(node.Value)
	if err != nil {
		r.fail(node, "%v", err)
	}
	return (usd + count - 1) / count
}

func (r *tableReader) mapping(node *yaml.Node, allowed ...string) mapping {
	keys := mapping{}
	r.each(node, func(key, value *yaml.Node) {
		if !slices.Contains(allowed, key.Value) {
			r.fail(key, "unknown key %q; the keys here are %s", key.Value, strings.Join(allowed, ", "))
		}
		keys[key.Value] = value
	})
	return keys
}

func (r *tableReader) each(node *yaml.Node, visit func(key, value *yaml.Node)) {
	content := r.content(node, yaml.MappingNode, "keys with values")
	seen := map[string]bool{}
	for i := 0; i < len(content) && r.problem == nil; i += 2 {
		key := content[i]
		if seen[key.Value] {
			r.fail(key, "%q is given twice", key.Value)
		}
		seen[key.Value] = true
		visit(key, resolved(content[i+1]))
	}
}

func (r *tableReader) list(node *yaml.Node) []*yaml.Node {
	return r.content(node, yaml.SequenceNode, "a list")
}

func (r *tableReader) content(node *yaml.Node, kind yaml.Kind, what string) []*yaml.Node {
	if node == nil || node.Tag == "!!null" {
		return nil
	}
	if node = resolved(node); node.Kind != kind {
		r.fail(node, "expected %s", what)
		return nil
	}
	return node.Content
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

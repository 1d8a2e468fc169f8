package meter

import (
	"fmt"
	"go/format"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"rein/internal/testkit"
)

func TestTheBuiltInPricesAreThoseOfTheLibrarysTable(t *testing.T) {
	table, err := LoadPrices("../../library/prices.yaml")
	if err != nil {
		t.Fatal(err)
	}
	table.Path = ""
	source, err := format.Source([]byte(asGo(table)))
	if err != nil {
		t.Fatal(err)
	}
	testkit.Golden(t, "builtin.go", string(source))
	if os.Getenv("UPDATE") == "" && !reflect.DeepEqual(BuiltinPrices(), table) {
		t.Error("the compiled table lacks something of the one that was read")
	}
}

func asGo(p *Prices) string {
	var code strings.Builder
	fmt.Fprintf(&code, `// Code generated from library/prices.yaml by "UPDATE=1 go test ./internal/meter". DO NOT EDIT.

package meter

import "time"

func builtin() *Prices {
return &Prices{
Source: %q,
Checked: %q,
webSearch: %d,
mediaDefault: %d,
standIn: []period%s,
models: map[string][]period{
`, p.Source, p.Checked, p.webSearch, p.mediaDefault, periodsAsGo(p.standIn))
	for _, id := range slices.Sorted(maps.Keys(p.models)) {
		fmt.Fprintf(&code, "%q: %s,\n", id, periodsAsGo(p.models[id]))
	}
	code.WriteString("},\nmedia: map[string]mediaRate{\n")
	for _, id := range slices.Sorted(maps.Keys(p.media)) {
		fmt.Fprintf(&code, "%q: {call: %d, second: %d},\n", id, p.media[id].call, p.media[id].second)
	}
	return code.String() + "},\n}\n}\n"
}

func periodsAsGo(periods []period) string {
	ratesAsGo := func(r rates) string { return "rates" + strings.ReplaceAll(fmt.Sprintf("%d", r), " ", ", ") }
	var code string
	for _, p := range periods {
		code += "{base: " + ratesAsGo(p.base)
		if p.over > 0 {
			code += fmt.Sprintf(", over: %d, above: %s", p.over, ratesAsGo(p.above))
		}
		if !p.from.IsZero() {
			code += fmt.Sprintf(", from: %#v", p.from)
		}
		code += "},"
	}
	return "{" + code + "}"
}

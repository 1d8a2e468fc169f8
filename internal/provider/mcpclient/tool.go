package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"rein/internal/text/diag"
)

// Tool describes the arguments of a server's tool.
type Tool struct {
	Name     string
	Required []string
	Texts    []string // the arguments that take a string
}

func findTool(ctx context.Context, session *mcp.ClientSession, name string) (Tool, error) {
	var (
		names []string
		last  *mcp.Tool
	)
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return Tool{}, err
		}
		if tool.Name == name {
			return describe(tool), nil
		}
		names, last = append(names, tool.Name), tool
	}
	switch {
	case name == "" && len(names) == 1:
		return describe(last), nil
	case name == "" && len(names) > 1:
		return Tool{}, &Error{Lasting: true, Message: "it has several tools; set `tool` to one of: " + strings.Join(names, ", ")}
	default:
		return Tool{}, &Error{Lasting: true, Message: fmt.Sprintf("it has no tool %q; %s", name, cmp.Or(diag.Choose(name, names), "it lists none"))}
	}
}

func describe(listed *mcp.Tool) Tool {
	tool := Tool{Name: listed.Name}
	schema, _ := json.Marshal(listed.InputSchema) // it came as JSON
	for _, name := range gjson.GetBytes(schema, "required").Array() {
		tool.Required = append(tool.Required, name.String())
	}
	for name, property := range gjson.GetBytes(schema, "properties").ForEach {
		types := property.Get("type").Array()
		if len(types) == 0 || slices.ContainsFunc(types, func(t gjson.Result) bool { return t.Str == "string" }) {
			tool.Texts = append(tool.Texts, name.Str)
		}
	}
	return tool
}

func (t Tool) check(arguments map[string]any) error {
	missing := slices.DeleteFunc(slices.Clone(t.Required), func(name string) bool {
		_, given := arguments[name]
		return given
	})
	if len(missing) > 0 {
		return fmt.Errorf("its tool %s requires arguments that were not given: %s", t.Name, strings.Join(missing, ", "))
	}
	return nil
}

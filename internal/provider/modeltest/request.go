package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Request is a model request that the server received.
type Request struct {
	Index  int    // how many came before it
	Format string // anthropic, chat, responses or gemini
	Path   string
	Header http.Header
	Body   string

	Model       string
	MaxTokens   int64
	Stream      bool
	System      string
	Messages    []Message // of the user and the assistant
	ToolResults []string  // all that the conversation holds, so their number says how far an agent has got
	Tools       []string  // the names of those offered
	Schema      map[string]any
	Effort      string
	Temperature *float64
}

// Message is the text of one turn.
type Message struct{ Role, Text string }

// Prompt is all that the user has said.
func (r Request) Prompt() string {
	var texts []string
	for _, m := range r.Messages {
		if m.Role == "user" {
			texts = append(texts, m.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Key is the key or token that the request carried.
func (r Request) Key() string {
	return cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

// content is a string, or a list of blocks or messages.
type content []block

type block struct {
	Type, Role, Text string
	Content, Output  content
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Text != "" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

type outputConfig struct {
	Effort string
	Format struct{ Schema object }
}

// body has the fields of Anthropic's and OpenAI's requests, which do not clash.
type body struct {
	Model                string
	Stream               bool
	Temperature          *float64
	MaxTokens            int64 `json:"max_tokens"`
	MaxCompletionTokens  int64 `json:"max_completion_tokens"`
	MaxOutputTokens      int64 `json:"max_output_tokens"`
	System, Instructions content
	Messages, Input      content
	Tools                []struct {
		Name     string
		Function struct{ Name string }
	}
	Thinking struct {
		Budget int64 `json:"budget_tokens"`
	}
	Reasoning, Text outputConfig
	OutputConfig    outputConfig `json:"output_config"`
	ReasoningEffort string       `json:"reasoning_effort"`
	ResponseFormat  struct {
		JSONSchema struct{ Schema object } `json:"json_schema"`
	} `json:"response_format"`
}

func parseRequest(r *Request) error {
	var b body
	if err := json.Unmarshal([]byte(r.Body), &b); err != nil {
		return err
	}
	r.Model, r.Stream, r.Temperature = b.Model, b.Stream, b.Temperature
	r.MaxTokens = cmp.Or(b.MaxTokens, b.MaxCompletionTokens, b.MaxOutputTokens)
	if budget := b.Thinking.Budget; budget != 0 && (budget < 1024 || budget >= r.MaxTokens) {
		return errors.New("thinking.budget_tokens must be at least 1024 and less than max_tokens")
	}
	r.Effort = cmp.Or(b.OutputConfig.Effort, b.ReasoningEffort, b.Reasoning.Effort)
	r.System = b.System.text() + b.Instructions.text()
	for _, m := range slices.Concat(b.Messages, b.Input) {
		r.add(m)
	}
	for _, tool := range b.Tools {
		r.Tools = append(r.Tools, cmp.Or(tool.Name, tool.Function.Name))
	}
	for _, schema := range []object{b.OutputConfig.Format.Schema, b.Text.Format.Schema, b.ResponseFormat.JSONSchema.Schema} {
		if schema != nil {
			r.Schema = schema
			return checkStrict(schema)
		}
	}
	return nil
}

func (r *Request) add(m block) {
	for _, b := range m.Content {
		if b.Type == "tool_result" {
			r.ToolResults = append(r.ToolResults, b.Content.text())
		}
	}
	switch text := m.Text + m.Content.text(); {
	case m.Role == "tool" || strings.HasSuffix(m.Type, "_call_output"):
		r.ToolResults = append(r.ToolResults, text+m.Output.text())
	case m.Role == "system" || m.Role == "developer":
		r.System = strings.TrimPrefix(r.System+"\n"+text, "\n")
	case text != "":
		r.Messages = append(r.Messages, Message{cmp.Or(m.Role, "user"), text})
	}
}

// checkStrict refuses what the strictest vendor refuses in a schema.
func checkStrict(schema object) error {
	if schema["additionalProperties"] != false {
		return errors.New("invalid schema: additionalProperties must be false")
	}
	required, _ := schema["required"].([]any)
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		if !slices.Contains(required, any(name)) {
			return fmt.Errorf("invalid schema: %s must be required", name)
		}
		if p, _ := property.(object); p["type"] == nil && p["anyOf"] == nil {
			return fmt.Errorf("invalid schema: %s must have a type", name)
		}
	}
	return nil
}

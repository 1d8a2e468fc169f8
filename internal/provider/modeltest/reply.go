package modeltest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"rein/internal/meter"
)

// Reply is one scripted reply.
type Reply struct {
	Text  string
	Tools []ToolCall
	// Fields is a structured answer. It is given in whichever way the request
	// asks for one: by claude's tool, to a strict schema, or as plain JSON.
	Fields map[string]any

	Model   string       // the one that answers; by default the one asked for
	Usage   *meter.Usage // by default a token for every four bytes; Output is cut to the request's limit
	NoUsage bool         // it is billed, but the reply does not say so
	Whole   bool         // it is one JSON body even if a stream was asked for

	Status    int    // refuses the request, unbilled
	Error     string // the message of Status; alone, an error in mid-stream
	ErrorType string
	Header    map[string]string

	Drop    bool   // the connection is closed with no response, unbilled
	Early   bool   // Cut, Stall or Error comes before any content, and only the prompt is billed
	Silent  bool   // nothing at all is sent, or billed
	Stall   bool   // the stream goes quiet before its end
	Cut     bool   // the connection drops before the stream's end
	Rubbish string // is sent as the whole body, unbilled
}

// ToolCall is the model's use of a tool.
type ToolCall struct {
	Name  string
	Input map[string]any
	Raw   string // the input of a custom tool of the Responses API, in place of Input
}

// Say is a reply of plain text.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls one tool.
func Use(tool string, input map[string]any) Reply {
	return Reply{Tools: []ToolCall{{Name: tool, Input: input}}}
}

// Write has claude write a file.
func Write(path, content string) Reply {
	return Use("Write", object{"file_path": path, "content": content})
}

// Bash has claude run a command.
func Bash(command string) Reply { return Use("Bash", object{"command": command}) }

// Shell has whichever agent program made the request run a command.
func Shell(request Request, command string) Reply {
	switch offered := func(tool string) bool { return slices.Contains(request.Tools, tool) }; {
	case request.Format == "gemini" && !offered("bash"):
		return Use("run_shell_command", object{"command": command})
	case offered("bash"):
		return Use("bash", object{"command": command, "description": "a command"})
	case offered("exec_command"):
		return Use("exec_command", object{"cmd": command, "login": false})
	case request.Format == "responses":
		return Exec(command)
	default:
		return Bash(command)
	}
}

// Exec has codex run a command, as its current models do.
func Exec(command string) Reply {
	input := encode(object{"cmd": command, "login": false, "yield_time_ms": 30000})
	script := "// @exec: {\"yield_time_ms\": 60000}\ntext(await tools.exec_command(" + input + "))"
	return Reply{Tools: []ToolCall{{Name: "exec", Raw: script}}}
}

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic("modeltest: a scripted value is not JSON: " + err.Error())
	}
	return string(data)
}

// answer is a reply fitted to its request.
type answer struct {
	Reply

	id      string
	usage   meter.Usage
	limited bool // by the request's output limit
}

func newAnswer(request Request, reply Reply) *answer {
	a := &answer{Reply: reply, id: rand.Text()}
	a.Model = cmp.Or(reply.Model, request.Model)
	switch {
	case reply.Fields == nil:
	case slices.Contains(request.Tools, "StructuredOutput"):
		a.Tools = []ToolCall{{Name: "StructuredOutput", Input: reply.Fields}}
	default:
		a.Text += encode(fitted(reply.Fields, request.Schema))
	}
	a.usage = meter.Usage{Input: int64(len(request.Body)/4 + 1), Output: int64(len(a.Text)/4 + 20*len(a.Tools) + 1)}
	if reply.Usage != nil {
		a.usage = *reply.Usage
	}
	if request.Format == "gemini" { // which has no charge for writing to its cache
		a.usage = meter.Usage{Input: a.usage.Prompt() - a.usage.CacheRead, CacheRead: a.usage.CacheRead, Output: a.usage.Output}
	}
	if reply.Early {
		a.usage.Output = 0
	}
	if limit := request.MaxTokens; limit > 0 && a.usage.Output > limit {
		a.Text = strings.ToValidUTF8(a.Text[:int64(len(a.Text))*limit/a.usage.Output], "")
		a.Tools, a.usage.Output, a.limited = nil, limit, true
	}
	return a
}

// fitted is what a model that is held to a strict schema makes of a value: it
// gives every property, and text where the schema asks for JSON as text.
func fitted(fields, schema object) object {
	properties, strict := schema["properties"].(object)
	if !strict {
		return fields
	}
	value := object{}
	for name, property := range properties {
		field, given := fields[name]
		if given && strings.Contains(encode(property), "written as JSON") {
			field = encode(field)
		}
		value[name] = field
	}
	return value
}

// stop picks a format's word for why the answer ends.
func (a *answer) stop(finished, tool, limited string) string {
	switch {
	case a.limited:
		return limited
	case len(a.Tools) > 0:
		return tool
	default:
		return finished
	}
}

// pieces splits the text, so that a reader has to join deltas.
func (a *answer) pieces() []string {
	runes := []rune(a.Text)
	return slices.DeleteFunc([]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])},
		func(piece string) bool { return piece == "" })
}

func (a *answer) withUsage(o, usage object) object {
	if !a.NoUsage {
		o["usage"] = usage
	}
	return o
}

package workflow

import (
	"cmp"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

// template reads the {{keys}} in a string of the file, which may be nil, for node n.
func (r *reader) template(n *node, text *jsonnode.Node) flow.Template {
	if text == nil {
		return flow.Template{}
	}
	return r.expand(n, text.Text, r.text[text.Start:text.End], text.Pos)
}

// expand reads text, which its file spells as raw from pos on.
func (r *reader) expand(n *node, text, raw string, pos diag.Pos) flow.Template {
	var parts []flow.Part
	locate, offset := flow.Locate(raw, pos), 0
	for {
		before, key, after, found := cutKey(text)
		if parts = append(parts, flow.Part{Text: before}); !found {
			return flow.Join(pos, parts...)
		}
		v := variable{reader: r, user: n, written: "{{" + key + "}}"}
		skipped := strings.Index(raw[offset:], v.written)
		if v.pos = locate(offset + max(skipped, 0)); skipped >= 0 {
			offset += skipped + len(v.written)
		}
		parts, text = append(parts, v.parts(key)...), after
	}
}

// cutKey finds the first {{key}} that has no brace inside it.
func cutKey(text string) (before, key, after string, found bool) {
	for from := 0; ; {
		end := strings.Index(text[from:], "}}")
		if end < 0 {
			return text, "", "", false
		}
		end += from
		if open := from + strings.LastIndexAny(text[from:end], "{}"); open > from && open+1 < end && text[open-1:open+1] == "{{" {
			return text[:open-1], text[open+1 : end], text[end+2:], true
		}
		from = end + 1
	}
}

// variable is one {{key}}.
type variable struct {
	*reader
	user    *node
	written string
	pos     diag.Pos
}

func literal(text string) []flow.Part { return []flow.Part{{Text: text}} }

func (v variable) ref(ref flow.Ref) []flow.Part {
	ref.Pos = v.pos
	return []flow.Part{{Ref: &ref}}
}

func (v variable) parts(key string) []flow.Part {
	switch key {
	case "date":
		return v.ref(flow.Ref{Source: flow.FromClock})
	case "run.id", "run.timestamp":
		return v.ref(flow.Ref{Source: flow.FromRun, Name: "id"})
	case "workflow.id":
		return literal(v.id)
	case "workflow.name":
		return literal(v.name)
	case "node.id":
		return literal(v.user.id)
	}
	if name, ok := strings.CutPrefix(key, "trigger."); ok && name != "" {
		return v.input(inputName(name))
	}
	if path, ok := strings.CutPrefix(strings.TrimSpace(key), "file:"); ok {
		return v.file(strings.TrimSpace(path))
	}
	// An id may hold dots of its own.
	for dot := strings.LastIndexByte(key, '.'); dot > 0; dot = strings.LastIndexByte(key[:dot], '.') {
		if from := v.byID[key[:dot]]; from != nil {
			return v.ofNode(from, key[dot+1:])
		}
	}
	hint := "write {{NODE.FIELD}}, {{trigger.KEY}}, {{date}} or {{run.id}}, with no spaces"
	if id, _, _ := strings.Cut(key, "."); id != strings.TrimSpace(id) {
		hint = "leave out the spaces"
	} else {
		hint = cmp.Or(diag.DidYouMean(v.ids.Suggest(id)), hint)
	}
	return v.asWritten("names no node or built-in value", hint)
}

func (v variable) asWritten(cause, hint string) []flow.Part {
	v.add(diag.Warnf(v.pos, "unknown_name", "%.60s %s, and stays as written", v.written, cause).WithHint("%s", hint))
	return literal(v.written)
}

// inputName adds an underscore to a key that would collide with the reserved name "task".
func inputName(key string) string {
	if strings.TrimRight(key, "_") == string(flow.FromTask) {
		return key + "_"
	}
	return key
}

func (v variable) input(name string) []flow.Part {
	if !v.inputs[name] {
		v.inputs[name] = true
		v.flow.Inputs = append(v.flow.Inputs, flow.Input{Name: name, Default: &v.written, Pos: v.pos})
	}
	return v.ref(flow.Ref{Source: flow.FromInput, Name: name})
}

func (v variable) file(path string) []flow.Part {
	if v.user.kind != typeLLM && !v.user.media() {
		return v.asWritten("is read only in the prompt of an llm or media node", "have the command read the file itself")
	}
	return v.ref(flow.Ref{Source: flow.FromFile, Name: path, Or: new("[[file-include failed: " + path + " cannot be read]]")})
}

func (v variable) ofNode(from *node, key string) []flow.Part {
	switch {
	case from.passive() || from.kind == typeApproval:
		return v.asWritten("names a node that has no output", "read the node before it")
	case !v.upstream(from, v.user):
		return v.asWritten("names a node that has not run by then", "add an edge from "+from.id+" to "+v.user.id)
	case key == "runId" && !declares(from, key):
		return v.parts("run.id")
	case from.step.Write != nil:
		return v.ofWrite(from, key)
	case from.media():
		return v.ofMedia(from, key)
	case declares(from, key):
		return v.part(from, fieldName(key))
	case key == "text" || key == "output":
		return v.part(from, flow.PartText)
	}
	if len(from.step.Output) > 0 && v.envelope(from, key) == "" {
		var names []string
		for _, field := range from.step.Output {
			names = append(names, field.Name)
		}
		v.add(diag.Warnf(v.pos, "unknown_field", "%s is not among the outputFields of %s, so %s may stay as written", key, from.id, v.written).
			WithHint("%s", diag.Choose(key, names)))
	} else if strings.Contains(key, ".") {
		return v.asWritten("reaches inside a field", "read the whole field, or give the value a field of its own")
	}
	return v.ref(flow.Ref{
		Source: flow.FromStep, Name: from.step.ID, Path: []string{flow.PartJSON, key}, Or: new(cmp.Or(v.envelope(from, key), v.written)),
	})
}

func declares(n *node, key string) bool {
	return slices.ContainsFunc(n.step.Output, func(f flow.Field) bool { return f.Name == fieldName(key) })
}

// fieldName adds an underscore to a name that would collide with a part that every step has.
func fieldName(name string) string {
	if stem := strings.TrimRight(name, "_"); stem == flow.PartJSON || slices.Contains(flow.ReservedFields, stem) {
		return name + "_"
	}
	return name
}

// part returns a reference to a part of a step. If that step might not succeed, the reference falls back to the text as
// written.
func (v variable) part(from *node, name string) []flow.Part {
	ref := flow.Ref{Source: flow.FromStep, Name: from.step.ID, Path: []string{name}}
	if !from.certain || from.handled {
		ref.Or = &v.written
	}
	return v.ref(ref)
}

// envelope gives what is known of a node's result before it runs.
func (v variable) envelope(n *node, key string) string {
	switch key {
	case "nodeId":
		return n.id
	case "kind":
		return n.kind
	case "agentId":
		return n.agent
	case "teamId":
		return v.teamID()
	case "mediaType":
		return strings.TrimPrefix(n.kind, typeMedia)
	case "tool", "provider", "targetWorkflowId", "targetTeamId":
		return n.keys.text(key)
	}
	if key == "status" && n.kind == typeHandoff {
		return "completed"
	}
	return ""
}

func (v variable) known(from *node, key, others string) []flow.Part {
	if value := v.envelope(from, key); value != "" {
		return literal(value)
	}
	return v.asWritten("has no value in rein", "read "+others)
}

func (v variable) ofMedia(from *node, key string) []flow.Part {
	switch key {
	case "file_path":
		return v.part(from, flow.PartText)
	case "image_prompt", "video_prompt", "audio_prompt", "prompt":
		return v.part(from, flow.MediaPrompt)
	case "text", "output":
		return object("file_path", v.part(from, flow.PartText))
	default:
		return v.known(from, key, "file_path or output")
	}
}

func (v variable) ofWrite(from *node, key string) []flow.Part {
	name, path := "writtenTo", v.part(from, flow.FilePath)
	if from.step.Write.Append {
		name = "appendedTo"
	}
	switch {
	case from.kind == typeWriteback:
		return v.known(from, key, "another node")
	case key == name:
		return path
	case key == "text" || key == "output":
		return object(name, path)
	default:
		return v.known(from, key, name+" or output")
	}
}

// object is a JSON object with one text in it.
func object(key string, value []flow.Part) []flow.Part {
	return slices.Concat(literal(`{"`+key+`":`), quoted(value), literal("}"))
}

// quoted makes a JSON string, whatever its references come to hold.
func quoted(parts []flow.Part) []flow.Part {
	all := literal(`"`)
	for _, part := range parts {
		if part.Text = flow.EscapeJSON(part.Text); part.Ref != nil {
			part.Ref = new(*part.Ref)
			part.Ref.Escaped = true
		}
		all = append(all, part)
	}
	return append(all, literal(`"`)...)
}

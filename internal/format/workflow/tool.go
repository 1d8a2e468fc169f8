package workflow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/jsonnode"
)

const defaultExecTimeout = 2 * time.Minute

func (r *reader) tool(n *node) {
	name := n.keys.required("a tool node", "tool")
	if name == nil {
		return
	}
	s, written := n.step, n.keys.object("args")
	args := r.keysOf(written)
	args.pos = cmp.Or(args.pos, s.Pos)
	switch tool := strings.TrimSpace(name.Text); tool {
	case "fs.write", "fs.append":
		r.write(n, tool, args)
	case "exec":
		r.exec(n, args)
	default:
		stdin := flow.Literal("{}", args.pos)
		if written != nil {
			stdin = flow.Join(args.pos, r.encode(n, written, true)...)
		}
		s.Kind, s.Timeout = flow.KindRun, n.keys.duration("timeoutMs", time.Millisecond)
		s.Run = &flow.Command{Tool: flow.Word{Text: tool, Pos: name.Pos}, Stdin: &stdin, Pos: name.Pos}
		return
	}
	r.add(args.unread()...)
}

func (r *reader) write(n *node, tool string, args keys) {
	w := &flow.Write{Path: r.template(n, args.required(tool, "path")), Append: tool == "fs.append"}
	content := args.string("content")
	if w.Append && args.get("content") == nil {
		args.required(tool, "content")
	}
	if content != nil && strings.HasSuffix(content.Text, `\n`) {
		r.add(diag.Warnf(content.Pos, "literal_escape", "the content ends in a backslash and an n, which is not a line break").
			WithHint(`for a line break, write \n in place of \\n`))
	}
	w.Content = new(r.template(n, content))
	n.step.Kind, n.step.Write = flow.KindWrite, w
}

func (r *reader) exec(n *node, args keys) {
	s, command := n.step, args.required("exec", "command")
	s.Timeout = cmp.Or(args.duration("timeout", time.Second), n.keys.duration("timeoutMs", time.Millisecond), defaultExecTimeout)
	if command != nil {
		// Its stdin is empty: a program such as grep would read the input in place of the files.
		s.Kind, s.Run = flow.KindRun, &flow.Command{
			Script: r.template(n, command), Shell: "bash", Dir: r.template(n, args.string("workdir")), Stdin: &flow.Template{}, Pos: command.Pos,
		}
	}
}

// encode spells a value as JSON. The format replaces no variable inside a list.
func (r *reader) encode(n *node, value *jsonnode.Node, variables bool) []flow.Part {
	var parts []flow.Part
	switch value.Kind {
	case jsonnode.Object:
		for i, member := range value.Members {
			parts = append(parts, flow.Part{Text: comma(i) + flow.JSON(member.Key.Text) + ": "})
			parts = append(parts, r.encode(n, member.Value, variables)...)
		}
		return slices.Concat(literal("{"), parts, literal("}"))
	case jsonnode.Array:
		for i, item := range value.Items {
			parts = append(parts, flow.Part{Text: comma(i)})
			parts = append(parts, r.encode(n, item, false)...)
		}
		return slices.Concat(literal("["), parts, literal("]"))
	case jsonnode.String:
		if variables {
			return quoted(r.template(n, value).Parts)
		}
		if _, key, _, found := cutKey(value.Text); found {
			r.add(diag.Warnf(value.Pos, "unknown_name", "{{%.60s}} is in a list, and stays as written", key).WithHint("give it a key of its own in args"))
		}
		return literal(flow.JSON(value.Text))
	default:
		return literal(r.text[value.Start:value.End])
	}
}

func comma(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}

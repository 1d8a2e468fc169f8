package workflow

import (
	"cmp"
	"strings"
	"time"

	"rein/internal/diag"
	"rein/internal/flow"
	"rein/internal/jsonnode"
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
			stdin = flow.Template{Pos: args.pos}
			r.encode(n, &stdin, written, true)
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

// encode appends a value as JSON. The format replaces no variable inside a list.
func (r *reader) encode(n *node, t *flow.Template, value *jsonnode.Node, variables bool) {
	write := func(text string) { t.Append(flow.Part{Text: text}) }
	switch value.Kind {
	case jsonnode.Object:
		write("{")
		for i, member := range value.Members {
			write(comma(i) + `"` + flow.EscapeJSON(member.Key.Text) + `": `)
			r.encode(n, t, member.Value, variables)
		}
		write("}")
	case jsonnode.Array:
		write("[")
		for i, item := range value.Items {
			write(comma(i))
			r.encode(n, t, item, false)
		}
		write("]")
	case jsonnode.String:
		parts := literal(value.Text)
		if variables {
			parts = r.template(n, value).Parts
		} else if _, key, _, found := cutKey(value.Text); found {
			r.add(diag.Warnf(value.Pos, "unknown_name", "{{%.60s}} is in a list, and stays as written", key).WithHint("give it a key of its own in args"))
		}
		t.Append(quoted(parts)...)
	default:
		write(r.text[value.Start:value.End])
	}
}

func comma(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}

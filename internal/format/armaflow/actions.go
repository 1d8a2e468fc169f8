package armaflow

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"rein/internal/flow"
	"rein/internal/text/diag"
)

var gateTypes = []string{"confirm", "choice", "input", "multi-select"}

func (c *compiler) approve(l *line) {
	kind := l.arg("gateType")
	switch {
	case l.verb == "approve":
	case !slices.Contains(gateTypes, kind.text):
		c.refuse(kind.pos, "bad_value", "there is no gate type "+strconv.Quote(kind.text), `write /gate confirm "QUESTION"`)
		return
	case kind.text != "confirm":
		c.warn(kind.pos, "no_effect", "ArmaFlow has no syntax for the answers of a "+kind.text+" gate, so it asks for yes or no", "write confirm")
	}
	if c.has(l, `"QUESTION"`, "prompt") {
		c.do(l.verb, &flow.Step{Kind: flow.KindApprove, Pos: l.pos, Text: c.template(l.arg("prompt"), quietly)})
		c.variables["gate_result"] = variable{value: flow.Literal("approved", l.pos)} // a refusal ends the run
	}
}

func (c *compiler) log(l *line) {
	c.do("log", &flow.Step{Kind: flow.KindLog, Pos: l.pos, Text: c.template(l.arg("message"), warily)})
}

func (c *compiler) sleep(l *line) {
	if !c.has(l, "MILLISECONDS", "duration") {
		return
	}
	if d := c.duration(l.arg("duration"), 0); d > 0 {
		c.do("sleep", &flow.Step{Kind: flow.KindSleep, Pos: l.pos, Sleep: d})
	}
}

func splitEvent(w word) (event, data word) {
	event, data = w, w
	event.text, data.text = strings.TrimSpace(w.text), ""
	if i := strings.IndexFunc(event.text, unicode.IsSpace); i >= 0 {
		event.text, data.text = event.text[:i], strings.TrimSpace(event.text[i:])
	}
	event.text = composed(event.text)
	return event, data
}

func (c *compiler) emit(l *line) {
	if c.has(l, `EVENT "DATA"`, "message") {
		event, data := splitEvent(l.arg("message"))
		c.do("emit-"+event.text, &flow.Step{Kind: flow.KindEmit, Pos: l.pos, Text: flow.Literal(event.text, event.pos), Data: c.template(data, warily)})
	}
}

func (c *compiler) pipe(l *line) {
	c.variables["pipe_result"] = variable{}
	if !c.has(l, "SOURCE -> SCRIPT", "script") {
		return
	}
	source, script := l.arg("source"), l.arg("script")
	if source.text == "" {
		source.text = "$collected"
	}
	var id string
	if strings.HasPrefix(source.text, "$") {
		s := c.runner(script)
		s.Run.Stdin = new(c.template(source, strictly))
		id = c.do(scriptName(script), s)
	} else if from, ok := c.resultOf(source); ok {
		id = c.filter(script, from)
		c.await(id)
	} else {
		return
	}
	c.keep("pipe_result", id, l.pos)
	if l.text("target") != "" {
		c.send(l, l.arg("target"), c.variables["pipe_result"].value)
	}
}

// filter starts a script with one step's text, and no other, as its input.
func (c *compiler) filter(script word, from string) string {
	s := c.runner(script)
	s.ID = c.newID(scriptName(script), false)
	for _, edge := range c.after(from) {
		if edge.OrderOnly = true; edge.From != from {
			s.Needs = append(s.Needs, edge)
		}
	}
	s.Needs = append(s.Needs, flow.Edge{From: from})
	s.NeedsAll = c.leavesBranch(s.Needs)
	return c.add(s)
}

func (c *compiler) runner(script word) *flow.Step {
	command := &flow.Command{Argv: []flow.Template{flow.Literal(c.program(script), script.pos)}, Pos: script.pos}
	return &flow.Step{Kind: flow.KindRun, Pos: script.pos, Run: command}
}

func scriptName(script word) string {
	return strings.TrimSuffix(path.Base(script.text), path.Ext(script.text))
}

// program returns a script's path in a form that is not looked up on PATH.
func (c *compiler) program(script word) string {
	if path.IsAbs(script.text) || !c.inside(script) {
		return script.text
	}
	return "./" + path.Clean(script.text)
}

func climbs(file string) bool {
	return strings.HasPrefix(path.Clean(strings.ReplaceAll(file, `\`, "/"))+"/", "../")
}

func (c *compiler) inside(file word) bool {
	outside := climbs(file.text) || path.IsAbs(file.text) || strings.HasPrefix(file.text, "~/")
	if outside {
		c.refuse(file.pos, "path_outside", file.text+" is outside the work folder", "give a path that starts in the work folder and stays there")
	}
	return !outside
}

func (c *compiler) setAllow(l *line) {
	c.allow = variable{value: flow.Literal(strings.Join(c.folders(l.lists["paths"]), "\x00"), l.pos)}
}

// folders returns the extra folders to allow. It omits the work folder, which every agent has.
func (c *compiler) folders(paths []word) (folders []string) {
	for _, w := range paths {
		if climbs(w.text) {
			c.warn(w.pos, "path_outside", w.text+" lets agents out of the work folder", "give its full path if that is meant")
		}
		if path.Clean(w.text) != "." {
			folders = append(folders, w.text)
		}
	}
	return folders
}

// allowed is the folders of the latest /allow.
func (c *compiler) allowed(at diag.Pos) (folders []flow.Template) {
	if c.allow.split != (diag.Pos{}) {
		c.refuseSplit(at, "what /allow gives this agent", c.allow.split)
	}
	for _, folder := range strings.FieldsFunc(c.allow.value.String(), func(r rune) bool { return r == 0 }) {
		folders = append(folders, flow.Literal(folder, c.allow.value.Pos))
	}
	return folders
}

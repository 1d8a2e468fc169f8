package folder

import (
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/diag"
	"rein/internal/text/plain"
	"rein/internal/text/yamlnode"
)

// prompt is one part of what an agent is told.
type prompt struct {
	template flow.Template
	verdict  bool // it asks for a verdict line
	marks    bool // it says to put corrected text under flow.CorrectionLine
	corrects bool // it speaks of corrected text
	found    bool // its file exists
	faulty   bool // its file cannot be read, which has been reported
}

func (l *loader) prompt(d draft, a *flow.Agent) {
	var own, library prompt
	named, role, inline := d.keys.get("prompt"), d.keys.get("role"), d.keys.get("ask")
	file := d.role + ".md"
	if named != nil {
		file = named.Text
		own = l.promptFile(l.folder, file, named.Pos)
	}
	if d.role != "" {
		if named == nil {
			own = l.promptFile(l.folder, file, role.Pos)
		}
		library = l.roleText(d.role, role.Pos)
	}
	ask := l.inlinePrompt(inline)
	a.Prompt, a.RoleText = flow.Paragraphs(own.template, ask.template), library.template
	a.Fragments, a.RoleFragment = l.fragments.shared.template, l.fragments.byRole[d.role].template
	all := []prompt{own, ask, library, l.instructions, l.fragments.shared, l.fragments.byRole[d.role]}
	a.Verdict = slices.ContainsFunc(all, func(p prompt) bool { return p.verdict })
	// A prompt with a verdict or a correction of its own, and no word of that line, expects the text right after the ok.
	a.Remarks = slices.ContainsFunc(all, func(p prompt) bool { return p.marks }) &&
		!slices.ContainsFunc(all, func(p prompt) bool { return !p.marks && (p.verdict || p.corrects) })

	switch missing := l.folder.Display(file); {
	case own.faulty || library.faulty:
	case named != nil && !own.found && !library.found:
		l.add(diag.Errorf(named.Pos, "missing_prompt", "there is no prompt file %s", missing).WithHint("create it, or give the words themselves with `ask`").OrSuggest(l.folder.Nearest(file)))
	case named != nil && !own.found && file != d.role+".md":
		l.add(diag.Warnf(named.Pos, "missing_prompt", "there is no prompt file %s, so the step has only the library's text for %s", missing, d.role).
			WithHint("create it, or remove prompt").OrSuggest(l.folder.Nearest(file)))
	case !a.Prompt.Empty() || !a.RoleText.Empty():
	case own.found:
		l.add(diag.Errorf(d.step.Pos, "missing_prompt", "the prompt file %s is empty", missing).WithHint("write in it what the agent should do"))
	case d.role != "":
		l.add(diag.Errorf(role.Pos, "missing_prompt", "the role %q has no prompt: there is no %s, and it is not in the role library", d.role, missing).
			WithHint("create that file, or give the step an inline prompt with ask").OrSuggest(l.nearestRole(d.role)))
	default:
		l.refuseBlank(inline)
	}
}

func (l *loader) roleText(role string, at diag.Pos) prompt {
	if strings.ContainsAny(role, `/\`) {
		return prompt{}
	}
	for _, library := range l.libraries {
		if text := l.promptFile(library, role+".md", at); text.found {
			return text
		}
	}
	return prompt{}
}

func (l *loader) nearestRole(role string) string {
	var roles []string
	for _, folder := range append([]*Files{l.folder}, l.libraries...) {
		for _, name := range folder.List(".") {
			if stem := withoutMD(name); stem != name {
				roles = append(roles, stem)
			}
		}
	}
	return diag.Suggest(role, roles)
}

// promptFile reads a file once, however many steps use it. at is what names it.
func (l *loader) promptFile(folder *Files, name string, at diag.Pos) prompt {
	if p, read := folder.prompts[name]; read {
		return p
	}
	var p prompt
	if file, problems := folder.Read(name, at); problems != nil {
		l.add(problems...)
		p = prompt{found: true, faulty: true}
	} else if file != nil {
		p = l.parsePrompt(file.Text, flow.Locate(file.Text, diag.Pos{File: file.Path, Line: 1, Column: 1}))
	}
	folder.prompts[name] = p
	return p
}

func (l *loader) inlinePrompt(n *yamlnode.Node) prompt {
	if l.Text(n) == "" {
		return prompt{}
	}
	return l.parsePrompt(n.Text, n.Locator())
}

func (l *loader) parsePrompt(text string, locate flow.Locator) prompt {
	// Trimmed, so that a file with a final newline reads like one without.
	text = strings.TrimRight(text, " \t\n")
	parsed, problems := l.names.ParseTemplate(text, locate)
	l.add(problems...)
	var parts []flow.Part
	// The literal parts hold the text's placeholders in the same order, so a
	// search finds the place of each.
	offset := 0
	for _, part := range parsed.Parts {
		for at, name := nextPlaceholder(part.Text); at >= 0; at, name = nextPlaceholder(part.Text) {
			spelt := "{" + name + "}"
			offset += max(strings.Index(text[offset:], spelt), 0)
			parts = append(parts, flow.Part{Text: part.Text[:at]}, l.placeholder(name, locate(offset)))
			part.Text, offset = part.Text[at+len(spelt):], min(offset+len(spelt), len(text))
		}
		parts = append(parts, part)
	}
	return prompt{
		template: flow.Join(parsed.Pos, parts...), found: true, verdict: hasLine(text, "VERDICT: ok", "VERDICT: redo"),
		marks: hasLine(text, flow.CorrectionLine), corrects: correctedText().MatchString(text),
	}
}

var correctedText = plain.Pattern(`(?i)\b(corrected|rewritten|(revised|improved|edited|fixed|polished) (text|version|draft|work|copy))\b`)

func hasLine(text string, wanted ...string) bool {
	for line := range strings.Lines(text) {
		if slices.Contains(wanted, strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}

var placeholders = []string{"TASK", "INBOX", "LOGS", "WATCH", "BRIEF", "SPEC_AT_START", "SPEC_DIFF"}

// nextPlaceholder finds the first of the placeholders in single braces, or gives -1.
func nextPlaceholder(text string) (at int, name string) {
	for ; ; at++ {
		skipped := strings.IndexByte(text[at:], '{')
		if skipped < 0 {
			return -1, ""
		}
		at += skipped
		for _, name := range placeholders {
			if rest, found := strings.CutPrefix(text[at+1:], name); found && strings.HasPrefix(rest, "}") {
				return at, name
			}
		}
	}
}

func (l *loader) placeholder(name string, pos diag.Pos) flow.Part {
	switch name {
	case "TASK":
		return flow.Part{Ref: &flow.Ref{Source: flow.FromTask, Pos: pos}}
	case "INBOX", "LOGS", "WATCH":
		return flow.Part{Ref: &flow.Ref{Source: flow.FromEnv, Name: name, Pos: pos}}
	default:
		l.add(diag.Warnf(pos, "no_effect", "{%s} has no value in rein, and stays as written", name).WithHint("pass the text as an input"))
		return flow.Part{Text: "{" + name + "}"}
	}
}

package armaflow

import (
	"slices"
	"strings"

	"rein/internal/text/diag"
)

func isFlag(w word) bool { return !w.quoted && len(w.text) > 2 && strings.HasPrefix(w.text, "--") }

// flags takes the flags out of words.
func (l *line) flags(f form, words []word) (rest []word) {
	for i := 0; i < len(words); i++ {
		w := words[i]
		if !isFlag(w) || len(f.flags) == 0 {
			rest = append(rest, w)
			continue
		}
		name, text, attached := strings.Cut(w.text[2:], "=")
		value := word{text: text, pos: w.pos}
		if !attached && i+1 < len(words) && !isFlag(words[i+1]) {
			i++
			value, attached = words[i], true
		}
		switch {
		case !slices.Contains(f.flags, name):
			l.refuse(diag.Errorf(w.pos, "unknown_flag", "/%s has no flag --%s", l.verb, name).
				WithHint("put it in quotes if it is text; else %s", diag.Choose(name, f.flags)))
		case !attached && name != "sticky":
			l.refuse(diag.Errorf(w.pos, "missing_argument", "--%s has no value", name).WithHint("write --%s VALUE", name))
		case name == "allow":
			l.lists[name] = append(l.lists[name], value)
		case name != "sticky" || value.text == "false":
			l.set(name, value)
		}
	}
	return rest
}

// arguments assigns each positional word to its key.
func (l *line) arguments(f form, words []word) {
	arrow := slices.IndexFunc(words, func(w word) bool { return w.is("->") })
	switch {
	case l.verb == "pipe":
		l.pipe(words)
		return
	case l.verb == "chain" && arrow == 1:
		l.arrows(words)
		return
	case l.verb == "collect" && arrow >= 0 && arrow < len(words)-1:
		l.args["collectTarget"] = words[arrow+1]
		l.surplus(words[arrow+2:])
		words = words[:arrow]
	case l.verb == "wait" && len(words) == 2 && strings.IndexAny(words[1].text, "0123456789") == 0:
		l.args["timeout"], words = words[1], words[:1]
	case l.verb == "field":
		words = l.fieldWords(words)
	}
	n := min(len(f.words), len(words))
	for i, w := range words[:n] {
		l.args[f.words[i]] = w
	}
	switch words = words[n:]; {
	case len(words) == 0:
	case f.list != "":
		if i := slices.IndexFunc(words, func(w word) bool { return w.is("#") }); i >= 0 {
			l.refuse(diag.Errorf(words[i].pos, "extra_argument", "a comment here would be read as part of the list").WithHint("give it a line of its own"))
		}
		l.lists[f.list] = unbracket(words)
	case f.text != "":
		l.set(f.text, phrase(words))
	default:
		l.surplus(words)
	}
	if l.text("event") == "complete" && l.text("agentName") != "" {
		delete(l.args, "event")
	}
}

// set gives a key its value, and warns if that replaces another.
func (l *line) set(key string, value word) {
	if earlier, given := l.args[key]; given && earlier.text != value.text {
		l.problems.Add(diag.Warnf(earlier.pos, "no_effect", "this /%s has another %s, which is the one that counts", l.verb, key).WithHint("keep one"))
	}
	l.args[key] = value
}

func (l *line) surplus(words []word) {
	if len(words) > 0 && !strings.HasPrefix(words[0].text, "#") {
		l.refuse(diag.Errorf(words[0].pos, "extra_argument", "/%s has no use for %q", l.verb, words[0].text).WithHint("remove it"))
	}
}

func (l *line) arrows(words []word) {
	for i, w := range words {
		if w.is("->") != (i%2 == 1) || w.is("->") && i == len(words)-1 {
			l.refuse(diag.Errorf(w.pos, "bad_arrow", "this form of /chain has only agents, with arrows between them").
				WithHint(`write /chain a -> b; for a task, write /chain b "... $a.result"`))
			return
		}
		if i%2 == 0 {
			l.lists["agentNames"] = append(l.lists["agentNames"], w)
		}
	}
}

// pipe splits on arrows, with or without spaces around them.
func (l *line) pipe(words []word) {
	groups := [][]word{nil}
	for _, w := range words {
		pieces := []string{w.text}
		if !w.quoted {
			pieces = strings.Split(w.text, "->")
		}
		for i, piece := range pieces {
			if i > 0 {
				groups = append(groups, nil)
			}
			if last := len(groups) - 1; piece != "" {
				groups[last] = append(groups[last], word{text: piece, pos: w.pos})
			}
		}
	}
	keys := []string{"source", "script", "target"}
	for i, group := range groups {
		if i >= len(keys) {
			l.surplus(group)
		} else if len(group) > 0 {
			l.args[keys[i]] = phrase(group)
		}
	}
}

// fieldWords rejoins an enum(...) that was split at spaces, and extracts the word "required".
func (l *line) fieldWords(words []word) []word {
	if len(words) < 2 {
		return words
	}
	if strings.HasPrefix(words[1].text, "enum(") {
		if end := slices.IndexFunc(words[1:], func(w word) bool { return strings.HasSuffix(w.text, ")") }); end >= 0 {
			kind := phrase(words[1 : end+2])
			choices, _ := enumChoices(kind.text)
			kind.text = enumType(choices)
			words = slices.Replace(words, 1, end+2, kind)
		}
	}
	if i := slices.IndexFunc(words[2:], func(w word) bool { return w.is("required") }); i >= 0 {
		l.args["required"] = words[i+2]
		return slices.Delete(words, i+2, i+3)
	}
	return words
}

func enumChoices(kind string) (choices []string, isEnum bool) {
	inside, opens := strings.CutPrefix(kind, "enum(")
	inside, closes := strings.CutSuffix(inside, ")")
	for choice := range strings.SplitSeq(inside, ",") {
		if choice = strings.TrimSpace(choice); choice != "" && opens && closes {
			choices = append(choices, choice)
		}
	}
	return choices, opens && closes
}

func enumType(choices []string) string { return "enum(" + strings.Join(choices, ",") + ")" }

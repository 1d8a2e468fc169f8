package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type quoting int

const (
	unknown quoting = iota
	bare
	doubleQuoted // or in a here-document that expands
	singleQuoted
	dollarQuoted // $'...'
	quotedDocument
	comment
)

// setting is how the shell reads one place in a script.
type setting struct {
	quoting   quoting
	backticks bool
	refusal   refusal
}

// refusal says why a reference cannot be data in some place.
type refusal struct{ where, remedy string }

var (
	inArithmetic = refusal{"in arithmetic, which the shell evaluates as code", "compare it with [ ... ], or compute with expr"}
	asName       = refusal{"as a part of a name or of the shell's own syntax", `use it as an argument; a "$" just before it is written \$`}
	asDelimiter  = refusal{"as a here-document's delimiter", "use a fixed word such as EOF: no value can end the document"}
	inBackticks  = refusal{"in backticks after a backslash or in a quoted here-document", "use $(...) in place of the backticks"}
)

// locateHoles finds the setting of every hole.
func (s *script) locateHoles(file *syntax.File) {
	type frame struct {
		node syntax.Node
		setting
	}
	stack := []frame{{}}
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			stack = stack[:len(stack)-1]
			return true
		}
		parent := stack[len(stack)-1]
		here := within(parent.node, node, parent.setting)
		stack = append(stack, frame{node, here})
		s.visit(node, here)
		return true
	})
}

// within returns the setting of a child, given that of its parent.
func within(parent, child syntax.Node, at setting) setting {
	switch parent := parent.(type) {
	case *syntax.File, *syntax.ProcSubst:
		return setting{quoting: bare, backticks: at.backticks}
	case *syntax.CmdSubst:
		return setting{quoting: bare, backticks: at.backticks || parent.Backquotes}
	case *syntax.DblQuoted:
		at.quoting = doubleQuoted
	case *syntax.ParamExp:
		at.quoting = bare // quotes start afresh in ${x:-word}, and a pattern there needs its own
		if child == parent.NestedParam {
			at.refusal = asName
		}
	case *syntax.ExtGlob:
		at.refusal = asName
	case *syntax.Redirect:
		if child == parent.Hdoc {
			at = inDocument(parent, at)
		} else if parent.Op == syntax.Hdoc || parent.Op == syntax.DashHdoc {
			at.refusal = asDelimiter
		}
	}
	if evaluates(parent, child) {
		at.refusal = inArithmetic
	}
	return at
}

func inDocument(document *syntax.Redirect, at setting) setting {
	at.quoting = doubleQuoted
	if _, quoted := delimiter(document.Word.Parts); quoted {
		if at.quoting = quotedDocument; at.backticks {
			at.refusal = inBackticks
		}
	}
	return at
}

// evaluates reports whether child is arithmetic, where bash runs the $(...) in a value such as a[$(...)].
func evaluates(parent, child syntax.Node) bool {
	switch parent := parent.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.ParamExp:
		return child == parent.Index || parent.Slice != nil && (child == parent.Slice.Offset || child == parent.Slice.Length)
	case *syntax.Assign:
		return child == parent.Index
	case *syntax.ArrayElem:
		return child == parent.Index
	case *syntax.UnaryTest:
		return parent.Op == syntax.TsVarSet
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, parent.Op)
	default:
		return false
	}
}

func (s *script) visit(node syntax.Node, at setting) {
	switch node := node.(type) {
	case *syntax.ParamExp:
		if node.Param != nil && !node.Short {
			s.place("${"+node.Param.Value+"}", at)
		}
	case *syntax.Lit: // a placeholder is plain text in a quoted here-document, and after a backslash
		s.place(node.Value, at)
	case *syntax.SglQuoted:
		if at.quoting = singleQuoted; node.Dollar {
			at.quoting = dollarQuoted
		}
		s.place(node.Value, at)
	case *syntax.Comment:
		s.place(node.Text, setting{quoting: comment})
	case *syntax.Redirect:
		if node.Hdoc != nil && inDocument(node, at).quoting == quotedDocument && strings.Contains(node.Hdoc.Lit(), s.prefix) {
			s.unquote(node)
		}
	}
}

// place records the setting of each placeholder in text.
func (s *script) place(text string, at setting) {
	for _, rest := range strings.Split(text, "${"+s.prefix)[1:] {
		number, _, _ := strings.Cut(rest, "}")
		if n, err := strconv.Atoi(number); err == nil && n < len(s.holes) {
			s.holes[n].setting = at
		}
	}
}

// unquote turns a quoted here-document, where nothing expands, into one where only the holes do.
func (s *script) unquote(document *syntax.Redirect) {
	old, _ := delimiter(document.Word.Parts)
	word := s.prefix + "end"
	// The space keeps a # that the parser took for a comment from joining the word.
	s.edits = append(s.edits, edit{int(document.Word.Pos().Offset()), int(document.Word.End().Offset()), word + " "})
	at := int(document.Hdoc.Pos().Offset())
	for line := range strings.SplitSeq(s.source[at:], "\n") {
		if line == old || document.Op == syntax.DashHdoc && strings.TrimLeft(line, "\t") == old {
			s.edits = append(s.edits, edit{at, at + len(line), word})
			return
		}
		for i, c := range line {
			if strings.ContainsRune("\\$`", c) && !strings.HasPrefix(line[i:], "${"+s.prefix) {
				s.edits = append(s.edits, edit{at + i, at + i + 1, `\` + string(c)})
			}
		}
		at += len(line) + 1
	}
}

// delimiter returns the line that ends a here-document, and whether any of it was quoted.
func delimiter(parts []syntax.WordPart) (word string, quoted bool) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.NewReplacer(`\\`, `\`, `\`, "").Replace(part.Value))
			quoted = quoted || strings.Contains(part.Value, `\`)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
			quoted = true
		case *syntax.DblQuoted:
			inner, _ := delimiter(part.Parts)
			text.WriteString(inner)
			quoted = true
		}
	}
	return text.String(), quoted
}

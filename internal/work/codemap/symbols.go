package codemap

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"sync"
)

func scan(language string, source []byte) (s Symbols) {
	switch language {
	case "Go":
		s.scanGo(source)
	case "JavaScript", "TypeScript":
		eachWord(source, lexScript, s.scanScript)
	case "Python":
		eachWord(source, lexPython, s.scanPython)
	case "Rust":
		eachWord(source, lexRust, s.scanRust)
	}
	return Symbols{Functions: distinct(s.Functions), Classes: distinct(s.Classes), Includes: distinct(s.Includes)}
}

var spareTokens = sync.Pool{New: func() any { return new(tokens) }}

func eachWord(source []byte, special lexer, visit func(tokens, int)) {
	spare := spareTokens.Get().(*tokens)
	defer spareTokens.Put(spare)
	t := tokenize((*spare)[:0], string(source), special)
	*spare = t
	for i := range t {
		if t.isName(i) {
			visit(t, i)
		}
	}
}

// distinct removes empty and repeated names. It copies the rest, so that they do not keep the file's source in memory.
func distinct(names []string) []string {
	kept := names[:0]
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if name != "" && !seen[name] {
			seen[name] = true
			kept = append(kept, strings.Clone(name))
		}
	}
	return kept
}

func (s *Symbols) scanGo(source []byte) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution) // a broken file gives what parsed
	for _, spec := range file.Imports {
		s.Includes = append(s.Includes, strings.Trim(spec.Path.Value, "\"`"))
	}
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			s.Functions = append(s.Functions, d.Name.Name)
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if named, ok := spec.(*ast.TypeSpec); ok {
					s.Classes = append(s.Classes, named.Name.Name)
				}
			}
		}
	}
}

func (s *Symbols) scanScript(t tokens, i int) {
	if t.at(i-1) == "." {
		return
	}
	switch t[i] {
	case "function":
		if t.at(i+1) == "*" {
			i++
		}
		if t.isName(i + 1) {
			s.Functions = append(s.Functions, t[i+1])
		}
	case "class", "interface", "enum", "type":
		if t.isName(i+1) && t[i+1] != "extends" && slices.Contains([]string{"{", "<", "=", "extends", "implements"}, t.at(i+2)) {
			s.Classes = append(s.Classes, t[i+1])
		}
	case "from", "import", "require":
		if t[i] != "from" && t.at(i+1) == "(" {
			i++
		}
		if module, ok := t.literal(i + 1); ok {
			s.Includes = append(s.Includes, module)
		}
	case "if", "for", "while", "switch", "catch", "with", "return", "await", "async":
	default:
		if isMethod(t, i) || isAssignedFunction(t, i) {
			s.Functions = append(s.Functions, t[i])
		}
	}
}

func isMethod(t tokens, i int) bool {
	open := t.after(i+1, "<", ">")
	end := t.after(open, "(", ")")
	typed := t.at(end) == ":" && slices.Contains([]string{"{", "}", ";", "async", "static", "public", "private", "protected", "get"}, t.at(i-1))
	return end > open && t.at(i-1) != "extends" && (t.at(end) == "{" || typed)
}

func isAssignedFunction(t tokens, i int) bool {
	value := i + 2
	if t.at(i+1) == ":" && (t.at(i-1) == "const" || t.at(i-1) == "let") { // skip its type
		for limit := value + 30; value < limit && t.at(value-1) != "=" && t.at(value-1) != ";"; {
			value++
		}
	}
	if t.at(value-1) != "=" || t.at(i-1) == "type" || t.at(i-1) == ":" {
		return false
	}
	if t.at(value) == "async" {
		value++
	}
	open := t.after(value, "<", ">")
	if end := t.after(open, "(", ")"); end > open {
		return t.at(end) == "=>" || t.at(end) == ":"
	}
	return t.at(value) == "function" || t.at(value+1) == "=>"
}

func (s *Symbols) scanPython(t tokens, i int) {
	startsLine := i == 0 || t[i-1] == ";" || t[i-1] == ":"
	switch {
	case t[i] == "def" && t.isName(i+1):
		s.Functions = append(s.Functions, t[i+1])
	case t[i] == "class" && t.isName(i+1):
		s.Classes = append(s.Classes, t[i+1])
	case startsLine && (t[i] == "from" || t[i] == "import"):
		for more := true; more; more = t.at(i) == "," {
			var module string
			if module, i = t.dotted(i + 1); t.at(i) == "as" {
				i += 2
			}
			s.Includes = append(s.Includes, module)
		}
	}
}

func (s *Symbols) scanRust(t tokens, i int) {
	if !t.isName(i+1) || t.at(i-1) == "." {
		return
	}
	switch t[i] {
	case "fn":
		s.Functions = append(s.Functions, t[i+1])
	case "struct", "enum", "trait", "union", "type":
		s.Classes = append(s.Classes, t[i+1])
	case "use":
		module, _ := t.dotted(i + 1)
		s.Includes = append(s.Includes, module)
	}
}

package contract

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

// programs lists the program names that mark a line of Verify as a command for certain.
const programs = "node npm npx pnpm yarn bun deno python python3 pytest php composer ruby bundle go cargo rustc dotnet " +
	"mvn gradle make cmake bash sh zsh pwsh powershell git curl"

var (
	sentence    = plain.Pattern(`^[*_]*\p{Lu}\p{Ll}*[*_:,.]*(\s|$)`)
	capitalised = plain.Pattern(`^(R|Rscript|Xvfb)\s`) // programs that start like a sentence
	falseFriend = plain.Pattern(`(?i)^(make (sure|certain)|go (to|through|over|into))\b`)
	codeSpan    = plain.Pattern("^`+([^`]+)`+(\\s.*|[.:,;])?$")
)

func startsProgram(text string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(text, "\t", " ")), " ")
	return hasPrefix(text, "./", "../", `.\`, `..\`) || drivePath().MatchString(text) ||
		slices.Contains(strings.Fields(programs), first) && !falseFriend().MatchString(text)
}

func isProse(text string) bool {
	return falseFriend().MatchString(text) || sentence().MatchString(text) && !startsProgram(text) && !capitalised().MatchString(text)
}

// isUnfilled is isPlaceholder, except that it does not match the shell's [ ... ] test.
func isUnfilled(text string) bool { return isPlaceholder(text) && !strings.HasPrefix(text, "[ ") }

// readVerify treats every line as a command unless it is clearly prose.
func (t *Task) readVerify(s *section) {
	if s == nil {
		return
	}
	t.VerifyText = Optional(join(s.content(), "\n"))
	for rest := s.lines; len(rest) > 0; {
		l := rest[0]
		rest = rest[1:]
		if !l.inBlock() {
			t.readVerifyLine(l)
			continue
		}
		end := slices.IndexFunc(rest, line.isFence)
		if end < 0 {
			end = len(rest)
		}
		t.readVerifyBlock(markdown.Language(l.text), rest[:end])
		rest = rest[min(end+1, len(rest)):]
	}
	if i := slices.IndexFunc(t.Commands, startsProgram); i >= 0 {
		t.VerifyCommand = Optional(t.Commands[i])
	} else {
		t.fail(s.line, "## Verify has no command: start a line with ./ or with one of %s", strings.ReplaceAll(programs, " ", ", "))
	}
}

func (t *Task) readVerifyLine(l line) {
	text := withoutBullet(strings.TrimSpace(l.text))
	span := codeSpan().FindStringSubmatch(text)
	switch {
	case !isContent(text), isUnfilled(bare(text)), hasPrefix(text, "#", "---", dependsLabel):
	case span != nil:
		t.Commands = append(t.Commands, strings.TrimSpace(span[1]))
		if strings.ContainsAny(span[2], "`&|") {
			t.warn(l.number, "only the first code span of this line of ## Verify is run; put each command on its own line")
		}
	case isProse(text):
		t.warn(l.number, "this line of ## Verify is prose, and is not run unless it is put in backticks: %s", text)
	default:
		t.Commands = append(t.Commands, text)
	}
}

// readVerifyBlock splits a script into its statements, which may span lines.
func (t *Task) readVerifyBlock(language string, lines []line) {
	if !slices.Contains([]string{"", "sh", "bash", "zsh", "shell"}, language) {
		for _, l := range lines {
			if text := strings.TrimPrefix(strings.TrimSpace(l.text), "$ "); startsProgram(text) {
				t.Commands = append(t.Commands, text)
			} else if text != "" {
				t.warn(l.number, "this line of ## Verify is in a %s block, and is not run: %s", language, text)
			}
		}
		return
	}
	pending, first := "", 0
	for _, l := range lines {
		if pending == "" {
			if l.text, first = strings.TrimSpace(l.text), l.number; isUnfilled(l.text) || strings.HasPrefix(l.text, "#") {
				continue
			}
		}
		pending += l.text + "\n"
		if !isIncomplete(pending) && !strings.HasSuffix(l.text, `\`) {
			t.Commands, pending = append(t.Commands, strings.TrimSpace(pending)), ""
		}
	}
	if pending != "" {
		t.fail(first, "this command of ## Verify never ends")
	}
}

func isIncomplete(script string) bool {
	_, err := parseShell(script)
	// The parser does not report an unclosed here-document as incomplete if its delimiter is quoted.
	return syntax.IsIncomplete(err) || err != nil && strings.Contains(err.Error(), "unclosed here-document")
}

func parseShell(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

func anyCall(command string, holds func(args []*syntax.Word) bool) bool {
	file, err := parseShell(command)
	if err != nil {
		return true // assume the worst of a command that does not parse
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && holds(call.Args) {
			return true
		}
	}
	return false
}

// ChangesShell reports whether a command can affect those that follow it.
func ChangesShell(command string) bool {
	return strings.HasPrefix(command, "export ") || anyCall(command, func(args []*syntax.Word) bool {
		return slices.Contains([]string{"cd", "exit", "exec", "set", "unset", "."}, args[0].Lit())
	})
}

// OnlyLooks reports whether a command only inspects files, and so is no evidence of how the code behaves.
func OnlyLooks(command string) bool {
	return !anyCall(command, func(args []*syntax.Word) bool { return !callOnlyLooks(args) })
}

func callOnlyLooks(args []*syntax.Word) bool {
	switch program := path.Base(args[0].Lit()); program {
	case "grep", "egrep", "fgrep", "rg", "cat", "head", "tail", "wc", "ls", "test", "[", "cd", "echo", "true", "exit":
		return true
	case "git":
		return len(args) > 1 && slices.Contains([]string{"grep", "diff", "log", "show", "status", "ls-files"}, args[1].Lit())
	case "sh", "bash", "zsh":
		if len(args) < 3 || args[1].Lit() != "-c" {
			return false
		}
		var script strings.Builder
		_ = syntax.NewPrinter().Print(&script, args[2]) // writes to a Builder cannot fail
		text := script.String()
		if hasPrefix(text, `"`, "'") {
			text = text[1 : len(text)-1]
		}
		return OnlyLooks(text)
	default:
		return false
	}
}

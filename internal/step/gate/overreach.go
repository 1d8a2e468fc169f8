package gate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/text/markdown"
	"rein/internal/text/plain"
)

var patchLine = plain.Pattern(`^(?:@@ .* @@|--- a/|\+\+\+ b/)`)

func showsCommand(line string) bool {
	return strings.HasPrefix(line, "$ ") || opensBlockOf(line, "bash", "sh", "shell", "zsh", "console", "shell-session")
}

func showsPatch(line string) bool {
	return patchLine().MatchString(line) || opensBlockOf(line, "diff", "patch")
}

func opensBlockOf(line string, languages ...string) bool {
	language, _, _ := strings.Cut(markdown.Language(line), " ")
	return slices.Contains(languages, language)
}

// Overreach lists the signs in an answer of a tool that was not granted: the first
// of a shell, and the first of an edit. They are hints for the record, not proof.
func Overreach(answer io.Reader, granted []flow.Tool) []string {
	wantShell := !slices.Contains(granted, flow.ToolShell)
	wantEdit := !slices.Contains(granted, flow.ToolEdit) && !slices.Contains(granted, flow.ToolWrite)
	var findings []string
	lines := bufio.NewReader(answer)
	for number := 1; wantShell || wantEdit; number++ {
		start, more, err := lines.ReadLine()
		switch line := strings.TrimLeft(string(start), " \t"); {
		case wantShell && showsCommand(line):
			wantShell = false
			findings = append(findings, fmt.Sprintf("line %d shows a command, and shell was not granted: %s", number, excerpt(line)))
		case wantEdit && showsPatch(line):
			wantEdit = false
			findings = append(findings, fmt.Sprintf("line %d shows a patch, and neither edit nor write was granted: %s", number, excerpt(line)))
		}
		for more && err == nil { // a line may be any length, and only its start matters
			_, more, err = lines.ReadLine()
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return append(findings, fmt.Sprintf("the answer could not be read past line %d: %v", number, err))
		}
	}
	return findings
}

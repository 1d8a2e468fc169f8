package gate

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"rein/internal/flow"
)

var (
	shellUse = lazy("^(?:(?:```+|~~~+) *(?i:bash|sh|shell|zsh|console|shell-session)(?:\\s|$)|\\$ )")
	editUse  = lazy("^(?:(?:```+|~~~+) *(?i:diff|patch)(?:\\s|$)|@@ .* @@|--- a/|\\+\\+\\+ b/)")
)

// Overreach lists the signs in an answer of a tool that was not granted: the first
// of a shell, and the first of an edit. They are hints for the record, not proof.
func Overreach(answer io.Reader, granted []flow.Tool) []string {
	wantShell := !slices.Contains(granted, flow.ToolShell)
	wantEdit := !slices.Contains(granted, flow.ToolEdit) && !slices.Contains(granted, flow.ToolWrite)
	var findings []string
	lines := bufio.NewReader(answer)
	for number := 1; wantShell || wantEdit; number++ {
		start, more, err := lines.ReadLine()
		switch start = bytes.TrimLeft(start, " \t"); {
		case wantShell && shellUse().Match(start):
			wantShell = false
			findings = append(findings, fmt.Sprintf("line %d shows a command, and shell was not granted: %s", number, excerpt(string(start))))
		case wantEdit && editUse().Match(start):
			wantEdit = false
			findings = append(findings, fmt.Sprintf("line %d shows a patch, and neither edit nor write was granted: %s", number, excerpt(string(start))))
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

package builder

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/format/flw"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

// flwSteps gives the number of files that each step takes: the selector's answer, the designer's, and the one to write.
var flwSteps = map[string]int{"select": 1, "records": 1, "check": 2, "write": 3}

// FLWStep does a part of the flow that designs a .flw file, in that flow's work folder, and returns what to print.
func FLWStep(name string, files []string) (string, error) {
	if wanted, known := flwSteps[name]; !known || len(files) != wanted {
		return "", fmt.Errorf("there is no step %q that takes %s", name, diag.Counted(len(files), "file"))
	}
	selection, err := selected(files[0])
	if err != nil {
		return "", err
	}
	switch name {
	case "select":
		return "The types are known.\n", nil
	case "records":
		return selection.Records(), nil
	}
	plan, err := textfile.Read(files[1])
	if err != nil {
		return "", err
	}
	file, problems := selection.Build(plan.Text)
	switch {
	case file == nil:
		return "", complaint(problems)
	case name == "check":
		return "The plan is valid.\n", nil
	}
	return "Wrote " + files[2] + "\n", writeNew(files[2], file)
}

// writeNew overwrites nothing. The same file may be there already, from a run that was killed as it ended.
func writeNew(path string, file []byte) error {
	if there, err := os.ReadFile(path); err == nil && bytes.Equal(there, file) {
		return nil
	}
	if err := vacant(path, path); err != nil {
		return fmt.Errorf("%w, or move it away and resume", err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return textfile.Replace(path, file)
}

func selected(answer string) (*flw.Selection, error) {
	catalog := flw.Builtin()
	if _, err := os.Stat(flwCatalog); err == nil {
		var problems diag.List
		if catalog, problems = flw.LoadCatalog(flwCatalog); catalog == nil {
			return nil, problems
		}
	}
	file, err := textfile.Read(answer)
	if err != nil {
		return nil, err
	}
	selection, problems := catalog.Select(file.Text)
	if selection == nil {
		return nil, complaint(problems)
	}
	return selection, nil
}

// complaint words problems for the model. Most were found in a file that it has never seen, so it is told their nodes
// in place of their lines.
func complaint(problems diag.List) error {
	const most = 40
	lines := []string{"the answer cannot be used:"}
	for _, p := range problems {
		line := fmt.Sprintf("- %s [%s]; %s", p.Message, p.Kind, p.Hint)
		if p.NodeID != "" {
			line = "- " + strings.ReplaceAll(p.NodeID, "-", "_") + ":" + line[1:]
		} else if p.Kind == "syntax" {
			line = fmt.Sprintf("- line %d, column %d:%s", p.Pos.Line, p.Pos.Column, line[1:])
		}
		if len(lines) <= most && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

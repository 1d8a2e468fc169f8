package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/sys/paths"
	"rein/internal/text/diag"
	"rein/internal/text/textfile"
)

const leastQuoteWords = 3

func quote(g flow.Gate, text, dir string) (string, error) {
	if g.Source == "" {
		return "", errors.New("the gate needs a source: the file or folder that is quoted")
	}
	missing := quotations(text)
	total := len(missing)
	err := readSources(paths.From(dir, g.Source), func(source string) {
		source = normalised(source)
		missing = slices.DeleteFunc(missing, func(q string) bool { return strings.Contains(source, q) })
	})
	if err != nil {
		return "", fmt.Errorf("reading the source of the quotations: %w", err)
	}
	if len(missing) == 0 {
		return fmt.Sprintf("%s, all in %s", diag.Counted(total, "quotation"), g.Source), nil
	}
	for i, q := range missing {
		missing[i] = `"` + excerpt(q) + `"`
	}
	return "", failf("%s does not hold these words:%s", g.Source, list(missing))
}

// quotations pairs marks within a paragraph, so that a stray one does not turn the rest inside out.
func quotations(text string) []string {
	var found []string
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		spans := strings.Split(normalised(paragraph), `"`)
		for i := 1; i < len(spans)-1; i += 2 {
			// A writer's own comma or full stop often goes inside the marks.
			if span := strings.Trim(spans[i], " ,."); len(strings.Fields(span)) >= leastQuoteWords {
				found = append(found, span)
			}
		}
	}
	return found
}

// normalised evens out what typing and wrapping change: the style of quotes, and white space.
func normalised(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(text)), " ")
}

// readSources gives each text file at or under root to use.
func readSources(root string, use func(text string)) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			if err == nil && entry.IsDir() && entry.Name() == ".git" {
				return fs.SkipDir
			}
			return err
		}
		file, err := textfile.Read(path)
		if err == nil {
			use(file.Text)
		} else if _, notText := errors.AsType[diag.Problem](err); notText && path != root {
			err = nil
		}
		return err
	})
}

package summary

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/sys/paths"
	"rein/internal/text/secret"
)

// cleaner gives the function that takes secrets and this machine's folders out of a text, since a summary is made to
// be published. A path in the project is left as the project knows it, and any other keeps its last part.
func cleaner(src Source) func(string) string {
	spellings := func(dirs ...string) (all []string) {
		for _, dir := range dirs {
			if filepath.IsAbs(dir) && dir != filepath.Dir(dir) {
				all = append(all, filepath.Clean(dir), paths.Resolve(dir))
			}
		}
		return all
	}
	home, _ := os.UserHomeDir() // Without one there is nothing to hide.
	project := spellings(src.About.Workdir, src.About.Checkout)
	roots := slices.Concat(project, spellings(filepath.Dir(filepath.Dir(src.About.Dir)), home, src.About.Store))
	slices.SortFunc(roots, func(a, b string) int { return len(b) - len(a) })
	var choices []string
	for _, root := range roots {
		choices = append(choices, regexp.QuoteMeta(root))
	}
	choices = append(choices, `/(?:home|Users)/[\w.-]+/\.[\w.-]+`, regexp.QuoteMeta(filepath.Join(os.TempDir(), "rein-"))+`[\w.-]*`)
	local := regexp.MustCompile(`(^|[^\w./-]|file://)(` + strings.Join(choices, "|") + ")([^\\s\"'`:,;()<>\\[\\]]*)")

	return func(text string) string {
		if text = strings.ToValidUTF8(text, "\uFFFD"); src.Blobs.Secrets != nil {
			text = src.Blobs.Secrets.String(text)
		} else {
			text = secret.WithoutTokens(text)
		}
		return local.ReplaceAllStringFunc(text, func(found string) string {
			parts := local.FindStringSubmatch(found)
			before, root, rest := strings.TrimPrefix(parts[1], "file://"), parts[2], parts[3]
			switch {
			case strings.Trim(rest, "./") == "":
				return before + "…" + rest
			case rest[0] == '/' && slices.Contains(project, root):
				return before + rest[1:]
			default:
				return before + "…/" + path.Base(root+rest)
			}
		})
	}
}

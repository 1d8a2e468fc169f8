package provision

import (
	"bytes"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rein/internal/sys/paths"
)

// holdsPaths reports whether a file is of a kind in which tools record where the project is.
func holdsPaths(name string) bool {
	dir, base := path.Split(name)
	switch path.Base(dir) {
	case "bin", ".bin", "Scripts":
		return true
	case "site-packages":
		return strings.Contains(base, "editable") || path.Ext(base) == ".pth" || path.Ext(base) == ".egg-link"
	case "node_modules":
		return base[0] == '.' // the state files of npm, pnpm and yarn
	}
	switch base {
	case "pyvenv.cfg", "direct_url.json", "uv_cache.json", "Makefile", "config.status":
		return true
	}
	return path.Ext(base) == ".la"
}

// move says that what was at one path is now at another.
type move struct{ from, to string }

// repointer turns paths into the checkout into paths into the copy.
type repointer struct {
	Copier
	moves []move // the checkout comes last
}

func (c Copier) repointer() *repointer {
	r := &repointer{Copier: c}
	for name, target := range c.Linked {
		r.moves = append(r.moves, move{target, filepath.Join(c.To, name)})
	}
	r.moves = append(r.moves, move{c.From, c.To})
	return r
}

// path returns the counterpart of an absolute path, or the path itself if it has none.
func (r *repointer) path(original string) string {
	if paths.Within(r.To, original) {
		return original
	}
	resolved := filepath.Join(paths.Resolve(filepath.Dir(original)), filepath.Base(original))
	for _, spelling := range []string{original, resolved} {
		for _, m := range r.moves {
			if rest, ok := paths.Inside(m.from, spelling); ok {
				return filepath.Join(m.to, rest)
			}
		}
	}
	return original
}

// link returns the target for the copy of a link. One that leaves the checkout still leads where it did.
func (r *repointer) link(name, target string) string {
	if r.Verbatim {
		return target
	}
	if filepath.IsAbs(target) {
		return r.path(target)
	}
	dir, root := filepath.Dir(filepath.Join(r.From, name)), r.From
	for folder, real := range r.Linked {
		if rest, ok := strings.CutPrefix(name, folder+"/"); ok {
			dir, root = filepath.Dir(filepath.Join(real, rest)), real
		}
	}
	rest, _ := paths.Inside(root, dir)
	if filepath.IsLocal(filepath.Join(rest, target)) {
		return target
	}
	return r.path(filepath.Join(dir, target))
}

// file returns the content for the copy of a text file.
func (r *repointer) file(name string, data []byte) []byte {
	text := string(data)
	isURL := path.Base(name) == "direct_url.json"
	for _, m := range slices.Backward(r.moves) {
		if isURL {
			text = replacePath(text, move{escape(m.from), escape(m.to)})
		} else {
			text = replacePath(text, m)
		}
	}
	if bytes.Equal(data, []byte(text)) {
		return data
	}
	if strings.Contains(r.To, " ") && path.Base(path.Dir(name)) == "bin" {
		text = quoteBare(text, r.To)
	}
	return []byte(r.mendShebang(text))
}

func escape(path string) string { return (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() }

// replacePath replaces a folder's path wherever it is a whole path or starts one. It
// also knows the folder by way of a link above it, as /tmp is /private/tmp on macOS.
func replacePath(text string, m move) string {
	var out strings.Builder
	last := string(filepath.Separator) + filepath.Base(m.from)
	written := 0
	for end := 0; ; {
		found := strings.Index(text[end:], last)
		if found < 0 {
			return out.String() + text[written:]
		}
		if end += found + len(last); end < len(text) && continuesName(text[end]) {
			continue
		}
		if start := startOfPath(text[written:end], m.from); start >= 0 && !strings.HasPrefix(text[written+start:], m.to) {
			out.WriteString(text[written:written+start] + m.to)
			written = end
		}
	}
}

func continuesName(c byte) bool { return !strings.ContainsRune("/\\\"'`:;,)]} \t\r\n", rune(c)) }

// startOfPath returns where the path of dir starts in a text that may end with it, or -1.
func startOfPath(text, dir string) int {
	const longestPath = 1024
	first := max(strings.LastIndexAny(text, "\n\"")+1, len(text)-longestPath)
	for i := first; i < len(text); i++ {
		starts := i == 0 || strings.ContainsRune("!=([{'\":;, \t\n", rune(text[i-1])) ||
			strings.HasSuffix(text[:i], "file://")
		if starts && filepath.IsAbs(text[i:]) && !strings.HasPrefix(text[i:], "//") && sameFolder(text[i:], dir) {
			return i
		}
	}
	return -1
}

func sameFolder(a, b string) bool {
	if a == b {
		return true
	}
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// quoteBare quotes dir where a script names it without quotes, as venv and pip do with a path that has no space.
func quoteBare(script, dir string) string {
	bare := regexp.MustCompile(`(VIRTUAL_ENV[= ]|cygpath |'''exec' )` + regexp.QuoteMeta(dir))
	return bare.ReplaceAllString(script, `${1}"`+strings.ReplaceAll(dir, "$", "$$")+`"`)
}

// maxShebang is the longest first line that every system reads whole.
const maxShebang = 127

// mendShebang starts a Python script by way of the shell if the system could not read
// its interpreter's new path. Python reads those shell lines as a string, and ignores them.
func (r *repointer) mendShebang(script string) string {
	line, body, _ := strings.Cut(script, "\n")
	rest, ok := strings.CutPrefix(line, "#!"+r.To)
	if !ok || len(line) <= maxShebang && !strings.Contains(r.To, " ") {
		return script
	}
	program, options, _ := strings.Cut(rest, " -")
	if base := path.Base(program); !strings.HasPrefix(base, "python") && !strings.HasPrefix(base, "pypy") {
		return script
	}
	if options != "" {
		options = " -" + options
	}
	return "#!/bin/sh\n'''exec' \"" + r.To + program + `"` + options + " \"$0\" \"$@\"\n' '''\n" + body
}

package trust

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/flow"
	"rein/internal/sys/paths"
	"rein/internal/text/plain"
	"rein/internal/text/textfile"
)

// script is a file that a command would run, by the name that the command has for it.
type script struct{ name, digest string }

var (
	shellWord   = plain.Pattern(`(?:"[^"]*"|'[^']*'|\\.|[^\s;&|()<>"'` + "`" + `])+`)
	inVariable  = plain.Pattern(`^\$(\w+|\{[^}]*\})/`) // such as $CLAUDE_PROJECT_DIR/
	quoting     = plain.Pattern(`"([^"]*)"|'([^']*)'|\\(.)`)
	interpreter = plain.Pattern(`^(\.|source|(ba|z|da|k|fi)?sh|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|pwsh|lua|g?awk|run)$`)
	endings     = strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1 .lua .jar .mk")
	// taskFiles are what a task runner reads without being told to.
	taskFiles = map[string][]string{"make": {"GNUmakefile", "makefile", "Makefile"}, "just": {"justfile", "Justfile", ".justfile"}}
)

// findScripts finds the project's programs that a request names. A file that is only read or
// written, such as a log, is not among them: it changes all the time, and runs nothing.
func findScripts(r Request, places []string) []script {
	f := &finder{places: slices.Clone(places), found: map[script]bool{}}
	words := wordsOf(r.Commands)
	previous := "" // the last word that is no flag
	for _, word := range words {
		f.look(word, previous, words)
		if !strings.HasPrefix(word, "-") {
			previous = filepath.Base(word)
		}
	}
	for _, folder := range r.Folders {
		f.addFolder(filepath.Base(folder), folder)
	}
	return slices.SortedFunc(maps.Keys(f.found), func(a, b script) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.digest, b.digest))
	})
}

// wordsOf takes each text whole, as an argument is, and also apart, as a shell would.
func wordsOf(texts []string) (words []string) {
	for _, text := range texts {
		parts := shellWord().FindAllString(text, -1)
		if len(parts) != 1 || parts[0] != text {
			words = append(words, text)
		}
		for _, part := range parts {
			word := quoting().ReplaceAllString(part, "$1$2$3")
			if _, value, assigns := strings.Cut(word, "="); assigns {
				words = append(words, value)
			}
			words = append(words, inVariable().ReplaceAllString(word, ""))
			if word != part { // What was quoted may be a command itself, as after `sh -c`.
				words = append(words, wordsOf([]string{word})...)
			}
		}
	}
	return words
}

type finder struct {
	places []string
	found  map[script]bool
}

func (f *finder) look(word, previous string, words []string) {
	interpreted := interpreter().MatchString(previous)
	for _, place := range slices.Clone(f.places) {
		path := paths.From(place, word)
		switch {
		case word == "" || path == place || filepath.IsAbs(word) && !paths.Within(cmp.Or(Repository(place), place), path):
		case !paths.IsFolder(path):
			f.add(filepath.Clean(word), path, interpreted)
		case previous == "cd" && !slices.Contains(f.places, path):
			f.places = append(f.places, path)
		case interpreted:
			f.addFolder(filepath.Clean(word), path)
		}
		if strings.HasPrefix(previous, "python") {
			module := strings.ReplaceAll(word, ".", "/") + ".py"
			f.add(module, filepath.Join(place, module), true)
		}
		for _, name := range taskFiles[word] {
			f.add(name, filepath.Join(place, name), true)
		}
		if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, word) {
			f.addPackageScripts(place, words)
		}
	}
}

func (f *finder) addFolder(name, folder string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".venv", "venv", "node_modules", "__pycache__"}, entry.Name()) {
			return fs.SkipDir
		}
		f.add(filepath.Join(name, path), filepath.Join(folder, path), filepath.Ext(path) == ".go")
		return nil // What cannot be listed cannot be run either.
	})
}

// add takes a file that is sure to be run, or else one that looks like a program.
func (f *finder) add(name, path string, sure bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || !sure && info.Mode()&0o111 == 0 && !slices.Contains(endings, filepath.Ext(path)) {
		return
	}
	sum := sha256.New()
	if file, err := os.Open(path); err == nil {
		_, _ = io.Copy(sum, file) // A part of the file has another digest than the whole, so this fails closed.
		file.Close()
	}
	f.found[script{name, hex.EncodeToString(sum.Sum(nil))}] = true
}

// addPackageScripts takes the scripts of package.json that the words name, and those that an install runs.
// The rest of the file changes with every new dependency.
func (f *finder) addPackageScripts(place string, words []string) {
	file, err := textfile.Read(filepath.Join(place, "package.json"))
	var manifest struct{ Scripts map[string]string }
	if err != nil || json.Unmarshal([]byte(file.Text), &manifest) != nil {
		return
	}
	named := slices.Concat(words, []string{"install", "prepare"})
	maps.DeleteFunc(manifest.Scripts, func(name, _ string) bool {
		return !slices.ContainsFunc(named, func(word string) bool { return name == word || name == "pre"+word || name == "post"+word })
	})
	if len(manifest.Scripts) > 0 {
		f.found[script{"package.json", textfile.Digest([]byte(flow.Format(manifest.Scripts)))}] = true
	}
	for _, word := range wordsOf(slices.Collect(maps.Values(manifest.Scripts))) {
		if !filepath.IsAbs(word) {
			f.add(filepath.Clean(word), filepath.Join(place, word), false)
		}
	}
}

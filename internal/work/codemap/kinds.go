package codemap

import (
	"path"
	"slices"
	"strings"
	"sync"
)

var manifests = []string{
	"package.json", "composer.json", "pyproject.toml", "requirements.txt", "go.mod", "Cargo.toml", "Gemfile", "pom.xml", "build.gradle", "mix.exs",
}

var entrypoints = []string{
	"index.js", "main.js", "app.js", "server.js", "cli.js", "index.ts", "main.ts", "app.ts", "server.ts", "cli.ts", "main.py", "main.go", "main.rs",
}

// languages gives the language of each extension.
var languages = sync.OnceValue(func() map[string]string {
	byExtension := map[string]string{}
	for language, extensions := range map[string]string{
		"JavaScript": "js mjs cjs jsx", "TypeScript": "ts tsx", "Python": "py", "Ruby": "rb", "Rust": "rs", "Kotlin": "kt", "C#": "cs",
		"C++": "cpp hpp", "C": "c", "C/C++": "h", "Shell": "sh bash zsh", "PowerShell": "ps1", "YAML": "yaml yml", "Markdown": "md",
	} {
		for extension := range strings.FieldsSeq(extensions) {
			byExtension[extension] = language
		}
	}
	for language := range strings.FieldsSeq("Go Java PHP Swift Dart SQL HTML CSS SCSS Vue Svelte JSON TOML XML") {
		byExtension[strings.ToLower(language)] = language
	}
	return byExtension
})

// IsProgram reports whether a file is source code, as opposed to prose, data or style.
func IsProgram(name string) bool {
	language := languages()[strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))]
	return !slices.Contains([]string{"", "Markdown", "YAML", "JSON", "TOML", "XML", "HTML", "CSS", "SCSS"}, language)
}

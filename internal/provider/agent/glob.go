package agent

import "strings"

// WithoutBraces spells out {a,b}, which the programs' patterns lack.
func WithoutBraces(glob string) (globs []string) {
	var cuts []int // of the first outermost pair: its opening, commas and end
	depth := 0
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '{' && depth == 0, c == ',' && depth == 1:
			cuts, depth = append(cuts, i), 1
		case c == '{':
			depth++
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			for n, end := range append(cuts[1:], i) {
				globs = append(globs, WithoutBraces(glob[:cuts[0]]+glob[cuts[n]+1:end]+glob[i+1:])...)
			}
			return globs
		}
	}
	return []string{glob}
}

var patternSyntax = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `[`, `\[`, `]`, `\]`)

// QuotePath returns a pattern, in the syntax of .gitignore, that matches exactly this path.
func QuotePath(path string) string { return patternSyntax.Replace(path) }

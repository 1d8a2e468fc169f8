// Package risk ranks a project's files by how risky they are to change, and
// finds the risky ones that a text names.
package risk

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"rein/internal/text/plain"
)

// Ranking gives paths their scores. Nil means that there is no ranking, which is
// not the same as one in which nothing is risky.
type Ranking map[string]float64

// Finding is a ranked file.
type Finding struct {
	Path  string  `json:"path"`
	Score float64 `json:"score"`
}

// ParseRanking reads lines whose first word is a path and whose last is a score.
// It passes over other lines, and returns nil if there are only those.
func ParseRanking(text string) Ranking {
	ranking := Ranking{}
	for line := range strings.Lines(plain.WithoutBOM(text)) {
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "- "))
		if len(words) < 2 {
			continue
		}
		score, err := strconv.ParseFloat(words[len(words)-1], 64)
		if err != nil || math.IsNaN(score) || math.IsInf(score, 0) {
			continue
		}
		file := clean(strings.Trim(strings.TrimSuffix(words[0], ":"), "`"))
		if earlier, listed := ranking[file]; !listed || score > earlier {
			ranking[file] = score
		}
	}
	if len(ranking) == 0 {
		return nil
	}
	return ranking
}

// Hot lists the files that text names and that score threshold or more, highest
// first. Two paths match when they are equal, or one ends the other at a slash.
func (r Ranking) Hot(text string, threshold float64) []Finding {
	byBase := map[string][]string{}
	for _, name := range Named(text) {
		byBase[path.Base(name)] = append(byBase[path.Base(name)], name)
	}
	return r.sorted(func(f Finding) bool {
		return f.Score >= threshold && slices.ContainsFunc(byBase[path.Base(f.Path)], func(name string) bool {
			return name == f.Path || strings.HasSuffix(name, "/"+f.Path) || strings.HasSuffix(f.Path, "/"+name)
		})
	})
}

// Summary lists the n riskiest files for a prompt, one a line with its score.
func (r Ranking) Summary(n int) string {
	all := r.sorted(func(Finding) bool { return true })
	var lines []string
	for _, f := range all[:max(min(n, len(all)), 0)] {
		lines = append(lines, fmt.Sprintf("%s %.2f", f.Path, f.Score))
	}
	return strings.Join(lines, "\n")
}

func (r Ranking) sorted(keep func(Finding) bool) []Finding {
	var found []Finding
	for file, score := range r {
		if f := (Finding{file, score}); keep(f) {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b Finding) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Path, b.Path)) })
	return found
}

// Named lists, once each and in order, the words of text that look like a path
// with an extension of one to five letters.
func Named(text string) []string {
	var names []string
	seen := map[string]bool{"e.g": true, "i.e": true, "E.g": true, "I.e": true, "a.m": true, "p.m": true}
	for word := range strings.FieldsFuncSeq(text, endsPath) {
		name := clean(strings.TrimRight(word, "._-"))
		extension := strings.TrimPrefix(path.Ext(name), ".")
		if seen[name] || extension == "" || len(extension) > 5 || strings.HasPrefix(word, "//") || strings.Contains(name, "...") ||
			strings.ContainsFunc(extension, func(r rune) bool { return !unicode.IsLetter(r) }) {
			continue
		}
		seen[name], names = true, append(names, name)
	}
	return names
}

func endsPath(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(`._-+@/\`, r)
}

func clean(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

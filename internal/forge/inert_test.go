package forge

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"pgregory.net/rapid"
)

func shown(s string) string { return strings.ReplaceAll(s, gap, "·") }

func TestInert(t *testing.T) {
	for _, c := range [][2]string{
		{"Plain **words**, a@b.org and [a page](https://example.com/a?b=c).", ""},
		{"Use `@cache`, `List<T>` and `a || b` for `#1`.", ""},
		{"```python\n@cache\ndef f(a: A[0]): return a<b # 12\n/usr/bin/f\n```", ""},
		{"Fixes #1, GH-2, a/b#3 and !4 for @ann (@org/team)", "Fixes #·1, GH·-2, a/b#·3 and !·4 for @·ann (@·org/team)"},
		{"See https://example.com/a/b/issues/5.", "See `https://example.com/a/b/issues/5`."},
		{"/close\n  /label ~x\n`@dependabot merge`", "/·close\n  /·label ~x\n`@·dependabot merge`"},
		{"`closes #1`\n```\n/merge\n<!-- rein -->", "`clo·ses #1`\n```\n/·merge\n<·!-- rein -->\n```"},
		{"![a](https://example.com/a.png) <img src=a>", "!·[a](https://example.com/a.png) <·img src=a>"},
		{"[//]: # (hidden)\n[a](b \"hidden\")", "[//]·: # (hidden)\n[a]·(b \"hidden\")"},
		{"&commat;ann &#35;1 &lt;", "&·commat;ann &·#·35;1 &lt;"},
		{"1. Run:\n   ~~~sh\n   make\n   ~~~", "1. Run:\n```sh\nmake\n```"},
		{"```mermaid\ngraph\n```", "```\ngraph\n```"},
		{"a\u202eb\U000e0041\r/close", "ab\n/·close"},
	} {
		if c[1] == "" {
			c[1] = c[0]
		}
		if got := shown(Inert(c[0])); got != c[1] {
			t.Errorf("%q became\n%q, want\n%q", c[0], got, c[1])
		}
	}
}

func TestInertPlain(t *testing.T) {
	for from, want := range map[string]string{
		"Fix UTF-8 in Vec<T>\n\nSigned-off-by: Ann <ann@example.com>": "Fix UTF-8 in Vec<T>\n\nSigned-off-by: Ann <ann@example.com>",
		"Close `#1` for `@ann` [skip ci]":                             "Close `#·1` for `@·ann` [·skip ci]",
		"See https://example.com/a/b/-/issues/5":                      "See https://example.com/a/b/-/issues/·5",
	} {
		if got := shown(InertPlain(from)); got != want {
			t.Errorf("%q became %q, want %q", from, got, want)
		}
	}
}

var (
	liveInProse = regexp.MustCompile(`(?i)(^|[^a-z0-9])@[a-z0-9]|[#!]\d|\bGH-\d|/(issues|pulls?|merge_requests)/\d`)
	liveInRaw   = regexp.MustCompile(`(?im)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +(\S+/\w+)?#\d|^/[a-z]+( |$)|<!--`)
)

// checkInert reads a text with the parser that Gitea uses, between two paragraphs that it must leave as they are.
func checkInert(t interface{ Fatalf(string, ...any) }, inert string) {
	source := []byte("Before\n\n" + inert + "\n\nAfter")
	root := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote, extension.DefinitionList)).
		Parser().Parse(text.NewReader(source))
	var words []byte
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.Image, *ast.RawHTML, *ast.HTMLBlock:
			t.Fatalf("%q has a %s", shown(inert), n.Kind())
		case *ast.CodeSpan:
			words = append(words, ' ')
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			if entering {
				words = append(words, n.Value(source)...)
			} else if n.SoftLineBreak() || n.HardLineBreak() {
				words = append(words, ' ')
			}
		case *ast.Link:
			words = append(words, " "+string(n.Destination)+" "...)
		case *ast.AutoLink:
			words = append(words, " "+string(n.URL(source))+" "...)
		default:
			words = append(words, ' ')
		}
		return ast.WalkContinue, nil
	})
	words = util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(words)))
	if live := liveInProse.Find(words); live != nil || liveInRaw.MatchString(inert) {
		t.Fatalf("%q still acts: %q", shown(inert), live)
	}
	if last := root.LastChild(); last.Kind() != ast.KindParagraph || string(last.Lines().Value(source)) != "After" {
		t.Fatalf("%q swallows what follows it", shown(inert))
	}
}

func checkAll(t interface{ Fatalf(string, ...any) }, from string, limit int) {
	inert := Inert(from)
	checkInert(t, inert)
	fitted := Fit(inert, limit)
	if len(fitted) > limit || !utf8.ValidString(fitted) {
		t.Fatalf("%q does not fit %d bytes", fitted, limit)
	}
	checkInert(t, fitted)
	if plain := InertPlain(from); liveInProse.MatchString(plain) || liveInRaw.MatchString(plain) {
		t.Fatalf("the plain %q still acts", shown(plain))
	}
}

var pieces = []string{
	"`", "`", "``", "```", "~~~", "\n", "\n", "\n\n", "\r", " ", "  ", "    ", "\t", "- ", "+ ", "1. ", "> ", ": ", "# ", "|", "|-|-|", "---",
	"`@ann`", "`#1`", "`<b>`", "@", "@ann", "#", "#1", "1", "GH", "-", "fixes ", "/", "/close", "\\", "&", "&#64;",
	"&num;", "*", "_",
	"<", ">", "<b>", "<!--", "-->", "!", "[", "]", "(", ")", "](", "[^a]", ":", "\"", "$", "a", "é", "\u00a0", "=", "{",
	"}",
	"https://example.com/", "a/b/issues/", "www.example.com", "a@example.com", strings.Repeat("long ", 45),
}

func TestInertTextCannotAct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 8, 40).Draw(t, "pieces"), "")
		checkAll(t, from, rapid.IntRange(0, len(from)+len(cutNotice)).Draw(t, "limit"))
	})
}

func FuzzInert(f *testing.F) {
	f.Add(strings.Join(pieces, ""), uint16(400))
	f.Add("a|b\n-|-\n`c|@ann`\n\n- ```\n@ann\n\nhttps://example.com/`#1` `x\n` @ann `", uint16(90))
	f.Add("`a`b`c@example.com<b>`", uint16(90))
	f.Add("www.example.com@ann", uint16(90))
	f.Fuzz(func(t *testing.T, from string, limit uint16) { checkAll(t, from, int(limit)) })
}

func TestFitClosesWhatItCuts(t *testing.T) {
	body := "<details>\n\n````go\n" + strings.Repeat("code\n", 100) + "````\n</details>"
	want := "<details>\n\n````go\ncode\ncode\n````\n\n</details>" + cutNotice
	if got := Fit(body, len(want)+2); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Fit(body, len(body)); got != body {
		t.Errorf("a text that fits became %q", got)
	}
}

func BenchmarkInert(b *testing.B) {
	from := strings.Repeat(strings.Join(pieces, ""), 128)
	b.SetBytes(int64(len(from)))
	for b.Loop() {
		Inert(from)
	}
}

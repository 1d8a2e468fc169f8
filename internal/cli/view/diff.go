package view

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"rein/internal/run/change"
)

// Patch prints the patch that write gives: byte for byte, or for a terminal in colour, with its escape codes as text.
func (p *Printer) Patch(write func(io.Writer) error) error {
	if p.terminal == nil {
		return write(p.out)
	}
	lines := &patchPainter{p: p}
	err := write(lines)
	if len(lines.line) > 0 {
		p.write(lines.paint())
	}
	return err
}

type patchPainter struct {
	p      *Printer
	line   []byte
	inHunk bool // so a line that begins like a header is a line of the file
}

func (w *patchPainter) Write(data []byte) (int, error) {
	var page strings.Builder
	for piece := range bytes.Lines(data) {
		if w.line = append(w.line, piece...); piece[len(piece)-1] == '\n' {
			page.WriteString(w.paint())
		}
	}
	w.p.write(page.String())
	return len(data), nil
}

func (w *patchPainter) paint() string {
	text := strings.Map(visible, strings.TrimSuffix(string(w.line), "\n"))
	w.line = w.line[:0]
	w.inHunk = strings.HasPrefix(text, "@@") || w.inHunk && !strings.HasPrefix(text, "diff ")
	style := bold(text)
	if w.inHunk {
		style = diffLine(text[:min(len(text), 2)])
	}
	if !w.p.color || style.code == "" {
		return text + "\n"
	}
	return "\x1b[" + style.code + "m" + text + "\x1b[0m\n"
}

// visible is harmless, except that it shows which control character was there, since that may be the very change.
func visible(r rune) rune {
	const pictures = '\u2400'
	if r < ' ' && r != '\t' {
		return pictures + r
	}
	return harmless(r)
}

// Stat lists changed files, each with a bar for its added and removed lines.
func (p *Printer) Stat(files []change.File) {
	const longestBar, widestName = 30, 60
	names := make([]string, len(files))
	widest, most, added, removed := 0, 1, 0, 0
	for i, f := range files {
		names[i] = strings.Map(visible, when(f.From != "", f.From+" => ")+f.Path)
		widest, most = max(widest, min(width(names[i]), widestName)), max(most, f.Added+f.Removed)
		added, removed = added+f.Added, removed+f.Removed
	}
	bar := func(sign string, lines int) string {
		return strings.Repeat(sign, (lines*min(most, longestBar)+most-1)/most)
	}
	for i, f := range files {
		name := names[i] + strings.Repeat(" ", max(widest-width(names[i]), 0))
		if f.Binary {
			p.Line(" %s | binary", name)
			continue
		}
		lines := fmt.Sprintf("%*d", len(fmt.Sprint(most)), f.Added+f.Removed) + when(f.Added+f.Removed > 0, " ")
		p.Line(" %s | %s%s%s", name, lines, green(bar("+", f.Added)), red(bar("-", f.Removed)))
	}
	p.Line(" %s changed, %s added, %d removed", count(len(files), "file"), count(added, "line"), removed)
}

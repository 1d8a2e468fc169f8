package suite

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"

	"rein/internal/sys/proc"
	"rein/internal/text/plain"
)

const (
	maxLog    = 8 << 10
	maxOutput = 4 << 10
	maxLine   = 1 << 20
	omission  = "\n[...]\n"
)

// tidy removes colour codes and the hooks' stack frames, and makes the work folder's paths relative.
func (c *collector) tidy(text string) string {
	text = strings.ReplaceAll(plain.WithoutColour(text), "\r\n", "\n")
	for _, work := range c.work {
		if strings.Contains(text, work) {
			text = strings.ReplaceAll(text, "file://"+work+"/", "")
			text = strings.ReplaceAll(text, work+"/", "")
			text = withDotFor(work, text)
		}
	}
	if !strings.Contains(text, c.private) {
		return text
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.Contains(line, c.private) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// withDotFor replaces dir where it is a whole path, and not the start of a neighbour's name.
func withDotFor(dir, text string) string {
	if !strings.Contains(text, dir) {
		return text
	}
	return regexp.MustCompile(regexp.QuoteMeta(dir)+`($|[^\w.-])`).ReplaceAllString(text, ".$1")
}

// shorten keeps the head and the tail of a long text: the message is at one end or the other.
func shorten(text string) string {
	text = strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n")
	if len(text) > maxOutput {
		text = proc.BeforeCut(text[:maxOutput/2]) + omission + proc.AfterCut(text[len(text)-maxOutput/2:])
	}
	return strings.Clone(strings.ToValidUTF8(text, ""))
}

// lastLines returns the whole lines that end text and fit in size, or the end of a line that does not.
func lastLines(text string, size int) string {
	if len(text) > size {
		text = text[len(text)-size:]
		_, rest, _ := strings.Cut(text, "\n")
		text = cmp.Or(rest, proc.AfterCut(text))
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "")
}

// excerpt gathers a text of any length, and keeps enough of both ends for shorten.
type excerpt struct{ text []byte }

func (e *excerpt) add(text string) {
	e.text = append(e.text, text...)
	if len(e.text) > 4*maxOutput {
		tail := e.text[len(e.text)-maxOutput:]
		e.text = append(append(e.text[:maxOutput], omission...), tail...)
	}
}

func (e *excerpt) String() string { return string(e.text) }

// eachLine calls visit with each line, less its ending, and only the first maxLine bytes of a longer one.
func eachLine(r io.Reader, visit func(line string) error) error {
	reader := bufio.NewReaderSize(r, 64<<10)
	var line []byte
	for {
		part, err := reader.ReadSlice('\n')
		line = append(line, part[:min(len(part), maxLine-len(line))]...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) > 0 {
			if err := visit(string(bytes.TrimRight(line, "\r\n"))); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line = line[:0]
	}
}

func excerptOf(excerpts map[string]*excerpt, key string) *excerpt {
	if excerpts[key] == nil {
		excerpts[key] = &excerpt{}
	}
	return excerpts[key]
}

package secret

import (
	"encoding/json"
	"io"
	"strings"
)

// JSON takes the secrets out of each string and number of a JSON text, so that what is left is
// JSON too. Putting the cuts back gives the same value.
func (r *Redactor) JSON(text string) (clean string, cuts []Cut) {
	if r == nil {
		return text, nil
	}
	var out strings.Builder
	for text != "" {
		token := text[:tokenLength(text)]
		text = text[len(token):]
		var value string
		switch {
		case len(token) < keyLength:
			out.WriteString(token)
		case token[0] != '"':
			if found := r.cuts(token); len(found) > 0 {
				cuts = append(cuts, mark(&out, `"`+Marker(found[0].Name)+`"`, Secret{found[0].Name, token, found[0].Variable}))
			} else {
				out.WriteString(token)
			}
		case !strings.Contains(token, `\`):
			cuts = append(cuts, r.writeString(&out, token, strings.TrimSuffix(token[1:], `"`))...)
		case json.Unmarshal([]byte(token), &value) == nil:
			cuts = append(cuts, r.writeString(&out, token, value)...)
		default:
			out.WriteString(r.String(token))
		}
	}
	return out.String(), cuts
}

// tokenLength measures the string, the number or the single other byte that text begins with.
func tokenLength(text string) int {
	if text[0] != '"' {
		return max(len(text)-len(strings.TrimLeft(text, "0123456789+-.eE")), 1)
	}
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

func (r *Redactor) writeString(out *strings.Builder, token, value string) (cuts []Cut) {
	found := r.cuts(value)
	if len(found) == 0 {
		out.WriteString(token)
		return nil
	}
	out.WriteByte('"')
	var passed int64 // in the text that has markers, which is where the cuts are
	for _, cut := range found {
		out.WriteString(encode(value[:cut.At-passed], false))
		value, passed = value[cut.At-passed+int64(len(cut.Text)):], cut.At+cut.Len
		cuts = append(cuts, mark(out, encode(Marker(cut.Name), false), Secret{cut.Name, encode(cut.Text, false), cut.Variable}))
	}
	out.WriteString(encode(value, false) + `"`)
	return cuts
}

func mark(out *strings.Builder, marker string, s Secret) Cut {
	cut := Cut{int64(out.Len()), int64(len(marker)), s}
	out.WriteString(marker)
	return cut
}

func (r *Redactor) cuts(text string) (cuts []Cut) {
	w := r.Writer(io.Discard)
	w.pending, w.OnCut = []byte(text), func(cut Cut) error {
		cuts = append(cuts, cut)
		return nil
	}
	_ = w.Close() // nothing here fails
	return cuts
}

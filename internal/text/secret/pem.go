package secret

import "bytes"

var privateKeyHeading = []byte("PRIVATE KEY")

const (
	longestKey = 16 << 10
	// longestGap is the most that may stand between two lines of a key: headers, or a log's prefix.
	longestGap = 200
	// A key's first line has at least firstLine characters, and no ordinary word has keyLine.
	firstLine, keyLine = 40, 20
)

// privateKey finds the lines of a PEM key, whatever stands between them: a diff's signs, indentation,
// line numbers or escapes. Each line is a secret of its own, so that the text keeps its form.
type privateKey struct{}

func (privateKey) find(s *search, at int) (decided bool) {
	if has, decided := s.has(at, privateKeyHeading); !has {
		return decided
	}
	if before := s.before(at); bytes.LastIndex(before, []byte("END ")) > bytes.LastIndex(before, []byte("BEGIN ")) {
		return true
	}
	at += len(privateKeyHeading)
	pem, isPEMDecided := s.has(at, []byte("-----"))
	pgp, isPGPDecided := s.has(at, []byte(" BLOCK-----"))
	if !pem && !pgp {
		return isPEMDecided && isPGPDecided
	}
	return s.keyLines(at)
}

func (s *search) keyLines(at int) (decided bool) {
	var short []span // since the last long line; the last line of a key can have any length
	lines, lastEnd := 0, at
	for next := at; next-lastEnd <= longestGap && next-at < longestKey; {
		start, end := s.base64At(next)
		if end == len(s.text) && !s.last {
			return false
		}
		run := s.text[start:end]
		switch line := (span{start: start, end: end, name: "private-key"}); {
		case next == len(s.text) || string(run) == "BEGIN":
			return true
		case string(run) == "END":
			if lines > 0 {
				s.found = append(s.found, short...)
			}
			return true
		case lines == 0 && beginsKey(run) || lines > 0 && len(run) >= keyLine:
			s.found, short, lines, lastEnd = append(s.found, line), nil, lines+1, end
		case len(run) > 0 && len(run)%4 == 0 && s.endsLine(end):
			short = append(short, line)
		}
		next = max(end, next+1)
	}
	return true
}

func (s *search) endsLine(at int) bool {
	return at < len(s.text) && bytes.IndexByte([]byte("\r\n\\\"' "), s.text[at]) >= 0
}

// beginsKey tells a key from the path or the hash that may follow a mention of one.
func beginsKey(line []byte) bool {
	return len(line) >= firstLine && entropy(line) > 3 && !bytes.Equal(line, bytes.ToLower(line)) && !isWords(string(line))
}

// base64At measures the base64 that stands at a place, which may be none. It leaves out an escape's
// letter, and the plus that begins a line of a diff.
func (s *search) base64At(at int) (start, end int) {
	if at == len(s.text) {
		return at, at
	}
	c, before := s.text[at], s.text[at-1]
	if before == '\\' && (c == 'n' || c == 'r' || c == 't') || before == '\n' && c == '+' {
		return at, at
	}
	end = at
	for end < len(s.text) && end-at < longestKey && (isAlphanumeric(s.text[end]) || s.text[end] == '+' || s.text[end] == '/' || s.text[end] == '=') {
		end++
	}
	return at, end
}

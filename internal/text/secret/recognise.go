package secret

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"rein/internal/text/plain"
)

// A shorter value would match ordinary text. A password that is no word may be a little shorter.
const (
	minLength         = 8
	minPasswordLength = 6
)

// part is a secret within a variable's value. One that could be ordinary text elsewhere is
// hidden only where it stands between before and after.
type part struct{ before, text, after string }

// secretsIn lists what is secret in a variable: its value, each line of it, or the passwords in it.
func secretsIn(name, value string) (parts []part) {
	value = strings.TrimSpace(value)
	c := claimOf(name)
	if isSecret(name, c, value) {
		parts = append(parts, part{text: value})
	}
	var document any
	if strings.HasPrefix(value, "{") && json.Unmarshal([]byte(value), &document) == nil {
		return append(parts, secretsInJSON("", document)...)
	}
	if len(parts) > 0 {
		parts = append(parts, piecesOf(value)...)
	}
	return append(parts, passwordsIn(value)...)
}

func isSecret(name string, c claim, value string) bool {
	if c == none || len(value) < minPasswordLength || isStock(value) || isReference(value) || isPath(value) {
		return false
	}
	if strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") {
		return isSecretAddress(name, c, value)
	}
	if len(value) < minLength {
		return c == chosen && strings.ContainsFunc(value, unicode.IsLetter) &&
			strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	}
	switch c {
	case chosen:
		return true
	case issued:
		return !isWords(value) || len(pieces(value)) > 1 || strings.ContainsFunc(value, unicode.IsDigit)
	case someKey: // A field is called created_at or userId. With hyphens, it is more likely a phrase that someone chose.
		return !isWords(value) || strings.Contains(value, "-")
	default:
		return !isWords(value)
	}
}

// isSecretAddress knows an address that is itself the key, as a webhook's is, from a public one.
func isSecretAddress(name string, c claim, value string) bool {
	address, err := url.Parse(value)
	if err != nil {
		return c > mayBe
	}
	rest := strings.Trim(address.Path+"/"+address.RawQuery, "/")
	isWebhook := slices.Contains(wordsOfName(name), "WEBHOOK")
	return rest != "" && (isWebhook && c > mayBe || (isWebhook || c > mayBe) && !isWords(rest))
}

func secretsInJSON(key string, value any) (parts []part) {
	switch value := value.(type) {
	case string:
		return secretsIn(key, value)
	case []any:
		for _, element := range value {
			parts = append(parts, secretsInJSON(key, element)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, secretsInJSON(key, value[key])...)
		}
	}
	return parts
}

var (
	assignment = plain.Pattern(`^(?:export |- )?([A-Za-z_][\w.-]*)(?::\s+|\s*=\s*)["']?([^="'].*?)["']?,?$`)
	authScheme = plain.Pattern(`^(?i:Bearer|Basic|Token) (\S+)$`)
)

// piecesOf lists the parts of a secret that turn up alone: its lines, which a diff or an
// indentation puts apart, the keys of a list, and the token of a header.
func piecesOf(value string) (parts []part) {
	lines := strings.Split(strings.NewReplacer(`\r\n`, "\n", `\n`, "\n").Replace(value), "\n")
	if len(lines) == 1 {
		for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" ,;:", r) }) {
			if piece != value && !strings.Contains(value, "://") && !isWords(piece) &&
				(len(piece) >= 2*minLength || len(piece) >= minLength && authScheme().MatchString(value)) {
				parts = append(parts, part{text: piece})
			}
		}
		return parts
	}
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if m := assignment().FindStringSubmatch(line); m != nil {
			parts = append(parts, secretsIn(m[1], m[2])...)
			if isWords(m[2]) || len(m[2]) < 2*minLength {
				continue
			}
		}
		isHeading := strings.HasPrefix(line, "-----") || strings.HasSuffix(line, ":") || strings.HasPrefix(line, "[")
		if len(line) >= minLength && !isHeading && !isStock(line) {
			parts = append(parts, part{text: line})
		}
	}
	return parts
}

package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A shorter value would match ordinary text.
const minLength = 8

var (
	// A word of a name may end in one of these, as in PGPASSWORD, or be one of secretWords.
	secretEndings = []string{"KEY", "KEYS", "TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS"}
	secretWords   = []string{"PASS", "PWD", "PAT", "AUTH", "AUTHORIZATION", "COOKIE", "WEBHOOK"}
	// A name that ends in one of these says something about a secret, and does not hold it.
	aboutWords = []string{"FILE", "PATH", "DIR", "SOCK", "NAME", "USER", "USERNAME", "TYPE", "MODE", "METHOD", "PROVIDER", "HELPER", "STORE", "HOST", "TTL", "LIMIT"}
	plainWords = []string{"password", "postgres", "changeme", "disabled", "required", "optional", "undefined", "placeholder", "localhost"}
)

func secretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	if name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || len(words) == 0 || slices.Contains(aboutWords, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(secretWords, word) ||
			slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

func distinctive(value string) bool {
	return len(value) >= minLength && !slices.Contains(plainWords, strings.ToLower(value))
}

// isPath asks the disk about a leading slash, since a key in base64 can start with one too.
func isPath(value string) bool {
	if strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") {
		return true
	}
	if !filepath.IsAbs(value) {
		return false
	}
	top, _, _ := strings.Cut(strings.TrimLeft(value, "/"), "/")
	_, err := os.Stat("/" + top)
	return err == nil || filepath.Ext(value) != ""
}

// urlPasswords returns the password of each URL in value, as written and decoded.
// A long user name with no password is a token.
func urlPasswords(value string) []string {
	var found []string
	for _, rest := range strings.Split(value, "://")[1:] {
		if end := strings.IndexAny(rest, "/ \t\n"); end >= 0 {
			rest = rest[:end]
		}
		user, password, _ := strings.Cut(rest[:max(strings.LastIndexByte(rest, '@'), 0)], ":")
		if password == "" && len(user) >= 20 {
			password = user
		}
		if password == "" {
			continue
		}
		found = append(found, password)
		if decoded, err := url.PathUnescape(password); err == nil {
			found = append(found, decoded)
		}
	}
	return found
}

// spellings lists a value as it is, in a URL, and as the usual encoders put it in
// JSON, once or, for JSON inside JSON, twice.
func spellings(value string) []string {
	all := []string{value}
	if !strings.HasSuffix(value, "@") {
		all = append(all, url.QueryEscape(value))
	}
	for _, once := range inJSON(value) {
		all = append(append(all, once), inJSON(once)...)
	}
	return all
}

func inJSON(value string) []string {
	if !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\/<>&`, r) }) {
		return nil
	}
	plain := encode(value, false)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(plain)) {
		if unit <= unicode.MaxASCII {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []string{plain, encode(value, true), ascii.String(), strings.ReplaceAll(plain, "/", `\/`)}
}

func encode(value string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}

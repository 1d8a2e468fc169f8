package secret

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"strings"

	"rein/internal/text/plain"
)

var (
	// The forms are user:password@tcp(host)/db of Go's MySQL driver, and user/password@host of Oracle's.
	dsn = plain.Pattern(`^(?:([\w.-]+)(:)(.+)@(?:\w+\(.*\))?/|jdbc:oracle:\w+:(\w+)(/)(.+)@)`)
	// The forms are JDBC's and a URL's ?a=b&c=d, ADO.NET's and Azure's a=b;c=d, and libpq's a=b c='d'.
	parameter = plain.Pattern(`(?:^|[?&;,\s])-{0,2}([A-Za-z][\w.-]*=)(?:'([^']+)'|"([^"]+)"|\{([^}]+)\}|([^&;\s]+))`)
	port      = plain.Pattern(`^\d{1,5}[/?]`)
)

// passwordsIn lists the secrets of the connection strings in a value, whatever its variable is called.
func passwordsIn(value string) (parts []part) {
	for _, rest := range strings.Split(value, "://")[1:] {
		if end := strings.IndexAny(rest, " \t\n"); end >= 0 {
			rest = rest[:end]
		}
		if user, password := userOf(rest); password != "" {
			parts = append(parts, login(user, ":", password)...)
		} else if len(user) >= 20 && !isWords(user) { // a long user name with no password is a token
			parts = append(parts, part{text: user})
		}
	}
	if strings.Contains(value, "@") && !strings.Contains(value, "://") {
		if m := dsn().FindStringSubmatch(value); m != nil {
			parts = append(parts, login(m[1]+m[4], m[2]+m[5], m[3]+m[6])...)
		}
	}
	if strings.Contains(value, "=") {
		parts = append(parts, secretParameters(value)...)
	}
	return parts
}

// userOf reads what follows the :// of a URL. People leave a / or an @ in a password unescaped.
func userOf(rest string) (user, password string) {
	host, _, _ := strings.Cut(rest, "/")
	address, _, _ := strings.Cut(rest, "?")
	end := strings.LastIndexByte(address, '@')
	if end < 0 || strings.Contains(host, "@") && strings.Contains(rest[:end], "/@") { // such as /@scope/package
		end = strings.LastIndexByte(host, '@')
	}
	user, password, _ = strings.Cut(rest[:max(end, 0)], ":")
	if strings.ContainsAny(user, "/[") || port().MatchString(password) && !strings.Contains(host, "@") {
		return "", ""
	}
	return user, password
}

func login(user, separator, password string) (parts []part) {
	if isReference(password) {
		return nil
	}
	passwords := []string{password}
	if decoded, err := url.PathUnescape(password); err == nil && decoded != password {
		passwords = append(passwords, decoded)
	}
	for _, password := range passwords {
		if isSecret("", chosen, password) && password != user {
			parts = append(parts, part{text: password})
			continue
		}
		parts = append(parts, part{separator, password, "@"}, part{"Basic ", base64.StdEncoding.EncodeToString([]byte(user + ":" + password)), ""})
	}
	return parts
}

func secretParameters(value string) (parts []part) {
	for _, m := range parameter().FindAllStringSubmatch(value, -1) {
		name, text := strings.TrimSuffix(m[1], "="), strings.Join(m[2:], "")
		c := claimOf(strings.ToLower(name[:1]) + name[1:])
		if strings.EqualFold(name, "sig") || strings.HasSuffix(name, "Signature") {
			c = mayBe
		}
		switch {
		case isSecret(name, c, text):
			parts = append(parts, part{text: text})
			if decoded, err := url.QueryUnescape(text); err == nil && decoded != text && len(decoded) >= minLength {
				parts = append(parts, part{text: decoded})
			}
		case c == chosen && m[5] != "" && !isStock(text) && !isReference(text) && !isPath(text):
			parts = append(parts, part{before: m[1], text: text})
		}
	}
	return parts
}

var (
	schemeEnd = []byte("://")
	// The password has nothing of a template or a format in it.
	loginAndHost = plain.Pattern(`^://[\w.%+-]{0,100}:([\w.~%+=/!*^-]{10,200})@([\w.-]+)`)
	exampleHost  = plain.Pattern(`^(?:localhost|127\.0\.0\.1|host|(?:.*\.)?(?:example(?:\.\w+)?|test|invalid))$`)
)

// urlPassword finds the password of a URL that is in no variable. Those of examples and tests stay.
type urlPassword struct{}

func (urlPassword) find(s *search, at int) (decided bool) {
	if has, decided := s.has(at, schemeEnd); !has {
		return decided
	}
	word, decided := s.word(at)
	if word = word[:min(len(word), 600)]; !decided || bytes.IndexByte(word, '@') < 0 {
		return decided
	}
	if m := loginAndHost().FindSubmatchIndex(word); m != nil && !exampleHost().Match(word[m[4]:m[5]]) {
		if password := string(word[m[2]:m[3]]); !isWords(password) && !isStock(password) && !port().MatchString(password) {
			s.found = append(s.found, span{start: at + m[2], end: at + m[3], name: "url-password"})
		}
	}
	return true
}

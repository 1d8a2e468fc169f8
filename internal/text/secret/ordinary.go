package secret

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"rein/internal/text/plain"
)

// stockWords are what defaults and placeholders are made of. To hide one would guard nothing, and
// would put markers all over a project's code.
var stockWords = sync.OnceValue(func() []string {
	return strings.Fields(`a access account admin administrator an anonymous any anything api app application at auth
		authentication authorization automatic base basic be bearer by change changed changeit changeme changethis ci client com
		config configuration created credential credentials data database db debug default demo dev develop developer development
		disable disabled do docker dummy elastic elasticsearch email empty enable enabled encrypted enter env environment example
		external fake false fill for generate generated goes grafana guest here http https id identifier ignored in
		inherit insecure insert integration internal io is it jwt key keycloak keychain kubernetes laravel local localhost login
		mariadb me minio minioadmin missing mock mongo mongodb my mysql name needed net no none not nothing null of off on only
		optional or org pass password placeholder please postgres postgresql preview private prod production project public put
		rabbitmq redacted redis release replace replaceme required root sample sandbox secret server service session set some
		something staging standard string test testing the this timestamp to todo token true type undefined unknown unset unused
		updated use used user username value with wordpress www yes your`)
})

func pieces(value string) []string {
	return strings.FieldsFunc(splitHumps(value), func(r rune) bool { return strings.ContainsRune(" _-.,:/<>[]{}|", r) })
}

// isStock reports a value such as development, your-api-key-here or xxxxxxxx.
func isStock(value string) bool {
	return !slices.ContainsFunc(pieces(value), func(piece string) bool {
		piece = strings.ToLower(piece)
		return !slices.Contains(stockWords(), piece) && strings.Trim(piece, "x*") != ""
	})
}

var wordLike = plain.Pattern(`^(?:(?:\p{Lu}?\p{Ll}{1,14}|\p{Lu}{1,12})\d{0,3}|\d{1,4})$`)

// isWords reports a value that reads as a name or a phrase, such as created_at, userId or cache-v2.
func isWords(value string) bool {
	all := pieces(value)
	if slices.ContainsFunc(all, func(piece string) bool { return !wordLike().MatchString(piece) }) {
		return false
	}
	// Random letters fall into pieces too, but into short ones, or ones that cannot be said.
	letters, vowels, numbered := 0, 0, 0
	for _, piece := range all {
		if strings.ContainsFunc(piece, unicode.IsDigit) {
			numbered++
		}
		for _, r := range strings.ToLower(piece) {
			if unicode.IsLetter(r) {
				letters++
			}
			if r > unicode.MaxASCII || strings.ContainsRune("aeiouy", r) {
				vowels++
			}
		}
	}
	return numbered <= 2 && letters >= 3*(len(all)-numbered) && vowels*5 >= letters && letters > 0
}

// isReference reports what only says where a value is, such as ${DB_PASSWORD} or op://vault/item.
func isReference(value string) bool { return reference().MatchString(value) }

var reference = plain.Pattern(`^(?:\$\{.*\}|\$\(.*\)|\$[A-Z_][A-Z_]*|\{\{.*\}\}|(?:op|vault)://.*|arn:aws.*)$`)

// isPath asks the disk about a leading slash, since a key in base64 can start with one too.
func isPath(value string) bool {
	if strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") {
		return true
	}
	if !filepath.IsAbs(value) {
		return fileOrHost().MatchString(value) && isWords(value)
	}
	top, _, _ := strings.Cut(strings.TrimLeft(value, "/"), "/")
	_, err := os.Stat("/" + top)
	return err == nil || filepath.Ext(value) != "" || isWords(value)
}

var fileOrHost = plain.Pattern(`\.(?:json|ya?ml|toml|txt|pem|key|crt|p8|p12|pfx|jks|com|org|net|io|local)$`)

// entropy is Shannon's, in bits for each byte.
func entropy(text []byte) (bits float64) {
	var counts [256]int
	for _, c := range text {
		counts[c]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

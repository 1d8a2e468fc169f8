package secret

import (
	"slices"
	"strings"
	"unicode"
)

// claim is how strongly a variable's name says that its value is a secret.
type claim int

const (
	none claim = iota
	// mayBe is a name such as SORT_KEY or AUTH, whose value is a secret only if it looks like one.
	mayBe
	// someKey is the name of a key that may open something, or may index something.
	someKey
	// issued is the name of what a service makes up, which is never one plain word.
	issued
	// chosen is the name of what a person makes up, which can be any word.
	chosen
)

var (
	// A word of a name may end in one of the endings, as in PGPASSWORD, or be one of the words.
	chosenEndings = strings.Fields("PASSWORD PASSWORDS PASSWD PASSPHRASE PASSCODE SECRET SECRETS")
	chosenWords   = strings.Fields("PASS PWD PW PSW PSWD PSK DBPASS DBPW DBPWD")
	issuedEndings = strings.Fields("TOKEN CREDENTIAL CREDENTIALS APIKEY ACCESSKEY SECRETKEY PRIVATEKEY")
	keyEndings    = strings.Fields("KEY KEYS")
	mayBeWords    = strings.Fields("PAT AUTH AUTHORIZATION BEARER COOKIE WEBHOOK SALT PEPPER CREDS JWT")
	// Before KEY, these say that it opens something.
	issuedKeys = strings.Fields("API ACCESS PRIVATE LICENSE LICENCE AUTH APP CLIENT SERVICE ACCOUNT DEPLOY")
	chosenKeys = strings.Fields("SECRET MASTER ENCRYPTION SIGNING ADMIN JWT HMAC")
	// Before KEY, these say that it names something.
	dataKeys = strings.Fields(`SORT ORDER PARTITION PRIMARY FOREIGN HASH RANGE SHARD INDEX LOOKUP GROUP CACHE STORAGE STATE SESSION
		ROUTING QUEUE LOCK OBJECT PROJECT FLAG FEATURE CONFIG LOCALE HEADER PARAM`)
	// A name that ends in one of these says something about a secret, and does not hold it.
	aboutWords = strings.Fields(`FILE PATH DIR SOCK NAME USER USERNAME EMAIL TYPE MODE METHOD PROVIDER HELPER STORE HOST DOMAIN
		TTL LIMIT TIMEOUT EXPIRY EXPIRATION LENGTH ALGORITHM ISSUER AUDIENCE ENDPOINT REGION ARN PREFIX FIELD COLUMN VERSION
		SECONDS MS REGEX PATTERN COMMAND CMD`)
	publicWords = strings.Fields("PUBLIC PUBLISHABLE PUBKEY")
)

func wordsOfName(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(splitHumps(name)), func(r rune) bool { return !unicode.IsLetter(r) })
}

func claimOf(name string) claim {
	words := wordsOfName(name)
	if name == "PWD" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || len(words) == 0 {
		return none
	}
	last := len(words) - 1
	if slices.Contains(aboutWords, words[last]) || isPublic(words) {
		return none
	}
	most := none
	for i, word := range words {
		c := claimOfWord(word)
		switch isKey := i > 0 && slices.Contains(keyEndings, word); {
		case isKey && slices.Contains(chosenKeys, words[i-1]):
			c = chosen
		case isKey && slices.Contains(issuedKeys, words[i-1]):
			c = issued
		case isKey && slices.Contains(dataKeys, words[i-1]):
			c = mayBe
		}
		// PASSWORD_POLICY is a policy, but DB_PASSWORD_PROD is a password.
		if i < last && !slices.Contains(variantWords, words[last]) {
			c = min(c, mayBe)
		}
		most = max(most, c)
	}
	return most
}

// variantWords end a name that is one of several for the same thing.
var variantWords = strings.Fields("PROD PRODUCTION STAGING DEV TEST LIVE OLD NEW BASE VALUE ADMIN ROOT RO RW")

// isPublic knows NEXT_PUBLIC_KEY and STRIPE_PUBLISHABLE_KEY from PUBLIC_API_SECRET and DB_PUBLIC_PASSWORD.
func isPublic(words []string) bool {
	at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(publicWords, word) })
	return at >= 0 && (at == 1 && slices.Contains([]string{"NEXT", "EXPO", "NUXT"}, words[0]) ||
		!slices.ContainsFunc(words[at:], func(word string) bool { return claimOfWord(word) == chosen || word == "PRIVATE" }))
}

func claimOfWord(word string) claim {
	endsIn := func(endings []string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case endsIn(chosenEndings) || slices.Contains(chosenWords, word):
		return chosen
	case endsIn(issuedEndings):
		return issued
	case endsIn(keyEndings):
		return someKey
	case slices.Contains(mayBeWords, word):
		return mayBe
	default:
		return none
	}
}

// splitHumps puts a space before each capital that follows a small letter.
func splitHumps(text string) string {
	var out strings.Builder
	var previous rune
	for _, r := range text {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			out.WriteByte(' ')
		}
		out.WriteRune(r)
		previous = r
	}
	return out.String()
}

package secret

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

//go:generate go run shapes_generate.go

// shape is a kind of token that can be told by its look.
type shape struct {
	name       string
	prefixes   []string // every such token begins with one
	expression string
	entropy    float64 // a token has more than this, and a placeholder does not
	label      int     // how many of its first bytes are no part of the secret

	compile  sync.Once
	compiled *regexp.Regexp
}

// ownShapes are those that gitleaks lacks, or knows in one length only.
var ownShapes = []*shape{
	{name: "anthropic-api-key", prefixes: []string{"sk-ant-"}, expression: `sk-ant-[a-z]+\d\d-[\w-]{32,}`, entropy: 3.5},
	{
		name: "openai-api-key", prefixes: []string{"sk-proj-", "sk-svcacct-", "sk-admin-"},
		expression: `sk-(?:proj|svcacct|admin)-[\w-]{40,}`, entropy: 4.3,
	},
	{name: "openrouter-api-key", prefixes: []string{"sk-or-v1-"}, expression: `sk-or-v1-[0-9a-f]{64}`, entropy: 3},
	{name: "groq-api-key", prefixes: []string{"gsk_"}, expression: `gsk_[A-Za-z0-9]{48,}`, entropy: 4},
	{name: "xai-api-key", prefixes: []string{"xai-"}, expression: `xai-[A-Za-z0-9]{70,}`, entropy: 4},
	{name: "google-client-secret", prefixes: []string{"GOCSPX-"}, expression: `GOCSPX-[\w-]{28}`, entropy: 3.5},
	{name: "google-access-token", prefixes: []string{"ya29."}, expression: `ya29\.[\w.-]{50,}`, entropy: 4},
	{name: "stripe-webhook-secret", prefixes: []string{"whsec_"}, expression: `whsec_[A-Za-z0-9]{32,}`, entropy: 3.5},
	{
		name: "azure-account-key", prefixes: []string{"AccountKey="}, label: len("AccountKey="),
		expression: `AccountKey=[A-Za-z0-9+/]{40,}={0,2}`, entropy: 4,
	},
	{
		name: "azure-shared-access-key", prefixes: []string{"SharedAccessKey="}, label: len("SharedAccessKey="),
		expression: `SharedAccessKey=[A-Za-z0-9+/]{40,}={0,2}`, entropy: 4,
	},
}

func allShapes() []*shape { return slices.Concat(gitleaksShapes, ownShapes) }

// prefixed finds the tokens of a shape that begin with one of its prefixes.
type prefixed struct {
	*shape
	prefix []byte
}

// shortestToken spares ordinary names, such as npm_config, the compiling of an expression.
const shortestToken = 16

func (p prefixed) find(s *search, at int) (decided bool) {
	if has, decided := s.has(at, p.prefix); !has || !s.startsWord(at) {
		return decided || !s.startsWord(at)
	}
	word, decided := s.word(at)
	if !decided || len(word) < shortestToken {
		return decided
	}
	p.compile.Do(func() { p.compiled = regexp.MustCompile(`^(?:` + p.expression + `)`) })
	end := len(p.compiled.Find(word))
	if end == 0 {
		return true
	}
	// Vendors make their tokens longer over the years, and the rest is as secret as the start.
	for end < len(word) && (isAlphanumeric(word[end]) || word[end] == '_' || word[end] == '-') {
		end++
	}
	token := word[p.label:end]
	if entropy(token) > p.entropy && !isExample(token, len(p.prefix)-p.label) {
		s.found = append(s.found, span{start: at + p.label, end: at + end, name: p.name})
	}
	return true
}

// isExample reports a token from a manual or a test, such as AKIAIOSFODNN7EXAMPLE or sk_test_placeholder.
func isExample(token []byte, prefix int) bool {
	lower := bytes.ToLower(token)
	rest := string(token[prefix:])
	return bytes.Contains(lower, []byte("example")) || bytes.Contains(lower, []byte("xxxxxxxx")) || rest != "" && isWords(rest)
}

// Package modelapi asks a model over HTTP, with no tools: Anthropic's Messages
// API, or OpenAI's Chat Completions on any server that speaks it.
package modelapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"rein/internal/meter"
	"rein/internal/provider"
	"rein/internal/provider/wire"
)

const (
	defaultMaxTokens = 16384

	// These bound the tokens that a vendor adds to a prompt, beyond the bytes of the request.
	framingTokens = 64
	schemaTokens  = 1024
)

// dialect is how one API differs from the others.
type dialect struct {
	name           string
	keySetting     string
	urlSetting     string
	tokenSetting   string // a bearer token, beside the key or in its place
	headersSetting string
	vendorURL      string // empty when a url must be given
	keyOptional    bool   // on a server other than the vendor's
	maxTokens      int64
	efforts        []string
	tiers          map[string]string

	path      func(base string) string
	authorize func(header http.Header, key string)
	body      func(q question) any
	decode    wire.Decoder
}

// question is one request, before it is put in a wire format.
type question struct {
	host        string
	model       string
	maxTokens   int64
	messages    []provider.Message
	effort      string
	temperature *float64
	schema      map[string]any
}

type api struct {
	dialect
	config provider.Config
}

func (a *api) Capabilities() provider.Capabilities {
	return provider.Capabilities{Schema: true, Seed: true, Continues: true, Temperature: true, Efforts: a.efforts, Tiers: a.tiers}
}

// endpoint is where requests go, and with what key.
type endpoint struct {
	url            *url.URL
	key, keyOrigin string
	header         http.Header // the credentials, and the user's own headers
}

func (e endpoint) secrets() []string {
	password, _ := e.url.User.Password()
	return append(provider.HeaderSecrets(e.header), e.key, password, e.url.RawQuery)
}

// String leaves out the parts of the address that can hold a secret.
func (e endpoint) String() string { return e.url.Scheme + "://" + e.url.Host + e.url.Path }

func (a *api) endpoint() (endpoint, error) {
	fromSetting, _ := a.config.Setting(a.urlSetting)
	address := provider.WebAddress(cmp.Or(a.config.URL, fromSetting, a.vendorURL))
	if address == nil {
		return endpoint{}, provider.Errorf(provider.Fatal,
			"the %s provider needs an address that starts with https:// or http://; set its `url` option or %s", a.name, a.urlSetting)
	}
	address.Path = a.path(address.Path)
	e := endpoint{url: address, header: http.Header{}}
	key, _ := a.config.Setting(a.keySetting)
	token, tokenOrigin := a.config.Setting(a.tokenSetting)
	e.key, e.keyOrigin = a.config.Setting(a.keySetting, a.tokenSetting)
	if e.key == "" && (!a.keyOptional || a.vendorURL == "https://"+address.Host) {
		return e, provider.Errorf(provider.Fatal, "the %s provider has no key; set %s in the environment or in .env", a.name, a.keySetting)
	}
	if err := cmp.Or(provider.CheckKey(e.key, e.keyOrigin), provider.CheckKey(token, tokenOrigin)); err != nil {
		return e, err
	}
	if a.authorize(e.header, key); token != "" {
		e.header.Set("Authorization", "Bearer "+token)
	}
	own, err := a.config.Headers(a.headersSetting)
	maps.Copy(e.header, own)
	return e, err
}

func (a *api) Ready(context.Context) (provider.Status, error) {
	status := provider.Status{Billing: "api", Hold: provider.HeldExactly}
	e, err := a.endpoint()
	if e.url != nil {
		status.Program, status.KeyOrigin = e.String(), e.keyOrigin
	}
	return status, err
}

func (a *api) Ask(ctx context.Context, request *provider.Request) (provider.Reply, error) {
	reply := provider.Reply{Hold: provider.HeldExactly, Billing: "api"}
	e, err := a.endpoint()
	if err != nil {
		return reply, err
	}
	if err := a.terms(request.Model, e).Apply(request.Meter); err != nil {
		return reply, err
	}
	q, err := a.question(request, e)
	if err != nil {
		return reply, err
	}
	x := &exchange{api: a, endpoint: e, request: request}
	err = x.fundAndRun(ctx, q)
	if request.Meter.Used() {
		reply.Model = cmp.Or(x.tally.Model, q.model)
	}
	if err != nil {
		return reply, err
	}
	answer := x.text.String()
	reply.Conversation, _ = json.Marshal(append(q.messages, provider.Message{Role: "assistant", Text: answer}))
	if len(request.Fields) > 0 {
		answer = provider.FromStrict(request.Fields, answer)
	}
	return reply, request.Deliver(strings.NewReader(answer))
}

func (a *api) question(request *provider.Request, e endpoint) (question, error) {
	q := question{
		host:      e.url.Hostname(),
		model:     a.terms(request.Model, e).Model,
		maxTokens: cmp.Or(max(a.config.MaxTokens, 0), a.maxTokens),
		messages:  slices.Clone(request.Seed),
		effort:    request.Effort, temperature: request.Temperature,
	}
	if len(request.Continue) > 0 {
		q.messages = nil
		if json.Unmarshal(request.Continue, &q.messages) != nil {
			return q, provider.Errorf(provider.Fatal, "%s cannot continue another provider's conversation; give both steps the same provider", a.name)
		}
	}
	q.messages = append(q.messages, provider.Message{Role: "user", Text: request.Prompt})
	if len(request.Fields) > 0 {
		q.schema = provider.StrictSchema(request.Fields)
	}
	return q, nil
}

func (q question) size() (bytes int64) {
	for _, m := range q.messages {
		bytes += int64(len(m.Text))
	}
	return bytes
}

// worstCase counts a token for every byte, which no tokenizer exceeds.
func (a *api) worstCase(m *meter.Meter, q question) (meter.Usage, error) {
	body, err := a.encode(q)
	tokens := int64(body.Len()) + framingTokens
	if q.schema != nil {
		tokens += schemaTokens
	}
	worst := m.Dearest(q.model, tokens, false)
	worst.Output = q.maxTokens
	return worst, err
}

func (a *api) encode(q question) (*bytes.Buffer, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(a.body(q)); err != nil {
		return &body, provider.Errorf(provider.Fatal, "the request to %s cannot be written: %v", a.name, err)
	}
	return &body, nil
}

// unfinished returns the error for a reply that stopped without a complete answer, or nil.
func unfinished(stop wire.Stop, limit int64) error {
	switch stop {
	case wire.Cut:
		return provider.Errorf(provider.Fatal, "the reply was cut at %d tokens; raise the provider's `max_tokens`", limit)
	case wire.Full:
		return provider.Errorf(provider.Fatal, "the reply was cut because the model's context window is full; shorten the prompt")
	case wire.Refused:
		return provider.Errorf(provider.Fatal, "the model refused to answer; reword the prompt")
	case wire.CallsTool:
		return provider.Errorf(provider.Fatal, "the model asked for a tool, and this provider has none; use an agent program such as claude")
	default:
		return nil
	}
}

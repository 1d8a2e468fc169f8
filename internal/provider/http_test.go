package provider

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"rein/internal/provider/networktest"
	"rein/internal/sys/environ"
)

func configOf(env ...string) Config {
	return Config{Lookup: func(name string) (string, string) { return environ.Get(env, name), ".env" }}
}

func TestACompanysNetwork(t *testing.T) {
	t.Parallel()
	backend := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(backend.Close)
	open, mutual := networktest.New(t, backend.URL, false), networktest.New(t, backend.URL, true)
	const usual = "HTTPS_PROXY=$PROXY NODE_EXTRA_CA_CERTS=$CA "
	for _, c := range []struct {
		network        *networktest.Network
		env, url, says string
	}{
		{env: usual},
		{env: "http_proxy=$PROXY SSL_CERT_FILE=$CA NODE_EXTRA_CA_CERTS=$CA.stale"},
		{env: "ALL_PROXY=$BARE SSL_CERT_DIR=$DIR"},
		{env: "https_proxy=$PROXY CODEX_CA_CERTIFICATE=$CA"},
		{env: "HTTP_PROXY=ftp://wrong", url: backend.URL},
		{env: "HTTPS_PROXY=$PROXY", says: "name its PEM file in NODE_EXTRA_CA_CERTS"},
		{env: "HTTPS_PROXY=$PROXY SSL_CERT_FILE=$KEY", says: "SSL_CERT_FILE in .env leads to no certificate"},
		{env: "HTTPS_PROXY=$ANONYMOUS", says: "wants a login"},
		{env: "HTTPS_PROXY=ftp://wrong", says: "HTTPS_PROXY in .env is not a proxy's address"},
		{env: usual, url: "https://other.test", says: "forbids that host"},
		{url: strings.Replace(backend.URL, "http", "https", 1), says: "start the address with http://"},
		{network: mutual, env: usual + "CLAUDE_CODE_CLIENT_CERT=$CA CLAUDE_CODE_CLIENT_KEY=$KEY"},
		{network: mutual, env: usual + "CLAUDE_CODE_CLIENT_CERT=$CA", says: "a PEM certificate and its key"},
	} {
		n := cmp.Or(c.network, open)
		env := strings.NewReplacer(
			"$PROXY", n.Proxy, "$BARE", strings.TrimPrefix(n.Proxy, "http://"), "$ANONYMOUS", strings.Split(n.Proxy, "@")[1],
			"$CA", n.Authority, "$KEY", n.Key, "$DIR", filepath.Dir(n.Authority),
		).Replace(c.env)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, cmp.Or(c.url, networktest.URL), nil)
		response, err := configOf(strings.Fields(env)...).Client().Do(request)
		if err == nil {
			if response.Body.Close(); c.says != "" || response.StatusCode != http.StatusNotFound {
				t.Errorf("%s: got %s", c.env, response.Status)
			}
			continue
		}
		got := Unreachable("it", err)
		if c.says == "" || got.Fault != Fatal || !strings.Contains(got.Message, c.says) || strings.Contains(got.Message, networktest.Password) {
			t.Errorf("%s: %+v", c.env, *got)
		}
	}
}

func TestNoProxyIsHonoured(t *testing.T) {
	t.Parallel()
	proxy := configOf("HTTPS_PROXY=http://proxy.test", "NO_PROXY=a.test .inside.test").network().proxy
	for host, direct := range map[string]bool{"a.test": true, "model.inside.test": true, "b.test": false} {
		if through, err := proxy.ProxyFunc()(WebAddress("https://" + host)); err != nil || (through == nil) != direct {
			t.Errorf("%s goes through %v, %v", host, through, err)
		}
	}
}

func TestADroppedConnectionIsTransient(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/secret-path", nil)
	response, err := Config{}.Client().Do(request)
	if err == nil {
		response.Body.Close()
		t.Fatal("it answered")
	}
	if got := Unreachable("it", err); got.Fault != Transient || strings.Contains(got.Message, "secret-path") {
		t.Errorf("%+v", *got)
	}
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	want := http.Header{"X-Team": {"a, b"}, "Authorization": {"Bearer t:1"}}
	for name, text := range map[string]string{
		AnthropicHeaders: "x-team: a, b\r\n\nAuthorization:Bearer t:1", GeminiHeaders: "X-Team: a, b, authorization: Bearer t:1",
	} {
		got, err := configOf(name + "=" + text).Headers(name)
		if err != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(HeaderSecrets(got), []string{"t:1"}) {
			t.Errorf("%s gave %v, %v", name, got, err)
		}
	}
	_, err := configOf(OpenAIHeaders + "=X Key: hidden").Headers(OpenAIHeaders)
	if err == nil || !strings.Contains(err.Error(), "OPENAI_CUSTOM_HEADERS in .env") || strings.Contains(err.Error(), "hidden") {
		t.Errorf("got %v", err)
	}
}

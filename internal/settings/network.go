package settings

import (
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"rein/internal/provider"
	"rein/internal/sys/paths"
	"rein/internal/text/yamlnode"
)

// Client is for requests of rein's own, as provider.Config.Client is.
func (s *Settings) Client() *http.Client { return provider.Config{Lookup: s.Lookup}.Client() }

// network reads the section as the variables that it stands for, which the agent programs know.
func (r *reader) network(n *yamlnode.Node) {
	as := func(read func(*yamlnode.Node) string, names ...string) func(*yamlnode.Node) {
		return func(n *yamlnode.Node) {
			value := read(n)
			for _, name := range names {
				r.settings.network[name] = variable{name: name, value: value, origin: n.Pos.File + ", as network." + n.Key}
			}
		}
	}
	r.read(n, keys{
		"proxy":       as(r.proxy, "HTTPS_PROXY", "HTTP_PROXY"),
		"no_proxy":    as(func(n *yamlnode.Node) string { return strings.Join(r.Texts(n), ",") }, "NO_PROXY"),
		"authorities": as(r.path, "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"),
	})
}

func (r *reader) proxy(n *yamlnode.Node) string {
	before, waiting := len(r.Problems), len(r.settings.Untrusted)
	address := r.expanded(n)
	if len(r.Problems) > before || len(r.settings.Untrusted) > waiting || address == "" {
		return ""
	}
	if provider.ProxyAddress(address) == nil {
		r.Mismatch(n, "a proxy's address", "write it as http://HOST:PORT")
		return ""
	}
	r.settings.Secrets = append(r.settings.Secrets, "HTTPS_PROXY="+address)
	return address
}

// finishNetwork puts the network section under the environment and the .env files.
func (r *reader) finishNetwork() {
	s := r.settings
	for name, v := range s.network {
		if s.variables[name].value == "" && s.variables[strings.ToLower(name)].value == "" {
			s.variables[name] = v
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		if !holdsHeaders(name) {
			continue
		}
		headers, _ := provider.ParseHeaders(name, s.variables[name].value) // whoever sends them reports a bad one
		for _, secret := range provider.HeaderSecrets(headers) {
			s.Secrets = append(s.Secrets, name+"_TOKEN="+secret)
		}
	}
}

func holdsHeaders(name string) bool {
	return slices.Contains([]string{provider.AnthropicHeaders, provider.OpenAIHeaders, provider.GeminiHeaders}, name) ||
		strings.HasPrefix(name, "REIN_") && strings.HasSuffix(name, "_HEADERS")
}

// anchored makes the paths of certificates in a .env absolute, since an agent program runs in another folder.
func (s *Settings) anchored(v variable) variable {
	if slices.Contains(provider.CertificateVariables, v.name) {
		list := filepath.SplitList(strings.TrimSpace(v.value))
		for i, path := range list {
			list[i] = paths.From(filepath.Dir(v.file), expandHome(path, s.home))
		}
		v.value = strings.Join(list, string(filepath.ListSeparator))
	}
	return v
}
